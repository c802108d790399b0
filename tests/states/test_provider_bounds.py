"""What a state's attributes say of its provider is never wrong."""

import json

import pytest

from auditor.services.provider_bounds import provider_bounds
from auditor.terraform.state_reader import read_state
from tests.driver import CASES
from tests.lab.rig import RIGS


def bounds(*held):
    resources = [
        {"type": kind, "name": f"n{number}", "instances": [{"attributes": dict.fromkeys(names.split())}]}
        for number, (kind, names) in enumerate(held)
    ]
    return provider_bounds(read_state(json.dumps({"version": 4, "resources": resources}).encode(), "state"))


def allows(found, version):
    return found.low <= version and (found.below is None or version < found.below)


def test_every_recorded_state_allows_the_provider_that_wrote_it():
    states = sorted(CASES.glob("*/recorded/*.tfstate"))
    assert states
    for path in states:
        _, version = RIGS[json.loads((path.parents[1] / "case.json").read_text())["rig"]]
        found = provider_bounds(read_state(path.read_bytes(), path.name))
        assert allows(found, tuple(map(int, version.split(".")))), (path, str(found))


@pytest.mark.parametrize(
    ("kind", "before", "added", "last_without", "first_with"),
    [
        ("aws_route53_zone", "tags_all", "primary_name_server", (4, 35, 0), (4, 36, 0)),
        ("aws_route53_record", "cidr_routing_policy", "geoproximity_routing_policy", (5, 36, 0), (5, 37, 0)),
        ("aws_acm_certificate", "tags_all", "validation_option", (4, 11, 0), (4, 12, 0)),
        ("aws_cloudfront_distribution", "tags_all", "staging", (5, 11, 0), (5, 12, 0)),
    ],
)
def test_the_release_that_added_an_attribute(kind, before, added, last_without, first_with):
    old, new = bounds((kind, before)), bounds((kind, f"{before} {added}"))
    assert (allows(old, last_without), allows(old, first_with)) == (True, False)
    assert (allows(new, last_without), allows(new, first_with)) == (False, True)


def test_a_bucket_of_early_provider_4_is_not_taken_for_one_of_provider_3():
    assert allows(bounds(("aws_s3_bucket", "tags_all")), (4, 4, 0))
    assert allows(bounds(("aws_s3_bucket", "tags_all object_lock_enabled")), (3, 75, 0))


def test_instances_that_were_not_refreshed_bound_nothing():
    new, old = ("aws_acm_certificate", "tags_all validation_option region"), ("aws_acm_certificate", "id")
    found = bounds(new, old, ("aws_route53_zone", "id"))
    assert (found.low, found.below) == ((6, 0, 0), None)
