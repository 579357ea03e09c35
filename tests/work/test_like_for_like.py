import pytest

from tests.controls.lending import applications, gap
from tests.work.driving import answer, finish, problem, run, upload


@pytest.fixture
def lender(new_workspace, tmp_path):
    frame = applications(2000, penalty=1).rename(columns={"number": "note"})
    frame.to_csv(tmp_path / "loans.csv", index=False)
    workspace = new_workspace()
    upload(workspace, "data", tmp_path / "loans.csv")
    answer(workspace, "Reference for race", "White")
    return workspace


def test_nothing_is_guessed_until_it_is_wanted_and_answers_outlast_a_no(lender):
    assert len(lender.form.fields_in("like")) == 1
    assert not lender.inputs.definition.controls

    answer(lender, "Also compare", True)
    answer(lender, "Tolerance for rate", "0.125")
    definition = lender.inputs.definition
    assert (definition.controls, definition.within) == (("score", "debt"), "product")
    assert definition.as_keys()["amounts"] == [
        {"column": "rate", "better": "lower", "tolerance": 0.125}
    ]
    assert gap(run(lender).audit, "controls").verdict == "flagged"

    answer(lender, "Also compare", False)
    assert not {"controls", "within", "amounts"} & lender.inputs.definition.as_keys().keys()
    answer(lender, "Also compare", True)
    assert lender.inputs.definition == definition


def test_mistakes_stand_beside_their_fields(lender):
    answer(lender, "Also compare", True)
    answer(lender, "Tolerance for rate", "a lot")
    assert "number" in problem(lender, "Tolerance for rate")
    answer(lender, "Amounts", ["housing"])
    assert problem(lender, "Which housing") == "Choose lower or higher."
    answer(lender, "Which housing", "lower")
    check = lender.early_check(lender.draft)
    finish(lender)
    assert "holds text" in check.error.in_form
    assert lender.form.path_for(check.error) == ("amount_columns",)
