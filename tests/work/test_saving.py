"""What goes into a zip, what is let out of one, and work whose files are not all here."""

import io
import zipfile

import pytest

from evenhand import InputError
from evenhand.analyses.policy.suite_files import read_suite
from evenhand.analyses.rules.formulas import PairRule
from evenhand.definition import definition_from
from evenhand.report.saved_work import RESERVED_NAMES, SavedWork
from pages.work import actions, checks
from tests.work.driving import answer, finish, problem, run, trust, upload
from tests.work.test_actions import SUITE, add_rule, use_suite


def files_in(content):
    return set(zipfile.ZipFile(io.BytesIO(content)).namelist()) - set(RESERVED_NAMES)


@pytest.fixture
def reopened(workspace, new_workspace):
    """A workspace with the saved audit of `workspace`, which had a rule and a policy test."""
    add_rule(workspace, "lowers_score")
    use_suite(workspace)
    reopened = new_workspace()
    actions.open_file(reopened, "audit.json", run(workspace).audit.to_json().encode())
    return reopened


def test_work_saved_without_its_rules_and_tests_opens_and_asks_for_them(
    reopened, new_workspace, files
):
    content = actions.saved_work(reopened, with_model=True, with_data=True)
    restored = new_workspace()
    actions.open_file(restored, "work.zip", content)
    assert restored.shown.audit.suite == reopened.shown.audit.suite
    upload(restored, "model", files / "model.joblib")
    upload(restored, "data", files / "applicants.csv")
    assert "specs.json is not here" in problem(restored, "Rules to prove")
    assert "suite.yaml is not here" in problem(restored, "Policy tests")


def test_nothing_is_added_to_rules_or_tests_that_are_not_here(reopened):
    rule = PairRule("another", "debt", "raises_score", None)
    [test] = read_suite(b"tests: [{type: specs_proved}]", "other.yaml").tests
    adding_rule = checks.adding_rules([rule], reopened.uploads)
    adding_test = checks.adding_test(test, reopened.uploads)
    for edit, name in ((adding_rule, "specs.json"), (adding_test, "suite.yaml")):
        with pytest.raises(InputError, match=f"{name}.* is not here"):
            reopened.change("adding", edit)

    actions.upload(reopened, ("suite",), "suite.yaml", SUITE)
    reopened.change("adding", adding_test)
    assert len(checks.suite_in(reopened.draft, reopened.uploads).tests) == 2
    actions.remove(reopened, ("specs",), "specs.json")
    reopened.change("adding", adding_rule)
    assert checks.rules_in(reopened.draft, reopened.uploads) == (rule,)


def test_a_zip_holds_only_what_is_named_and_asked_for(new_workspace, files):
    model = (files / "model.joblib").read_bytes()
    data = (files / "applicants.csv").read_bytes()
    keys = {"model": "model.joblib", "data": "a.csv", "compare": ["other.joblib"]}
    definition = definition_from(keys | {"counterfactuals": {"explain": "more.csv"}})
    contents = {"model.joblib": model, "other.joblib": model, "a.csv": data, "more.csv": data}
    workspace = new_workspace()
    content = SavedWork(definition, contents | {"stray.csv": data}).to_zip()
    actions.open_file(workspace, "work.zip", content)
    assert files_in(actions.saved_work(workspace, True, False)) == {"model.joblib", "other.joblib"}
    assert files_in(actions.saved_work(workspace, False, True)) == {"a.csv", "more.csv"}

    trust(workspace)
    actions.guess_again(workspace)
    finish(workspace)
    assert files_in(actions.saved_work(workspace, False, False)) == set()
    assert files_in(actions.saved_work(workspace, True, True)) == {"model.joblib", "a.csv"}


@pytest.mark.parametrize(("key", "name"), [("suite", "mine.yaml"), ("specs", "mine.json")])
def test_rules_or_tests_that_cannot_be_read_never_enter_the_work(workspace, key, name):
    draft = workspace.draft
    content = SavedWork(definition_from({key: name}), {name: b"[{"}).to_zip()
    with pytest.raises(InputError, match=rf"work\.zip cannot be opened.*{name}"):
        actions.open_file(workspace, "work.zip", content)
    with pytest.raises(InputError, match=name):
        actions.upload(workspace, (key,), name, b"[{")
    assert workspace.draft is draft


def test_what_keeps_the_work_from_being_saved_is_known_beforehand(workspace):
    assert actions.problem_with_saving(workspace) is None
    labels = ["Screen", "Random seed", "Fewest rows", "Fewest of", "Score bands"]
    for label in [*labels, "Cost of a wrong decline", "Cost of a wrong approval"]:
        answer(workspace, label, "x")
    assert "Screen: " in actions.problem_with_saving(workspace)
    assert workspace.form.problems_in_brief()[5:] == ["And 2 more, marked in the form."]
