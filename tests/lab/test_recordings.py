"""Every case is recorded, and shows what it says it shows."""

import json
from pathlib import Path

import pytest

from tests.lab import index, judge, record, rig

CASES = sorted(Path(__file__).with_name("cases").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_agrees_with_its_recording(case):
    spec = json.loads((case / "case.json").read_text())
    truth = json.loads((case / "recorded/truth.json").read_text())
    assert spec["rig"] in rig.RIGS
    assert spec["evidence"] in judge.EVIDENCE
    assert all(judge.Case(case).true(outcome) for outcome in spec["shows"])
    assert not record.disagrees(spec, truth)
    assert (case / "aftermath").exists() == bool(truth["delete"])


def test_the_index_is_up_to_date():
    assert index.INDEX.read_text() == index.text(), "run python -m tests.lab.index"
