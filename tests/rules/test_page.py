from tests.rules.page import PAGE, page


def test_the_page_of_rules_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run: python -m tests.rules.page"
