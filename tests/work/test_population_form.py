"""Choosing rows and recoding groups in the form gives what pandas gives by hand."""

import numpy as np
import pytest

from evenhand.definition import definition_from
from evenhand.storage.yaml_files import parse_yaml
from pages.work import actions
from tests.work.driving import answer, field, finish, problem, run, upload

SETTINGS = b"""
decision: outcome
favourable: good
id: file_id
where: {action: [1, 3], income: {min: 20}}
groups:
  - {column: code, merge: {Male: [1], Female: [2]}, unknown: [3, NA], reference: Male}
  - first_of: [{column: ethnicity, values: [Hispanic], name: Latino}, {column: race}]
    unknown: [Not provided]
    reference: White
  - {column: age, bands: [62], unknown: [8888], permitted: true}
  - name: twice
    first_of: [{column: race, values: [Korean]}, {column: ethnicity}, {column: race}]
  - cross: [code, ethnicity and race]
"""


@pytest.fixture
def extract(frame):
    rng = np.random.default_rng(3)
    rows = len(frame)
    return frame.assign(
        file_id=[f"A{number}" for number in range(rows)],
        action=rng.choice([1, 3, 4], rows),
        code=rng.choice([1, 2, 3], rows),
        race=rng.choice(["White", "Chinese", "Korean", "Not provided"], rows),
        ethnicity=rng.choice(["Hispanic", "Other", "Other"], rows),
        age=frame["age"].mask(rng.random(rows) < 0.1, 8888),
    )


@pytest.fixture
def workspace(new_workspace, extract, tmp_path):
    extract.to_csv(tmp_path / "extract.csv", index=False)
    workspace = new_workspace()
    upload(workspace, "data", tmp_path / "extract.csv")
    answer(workspace, "Column of decisions", "outcome")
    answer(workspace, "What really happened", None)
    answer(workspace, "Analyses", ["groups"])
    return workspace


def sizes(audit, grouping):
    return {group.group: group.n for group in audit.groups if group.grouping == grouping}


def test_an_id_and_unknown_codes_are_guessed_and_said_in_plain_sight(workspace, extract):
    assert field(workspace, "Rows are named by file_id").part == "people"
    assert field(workspace, "Bands of age").value == (25, 40, 62)
    remarks = workspace.form.remarks.values()
    assert {"Counted as not known: Not provided", "Counted as not known: 8888"} <= set(remarks)
    assert "Not provided" not in field(workspace, "Reference for race").options

    audit = run(workspace).audit
    assert audit.definition["id"] == "file_id"
    assert sizes(audit, "race")["(missing)"] == (extract["race"] == "Not provided").sum()
    assert sizes(audit, "age")["(missing)"] == (extract["age"] == 8888).sum()


def test_rows_are_kept_and_groups_combined_and_merged(workspace, extract):
    answer(workspace, "Keep only some rows", ["action", "income"])
    assert problem(workspace, "Keep where action is") == "Choose the values to keep."
    assert problem(workspace, "Keep where income is at least") == "Give at least one limit."
    answer(workspace, "Keep where action is", ["1", "3"])
    answer(workspace, "Keep where income is at most", "lots")
    assert "'lots' is not a number" in problem(workspace, "Keep where income is at most")
    answer(workspace, "Keep where income is at most", "60")
    answer(workspace, "Combine columns", ["ethnicity", "race"])
    answer(workspace, "Take from ethnicity", ["Hispanic"])
    answer(workspace, "Name of the grouping", "origin")
    answer(workspace, "Values of origin to merge or rename (1)", ["Chinese", "Korean"])
    assert problem(workspace, "New name in origin (1)")
    answer(workspace, "New name in origin (1)", "Asian")
    assert [*field(workspace, "Reference for origin").options] == [
        None,
        "Hispanic",
        "Asian",
        "White",
    ]

    kept = extract[(extract["action"] != 4) & (extract["income"] <= 60)]
    names = {"Chinese": "Asian", "Korean": "Asian", "Not provided": "(missing)"}
    expected = kept["race"].replace(names).mask(kept["ethnicity"] == "Hispanic", "Hispanic")
    assert sizes(run(workspace).audit, "origin") == dict(expected.value_counts())


def test_a_condition_that_keeps_no_rows_is_named_beside_its_field(workspace):
    answer(workspace, "Keep only some rows", ["income"])
    answer(workspace, "Keep where income is at least", "100000")
    check = workspace.early_check(workspace.draft)
    finish(workspace)
    assert "keeps none of the" in check.error.in_form
    assert workspace.form.path_for(check.error) == ("conditions", "income", "min")


def test_a_definition_passes_through_the_form_unchanged(workspace):
    definition = definition_from(parse_yaml(SETTINGS, "audit.yaml"))
    actions.take_settings(workspace, "audit.yaml", SETTINGS)
    assert not workspace.form.problems
    assert workspace.inputs.definition.groups == definition.groups
    assert workspace.inputs.definition.where == definition.where
