"""`tfaudit iam-policy` and `tfaudit doctor`, through the command line."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from auditor.aws.operations import OPERATIONS, Feature
from auditor.services import catalog  # noqa: F401 - its services declare their operations
from tests.aws.estate import MAIN, REPLICATING_STATE, SECOND, STRANGER, THIRD, role

ROOT = Path(__file__).parents[2]
STATE = "s3://states/prod/site.tfstate"
ESTATE = f"""
states:
  - source: s3://states/prod/**
    access: {{role: "{role(MAIN, "states")}"}}
accounts:
  - role: {role(SECOND)}
organization:
  role_name: member
"""
BY_DEFAULT = (Feature.SCAN, Feature.WHY, Feature.INVENTORY)
SCAN = [o for o in OPERATIONS if o.feature in BY_DEFAULT and o.needs_grant]


@pytest.fixture
def tfaudit(fake, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("COLUMNS", "110")
    (tmp_path / "estate.yaml").write_text(ESTATE)

    def run(*arguments):
        command = [sys.executable, "-m", "auditor", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def backend_folder(tmp_path):
    config = {
        "bucket": "states",
        "key": "prod/site.tfstate",
        "region": "eu-west-1",
        "dynamodb_table": "locks",
    }
    pointer = tmp_path / "site" / ".terraform" / "terraform.tfstate"
    pointer.parent.mkdir(parents=True)
    pointer.write_text(json.dumps({"version": 3, "backend": {"type": "s3", "config": config}}))
    return "site"


def allowed(done):
    """The resources of each action."""
    assert done.returncode == 0, done.stderr
    resources = {}
    for statement in json.loads(done.stdout)["Statement"]:
        for action in statement["Action"]:
            resources.setdefault(action, set()).update(statement["Resource"])
    return resources


def statuses(done, heading):
    section = done.stdout.partition(f"{heading}\n")[2].partition("\n\n")[0]
    lines = re.findall(r"^  (\w+) +(.+?)(?:: .*)?$", section, re.MULTILINE)
    return {subject: status for status, subject in lines}


def test_the_default_policy_is_the_scan_why_and_inventory(fake, tfaudit):
    assert allowed(tfaudit("iam-policy")) == {operation.action: {"*"} for operation in SCAN}
    assert not fake.calls


def test_flags_narrow_the_policy(tfaudit):
    assert set(allowed(tfaudit("iam-policy", "--service", "s3"))) == {
        "s3:GetReplicationConfiguration",
        "s3:GetBucketVersioning",
    }
    assert "ec2:DescribeRegions" not in allowed(tfaudit("iam-policy", "--region", "eu-west-1"))


@pytest.mark.parametrize(
    ("flag", "services"),
    [
        ("--service=acm", {"acm", "route53", "ec2"}),
        ("--feature=why", {"acm", "route53", "cloudfront", "cloudtrail", "ec2"}),
    ],
)
def test_a_narrow_policy_keeps_the_related_reads(tfaudit, flag, services):
    assert {action.partition(":")[0] for action in allowed(tfaudit("iam-policy", flag))} == services


def test_every_feature_together_is_the_read_only_list(tfaudit):
    done = tfaudit("iam-policy", *(f"--feature={feature}" for feature in Feature))
    listed = {
        action for o in OPERATIONS if o.needs_grant for action in (o.action, o.version_action) if action
    }
    assert set(allowed(done)) == listed
    assert "every resource" in done.stderr


def test_a_configuration_scopes_each_identitys_policy(tfaudit):
    caller = allowed(tfaudit("iam-policy", "--config", "estate.yaml", "--for", "caller"))
    assert caller["sts:AssumeRole"] == {role(SECOND), role(MAIN, "states"), role("*", "member")}
    assert "organizations:ListAccounts" in caller
    assert "s3:GetObject" not in caller

    done = tfaudit("iam-policy", "--config", "estate.yaml", "--for", role(MAIN, "states"))
    keys = {"arn:aws:s3:::states/prod/*", "arn:aws:s3:::states/env:/*/prod/*"}
    assert allowed(done) == {
        "s3:ListBucket": {"arn:aws:s3:::states"},
        "s3:ListBucketVersions": {"arn:aws:s3:::states"},
        "s3:GetObject": keys,
        "s3:GetObjectVersion": keys,
    }
    statements = json.loads(done.stdout)["Statement"]
    assert statements[0]["Condition"] == {"StringLike": {"s3:prefix": ["env:/", "prod/*"]}}
    assert len({statement["Sid"] for statement in statements}) == len(statements)


def test_a_folders_backend_scopes_the_policy_in_its_partition(tfaudit, backend_folder, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "cn-north-1")
    policy = allowed(tfaudit("iam-policy", backend_folder))
    key = "arn:aws-cn:s3:::states/prod/site.tfstate"
    others = "arn:aws-cn:s3:::states/env:/*/prod/site.tfstate"
    assert policy["s3:GetObject"] == {key, f"{key}.tflock", others, f"{others}.tflock"}
    assert policy["dynamodb:GetItem"] == {"arn:aws-cn:dynamodb:eu-west-1:*:table/locks"}
    assert policy["s3:ListBucket"] == {"arn:aws-cn:s3:::states"}


def test_a_keys_own_characters_are_no_wildcards(tfaudit):
    policy = allowed(tfaudit("iam-policy", "s3://states/a?${b}/**/*.tfstate"))
    assert "arn:aws:s3:::states/a${?}${$}{b}/*.tfstate" in policy["s3:GetObject"]


def test_an_unknown_identity_is_refused(tfaudit):
    done = tfaudit("iam-policy", "--config", "estate.yaml", "--for", "nobody")
    assert (done.returncode, done.stdout) == (1, "")
    assert role(SECOND) in done.stderr


def test_doctor_tries_every_permission_of_a_sound_account(fake, tfaudit):
    done = tfaudit("doctor", STATE)
    assert done.returncode == 0
    assert statuses(done, f"Account {MAIN}") == {operation.action: "ok" for operation in SCAN}
    assert statuses(done, "States") == {STATE: "ok", f"earlier versions of {STATE}": "ok"}
    assert all(fake.calls[f"{operation.service}:{operation.name}"] for operation in SCAN)
    assert not fake.writes


def test_a_permission_with_no_object_is_untried(tfaudit):
    done = tfaudit("doctor", STATE, "--assume-role", role(SECOND), "--region", "eu-west-1")
    assert done.returncode == 0
    results = statuses(done, f"Account {SECOND}")
    assert {action for action, status in results.items() if status != "untried"} == {
        "route53:ListHostedZones",
        "route53:ListHealthChecks",
        "acm:ListCertificates",
        "cloudfront:ListDistributions",
        "cloudtrail:LookupEvents",
        "s3:ListAllMyBuckets",
    }


@pytest.mark.parametrize("operation", SCAN, ids=lambda operation: operation.action)
def test_doctor_names_each_denied_action(fake, tfaudit, tmp_path, operation):
    (tmp_path / "terraform.tfstate").write_text(REPLICATING_STATE)
    fake.deny = (f"{operation.service}:{operation.name}",)
    done = tfaudit("doctor")
    results = statuses(done, f"Account {MAIN}")
    wrong = {action: status for action, status in results.items() if status not in ("ok", "untried")}
    assert wrong == {operation.action: "warning" if operation.optional else "FAILED"}
    assert done.returncode == (0 if operation.optional else 1)
    assert f"Fix: Allow {operation.action}" in done.stdout


def test_doctor_reports_every_broken_role_and_state(tfaudit, tmp_path):
    (tmp_path / "cut.tfstate").write_text(REPLICATING_STATE[:80])
    roles = ("--assume-role", role(STRANGER), "--assume-role", role(THIRD))
    done = tfaudit("doctor", "cut.tfstate", "s3://states/absent", STATE, *roles)
    assert done.returncode == 1
    assert statuses(done, "Credentials") == {
        f"account {MAIN}": "ok",
        f"account {STRANGER}": "FAILED",
        f"account {THIRD}": "FAILED",
    }
    assert list(statuses(done, "States").values()) == ["FAILED", "FAILED", "ok", "ok"]


def test_what_only_enriches_the_audit_is_a_warning(fake, tfaudit, backend_folder):
    fake.deny = ("s3:ListObjectVersions", "dynamodb:*")
    done = tfaudit("doctor", backend_folder)
    assert done.returncode == 0
    assert "Allow s3:ListBucketVersions" in done.stdout
    assert "Allow dynamodb:GetItem" in done.stdout


def test_doctor_without_credentials_still_tries_the_states(tfaudit, tmp_path, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    (tmp_path / "site.tfstate").write_text(REPLICATING_STATE)
    done = tfaudit("doctor", "site.tfstate")
    assert done.returncode == 1
    assert "No AWS credentials" in done.stdout
    assert statuses(done, "States") == {"site.tfstate": "ok"}


def test_the_manual_lists_every_action():
    manual = (ROOT / "docs" / "aws-access.md").read_text()
    assert [o.action for o in OPERATIONS if o.needs_grant and f"`{o.action}`" not in manual] == []
