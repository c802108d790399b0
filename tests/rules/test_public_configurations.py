"""Shapes from published modules and bug reports, each beside its twin."""

import pytest

from tests.predict.builders import change, plan, scan, told, world, zone
from tests.sources.estate import Estate, checks, record_block, state

CERTIFICATE = """
provider "aws" { region = "us-east-1" }
resource "aws_acm_certificate" "site" {
  domain_name       = "example.com"
  validation_method = "DNS"
}
resource "aws_acm_certificate_validation" "site" {
  certificate_arn = aws_acm_certificate.site.arn
}
"""


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ("", [("failing-apply", "certain")]),
        ('resource "cloudflare_record" "proof" {}', []),
        ('variable "proofs" {}' + record_block("each.key", "for_each = var.proofs"), []),
    ],
    ids=["none", "another-provider", "not-worked-out"],
)
def test_a_validation_waits_in_vain_only_if_nothing_may_write_its_record(tmp_path, records, expected):
    with Estate(tmp_path, {"main.tf": CERTIFICATE + records, "terraform.tfstate": state()}) as estate:
        assert checks(estate.scan(".")) == expected


LOOKUP = """
resource "terraform_data" "new" {}
locals {
  policy = { name = "Managed-CachingOptimized", other = terraform_data.new.id }
}
data "aws_cloudfront_cache_policy" "this" {
  name = local.policy.name
  %s
}
resource "aws_cloudfront_distribution" "site" {
  default_cache_behavior {
    cache_policy_id = data.aws_cloudfront_cache_policy.this.id
  }
}
"""


@pytest.mark.parametrize("waits", ["", "depends_on = [terraform_data.new]"])
def test_a_lookup_does_not_wait_for_what_it_reaches_only_through_a_local(tmp_path, waits):
    with Estate(tmp_path, {"main.tf": LOOKUP % waits, "terraform.tfstate": state()}) as estate:
        summaries = [finding["summary"] for finding in estate.scan(".")["findings"]]
    assert any("inconsistent final plan" in summary for summary in summaries) == bool(waits)


@pytest.mark.parametrize(("etag", "expected"), [("EOLD", [("failing-apply", "etag")]), ("ENOW", [])])
def test_a_policy_cannot_be_updated_with_an_etag_that_was_written_down(tmp_path, etag, expected):
    before = {"id": "policy", "name": "headers", "comment": "old", "etag": "ENOW"}
    after = before | {"comment": "new", "etag": etag}
    changes = plan(change("aws_cloudfront_response_headers_policy.site", "update", before, after))
    result = scan(tmp_path, world(zone()), "--plan=plan.json", "--check=failing-apply", plan=changes)
    assert told(result, "check", "attribute") == expected
