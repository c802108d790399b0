"""Every state format reads into the same instances."""

import json

import pytest

from auditor.model.errors import InputError
from auditor.terraform.state_reader import read_state

RECORD = "aws_route53_record"


def read(document):
    return read_state(json.dumps(document).encode(), "the.tfstate")


def legacy(version, *modules):
    listed = [{"path": ["root", *path], "resources": resources} for path, resources in modules]
    return read({"version": version, "serial": 3, "modules": listed})


def modern(*resources, writer="1.9.0"):
    return read(
        {"version": 4, "terraform_version": writer, "serial": 3, "lineage": "l", "resources": resources}
    )


def resource(*instances, name="www", **more):
    return {"mode": "managed", "type": RECORD, "name": name, "instances": instances, **more}


def shown(root_module):
    return read({"format_version": "1.0", "values": {"root_module": root_module}})


def primary(identifier="1", **more):
    return {"primary": {"id": identifier, "attributes": {}}, **more}


@pytest.mark.parametrize("version", [1, 2, 3])
def test_old_addresses(version):
    state = legacy(
        version,
        ([], {f"{RECORD}.www": primary(), "data.aws_route53_zone.main": primary()}),
        (["site", "dns"], {f"{RECORD}.many.0": primary(), f"{RECORD}.many.10": primary()}),
    )
    assert (state.format, state.serial) == (version, 3)
    assert [(item.address, item.managed) for item in state.instances] == [
        (f"{RECORD}.www", True),
        ("data.aws_route53_zone.main", False),
        (f"module.site.module.dns.{RECORD}.many[0]", True),
        (f"module.site.module.dns.{RECORD}.many[10]", True),
    ]


def test_the_attributes_of_terraform_0_6():
    flat = {
        "tags.#": "2",
        "tags.Name": "site",
        "tags.kubernetes.io/role": "edge",
        "records.#": "2",
        "records.1234": "a",
        "records.~99": "b",
        "alias.#": "0",
        "alias.55.name": "left behind",
        "viewer_certificate.#": "1",
        "viewer_certificate.3071764075.ssl_support_method": "sni-only",
    }
    [item] = legacy(1, ([], {f"{RECORD}.www": {"primary": {"id": "7", "attributes": flat}}})).instances
    assert item.attributes == {
        "id": "7",
        "tags": {"Name": "site", "kubernetes.io/role": "edge"},
        "records": ["b", "a"],
        "alias": [],
        "viewer_certificate": [{"ssl_support_method": "sni-only"}],
    }


@pytest.mark.parametrize(
    ("version", "entry"),
    [
        (1, {"primary": None, "tainted": [{"id": "1"}]}),
        (3, {"primary": {"id": "1", "tainted": True}}),
    ],
)
def test_old_tainted_objects(version, entry):
    [item] = legacy(version, ([], {f"{RECORD}.www": entry})).instances
    assert (item.tainted, item.deposed, item.attributes["id"]) == (True, None, "1")


def test_old_deposed_objects_are_not_current():
    state = legacy(3, ([], {f"{RECORD}.www": primary("new", deposed=[{"id": "old"}, {"id": "older"}])}))
    assert [item.attributes["id"] for item in state.instances if item.deposed] == ["old", "older"]
    assert [item.attributes["id"] for item in state.current.values()] == ["new"]
    assert state.instances[0].create_before_destroy is None


def test_old_dependencies_are_relative_and_may_name_a_module():
    user = primary(
        depends_on=["aws_acm_certificate.site.*", "data.aws_route53_zone.main", "module.dns.output"]
    )
    state = legacy(
        3, (["site"], {f"{RECORD}.www": user}), (["site", "dns"], {"aws_route53_zone.main": primary()})
    )
    assert state.instances[0].dependencies == (
        "module.site.aws_acm_certificate.site",
        "module.site.data.aws_route53_zone.main",
        "module.site.module.dns.aws_route53_zone.main",
    )


@pytest.mark.parametrize(
    ("key", "suffix"),
    [(None, ""), (0, "[0]"), ("0", '["0"]'), ("*.a", '["*.a"]'), ('a"]', '["a\\"]"]'), ("${é}", '["$${é}"]')],
)
def test_count_and_for_each(key, suffix):
    provider = 'module.site.provider["registry.opentofu.org/hashicorp/aws"].dns'
    [item] = modern(resource({"index_key": key}, module='module.site["a.b"]', provider=provider)).instances
    assert item.address == f'module.site["a.b"].{RECORD}.www{suffix}'
    assert (item.block, item.key) == (f"module.site.{RECORD}.www", key)


def test_flat_and_plain_attributes_in_one_file():
    flat = {"index_key": 0, "attributes_flat": {"records.#": "1", "records.77": "a"}}
    plain = {"index_key": 1, "attributes": {"records": ["a"]}}
    assert [item.attributes for item in modern(resource(flat, plain)).instances] == [{"records": ["a"]}] * 2


def test_tainted_and_deposed():
    state = modern(resource({"status": "tainted"}, {"deposed": "502bd73d", "create_before_destroy": True}))
    assert [(item.tainted, item.deposed, item.create_before_destroy) for item in state.instances] == [
        (True, None, False),
        (False, "502bd73d", True),
    ]
    assert list(state.current.values()) == state.instances[:1]


def test_early_0_12_has_relative_dependencies_and_no_lifecycle():
    [item] = modern(
        resource({"depends_on": ["aws_route53_zone.a[0]"]}, module="module.m"), writer="0.12.3"
    ).instances
    assert (item.dependencies, item.create_before_destroy) == (("module.m.aws_route53_zone.a",), None)


def test_what_has_never_been_seen_is_no_error():
    state = modern(resource({"attributes": {"new": [{"deep": 1}]}, "identity": {}}, each="map", novelty=True))
    assert state.instances[0].attributes == {"new": [{"deep": 1}]}


@pytest.mark.parametrize(
    ("address", "depends_on"),
    [(f"{RECORD}.www", "aws_route53_zone.a"), (f'module.m.{RECORD}.www["k"]', "module.m.aws_route53_zone.a")],
    ids=["0.12", "today"],
)
def test_show_json(address, depends_on):
    entry = {"address": address, "type": RECORD, "name": "www", "index": "k", "depends_on": [depends_on]}
    resources = [entry | {"values": {"ttl": 60}, "tainted": True}, entry | {"deposed_key": "502bd73d"}]
    state = shown({"child_modules": [{"address": "module.m", "resources": resources}]})
    current, deposed = state.instances
    assert (current.address, current.attributes, current.tainted) == (
        f'module.m.{RECORD}.www["k"]',
        {"ttl": 60},
        True,
    )
    assert "module.m.aws_route53_zone.a" in current.dependencies
    assert deposed.deposed == "502bd73d"


def test_sensitive_attributes_are_known_from_both_forms():
    path = [{"type": "get_attr", "value": "records"}]
    entry = {"address": f"{RECORD}.www", "type": RECORD, "name": "www"}
    marks = {"sensitive_values": {"records": [False, True], "alias": []}}
    for state in (modern(resource({"sensitive_attributes": [path]})), shown({"resources": [entry | marks]})):
        assert state.instances[0].sensitive == {"records"}


def test_a_damaged_state_names_the_place_and_not_the_content():
    with pytest.raises(InputError, match=r"the\.tfstate.*resources\[0\]\.instances") as raised:
        modern(resource() | {"instances": "planted"})
    assert "planted" not in str(raised.value)
