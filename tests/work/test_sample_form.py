import numpy as np
import pytest

from evenhand.definition import definition_from
from pages.work.answers import closed_answers_from, keys_from
from tests.work.driving import answer, field, problem, run, upload

COLUMNS = "Columns with the probability"


def with_probabilities(frame, *names):
    shares = np.random.default_rng(0).dirichlet([0.3] * len(names), len(frame)).round(3)
    return frame.assign(**dict(zip(names, shares.T, strict=True)))


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (("p_white", "p_black", "p_other"), ["White", "Black", "Other"]),
        (("prob_race_white", "prob_race_api"), ["White", "Asian or Pacific Islander"]),
        (("NH White BISG", "NH Black BISG", "Hispanic BISG"), ["White", "Black", "Hispanic"]),
        (("tract_share_white", "tract_share_black"), None),
    ],
)
def test_probabilities_are_guessed_and_taken_for_nothing_else(
    new_workspace, tmp_path, frame, names, labels
):
    data = with_probabilities(frame[["outcome"]].rename(columns={"outcome": "decision"}), *names)
    data.to_csv(tmp_path / "data.csv", index=False)
    workspace = new_workspace()
    upload(workspace, "data", tmp_path / "data.csv")
    assert not workspace.form.problems
    groupings = run(workspace).audit.definition.get("groups", [])
    probabilities = dict(zip(labels or [], names, strict=False))
    assert groupings == (
        [{"name": "probable race", "probabilities": probabilities}] if labels else []
    )


def test_probable_groups_can_be_renamed_and_turned_off(workspace, files, frame):
    data = with_probabilities(frame, "p_white", "p_black", "p_other")
    data.to_csv(files / "bisg.csv", index=False)
    upload(workspace, "data", files / "bisg.csv")
    answer(workspace, "Group of p_other", "Black")
    assert "Another column has this group" in problem(workspace, "Group of p_other")
    answer(workspace, "Group of p_other", "Anyone else")
    answer(workspace, "Reference for probable race", "Anyone else")
    assert run(workspace).audit.groupings[-1].reference == "Anyone else"

    answer(workspace, COLUMNS, ["p_black", "p_other"])
    run(workspace)
    error = workspace.last_run.job.error
    assert "do not sum to 1" in error.in_form
    assert workspace.form.path_for(error) == field(workspace, COLUMNS).question.path
    answer(workspace, COLUMNS, [])
    assert not any(group.is_probable for group in run(workspace).audit.groups)


def test_probable_groupings_come_back_from_the_forms_answers():
    race = {"probabilities": {"White": "a", "Black": "b"}, "reference": "White"}
    sex = {"name": "probable sex", "probabilities": {"Female": "c", "Male": "d"}}
    definition = definition_from({"groups": ["age", race, sex], "weight": "w"})
    assert definition_from(keys_from(closed_answers_from(definition))) == definition


def test_weights_are_guessed_from_a_plain_name_alone_and_can_be_refused(workspace, files, frame):
    weights = np.arange(len(frame)) % 3 + 1
    frame.assign(weight=weights).to_csv(files / "bodies.csv", index=False)
    upload(workspace, "data", files / "bodies.csv")
    assert field(workspace, "Sample weights").value is None

    frame.assign(sample_weight=weights).to_csv(files / "survey.csv", index=False)
    upload(workspace, "data", files / "survey.csv")
    assert field(workspace, "Sample weights").is_guess
    assert run(workspace).audit.scope.effective_rows < len(frame)
    answer(workspace, "Sample weights", None)
    assert run(workspace).audit.scope.effective_rows is None
