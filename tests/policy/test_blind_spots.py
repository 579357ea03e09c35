"""What each test says when it could not look, or when a summary would hide the answer."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from evenhand.data.table import Table
from tests.helpers import Rules, counted, fitted
from tests.policy.running import Echo, judged, results


def on_decisions(frame, kind, reference=None, **params):
    """One test's result on recorded decisions."""
    return results(
        None,
        frame,
        (kind, params),
        label="target" if "target" in frame else None,
        decision="decision",
        favourable="yes",
        groups=[{"column": "group", "reference": reference}],
    )[0]


def test_rare_bad_outcomes_hide_no_flag():
    frame = counted(a=(200, 500), b=(3200, 4000))
    frame["target"] = frame.decision.where(frame.decision == "yes")
    frame.loc[[*range(6), *range(500, 700)], "target"] = "no"
    result = on_decisions(frame, "no_flagged_group")
    assert result.detail == "Flagged in group: 'a'"
    assert result.values["group: a"] == pytest.approx(0.5)


def test_a_disadvantaged_reference_fails_and_is_named():
    result = on_decisions(counted(a=(60, 200), b=(180, 200)), "no_flagged_group", reference="a")
    assert result.status == "failed"
    assert "'a' is the reference" in result.detail
    assert (
        "is a, the reference group, 60 of 200 are approved, against 180 of 200" in result.notes[0]
    )


@pytest.mark.parametrize("others", [{}, {"c": (170, 200)}])
def test_a_small_group_fails_if_significant_and_is_named_if_not(others):
    significant = on_decisions(counted(a=(180, 200), b=(1, 20), **others), "no_flagged_group")
    assert significant.detail == "Flagged in group: 'b'"
    unsettled = on_decisions(counted(a=(180, 200), b=(3, 4), **others), "no_flagged_group")
    assert unsettled.status == ("passed" if others else "not_evaluable")
    assert "People whose group is b are too few for an estimate." in unsettled.notes


def test_a_test_finds_the_audits_grouping_by_its_column_and_keeps_its_reference():
    groups = [{"name": "Team", "column": "group", "reference": "a"}]
    test = ("no_flagged_group", {"protected": "group"})
    frame = counted(a=(60, 200), b=(180, 200))
    keys = {"decision": "decision", "favourable": "yes", "groups": groups}
    (result,) = results(None, frame, test, label=None, **keys)
    assert result.detail == "Flagged in Team: 'a'; 'a' is the reference"


@pytest.mark.parametrize("kind", ["statistical_parity", "equal_opportunity", "no_flagged_group"])
def test_one_group_and_the_rows_with_none_are_no_comparison(kind):
    frame = counted(a=(100, 200), b=(100, 200)).replace({"b": None}).assign(target="yes")
    assert on_decisions(frame, kind, protected="group").status == "not_evaluable"


def test_a_column_with_no_groups_has_no_group_performance():
    frame = counted(a=(50, 50)).assign(group=None, target="yes")
    (result,) = results(Echo(), frame, ("group_performance", {"group": "group"}))
    assert result.status == "not_evaluable"


def repaid_loans(unseen):
    """Few of `a` are approved. Declined rows have no label in the `unseen` groups."""
    frame = counted(a=(100, 500), b=(400, 500))
    frame["target"] = frame.decision.where(frame.index % 50 > 0, "no")
    frame.loc[(frame.decision == "no") & frame.group.isin(unseen), "target"] = None
    return frame


@pytest.mark.parametrize("unseen", [["a", "b"], ["a"]])
@pytest.mark.parametrize("kind", ["equal_opportunity", "equalized_odds"])
def test_error_rates_cannot_pass_on_labels_of_the_approved_alone(kind, unseen):
    result = judged(kind, repaid_loans(unseen), max_diff=0.99)
    assert result.status == "not_evaluable"
    assert "almost no row that was not given 'yes' has a label" in result.detail


def test_only_precision_can_be_known_from_labels_of_the_approved_alone():
    tests = [
        ("minimum_accuracy", {"metric": "precision", "pos_label": "yes"}),
        ("minimum_accuracy", {"metric": "recall", "pos_label": "yes"}),
        ("minimum_accuracy", {}),
        ("group_performance", {"group": "group"}),
        ("confidence_threshold", {"n_boot": 40}),
    ]
    precision, *others = results(Echo(), repaid_loans(["a", "b"]), *tests)
    assert precision.passed
    assert precision.notes == ("Only 500 of 1,000 rows have a known outcome.",)
    assert {result.status for result in others} == {"not_evaluable"}
    (by_group,) = results(Echo(), repaid_loans(["a"]), tests[3])
    assert by_group.detail.startswith("Not evaluable: in 'a'")


