"""The generated page is current, and links between pages lead somewhere."""

import re

import pytest

from tests.driver import ROOT, tfaudit

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_page_of_checks_is_current():
    printed = tfaudit("checks", "--format", "markdown").out
    page = (ROOT / "docs/checks.md").read_text(encoding="utf-8")
    assert page == printed, "Run: tfaudit checks --format markdown > docs/checks.md"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_files_are_not_broken(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
