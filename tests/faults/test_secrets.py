"""Secrets planted in every input reach no report, log, error or snapshot."""

import json
import sys
from typing import get_args

import pytest

from auditor.model.settings import Format
from tests.aws.estate import Refusal
from tests.driver import CASES, serve, state_of, tfaudit, world_of
from tests.faults.site import EDITED, install_check, scan
from tests.lab.score import initialised

# The recorded site has one already: an origin's header, which was changed by hand in AWS.
SECRET = "lab-secret-"
CREDENTIALS = {"AWS_SECRET_ACCESS_KEY": f"{SECRET}key", "AWS_SESSION_TOKEN": f"{SECRET}token"}
CONFIGURATION = f"""
variable "token" {{ default = "{SECRET}default" }}
variable "given" {{ sensitive = true }}
locals {{ password = "{SECRET}local" }}
resource "aws_db_instance" "main" {{ password = local.password }}
"""
TALKATIVE_CHECK = """
import logging
from auditor import Check, Outcome

logging.basicConfig(level=logging.DEBUG)
CHECK = Check(slug="talkative", summary="Logs.", explanation="", outcome=Outcome.DRIFT, run=lambda _: [])
"""


def planted_state():
    state = state_of(EDITED)
    certificate = next(item for item in state["resources"] if item["type"] == "aws_acm_certificate")
    certificate["instances"][0]["attributes"]["private_key"] = f"{SECRET}private-key"
    database = {"attributes": {"id": "main", "password": f"{SECRET}password"}}
    state["resources"].append(
        {**certificate, "type": "aws_db_instance", "name": "main", "instances": [database]}
    )
    state["outputs"] = {"token": {"value": f"{SECRET}output", "type": "string", "sensitive": True}}
    return state


def planted_plan():
    plan = json.loads((CASES / EDITED / "recorded/plan.json").read_text())
    plan["variables"] = {"given": {"value": f"{SECRET}variable"}}
    change = {"before": {"password": f"{SECRET}before"}, "after": {"password": f"{SECRET}after"}}
    plan["resource_changes"].append(
        {"type": "aws_db_instance", "name": "main", "change": {"actions": ["update"], **change}}
    )
    return plan


@pytest.fixture
def aws():
    with serve(world_of(EDITED)) as server:
        assert f"{SECRET}rotated" in json.dumps(server.world)
        yield server


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "terraform.tfstate").write_text(json.dumps(planted_state(), indent=2))
    (tmp_path / "plan.json").write_text(json.dumps(planted_plan()))
    (initialised(CASES / EDITED, "aws4", tmp_path / "config") / "secrets.tf").write_text(CONFIGURATION)
    return tmp_path


def leaks(*texts):
    return [text[max(0, at - 80) : at + 40] for text in texts if (at := text.lower().find(SECRET)) >= 0]


def header_findings(report):
    return [finding for finding in report["findings"] if "custom_header" in (finding["attribute"] or "")]


@pytest.mark.parametrize(
    "evidence",
    [
        ["--log-format=text"],
        ["--log-format=json", "--tf-dir=config", f"--var=given={SECRET}flag"],
        ["--log-format=json", "--tf-dir=config", "--plan=plan.json"],
    ],
    ids=["state", "config", "plan"],
)
def test_no_format_log_or_snapshot_holds_a_secret(aws, inputs, evidence):
    (inputs / "out").mkdir()
    outputs = [f"--output={name}=out/{name}" for name in get_args(Format)]
    args = ["terraform.tfstate", "-vv", "--save-snapshot=out/snapshot", *outputs, *evidence]
    done = tfaudit("scan", *args, aws=aws, cwd=inputs, env=CREDENTIALS)
    written = {path.name: path.read_text() for path in (inputs / "out").iterdir()}
    assert written.keys() == {*get_args(Format), "snapshot"}
    assert header_findings(json.loads(written["json"]))
    assert "GetDistributionConfig" in done.err
    assert leaks(done.out, done.err, *written.values()) == []


