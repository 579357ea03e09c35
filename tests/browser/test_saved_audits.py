"""From the analyst's words to a reviewer's machine, and every page on inputs that lack things."""

import io
import json
import re
from pathlib import Path

import joblib
import pytest

from evenhand.report.web.page import render_html
from evenhand.report.word.file import render_word
from evenhand.result import Audit
from pages.work.menu import PAGES
from tests.browser.driving import Visitor
from tests.helpers import pdf_pages

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def visit_every_page(visitor):
    """Return each page's text by its title. Going there fails on any exception."""
    texts = {}
    for page in PAGES[1:]:
        visitor.jump_to(page)
        texts[page.title] = visitor.main.inner_text()
    return texts


def test_a_reviewer_opens_the_analysts_audit_without_model_or_data(
    visitor, files, browser, address
):
    visitor.audit_upload(files)
    visitor.go_to("Alternatives")
    visitor.type("Models to try", "3")
    visitor.click("Search")
    visitor.sees("Performance against the impact ratio")
    visitor.wait_for_job()
    visitor.click("Fit it on all the data")
    candidate = joblib.load(io.BytesIO(visitor.download("Download the model")))
    assert candidate.classes_.size == 2
    visitor.go_to("Findings")
    visitor.click("Respond")
    visitor.type("Your response", "We will *review* income.")
    visitor.click(re.compile("^Save$"))
    visitor.sees(": We will *review* income.")
    visitor.go_to("Report")
    visitor.type("Owner of the model", "Credit risk")
    pdf = visitor.download("Download PDF")
    saved = visitor.download("Download JSON")
    assert ": We will *review* income." in " ".join(pdf_pages(pdf))
    assert json.loads(saved)["counterfactuals"] == []

    reviewer = Visitor(browser, address, color_scheme="dark")
    for content, text in ((saved[:900], "is damaged"), (saved, "Owner: Credit risk")):
        (files / "saved.json").write_bytes(content)
        reviewer.open()
        reviewer.open_saved(files / "saved.json")
        reviewer.sees(text)
    texts = visit_every_page(reviewer)
    assert "left out of this copy" in texts["One case"]
    assert reviewer.download("Download PDF") == pdf
    assert reviewer.download("Download HTML") == render_html(Audit.from_json(saved))
    assert reviewer.download("Download Word") == render_word(Audit.from_json(saved))


def test_every_page_shows_a_saved_audit_of_format_1(visitor):
    visitor.open()
    visitor.open_saved(Path(__file__).parents[1] / "report" / "format_1.json")
    visitor.sees("Response: Under review")
    texts = visit_every_page(visitor)
    assert "Principal reasons" in texts["One case"]
    assert "Side by side" in texts["Comparison"]
    assert "Violated" in texts["Rules"]


def test_a_workbook_of_scores_alone_says_on_each_page_what_is_missing(
    visitor, model, frame, tmp_path
):
    scores = frame[["sex"]].assign(score=model.predict_proba(frame)[:, 1])
    scores.to_excel(tmp_path / "scores.xlsx", index=False)
    visitor.open()
    visitor.upload("Evaluation data", tmp_path / "scores.xlsx")
    visitor.select("Cut-off", "Approve from a score")
    visitor.type("Cut-off value", "0.5")
    visitor.run_audit()
    texts = visit_every_page(visitor)
    assert "Impact ratio by sex at each cut-off" in texts["Cut-offs"]
    for title in ("Counterfactuals", "Drivers", "Reasons", "One case", "Alternatives"):
        assert "no model" in texts[title]
    menu = visitor.page.get_by_test_id("stSidebarNav").inner_text()
    assert "Cut-offs" in menu
    assert "Counterfactuals" not in menu


def test_a_finished_sample_opens_at_once_and_leaves_set_up_empty(visitor):
    visitor.open()
    visitor.click("See a finished audit")
    visitor.sees("Applicants aged under 25 are approved less often")
    visitor.go_to("Rules")
    visitor.sees("finished audit of a sample")
    visitor.go_to("Set up")
    assert "logistic.joblib" not in visitor.main.inner_text()