@pytest.mark.parametrize(
    ("rows", "n_boot", "status"),
    [(22, 40, "not_evaluable"), (23, 40, "passed"), (23, 1, "not_evaluable")],
)
def test_confidence_needs_enough_rows_and_resamples(rows, n_boot, status):
    """The exact 95% interval for 22 of 22 starts at 0.846, and for 23 of 23 at 0.852."""
    frame = counted(a=(11, rows))
    test = ("confidence_threshold", {"threshold": 0.85, "n_boot": n_boot})
    assert results(Echo(), frame.assign(target=frame.decision), test)[0].status == status


def test_fairness_tests_judge_the_record_and_the_others_its_model(model, frame):
    is_good = model.predict(frame) == "good"
    is_good[np.flatnonzero(is_good & (frame.sex == "male"))[:10]] = False
    tests = [
        ("statistical_parity", {"protected": "sex", "pos_label": "lent"}),
        ("minimum_accuracy", {"threshold": 0.5}),
    ]
    keys = {"decision": "made", "favourable": "lent", "favourable_label": "good"}
    made = frame.assign(made=np.where(is_good, "lent", "refused"))
    parity, accuracy = results(model, made, *tests, label="outcome", **keys)
    assert parity.values == pytest.approx(pd.Series(is_good).groupby(frame.sex).mean().to_dict())
    assert "recorded in 'made'" in parity.notes[1]
    assert accuracy.passed
    assert accuracy.measures[0].value == pytest.approx(model.score(frame, frame.outcome))


def test_a_model_that_did_not_make_the_scores_passes_nothing(model, frame):
    scored = frame.assign(points=frame.income - 20 * (frame.sex == "female"))
    tests = [("excluded_no_effect", {"columns": ["sex"]}), ("no_null", {})]
    keys = {"score": "points", "approve_from": 40, "favourable": "good"}
    of_model, of_data = results(model, scored, *tests, label="outcome", **keys)
    assert of_model.detail == "Not evaluable: this model did not make what is recorded in 'points'."
    assert of_data.passed


def test_auroc_out_of_fold_never_falls_back_on_the_fitted_rows(frame):
    test = ("minimum_accuracy", {"metric": "roc_auc", "threshold": 0.6})
    model = fitted(frame, LinearSVC())
    assert results(model, frame, test, label="outcome")[0].passed
    assert results(model, frame, test, label="outcome", out_of_fold=2)[0].status == "not_evaluable"


def test_noise_on_columns_that_the_model_ignores_tests_nothing(frame):
    model = Rules(lambda rows: rows.housing == "own")
    assert results(model, frame, ("robustness", {}), label="outcome")[0].status == "not_evaluable"


def test_noise_that_is_faint_or_absent_is_named(model, frame):
    (result,) = results(model, frame, ("robustness", {}), label="outcome")
    assert "no noise: 'housing'" in result.notes[0]
    assert "standard deviation of 'income'," in result.notes[1]


def test_one_group_that_is_given_away_fails_whatever_the_mean():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"group": np.repeat(list("abcdef"), 50), "decision": "yes"})
    frame["area"] = rng.normal(size=len(frame)) + 20 * (frame.group == "f")
    keys = {"decision": "decision", "favourable": "yes", "inputs": ["area"]}
    test = ("proxy_auroc", {"protected": "group", "max_auroc": 0.7})
    (result,) = results(None, frame, test, label=None, **keys)
    assert max(result.values.values()) < 0.7
    assert result.detail == (
        "Proxy AUROC for group = 1.0000 > max_auroc 0.7; group 'f' against the rest"
    )


@pytest.mark.parametrize("declining", ["race_black", "flag"])
def test_inputs_that_stand_for_excluded_columns_are_varied(declining):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"race": rng.choice(["asian", "black", "white"], 300), "sex": rng.choice(["f", "m"], 300)}
    )
    inputs = {
        "race_imputed": rng.integers(2, size=300),
        "race_asian": (frame.race == "asian") * 1,
        "race_black": (frame.race == "black") * 1,
    }
    if declining == "flag":
        inputs = {"flag": ((frame.race == "black") & (frame.sex == "f")) * 1}
    frame = frame.assign(**inputs)
    model = LogisticRegression().fit(frame[list(inputs)], 1 - frame[declining])
    test = ("excluded_no_effect", {"columns": ["race", "sex"]})
    (result,) = results(model, frame, test, label=None)
    assert result.detail.startswith("race changes the score or decision")


def test_a_column_with_one_value_cannot_be_shown_to_have_no_effect(frame):
    model = fitted(frame, inputs=["income", "age"])
    test = ("excluded_no_effect", {"columns": ["age"]})
    assert results(model, frame.assign(age=30), test, label="outcome")[0].status == "not_evaluable"


def test_a_column_that_the_model_is_sent_never_passes_by_construction(frame):
    test = ("excluded_no_effect", {"columns": ["sex"]})
    (result,) = results(Rules(lambda rows: rows.income > 45), frame, test, label="outcome")
    assert result.passed
    assert result.notes[0] == "The model is sent sex, so that rests on trials alone."


