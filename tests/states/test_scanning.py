"""One record, in every form that a state comes in, through the command line."""

import json

import pytest

from tests.driver import serve, tfaudit, world_of
from tests.lab import worlds
from tests.states.formats import flatten

KIND = "aws_route53_record"


@pytest.fixture(scope="module")
def aws():
    with serve(world_of("deposed-record-left-by-failed-apply")) as served:
        yield served


@pytest.fixture(scope="module")
def attributes(aws):
    """Of a record whose TTL alone is not what is live. As in old states, the name is relative."""
    zone_id = worlds.objects(aws.world)["www.example.com A"]["HostedZoneId"]
    return {
        "id": "unsafe_to_parse",
        "zone_id": zone_id,
        "name": "WWW",
        "type": "A",
        "ttl": 5,
        "records": ["192.0.2.1"],
    }


def legacy(version, attributes):
    flat = flatten(attributes | {"weight": -1}, hashed=True)
    resources = {f"{KIND}.www.1": {"type": KIND, "primary": {"id": attributes["id"], "attributes": flat}}}
    return {"version": version, "modules": [{"path": ["root", "dns"], "resources": resources}]}


def modern(**instance):
    resource = {
        "module": "module.dns",
        "type": KIND,
        "name": "www",
        "instances": [{"index_key": 1, **instance}],
    }
    return {"version": 4, "serial": 1, "resources": [resource]}


def shown(attributes):
    resource = {
        "address": f"module.dns.{KIND}.www[1]",
        "type": KIND,
        "name": "www",
        "index": 1,
        "values": attributes,
    }
    modules = [{"address": "module.dns", "resources": [resource]}]
    return {"format_version": "1.0", "values": {"root_module": {"child_modules": modules}}}


FORMS = {
    "format 1": lambda attributes: legacy(1, attributes),
    "format 2": lambda attributes: legacy(2, attributes),
    "format 3": lambda attributes: legacy(3, attributes),
    "format 4": lambda attributes: modern(attributes=attributes | {"never_seen": [{"a": 1}]}),
    "format 4, flat": lambda attributes: modern(attributes_flat=flatten(attributes, hashed=True)),
    "show -json": shown,
}


def assert_only_the_ttl_drifted(result):
    found = [
        (f["address"], f["object"], f["attribute"], f["state_value"], f["live_value"])
        for f in result.findings()
        if f["confidence"] == "certain"
    ]
    assert found == [(f"module.dns.{KIND}.www[1]", "www.example.com A", "ttl", "5", "300")]
    assert (result.code, result.json["complete"]) == (2, True)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_on_stdin(aws, attributes, form):
    state = json.dumps(FORMS[form](attributes)).encode()
    assert_only_the_ttl_drifted(tfaudit("scan", "-", "--format", "json", aws=aws, stdin=state))


def test_with_no_argument_the_selected_workspace_is_read(aws, attributes, tmp_path):
    files = {
        "terraform.tfstate": json.dumps(modern(attributes=attributes | {"ttl": 6})),
        "terraform.tfstate.d/prod/terraform.tfstate": json.dumps(modern(attributes=attributes)),
        ".terraform/environment": "prod",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert_only_the_ttl_drifted(tfaudit("scan", "--format", "json", aws=aws, cwd=tmp_path))


def test_a_state_with_nothing_to_check_says_so(aws):
    queue = {"type": "aws_sqs_queue", "name": "jobs", "instances": [{"attributes": {"name": "jobs"}}]}
    result = tfaudit("scan", "-", aws=aws, stdin=json.dumps({"version": 4, "resources": [queue]}).encode())
    assert result.out.startswith("NOTHING")
    assert "aws_sqs_queue" in result.out
