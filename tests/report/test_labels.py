"""A distribution goes by its alias where people read, and by its ARN where scripts do."""

import json

import pytest

from tests.driver import ROOT, serve, tfaudit
from tests.lab import worlds

COMPANY = ROOT / "tests/company"


@pytest.mark.parametrize("others", ["s3://example-tfstate/**", f"--owners={COMPANY}/inventory.json"])
def test_what_uses_a_certificate_is_named_by_its_alias(tmp_path, others):
    with serve(worlds.load(COMPANY / "healthy.json")) as aws:
        arguments = (others, "--plan", COMPANY / "plans/a1.json", "--output=json=a1.json")
        done = tfaudit("scan", *arguments, aws=aws, cwd=tmp_path)
    assert "used by distribution example.com (EWEVZLPBI0TFXK)" in " ".join(done.out.split())
    assert "arn:aws:cloudfront" not in done.out
    finding = json.loads((tmp_path / "a1.json").read_text())["findings"][0]
    assert "arn:aws:cloudfront::111111111111:distribution/EWEVZLPBI0TFXK" in finding["dependants"]
