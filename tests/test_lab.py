"""Every recorded case, at every tier of evidence, through the command line."""

import json

import pytest

from tests.driver import CASES, TFAUDIT
from tests.lab import score

ALL = sorted(CASES.iterdir())
SCANS = [
    pytest.param(case, tier, id=f"{case.name}-{tier}")
    for case in ALL
    for tier in score.EVIDENCE
    # Terraform 0.11 cannot print a plan as JSON.
    if tier != "plan" or json.loads((case / "case.json").read_text())["rig"] != "aws1"
]
INCIDENTS = [pytest.param(case, id=case.name) for case in ALL if any(score.deletions(case))]


@pytest.mark.parametrize(("case", "tier"), SCANS)
def test_scan_says_what_terraform_did(case, tier):
    _, missed, false_alarms = score.judge_scan(TFAUDIT, case, tier)
    assert (missed, false_alarms) == ([], [])


@pytest.mark.parametrize("case", INCIDENTS)
def test_why_explains_each_lost_record(case):
    assert score.judge_why(TFAUDIT, case, "why") == (True, [], [])
