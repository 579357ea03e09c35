import pytest

from evenhand.definition import definition_from
from pages.work import actions
from pages.work.answers import band_edges, closed_answers_from, keys_from
from tests.work.driving import answer, field, finish, problem, run, upload


@pytest.mark.parametrize(
    ("typed", "edges"),
    [
        ("25, 40, 62", [25, 40, 62]),
        ("25,40", [25, 40]),
        ("1,500", [1500]),
        ("1,500, 25,000 1,000,000.5", [1500, 25000, 1000000.5]),
        ("0,5; 0,75", [0.5, 0.75]),
        ("0.5,0.8", [0.5, 0.8]),
        ("", []),
    ],
)
def test_band_edges_are_read_as_people_type_them(typed, edges):
    assert [float(edge) for edge in band_edges(typed)] == edges


@pytest.mark.parametrize(
    "keys",
    [
        {"model": "m", "favourable": "good", "decline_above": "1/6", "score_bands": [0.5]},
        {"decision": "d", "favourable": "yes", "label": "y", "favourable_label": "0"},
        {"score": "s", "favourable": "higher", "favourable_label": "0", "approve_from": 600},
        {"groups": ["a", {"name": "b", "column": "a", "bands": [3]}, {"cross": ["a", "b"]}]},
        {"controls": ["a"], "amounts": [{"column": "b", "better": "lower", "tolerance": 0.5}]},
        {"where": {"a": [1, 3], "b": {"min": 1}}, "id": "c"},
        {"groups": ["a", {"first_of": [{"column": "b", "values": 1}], "merge": {"c": 1}}, "d"]},
    ],
)
def test_a_definition_comes_back_from_the_forms_answers(keys):
    definition = definition_from(keys)
    assert definition_from(keys_from(closed_answers_from(definition))) == definition


def test_a_mistyped_edge_is_named_beside_its_field_and_the_reference_stays(workspace):
    answer(workspace, "Bands of age", "30, 50")
    answer(workspace, "Reference for age", "50+")
    assert "Bands: under 30; 30-49; 50+" in workspace.form.remarks.values()

    answer(workspace, "Bands of age", "30, 5o")
    assert "'5o' is not a number" in problem(workspace, "Bands of age")
    assert problem(workspace, "Reference for age") is None
    answer(workspace, "Bands of age", "30, 55")
    assert "'50+' cannot be chosen" in problem(workspace, "Reference for age")
    answer(workspace, "Bands of age", "35, 50")
    assert not workspace.form.problems
    assert field(workspace, "Reference for age").value == "50+"


def test_settings_that_do_not_fit_a_wrong_file_are_shown_and_come_back(workspace, files, frame):
    answer(workspace, "Reference for sex", "female")
    before = run(workspace).inputs
    wrong = frame.rename(columns={"outcome": "target", "sex": "gender"})
    wrong.to_csv(files / "wrong.csv", index=False)

    upload(workspace, "data", files / "wrong.csv")
    assert field(workspace, "What really happened").value == "outcome"
    assert "'outcome'" in problem(workspace, "What really happened")
    assert "'sex'" in problem(workspace, "Protected columns")
    with pytest.raises(ValueError, match="What really happened"):
        workspace.run_audit()

    actions.guess_again(workspace)
    assert field(workspace, "What really happened").value == "target"
    workspace.history.undo()
    upload(workspace, "data", files / "applicants.csv")
    assert workspace.inputs == before
    assert workspace.is_current(workspace.shown)


def test_a_models_options_go_with_it_and_come_back_with_it(workspace, files):
    actions.use_model_options(workspace, {"booster": {"rounds": "all"}}, ("own.py", b""))
    actions.upload(workspace, ("model",), "model.joblib", b"another model")
    assert "booster" not in workspace.draft.answers
    assert "own.py" not in workspace.draft.files
    upload(workspace, "model", files / "model.joblib")
    assert workspace.inputs.definition.booster.rounds == "all"
    assert "own.py" in workspace.draft.files


def test_what_only_the_model_can_tell_is_known_before_a_run(workspace):
    answer(workspace, "Score bands", "0.5, 7")
    check = workspace.early_check(workspace.draft)
    finish(workspace)
    assert workspace.form.path_for(check.error) == field(workspace, "Score bands").question.path
