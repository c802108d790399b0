"""The HTML report in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from auditor.model.finding import Link
from auditor.report import render
from auditor.report.diagram import BOX_WIDTH
from tests.report.samples import (
    DENIED,
    PLAN,
    busy_night,
    deletion,
    filled_with,
    finding,
    one_module_in,
    report,
)

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. The test fails if the page logs anything or asks for another file."""
    file = tmp_path / "report.html"
    complaints = []

    def open_page(subject, fragment="", **options):
        file.write_text(render(subject, "html"), encoding="utf-8")
        page = browser.new_page(offline=True, **options)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))
        page.goto(file.as_uri() + fragment)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert complaints == []


def test_verdict_totals_and_story(visit):
    page = visit(busy_night())
    expect(page.locator("h1")).to_have_text("ACTION NEEDED")
    expect(page.locator(".totals li")).to_have_text(
        ["1 critical", "1 high", "1 medium", "1 low", "12 checked", "1 not judged"]
    )
    expect(page.locator("#errors")).to_contain_text(DENIED.fix)
    first = page.locator(".finding").first
    expect(first.locator("ol li")).to_have_text(list(deletion().steps))
    assert first.locator("pre").inner_text() == deletion().snippet


def test_filters_and_search_narrow_together(visit):
    page = visit(busy_night())
    shown = page.locator(".finding:visible")
    page.get_by_label("team").select_option("web")
    expect(shown).to_have_count(2)
    page.get_by_label("severity").select_option("low")  # not that of the story's first finding
    expect(shown).to_have_count(1)
    page.get_by_label("severity").select_option("")
    page.get_by_label("Search").fill("TTL www")
    expect(shown).to_contain_text(["ttl: 300 → 60"])
    expect(page.locator("#shown")).to_have_text("Showing 1 of 3")


def test_a_long_report_opens_folded_but_for_the_linked_finding(visit):
    apart = [finding(object=f"r{n}") for n in range(9)]
    page = visit(report(*one_module_in(60), *apart), "#0042")
    expect(page.locator(".finding[open]")).to_have_count(1)
    expect(page.locator(".other[open]")).to_contain_text(["site-42.tfstate"])
    page.get_by_role("button", name="Open or close all").click()
    expect(page.locator(".finding[open]")).to_have_count(10)


def test_what_a_plan_causes_comes_first(visit):
    page = visit(report(deletion(), finding(caused_by_plan=True), plans=(PLAN,)))
    expect(page.locator(".finding summary")).to_contain_text(["www.example.com", "not from the plan"])


def test_a_chain_is_drawn_with_its_text_inside_the_boxes(visit):
    chain = (
        Link(deletion().object, "is deleted"),
        *(Link(arn * 2, depth=1) for arn in deletion().dependants),
    )
    page = visit(report(deletion(chain=chain), finding()))
    assert [page.locator(f"svg .{kind}").count() for kind in ("object", "dependant")] == [1, 2]
    widths = page.locator("svg g text").evaluate_all("texts => texts.map(text => text.getBBox().width)")
    assert 0 < max(widths) < BOX_WIDTH - 8


def test_markup_in_a_value_stays_text(visit):
    text = '"></pre></svg></script><img src=x onerror=alert(1)>{{ 7 * 7 }}'
    page = visit(filled_with(text))
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.locator("pre").first.inner_text() == text


def test_it_reads_on_a_phone(visit):
    page = visit(busy_night(), viewport={"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_it_reads_without_scripts(visit):
    page = visit(busy_night(), java_script_enabled=False)
    assert (page.locator(".finding:visible").count(), page.locator("#filters").is_visible()) == (3, False)


def test_an_incomplete_run_without_findings_is_not_green(visit):
    page = visit(report(errors=(DENIED,)))
    expect(page.locator(".verdict")).to_have_class(["verdict doubtful"])
