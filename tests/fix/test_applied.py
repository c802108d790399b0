"""Each patch is one that real Terraform has applied cleanly. `python -m tests.fix.record` runs those anew."""

import json

import pytest

from tests.fix.record import APPLIED, is_clean
from tests.fix.trials import OTHERS, TRIALS

RECORDED = json.loads(APPLIED.read_text())


@pytest.mark.parametrize("name", sorted({*RECORDED, *OTHERS}))
def test_the_patch_is_the_one_that_terraform_applied(name, tmp_path):
    assert TRIALS[name](tmp_path).run("fix").out == RECORDED[name]["patch"]
    assert is_clean(RECORDED[name])