def test_attribution_sees_a_feature_that_only_parts_two_of_three_classes(frame):
    class Grades:
        def predict(self, rows):
            return np.where(rows.debt > 4.5, "b", np.where(rows.income > 45, "a", "c"))

    test = ("top_features", {"expected_features": ["debt"], "k": 1})
    (result,) = results(Grades(), frame, test, label=None)
    assert result.detail.startswith("Unexpected top-1 features: ['income']")


def incomes(**groups):
    """A logistic model that approves from 50, and rows with these incomes in each group."""
    frame = pd.DataFrame(
        [(name, income) for name, values in groups.items() for income in values],
        columns=["group", "income"],
    )
    return LogisticRegression().fit(frame[["income"]], (frame.income >= 50) * 1), frame


@pytest.mark.parametrize(("income", "status"), [(1.0, "not_evaluable"), (49.0, "passed")])
def test_a_small_group_with_the_heaviest_burden_bars_a_pass(income, status):
    usual = np.linspace(40, 60, 40)
    model, frame = incomes(a=usual, b=usual, c=[income] * 5)
    test = ("burden_fairness", {"protected": "group", "min_score": 80})
    (result,) = results(model, frame, test, label=None)
    assert result.measures[0].is_met
    assert result.status == status


def test_explainability_does_not_pass_on_the_few_rows_that_have_an_explanation():
    model, frame = incomes(a=np.linspace(20, 80, 40))
    test = ("explainability_score", {"min_score": 80})
    assert results(model, frame, test, label=None)[0].passed
    (result,) = results(model, frame, test, label=None, features={"income": {"within": "5%"}})
    assert result.measures[0].is_met
    assert result.status == "not_evaluable"


def drift(kind, model, now, before, **params):
    return results(model, now, (kind, params), label="outcome", training=Table(before))[0]


@pytest.mark.parametrize(
    ("old", "new", "dtype"),
    [("miner", "clerk", str), ("miner", "clerk", "category"), (True, False, bool)],
)
def test_an_input_that_is_no_number_drifts_too(frame, old, new, dtype):
    both = frame.assign(job=np.resize([old, new], len(frame))).astype({"job": dtype})
    model = fitted(both, inputs=["income", "job"])
    before = frame.assign(job=old).astype({"job": dtype})
    now = frame.assign(job=new).astype({"job": dtype})
    assert drift("data_drift", model, now, before).detail.startswith("PSI for job")
    assert not drift("ks", model, now, before).passed
    assert drift("data_drift", model, before, before).passed
    assert drift("ks", model, before, before).passed


def test_drift_covers_a_column_that_matters_only_for_values_that_have_gone(frame):
    model = Rules(lambda rows: (rows.income > 45) & (rows.job != "miner"))
    now = frame.assign(job=np.resize(["clerk", "cook"], len(frame)))
    result = drift("data_drift", model, now, frame.assign(job="miner"))
    assert result.detail.startswith("PSI for job")


def test_dates_and_truth_values_with_gaps_are_compared(model, frame):
    days = pd.date_range("2020-01-01", periods=len(frame))
    before = frame.assign(day=days, owns=frame.housing == "own")
    now = frame.assign(day=days + pd.Timedelta(days=200), owns=np.resize([True, None], len(frame)))
    result = drift("data_drift", model, now, before, features=["day", "owns", "age"])
    assert [measure.is_met for measure in result.measures] == [False, False, True]


def test_drift_between_neighbouring_codes_is_not_binned_away(model, frame):
    before = frame.assign(area=np.resize(np.arange(0, 60, 2), len(frame)))
    now = before.assign(area=before.area - 1)
    tests = [("data_drift", {"features": ["area"]})]
    keys = {"label": "outcome", "training": Table(before)}
    assert results(model, now, *tests, **keys)[0].passed
    as_codes = {"area": {"kind": "category"}}
    assert not results(model, now, *tests, features=as_codes, **keys)[0].passed


def test_drift_names_every_column_that_it_skipped(model, frame):
    now = frame.assign(extra=1.0)
    assert drift("data_drift", model, now, frame).notes == ("Not compared: 'sex', 'extra'.",)
    assert drift("ks", model, now, frame).notes == ("Not compared: 'housing', 'sex', 'extra'.",)


def test_categories_too_rare_to_compare_are_no_pass(model, frame):
    before = frame.assign(code=[f"old {row}" for row in frame.index])
    now = frame.assign(code=[f"new {row}" for row in frame.index])
    assert drift("data_drift", model, now, before, features=["code"]).status == "not_evaluable"


def test_ks_cannot_pass_on_a_column_that_went_missing_or_on_two_rows(model, frame):
    now = frame.assign(age=frame.age.where(frame.index % 2 == 0))
    assert "'age' is missing in 50.0%" in drift("ks", model, now, frame).detail
    few = frame.head(2)
    result = drift("ks", model, few.assign(age=200), few, features=["age"])
    assert result.status == "not_evaluable"
