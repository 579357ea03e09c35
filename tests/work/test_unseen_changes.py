"""Nothing is run with, written over or handed out as current that the visitor has not seen."""

import pytest

from evenhand import InputError
from evenhand.analyses.rules.formulas import PairRule
from evenhand.result import definition_of
from pages.work import actions, checks
from pages.work.changes import PendingChanges
from pages.work.form.questions import Question
from tests.work.driving import answer, finish, run

RULE = PairRule("income helps", "income", "lowers_score", None)


def add_and_prove(workspace, known, agreed=None):
    workspace.audit_with("adding", checks.adding_rules([RULE], workspace.uploads), known, agreed)
    finish(workspace)
    return workspace.shown.audit


def test_a_rerun_with_no_other_change_starts_at_once(workspace):
    known = run(workspace)
    actions.respond(workspace, known.audit.findings[0], "No result depends on this.")
    assert add_and_prove(workspace, known).verification.results[0].name == RULE.name


@pytest.mark.parametrize("was_run_elsewhere", [False, True])
def test_a_rerun_names_other_changes_and_takes_in_only_those(workspace, was_run_elsewhere):
    known = run(workspace)
    answer(workspace, "Screen", "0.9")
    if was_run_elsewhere:
        run(workspace)
    draft = workspace.draft
    with pytest.raises(PendingChanges, match=r"Set up: “Screen” is now 0\.9\. Click") as first:
        add_and_prove(workspace, known)
    assert workspace.draft is draft

    answer(workspace, "Reference for sex", "female")
    with pytest.raises(PendingChanges, match="“Reference for sex” is now female") as second:
        add_and_prove(workspace, known, first.value.inputs)
    assert definition_of(add_and_prove(workspace, known, second.value.inputs)).screen == 0.9


def test_a_rerun_names_a_file_that_has_changed_under_its_name(workspace, files):
    known = run(workspace)
    changed = (files / "applicants.csv").read_bytes().replace(b",own,", b",rent,", 1)
    actions.upload(workspace, ("data",), "applicants.csv", changed)
    finish(workspace)
    with pytest.raises(PendingChanges, match=r"the file applicants\.csv"):
        add_and_prove(workspace, known)


def test_a_text_that_was_not_seen_is_neither_replaced_nor_deleted(workspace):
    finding = run(workspace).audit.findings[0]
    conclusion = Question("Conclusion", ("conclusion",))
    actions.respond(workspace, finding, "First")
    actions.rewrite(workspace, conclusion, "First", seen="")
    draft = workspace.draft
    for text in ("Second", ""):
        with pytest.raises(InputError, match="another tab"):
            actions.respond(workspace, finding, text, seen="")
        with pytest.raises(InputError, match="another tab"):
            actions.rewrite(workspace, conclusion, text, seen="")
    assert workspace.draft is draft
    actions.respond(workspace, finding, "Second", seen="First")
    assert workspace.draft.answers["responses"] == {finding.id: "Second"}


def test_downloads_are_marked_unless_the_audit_is_current(workspace):
    kept = run(workspace)
    assert workspace.mark_for(kept) == ""
    answer(workspace, "Screen", "0.9")
    assert workspace.mark_for(kept) == "earlier"
    workspace.history.undo()
    assert workspace.mark_for(kept) == ""