@pytest.mark.parametrize("command", [["inventory"], ["why", "*.apps.example.com"], ["doctor"]], ids=min)
def test_no_other_command_prints_a_secret(aws, inputs, command):
    done = tfaudit(*command, "terraform.tfstate", "-vv", aws=aws, cwd=inputs, env=CREDENTIALS)
    assert done.out
    assert "aws call" in done.err
    assert leaks(done.out, done.err) == []


def test_a_snapshot_tells_a_changed_header_from_an_unchanged_one(aws, inputs):
    state, snapshot = inputs / "terraform.tfstate", inputs / "snapshot"
    scan(state, "--save-snapshot", snapshot, aws=aws)
    assert len(header_findings(scan(state, "--snapshot", snapshot).json)) == 1
    state.write_text(state.read_text().replace(f"{SECRET}7f3a9c", f"{SECRET}rotated"))
    assert header_findings(scan(state, "--snapshot", snapshot).json) == []


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("terraform.tfstate", lambda text: text[: text.index(f"{SECRET}password") + 15]),
        ("terraform.tfstate", lambda text: text.replace('"managed"', f'"{SECRET}mode"')),
        ("plan.json", lambda text: text.replace('["update"]', f'"{SECRET}actions"')),
        ("plan.json", lambda text: text.replace(f'"{SECRET}after"', f"{SECRET}after")),
        ("config/secrets.tf", lambda text: text.replace(f'{SECRET}local"', f"{SECRET}local")),
    ],
    ids=["cut state", "misshapen state", "misshapen plan", "unquoted plan", "unclosed string"],
)
def test_an_error_in_a_file_does_not_quote_it(aws, inputs, name, damage):
    (inputs / name).write_text(damage((inputs / name).read_text()))
    args = ["terraform.tfstate", "--tf-dir=config", "--plan=plan.json", "--format=json", "-vv"]
    done = tfaudit("scan", *args, aws=aws, cwd=inputs)
    messages = [error["message"] for error in done.json["errors"]] if done.out else [done.err]
    assert any(name in message for message in messages)
    assert leaks(done.out, done.err) == []


def test_aws_own_message_is_not_repeated(aws, inputs):
    refusal = Refusal("InvalidArgument", f"The request was: {SECRET}quoted")
    aws.faults = lambda service, *_: None if service == "sts" else refusal
    done = scan(inputs / "terraform.tfstate", "-vv", "--save-snapshot", inputs / "snapshot", aws=aws)
    assert "InvalidArgument" in done.json["errors"][0]["message"]
    assert leaks(done.out, done.err, (inputs / "snapshot").read_text()) == []


def test_botocore_logs_nothing_even_if_a_check_switches_logging_on(aws, inputs):
    aws.faults = lambda service, *_: "drop" if service == "route53" else None
    plugins = install_check(inputs, TALKATIVE_CHECK)
    done = scan(inputs / "terraform.tfstate", aws=aws, PYTHONPATH=plugins, **CREDENTIALS)
    assert "talkative" in done.json["checks"]
    assert done.err == ""


def test_a_failed_refresh_of_credentials_prints_no_traceback_and_no_secret(aws, inputs):
    """botocore logs the traceback, with whatever the credential process said."""
    granted = {"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "b", "Expiration": "2000-01-01T00:00:00Z"}
    (inputs / "sign_in.py").write_text(
        f"import os, sys\nused = __file__ + '.used'\nif os.path.exists(used): sys.exit('{SECRET}said')\n"
        f"os.mkdir(used)\nprint({json.dumps(granted)!r})\n"
    )
    (inputs / "aws").write_text(f"[default]\ncredential_process = {sys.executable} {inputs}/sign_in.py\n")
    env = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_CONFIG_FILE": str(inputs / "aws")}
    done = scan(inputs / "terraform.tfstate", "-vv", aws=aws, **env)
    assert done.code == 1
    assert "could not be loaded" in done.err
    assert leaks(done.out, done.err) == []
