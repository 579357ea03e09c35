import datetime

import yaml

from evenhand.definition import definition_from
from evenhand.report.pdf import render_pdf
from evenhand.report.responses import answered_on, responses_of
from evenhand.storage.yaml_files import parse_yaml
from tests.helpers import audit_counts, counted, pdf_pages

FINDING = "impact/group/a"


def audited(approved, **keys):
    return audit_counts(counted(a=(approved, 200), b=(150, 200)), **keys)


def words_answering(audit):
    finding = next(finding for finding in audit.findings if finding.id == FINDING)
    answered = answered_on(datetime.date(2026, 3, 1), finding)
    return {"responses": {FINDING: "Accepted."}, "answered": {FINDING: answered}}


def test_a_response_is_marked_when_its_figure_moves_or_its_finding_goes():
    words = words_answering(audited(60))
    assert responses_of(audited(60, **words))[FINDING].remark == ""

    moved = audited(30, **words)
    assert responses_of(moved)[FINDING].standing == "moved"
    text = " ".join(pdf_pages(render_pdf(moved)))
    assert "Response of 2026-03-01: Accepted." in text
    assert "has changed since this response was written" in text
    assert "0.40 times" in text

    gone = audited(150, **words)
    assert responses_of(gone)[FINDING].standing == "gone"
    assert "that this audit does not have" in " ".join(pdf_pages(render_pdf(gone)))


def test_what_a_response_answered_survives_yaml():
    definition = definition_from(words_answering(audited(60)))
    assert definition_from(parse_yaml(definition.to_yaml().encode(), "a")) == definition
    assert definition_from(yaml.safe_load(definition.to_yaml())) == definition
