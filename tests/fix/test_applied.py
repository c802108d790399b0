"""Each patch is one that real Terraform has applied cleanly. `python -m tests.fix.record` runs those anew."""

import json

import pytest

from tests.fix.record import APPLIED, is_clean
from tests.fix.trials import HARMFUL, OTHERS

RECORDED = json.loads(APPLIED.read_text())


def test_no_patch_did_harm():
    assert [name for name, entry in RECORDED.items() if not is_clean(entry)] == []


@pytest.mark.parametrize("name", OTHERS)
def test_the_patch_is_the_one_that_terraform_applied(name, tmp_path):
    assert OTHERS[name](tmp_path).run("fix").out == RECORDED[name]["patch"]


def test_the_record_still_speaks_for_the_labs_patches(tmp_path_factory):
    """A better prediction may change or end a few patches. When many have changed, record them again."""
    names = [name for name in RECORDED if name in HARMFUL]
    patches = {name: HARMFUL[name](tmp_path_factory.mktemp("trial")).run("fix").out for name in names}
    changed = [name for name in names if patches[name] != RECORDED[name]["patch"]]
    assert len(changed) <= len(names) // 10, changed
