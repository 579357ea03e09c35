"""Charts and tables on a phone and on a laptop, with many groups and awkward names."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.helpers import audit

pytestmark = [pytest.mark.browser, pytest.mark.slow]

LAPTOP = {"width": 1366, "height": 768}
PHONE = {"width": 390, "height": 844}
MARKUP = '<b>bold</b> <img src="x"> &amp; **stars**'
NAMES = [MARKUP, "W" * 200, "中文名字" * 12, *(f"Female, Asian-Pac-Islander {n}" for n in range(9))]

# Plotly's rectangle that catches the pointer is exactly the area inside the axes.
PLOT_WIDTHS = """() => [...document.querySelectorAll('.nsewdrag')]
    .map(area => area.getBoundingClientRect().width)"""
UNREADABLE_TEXT = """() => [...document.querySelectorAll('.js-plotly-plot')].flatMap(chart => {
    const frame = chart.getBoundingClientRect();
    const texts = [...chart.querySelectorAll('text')].filter(text => text.textContent);
    const boxes = texts.map(text => text.getBoundingClientRect());
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    const isUnreadable = box => box.left < frame.left - 1 || box.right > frame.right + 1
        || boxes.some(other => other !== box && overlap(box, other));
    return texts.filter((_, index) => isUnreadable(boxes[index])).map(text => text.textContent);
})"""
# A heading is clipped if its text leaves its cell, or its cell leaves the table's frame.
CLIPPED_HEADINGS = """() => [...document.querySelectorAll('th')].filter(heading => {
    const frame = heading.closest('[role=region]').getBoundingClientRect();
    return heading.scrollWidth > heading.clientWidth
        || heading.getBoundingClientRect().right > frame.right;
}).map(heading => heading.textContent)"""


@pytest.fixture
def saved_audit(tmp_path):
    groups = np.repeat(NAMES, 60)
    scores = np.random.default_rng(0).random(len(groups))
    frame = pd.DataFrame({"group": groups, "score": scores})
    keys = {"score": "score", "favourable": "higher", "approve_from": 0.5, "groups": ["group"]}
    path = tmp_path / "audit.json"
    path.write_text(audit(None, frame, "groups", "cut_offs", **keys).to_json(), encoding="utf-8")
    return path


def narrow_to_a_phone(page):
    page.set_viewport_size(PHONE)
    # Plotly draws again a moment after its frame has changed.
    page.wait_for_function(
        """() => [...document.querySelectorAll('.main-svg')]
            .every(chart => Math.abs(chart.getBoundingClientRect().width - 330) < 30)"""
    )


def test_headings_fit_a_laptop_and_plots_fill_a_phone(visitor, saved_audit):
    visitor.open()
    visitor.open_saved(saved_audit)
    visitor.sees("What should a reviewer know first?")
    check_page(visitor, "Groups", expander="Counts and intervals", charts=1)
    check_page(visitor, "Cut-offs", expander="Figures and intervals", charts=2)


def check_page(visitor, title, expander, charts):
    page = visitor.page
    page.set_viewport_size(LAPTOP)
    visitor.go_to(title)
    visitor.main.get_by_text(expander).click()
    expect(visitor.main.get_by_role("columnheader", name="Group").first).to_be_visible()
    expect(visitor.main.get_by_role("cell", name=MARKUP, exact=True).first).to_be_visible()
    expect(page.locator(".nsewdrag")).to_have_count(charts)
    assert page.evaluate(CLIPPED_HEADINGS) == []

    narrow_to_a_phone(page)
    assert min(page.evaluate(PLOT_WIDTHS)) > 240
    assert page.evaluate(UNREADABLE_TEXT) == []
    assert visitor.main.evaluate("main => main.scrollWidth <= main.clientWidth")
    last_heading = visitor.main.get_by_role("columnheader").last
    last_heading.scroll_into_view_if_needed()
    expect(last_heading).to_be_in_viewport(ratio=0.95)
