"""Selecting checks never changes what a check says."""

import pytest

from tests.driver import CASES, serve, tfaudit, world_of

SAID = ("id", "severity", "confidence", "summary", "fix", "steps")


@pytest.mark.parametrize(
    "case",
    ["validation-record-deleted-by-hand", "zone-deleted-by-hand", "site-edited-by-hand", "record-forgotten"],
)
def test_a_check_alone_says_what_it_says_among_the_others(case, tmp_path):
    args = ("scan", CASES / case / "recorded/terraform.tfstate", "--tf-dir", CASES / case / "config")
    with serve(world_of(case)) as aws:
        whole = tfaudit(*args, "--format=json", aws=aws)
        for check in {"gone", *(finding["check"] for finding in whole.findings())}:
            alone = tfaudit(*args, "--format=json", "--check", check, aws=aws).findings()
            assert [[f[key] for key in SAID] for f in alone] == [
                [f[key] for key in SAID] for f in whole.findings(check)
            ]


def test_a_record_that_is_gone_and_no_longer_configured_is_low(tmp_path):
    case = "site-edited-by-hand"
    (tmp_path / "main.tf").write_text("")
    args = ("scan", CASES / case / "recorded/terraform.tfstate", "--tf-dir", tmp_path, "--check=gone")
    with serve(world_of(case)) as aws:
        findings = tfaudit(*args, "--format=json", aws=aws).findings()
    assert {finding["severity"] for finding in findings} == {"low"}
