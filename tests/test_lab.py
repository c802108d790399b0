"""Every recorded case, at every tier of evidence, through the command line."""

import json

import pytest

from tests import in_process
from tests.driver import CASES
from tests.lab import score

# lab/test_recordings.py fails on a case that is not recorded.
ALL = sorted(truth.parents[1] for truth in CASES.glob("*/recorded/truth.json"))
SCANS = [
    pytest.param(case, tier, id=f"{case.name}-{tier}")
    for case in ALL
    for tier in score.TIERS
    # Terraform 0.11 cannot print a plan as JSON.
    if tier not in score.WITH_PLAN or json.loads((case / "case.json").read_text())["rig"] != "aws1"
]
INCIDENTS = [pytest.param(case, id=case.name) for case in ALL if any(score.deletions(case))]


@pytest.mark.parametrize(("case", "tier"), SCANS)
def test_scan_says_what_terraform_did(case, tier):
    _, missed, false_alarms = score.judge_scan(in_process.run, case, tier)
    assert (missed, false_alarms) == ([], [])


@pytest.mark.parametrize("case", INCIDENTS)
def test_why_explains_each_lost_record(case):
    assert score.judge_why(in_process.run, case, "why") == (True, [], [])
