"""AWS misbehaves during a scan: what was not read is unknown, never missing and never clean."""

import json
from collections import Counter
from itertools import count

import pytest

from auditor.aws.operations import OPERATIONS, Feature
from tests.aws.estate import EXPIRED, MAIN, SECOND, SERVER_ERROR, THROTTLING, failing, role
from tests.driver import CASES, serve, state_of, world_of
from tests.faults.site import EDITED, held, only_error, scan, unchecked_resources, unchecked_types
from tests.lab.fakeaws import route53
from tests.lab.score import initialised

RECORDS = "ListResourceRecordSets"
# The others serve `doctor` alone.
SCAN_CALLS = [
    operation
    for operation in OPERATIONS
    if operation.feature is Feature.SCAN
    and operation.needs_grant
    and not operation.optional
    and operation.name != "GetHealthCheck"
]


def test_the_site_is_clean_without_faults(aws, state):
    done = scan(state, aws=aws)
    assert (done.code, done.findings(), done.json["unchecked"]) == (0, [], [])


def test_faults_that_pass_cost_nothing(aws, state):
    attempts, faults = Counter(), [THROTTLING, SERVER_ERROR, "drop"]

    def each_fault_once(_service, name, params):
        attempts[name, str(params)] += 1
        return dict(enumerate(faults, 1)).get(attempts[name, str(params)])

    aws.faults = each_fault_once
    done = scan(state, aws=aws, attempts=4)
    assert (done.code, done.findings(), done.json["unchecked"]) == (0, [], [])
    assert min(attempts.values()) == 4


@pytest.mark.parametrize(
    ("fault", "words"),
    [(THROTTLING, "throttled"), (SERVER_ERROR, "server error"), ("drop", "dropped"), ("hang", "timed out")],
    ids=["throttling", "5xx", "drop", "hang"],
)
def test_a_lasting_fault_leaves_only_its_own_objects_unknown(aws, state, fault, words):
    aws.faults = failing(RECORDS, fault)
    done = scan(state, aws=aws, TFAUDIT_AWS_TIMEOUT="2" if fault == "hang" else "")
    assert words in only_error(done)["message"]
    assert unchecked_types(done) == {"aws_route53_record"}


def test_an_empty_page_with_a_next_marker_is_not_the_end(aws, state):
    [(zone_id, zone)] = held(aws.world, "zones").items()
    empty_pages = {
        "ListHostedZones": {"HostedZones": [], "IsTruncated": True, "NextMarker": zone_id},
        "ListHealthChecks": {"HealthChecks": [], "IsTruncated": True, "NextMarker": "0"},
        RECORDS: {"ResourceRecordSets": [], "IsTruncated": True, "NextRecordName": zone["Name"]},
        "ListDistributions": {"DistributionList": {"IsTruncated": True, "NextMarker": "0", "Quantity": 0}},
        "ListCertificates": {"CertificateSummaryList": [], "NextToken": "0"},
    }
    aws.faults = lambda _service, name, _params: empty_pages.pop(name, None)
    done = scan(state, aws=aws)
    assert (done.code, done.findings(), done.json["unchecked"]) == (0, [], [])
    assert not empty_pages


def test_a_failure_on_a_later_page_makes_the_zone_unknown_not_half_missing(aws, state, monkeypatch):
    monkeypatch.setattr(route53.records, "PAGE", 10)
    aws.faults = lambda _service, _name, params: SERVER_ERROR if "StartRecordName" in params else None
    done = scan(state, aws=aws)
    assert "Route 53" in only_error(done)["message"]
    records = [r for r in json.loads(state.read_text())["resources"] if r["type"] == "aws_route53_record"]
    assert len(unchecked_resources(done)) == sum(len(record["instances"]) for record in records)


def test_credentials_that_expire_mid_run_are_one_error(aws, state):
    calls = count()
    aws.faults = lambda *_: EXPIRED if next(calls) >= 4 else None
    done = scan(state, aws=aws)
    assert "expired" in only_error(done)["message"]
    assert done.json["unchecked"]


def test_a_role_that_expires_mid_run_is_assumed_again(aws, state):
    def until_renewed(service, _name, _params):
        return EXPIRED if service == "route53" and aws.calls["sts:AssumeRole"] < 2 else None

    aws.faults = until_renewed
    assert scan(state, "--assume-role", role(MAIN), aws=aws).code == 0
    assert aws.calls["sts:AssumeRole"] >= 2


