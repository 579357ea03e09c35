"""Constraints, further rows, single cases, and tasks other than two classes."""

from pathlib import Path

import pandas as pd
import pytest

from evenhand import InputError, write_outputs
from evenhand.data.samples import write_sample
from evenhand.definition import definition_from, read_definition
from evenhand.runner import run_audit
from evenhand.runtime.execution import Executor
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare
from evenhand.worker.case import examine
from tests.helpers import INPUTS, audit, by_name, finding, pdf_pages


@pytest.mark.parametrize(
    ("name", "limits", "message"),
    [
        ("income", {"min": 60, "max": 40}, r"min \(60\) is above max"),
        ("income", {"change": "never", "within": "10%"}, "contradicts"),
        ("income", {"min": 5000}, "leave no value"),
        ("income", {"values": [1], "min": 40}, "none of its 'values'"),
        ("housing", {"change": "up"}, "needs an 'order'"),
        ("housing", {"max": 3}, "apply to numbers"),
        ("housing", {"values": ["castle"]}, "'castle' is not one of"),
    ],
)
def test_contradictory_constraints_are_refused_by_name(model, frame, name, limits, message):
    with pytest.raises(InputError, match=f"features > {name}: .*{message}"):
        audit(model, frame, features={name: limits})


def test_further_rows_are_explained_and_change_no_score(model, frame, tmp_path):
    cases = pd.DataFrame({"income": [10, 300], "debt": [4.25, 0.5], "housing": ["rent", "own"]})
    cases.to_csv(tmp_path / "cases.csv", index=False)
    search = {"explain": tmp_path / "cases.csv"}
    result = audit(model, frame, "counterfactuals", counterfactuals=search, attach_rows=True)
    assert result.scores == audit(model, frame, "counterfactuals").scores
    changed = pd.DataFrame(
        [cases.loc[entry.row].to_dict() | entry.changes for entry in result.explained]
    )
    assert list(model.predict(cases)) == ["bad", "good"]
    assert list(model.predict(changed)) == ["good", "bad"]
    write_outputs(result, tmp_path)
    assert len(pd.read_csv(tmp_path / "explained.csv")) == 2
    assert "Further cases" in " ".join(pdf_pages((tmp_path / "report.pdf").read_bytes()))


def test_an_edited_case_gets_the_real_models_score_and_its_own_options(model, frame):
    definition = definition_from({"favourable": "good"})
    subject = prepare(definition, load_inputs(definition, Path(), model, frame))
    quick, *_, full = examine(subject, 0, {"income": "12", "housing": "Rent"}, Executor(1))
    row = frame.loc[[0], INPUTS].assign(income=12, housing="rent")
    assert quick.decision == "Declined"
    assert quick.options is None
    assert quick.score[1] == pytest.approx(model.predict_proba(row)[0, 1])
    assert model.predict(row.assign(**full.options[0].changes)) == ["good"]
    with pytest.raises(InputError, match="income: 'lots' is not a number"):
        list(examine(subject, 0, {"income": "lots"}, Executor(1)))


def sample_audit(name, folder):
    """The result, the data with the model's `answer` for each row, and the text of the PDF."""
    definition = read_definition(write_sample(name, folder))
    search = definition.counterfactuals.model_copy(update={"rows": 200})
    changes = {"counterfactuals": search, "sections": ("groups", "counterfactuals")}
    inputs = load_inputs(definition, folder)
    result = run_audit(definition.model_copy(update=changes), inputs, Executor(1))
    write_outputs(result, folder)
    frame = inputs.table.frame
    text = " ".join(pdf_pages((folder / "report.pdf").read_bytes()))
    answers = inputs.model.estimator.predict(frame[list(inputs.columns)])
    return result, frame.assign(answer=answers), text


@pytest.mark.slow
def test_the_ordered_sample_shows_its_planted_gap(tmp_path):
    result, frame, text = sample_audit("risk_grades", tmp_path)
    rural = by_name(result)["rural"]
    answers = frame.answer[frame.region == "rural"]
    shares = {name: share.value for name, share in rural.class_shares.items()}
    assert shares == pytest.approx(answers.value_counts(normalize=True).to_dict())
    assert rural.verdict == "flagged"
    assert rural.metrics.burden.low > by_name(result)["city"].metrics.burden.high
    in_review = [entry for entry in result.counterfactuals if frame.answer[entry.row] == "review"]
    assert {entry.direction for entry in in_review} == {"better", "worse"}
    assert "Predicted classes" in text


def test_the_regression_sample_shows_its_planted_gap(tmp_path):
    result, frame, text = sample_audit("salary_offers", tmp_path)
    means = {name: group.metrics.mean_prediction.value for name, group in by_name(result).items()}
    assert means == pytest.approx(frame.groupby("sex").answer.mean().to_dict())
    assert result.search.shift == pytest.approx(frame.offer.std() / 2)
    assert "predicted offer is higher for men than for women" in text
    step = f"a move of at least {result.search.shift:,.0f} in the predicted offer"
    assert step in finding(result, "burden/sex").detail
    assert "Declined" not in text


@pytest.mark.slow
def test_the_scorecard_sample_is_proved_throughout(tmp_path):
    definition = read_definition(write_sample("scorecard", tmp_path))
    sections = {"sections": ("groups", "counterfactuals")}
    inputs = load_inputs(definition, tmp_path)
    result = run_audit(definition.model_copy(update=sections), inputs, Executor(1))
    assert result.search.statuses == {"optimal": 2000}
    assert [rule.verdict for rule in result.verification.results] == ["proved"] * 3
    assert by_name(result)["under 25"].verdict == "flagged"
