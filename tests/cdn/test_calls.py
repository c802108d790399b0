"""The shortcuts that save calls never make a finding, nor hide one."""

import json
import threading

import pytest

from auditor.aws.models import service_model
from tests.driver import serve, tfaudit
from tests.lab import fleet
from tests.lab.fakeaws import AwsError
from tests.lab.fakeaws.server import MAIN_ACCOUNT

SITES = 4
CONFIG, TAGS = "cloudfront:GetDistributionConfig", "cloudfront:ListTagsForResource"
LISTS_ETAGS = "ETag" in service_model("cloudfront").shape_for("DistributionSummary").members
needs_etags = pytest.mark.skipif(not LISTS_ETAGS, reason="an older botocore drops the listing's ETag")


@pytest.fixture
def estate():
    return fleet.estate(SITES)


def scan(folder, state, world, *args, **options):
    """The distributions' drift as (id, attribute), and the calls."""
    (folder / "state.json").write_text(json.dumps(state))
    with serve(world, **options) as aws:
        result = tfaudit("scan", "state.json", "--format=json", *args, aws=aws, cwd=folder)
    assert result.json["complete"], result.json["errors"]
    return sorted((each["object"], each["attribute"]) for each in result.findings("changed")), aws.calls


def distributions(state, world, name):
    """For each site, the distribution as its state holds it and as CloudFront does."""
    stored = [
        resource["instances"][0]["attributes"]
        for resource in state["resources"]
        if resource["type"] == "aws_cloudfront_distribution" and resource["name"].startswith(name)
    ]
    return [(each, world[MAIN_ACCOUNT]["distributions"][each["id"]]) for each in stored]


@needs_etags
def test_only_a_distribution_with_a_log_costs_a_call(tmp_path, estate):
    drift, calls = scan(tmp_path, *estate, "--service=cloudfront", "--save-snapshot=saved.json")
    assert (drift, calls[CONFIG], calls[TAGS], calls["tag:GetResources"]) == ([], SITES, 0, 1)
    assert scan(tmp_path, *estate, "--service=cloudfront", "--snapshot=saved.json") == ([], {})


def test_whatever_disagrees_is_asked_for(tmp_path, estate):
    state, world = estate
    (_, moved), (_, other_etag), (refused, _), (_, lagging) = distributions(state, world, "plain")
    (_, retagged), (unlogged, live), *_ = distributions(state, world, "site")
    moved.update(etag="NEW")
    moved["DistributionConfig"]["DefaultRootObject"] = "home.html"
    other_etag.update(etag="UNRELATED")
    refused["comment"] = "never sent"
    world[MAIN_ACCOUNT]["stale_tags"] = {lagging["ARN"]: [{"Key": "Old", "Value": "tag"}]}
    retagged["tags"] = [{"Key": "Team", "Value": "data"}]
    live["DistributionConfig"]["Logging"]["Enabled"] = False
    drift, calls = scan(tmp_path, state, world, "--service=cloudfront")
    assert drift == sorted(
        [
            (moved["Id"], "default_root_object"),
            (refused["id"], "comment"),
            (retagged["Id"], "tags.Team"),
            (unlogged["id"], "logging_config"),
        ]
    )
    assert (calls[CONFIG], calls[TAGS]) == (SITES + 3 if LISTS_ETAGS else 2 * SITES, 2)


def test_without_the_tagging_api_each_is_asked_for(tmp_path, estate):
    drift, calls = scan(tmp_path, *estate, "--service=cloudfront", deny=["tag:GetResources"])
    assert (drift, calls[TAGS], calls["tag:GetResources"]) == ([], 2 * SITES, 1)


def test_a_bucket_is_asked_for_in_its_own_account_first(tmp_path):
    others = ["222222222222", "333333333333"]
    state, world = json.loads(json.dumps(fleet.estate(1)).replace(MAIN_ACCOUNT, others[-1]))
    roles = [f"--assume-role=arn:aws:iam::{account}:role/audit" for account in others]
    _, calls = scan(tmp_path, state, {MAIN_ACCOUNT: {}, others[0]: {}, **world}, "--service=s3", *roles)
    assert (calls["s3:GetBucketReplication"], calls["s3:GetBucketVersioning"]) == (1, 1)
    assert (calls["sts:AssumeRole"], calls["sts:GetCallerIdentity"]) == (2, 1)


@needs_etags
def test_the_usual_estate_takes_at_most_120_calls(tmp_path):
    drift, calls = scan(tmp_path, *fleet.estate(20))
    assert drift == []
    assert calls.total() <= 120


def test_a_lagging_or_broken_index_of_tags_makes_no_finding_in_any_service(tmp_path):
    state, world = fleet.estate(11)
    account = world[MAIN_ACCOUNT]
    check = f"arn:aws:route53:::healthcheck/{min(account['health_checks'])}"
    removed = [{"Key": "Old", "Value": "tag"}]
    account["stale_tags"] = {min(account["certificates"]): removed, check: removed}
    drift, calls = scan(tmp_path, state, world)
    assert (drift, calls["acm:ListTagsForCertificate"], calls["route53:ListTagsForResources"]) == ([], 1, 1)

    def broken(_service, name, _params):
        return AwsError("InvalidParameterException") if name == "GetResources" else None

    drift, calls = scan(tmp_path, state, world, faults=broken)
    assert (drift, calls["acm:ListTagsForCertificate"], calls["route53:ListTagsForResources"]) == ([], 11, 2)


def many_certificates(count, tagged_by_others=0):
    """A state of untagged certificates, the last of which has been given a tag, and their world."""
    state, world = fleet.estate(count + tagged_by_others)
    certificates = [each for each in state["resources"] if each["type"] == "aws_acm_certificate"]
    state["resources"] = certificates[:count]
    live = world[MAIN_ACCOUNT]["certificates"]
    for arn in sorted(live)[count - 1 :]:
        live[arn]["tags"] = [{"Key": "Team", "Value": "data"}]
    return state, {MAIN_ACCOUNT: {"certificates": live}}, sorted(live)[count - 1]


@pytest.mark.parametrize(("tagged_by_others", "index_calls"), [(0, 1), (205, 4)])
def test_untagged_resources_are_asked_for_by_type_unless_the_account_has_many_more(
    tmp_path, tagged_by_others, index_calls
):
    state, world, retagged = many_certificates(101, tagged_by_others)
    drift, calls = scan(tmp_path, state, world)
    assert drift == [(retagged, "tags.Team")]
    assert (calls["tag:GetResources"], calls["acm:ListTagsForCertificate"]) == (index_calls, 1)


def test_configurations_are_read_while_the_listing_is_awaited(tmp_path, estate):
    all_read, configs = threading.Event(), []

    def slow_listing(_service, name, params):
        if name == "GetDistributionConfig":
            configs.append(params["Id"])
            if len(configs) == SITES:
                all_read.set()
        elif name == "ListDistributions":
            all_read.wait(10)
            configs.append("listing")

    assert scan(tmp_path, *estate, "--service=cloudfront", faults=slow_listing)[0] == []
    assert configs.index("listing") == SITES
    assert len(configs) == len(set(configs))


def test_load_balancers_are_listed_while_certificates_are_awaited(tmp_path, estate):
    listed, waits = threading.Event(), []

    def slow_certificates(_service, name, _params):
        if name == "DescribeLoadBalancers":
            listed.set()
        elif name == "DescribeCertificate":
            waits.append(listed.wait(10))

    drift, calls = scan(tmp_path, *estate, faults=slow_certificates)
    assert (drift, waits) == ([], [True] * SITES)
    assert calls["elasticloadbalancing:DescribeLoadBalancers"] == 2