@pytest.mark.parametrize("operation", SCAN_CALLS, ids=lambda operation: operation.action)
def test_each_denied_action_is_named(aws, state, operation):
    own_the_zone(aws, state)
    aws.deny = (f"{operation.service}:{operation.name}",)
    error = only_error(scan(state, aws=aws))
    assert error["action"] == operation.action
    assert f"Allow {operation.action}" in error["fix"]


def own_the_zone(aws, state):
    [zone_id] = held(aws.world, "zones")
    content = json.loads(state.read_text())
    zone = {"attributes": {"id": zone_id, "zone_id": zone_id, "name": "example.com"}}
    content["resources"].append(
        {**content["resources"][-1], "mode": "managed", "type": "aws_route53_zone", "instances": [zone]}
    )
    state.write_text(json.dumps(content))


@pytest.mark.parametrize(
    ("kind", "call", "address"),
    [
        ("zones", RECORDS, "aws_route53_record.apex"),
        ("distributions", "GetDistributionConfig", "aws_cloudfront_distribution.site"),
        ("certificates", "DescribeCertificate", "aws_acm_certificate.site"),
    ],
)
def test_an_object_deleted_between_list_and_get_is_gone_and_no_error(aws, state, kind, call, address):
    aws.faults = lambda _service, name, _params: held(aws.world, kind).clear() if name == call else None
    done = scan(state, aws=aws)
    assert (done.code, done.json["errors"]) == (2, [])
    assert address in {finding["address"] for finding in done.findings() if finding["outcome"] == "drift"}


@pytest.mark.parametrize(
    ("kind", "call"), [("distributions", "ListTagsForResource"), ("certificates", "ListTagsForCertificate")]
)
def test_an_object_deleted_before_its_tags_are_read_has_no_changed_tags(aws, state, kind, call):
    aws.faults = lambda _service, name, _params: held(aws.world, kind).clear() if name == call else None
    done = scan(state, aws=aws)
    assert done.json["errors"] == []
    assert [finding for finding in done.findings() if "tags" in (finding["attribute"] or "")] == []


def test_a_real_finding_still_fails_an_incomplete_run(tmp_path):
    (tmp_path / "edited.tfstate").write_text(json.dumps(state_of(EDITED)))
    with serve(world_of(EDITED), deny=["route53:*"]) as aws:
        done = scan(tmp_path / "edited.tfstate", aws=aws)
    assert (done.code, done.json["complete"]) == (2, False)
    assert {finding["service"] for finding in done.findings()} == {"cloudfront", "s3"}


def test_a_change_that_may_fail_unseen_makes_no_second_owner():
    case = "set-identifier-changed-onto-taken-key"
    with serve(world_of(case), deny=[f"route53:{RECORDS}"]) as aws:
        done = scan("--plan", CASES / case / "recorded/plan.json", aws=aws)
    assert only_error(done)["action"] == f"route53:{RECORDS}"


def test_an_unread_distribution_still_gives_up_its_alias(tmp_path):
    case = CASES / "alias-released-before-taken"
    config = initialised(case, "aws4", tmp_path / "config")
    with serve(world_of(case.name)) as aws:
        blue = next(resource for resource in state_of(case.name)["resources"] if resource["name"] == "blue")
        giver = blue["instances"][0]["attributes"]["id"]
        aws.faults = lambda _service, _name, params: "drop" if params.get("Id") == giver else None
        done = scan(case / "recorded/terraform.tfstate", "--tf-dir", config, aws=aws)
    assert only_error(done)["service"] == "cloudfront"


def test_another_accounts_credentials_are_one_error_and_no_deletions(aws, state):
    aws.world[SECOND] = {}
    error = only_error(scan(state, aws=aws, **aws.env(SECOND)))
    assert f"in account {MAIN}, and the credentials are for {SECOND}" in error["message"]


def test_another_accounts_credentials_predict_nothing_of_a_plan():
    case = "added-name-deletes-validation-records"
    with serve({**world_of(case), SECOND: {}}) as aws:
        done = scan("--plan", CASES / case / "recorded/plan.json", aws=aws, **aws.env(SECOND))
    assert f"the credentials are for {SECOND}" in only_error(done)["message"]


def test_no_credentials_are_one_message(aws, state):
    done = scan(state, aws=aws, AWS_ACCESS_KEY_ID="", AWS_SECRET_ACCESS_KEY="")
    assert (done.code, done.out) == (1, "")
    [line] = done.err.splitlines()
    assert "No AWS credentials were found" in line
    assert not aws.calls
