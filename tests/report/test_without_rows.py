"""Copies of an audit that leave out the values of single rows."""

import io
import json

import pypdf
import pytest

from evenhand import Audit
from evenhand.analyses.stored import rows_left_out_in_words
from evenhand.report.document import document_of
from evenhand.report.pdf import render_pdf
from evenhand.report.web.page import render_html
from evenhand.report.word.file import render_word
from tests.helpers import INPUTS, applicants, audit, audit_counts, counted, fitted, pdf_pages
from tests.report.reading import html_source, word_xml
from tests.test_contract import RULES

# The debts of the row that breaks the rule, and of a further row that is explained.
TELLTALES = ("0.31707", "4.21909")
LEFT_OUT = (
    "Its counterexample was left out",
    "each person's own reasons",
    "each person's own counterfactuals and the further cases that were explained",
)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    frame = applicants()
    model = fitted(frame)
    frame.loc[frame.income < 40, "debt"] = float(TELLTALES[0])
    further = frame[INPUTS].head(1).assign(debt=float(TELLTALES[1]))
    further.to_csv(folder / "further.csv", index=False)
    (folder / "specs.json").write_text(json.dumps(RULES))
    search = {"explain": folder / "further.csv"}
    fixed = {"income": {"change": "never"}, "housing": {"change": "never"}}
    keys = {"counterfactuals": search, "features": fixed, "specs": folder / "specs.json"}
    return audit(model, frame, "counterfactuals", "reasons", attach_rows=True, **keys)


def printed(pdf):
    return " ".join(pdf_pages(pdf))


def require_no_rows(pdf):
    pages = printed(pdf)
    attachment = pypdf.PdfReader(io.BytesIO(pdf)).attachments["audit.json"][0].decode()
    for value in TELLTALES:
        assert value not in pages
        assert value not in attachment
    for words in (*LEFT_OUT, "without the values of single rows"):
        assert words in pages


def test_the_pdf_prints_rows_only_when_asked(whole):
    pages = printed(render_pdf(whole))
    assert all(value in pages for value in TELLTALES)
    assert "left out of this copy" not in pages
    unasked = whole.model_copy(update={"definition": whole.definition | {"attach_rows": False}})
    require_no_rows(render_pdf(unasked))


@pytest.mark.parametrize(("render", "read"), [(render_html, html_source), (render_word, word_xml)])
def test_the_other_formats_hold_rows_only_when_asked(whole, render, read):
    asked = read(render(whole))
    assert all(value in asked for value in TELLTALES)
    unasked = whole.model_copy(update={"definition": whole.definition | {"attach_rows": False}})
    bare = read(render(unasked))
    assert not any(value in bare for value in TELLTALES)


def test_no_rows_overrules_the_definition(whole, run, tmp_path):
    (tmp_path / "saved.json").write_text(whole.to_json())
    out = tmp_path / "out"
    status, _ = run("report", tmp_path / "saved.json", "--out", out, "--no-rows")
    assert status == 0
    require_no_rows((out / "report.pdf").read_bytes())
    for path in [out / "audit.json", *out.glob("*.csv")]:
        assert not any(value in path.read_text() for value in TELLTALES), path.name
    assert Audit.from_json((out / "audit.json").read_bytes()).rows_left_out


def test_an_audit_saved_before_the_field_says_so_too(whole):
    content = json.loads(whole.without_rows().to_json())
    del content["rows_left_out"]
    reopened = Audit.from_json(json.dumps(content))
    assert "were left out" in rows_left_out_in_words(reopened)
    assert all(words in document_of(reopened).model_dump_json() for words in LEFT_OUT)


def test_nothing_is_said_where_nothing_was_left_out(whole):
    recorded = audit_counts(counted(women=(20, 40), men=(30, 40)))
    assert recorded.without_rows() == recorded
    assert rows_left_out_in_words(recorded.without_rows()) == ""
    assert rows_left_out_in_words(whole) == ""
    assert whole.without_rows().without_rows() == whole.without_rows()
