"""What must hold between the scans of one case, whatever the case is about. Each yields its breaches."""

import json
import zlib

from tests.lab.judge import about

MORE_EVIDENCE = [("state", "config"), ("config", "plan"), ("alone", "plan")]
UNRELATED = """
resource "aws_route53_zone" "unrelated" {
  name = "unrelated.test"
}

resource "aws_route53_record" "unrelated" {
  zone_id = "${aws_route53_zone.unrelated.zone_id}"
  name    = "www"
  type    = "A"
  ttl     = 300
  records = ["192.0.2.200"]
}
"""
_PLANNED = {
    "aws_route53_zone": (
        {"name": "unrelated.test", "comment": "Managed by Terraform", "force_destroy": False, "vpc": []},
        ["id", "arn", "zone_id", "name_servers"],
        {},
    ),
    "aws_route53_record": (
        {"name": "www", "type": "A", "ttl": 300, "records": ["192.0.2.200"], "alias": []},
        ["id", "fqdn", "zone_id", "allow_overwrite"],
        {"zone_id": {"references": ["aws_route53_zone.unrelated.zone_id", "aws_route53_zone.unrelated"]}},
    ),
}
"""The same two blocks in a plan: what is known, what is not, and what refers to what."""


def _harm(finding):
    """Any one of the steps that fail or churn stands for them all."""
    outcome = finding["outcome"]
    return outcome if outcome in ("fail", "churn") else f"{outcome} of {about(finding)}"


def _true_findings(case, report):
    return {
        _harm(finding)
        for finding in report["findings"]
        if finding["confidence"] != "hint" and about(finding) in case.true(finding["outcome"])
        # Churn that is taken for drift is fair, and more evidence rightly renames it.
        if finding["outcome"] != "drift" or "drift" in case.spec["shows"]
    }


def _pairs(reports):
    return [(less, more) for less, more in MORE_EVIDENCE if less in reports and more in reports]


def lost_to_evidence(case, reports):
    """Adding evidence never removes a true finding."""
    for less, more in _pairs(reports):
        for harm in sorted(_true_findings(case, reports[less]) - _true_findings(case, reports[more])):
            yield f"{less} finds the {harm}, and {more} does not"


def certain_but_supposed(reports):
    """What is certain names no condition, and more evidence cannot put it in doubt."""

    def certain(tier):
        return [finding for finding in reports[tier]["findings"] if finding["confidence"] == "certain"]

    for tier in reports:
        for finding in certain(tier):
            if finding["condition"] or finding["race"]:
                yield f"{tier} is certain of the {_harm(finding)}, if {finding['condition']}"
    for less, more in _pairs(reports):
        doubted = {_harm(f) for f in reports[more]["findings"] if f["confidence"] == "conditional"}
        for harm in sorted(
            doubted.intersection(map(_harm, certain(less))).difference(map(_harm, certain(more)))
        ):
            yield f"{less} is certain of the {harm}, and {more} is not"


def hidden_by_unrelated_change(case, reports, scan):
    """An unrelated change never hides a true finding. Each case tries one of its tiers, always the same."""
    tiers = [tier for tier in reports if tier != "state" and _true_findings(case, reports[tier])]
    if tiers:
        tier = tiers[zlib.crc32(case.folder.name.encode()) % len(tiers)]
        report = scan(tier, _add_unrelated_change)
        for harm in sorted(_true_findings(case, reports[tier]) - _true_findings(case, report)):
            yield f"at {tier} a new zone and record hide the {harm}"


def _add_unrelated_change(folder):
    if (folder / "config").exists():
        (folder / "config/unrelated.tf").write_text(UNRELATED)
    if not (folder / "plan.json").exists():
        return
    plan = json.loads((folder / "plan.json").read_text())
    for kind, (known, unknown, references) in _PLANNED.items():
        place = {"address": f"{kind}.unrelated", "mode": "managed", "type": kind, "name": "unrelated"}
        change = {
            "actions": ["create"],
            "before": None,
            "after": known,
            "after_unknown": dict.fromkeys(unknown, True),
        }
        provider = {"provider_name": "registry.terraform.io/hashicorp/aws"}
        plan.setdefault("resource_changes", []).append(place | provider | {"change": change})
        written = {name: {"constant_value": value} for name, value in known.items() if value} | references
        block = place | {"provider_config_key": "aws", "expressions": written}
        plan["configuration"]["root_module"].setdefault("resources", []).append(block)
    (folder / "plan.json").write_text(json.dumps(plan))
