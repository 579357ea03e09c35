"""The HTML report, opened as a file in Chromium."""

import pytest
from playwright.sync_api import expect

from evenhand.report.web.page import html_of, render_html
from tests.report.every_block import HOSTILE, document_with

pytestmark = [pytest.mark.browser, pytest.mark.slow]


@pytest.fixture
def open_report(browser, tmp_path):
    """A function that opens a report, which must ask for nothing and raise no complaint."""
    path = tmp_path / "report.html"
    pages = []
    requests = []
    complaints = []

    def open_report(content, **options):
        path.write_bytes(content)
        page = browser.new_page(**options)
        pages.append(page)
        page.on("request", lambda request: requests.append(request.url))
        # A request that the policy blocks is reported on the console.
        for event in ("console", "pageerror", "dialog"):
            page.on(event, complaints.append)
        page.goto(path.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert set(requests) == {path.as_uri()}
    assert complaints == []


def test_every_chart_is_live_and_fits_any_screen(open_report, full_audit):
    page = open_report(render_html(full_audit), viewport={"width": 390, "height": 800})
    charts = page.locator("[data-figure]").count()
    assert charts > 3
    expect(page.locator(".js-plotly-plot:visible")).to_have_count(charts)
    for width in (390, 1366, 1920):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.get_by_role("link", name="Sign-off").click()
    expect(page.get_by_role("heading", name="Sign-off")).to_be_in_viewport()


def test_hostile_text_stays_text_in_live_charts(open_report):
    page = open_report(html_of(document_with("<a href='x'><b>b</b></a>")))
    expect(page.locator(".live .textpoint").first).to_contain_text("<b>b</b>")
    page.locator(".live .point").first.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("<b>b</b>")
    expect(page.locator(".live a")).to_have_count(0)

    page = open_report(html_of(document_with(HOSTILE[0])))
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    expect(page.locator("img")).to_have_count(0)


def test_charts_are_still_without_a_script_and_in_print(open_report):
    content = html_of(document_with())
    printed = open_report(content)
    printed.emulate_media(media="print")
    for page in (printed, open_report(content, java_script_enabled=False)):
        expect(page.locator(".live:visible")).to_have_count(0)
        widths = [still.bounding_box()["width"] for still in page.locator(".still").all()]
        assert len(widths) == 2
        assert min(widths) > 300
