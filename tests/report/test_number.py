"""The report number: what changes it, what does not, and who is told."""

import json
import re
from pathlib import Path

import pytest

from evenhand import Audit
from evenhand.definition import definition_from
from evenhand.report.number import number_warning, report_number
from evenhand.runner import audit_in_stages
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.subject.results import Scope
from tests.helpers import audit

FORMAT_2 = Path(__file__).with_name("format_2.json")


def leaves(content):
    """Yield each container of a JSON value with each of its keys that holds a plain value."""
    keys = content.keys() if isinstance(content, dict) else range(len(content))
    for key in keys:
        if isinstance(content[key], dict | list):
            yield from leaves(content[key])
        else:
            yield content, key


def test_only_the_finished_audit_has_a_number(model, frame):
    definition = definition_from({"favourable": "good", "groups": "sex", "sections": "groups"})
    inputs = load_inputs(definition, Path(), model, frame)
    *unfinished, finished = audit_in_stages(definition, inputs, Executor(1))
    assert {stage.report_number for stage in unfinished} == {None}
    assert re.fullmatch(r"EH(-[0-9A-F]{4}){3}", finished.report_number)
    assert number_warning(finished) == ""


def test_every_figure_changes_the_number(model, frame):
    result = audit(model, frame, "groups", groups=["sex"])
    content = json.loads(result.to_json()) | {"seconds": {}}
    figures = [(part, key) for part, key in leaves(content) if type(part[key]) in (int, float)]
    assert len(figures) > 100
    for part, key in figures:
        original = part[key]
        part[key] += 1 if isinstance(original, int) else 1e-9
        assert number_warning(Audit.model_validate(content)), key
        part[key] = original
    assert not number_warning(Audit.model_validate(content))


@pytest.mark.parametrize(
    "edit",
    [
        lambda content: content["findings"].pop(0),
        lambda content: content["findings"].reverse(),
        lambda content: content["findings"][0].update(level="note"),
        lambda content: content["findings"][0].update(detail=""),
        lambda content: content["definition"].update(screen=0.1),
        lambda content: content["scope"].update(date="2001-01-01"),
        lambda content: content.update(cut_offs=None),
    ],
)
def test_an_edit_is_reported_with_both_numbers(full_audit, edit):
    content = json.loads(full_audit.to_json())
    edit(content)
    edited = Audit.from_json(json.dumps(content))
    assert report_number(edited) != full_audit.report_number
    assert full_audit.report_number in number_warning(edited)
    assert report_number(edited) in number_warning(edited)


def test_timings_words_and_single_rows_do_not_count(full_audit):
    words = {"owner": "Risk", "responses": {"impact/sex/female": "Noted"}, "attach_rows": True}
    changes = {"seconds": {}, "definition": full_audit.definition | words}
    copy = full_audit.model_copy(update=changes).without_rows()
    assert copy.rows_left_out
    assert report_number(copy) == full_audit.report_number


def test_the_number_survives_another_programs_way_of_writing_json(full_audit):
    text = json.dumps(json.loads(full_audit.to_json()), sort_keys=True)
    without_points = re.sub(r"(?<=: )(\d+)\.0(?=[,}])", r"\1", text)
    assert without_points != text
    assert report_number(Audit.from_json(without_points)) == full_audit.report_number


def test_fields_that_a_later_release_adds_keep_the_number(full_audit):
    class LaterScope(Scope):
        region: str = "anywhere"

    class LaterAudit(Audit):
        scope: LaterScope
        forecasts: tuple[float, ...] = ()

    later = LaterAudit.from_json(LaterAudit.from_json(full_audit.to_json()).to_json())
    assert later.scope.region == "anywhere"
    assert report_number(later) == full_audit.report_number


def test_a_saved_audit_gives_the_same_number_in_every_release():
    """If this fails, every audit that users have saved would be reported as changed."""
    saved = Audit.from_json(FORMAT_2.read_bytes())
    assert report_number(saved) == "EH-61FF-4049-25CC"
    assert number_warning(saved) == ""


def test_the_command_says_when_a_saved_audit_was_changed(run, model, frame, tmp_path):
    result = audit(model, frame, "groups", groups=["sex"])
    saved = tmp_path / "saved.json"
    saved.write_text(result.to_json())
    _, text = run("report", saved, "--out", tmp_path / "whole")
    assert f"The audit matches its report number, {result.report_number}" in text

    saved.write_text(result.model_copy(update={"not_assessed": ()}).to_json())
    _, text = run("report", saved, "--out", tmp_path / "edited")
    assert "no longer matches its report number" in text
    rewritten = Audit.from_json((tmp_path / "edited" / "audit.json").read_bytes())
    assert number_warning(rewritten)
