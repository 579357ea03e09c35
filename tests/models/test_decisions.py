"""From a model's answers or a recorded column to decisions, and the errors on the way."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from evenhand import InputError
from tests.helpers import INPUTS, Rules, audit, by_name, finding, fitted


def approvals(model, frame, **keys):
    return audit(model, frame, "groups", groups=["sex"], **keys).scope.approved


@pytest.mark.parametrize(
    ("good", "bad", "typed"),
    [
        ("yes", "no", True),
        (True, False, "yes"),
        (0, 1, "0"),
        (1, -1, 1.0),
        (1.0, 2.0, "1"),
        ("1", "2", 1),
    ],
)
def test_the_users_obvious_meaning_of_a_class_wins(frame, model, good, bad, typed):
    expected = (model.predict(frame) == "good").sum()
    frame["outcome"] = frame.outcome.map({"good": good, "bad": bad})
    assert approvals(fitted(frame), frame, favourable=typed) == expected


@pytest.mark.parametrize(("key", "approved"), [("decline_above", 2), ("approve_from", 3)])
def test_a_score_exactly_on_the_cut_off_is_approved(key, approved):
    frame = pd.DataFrame({"score": [0.1, 0.25, 0.5, 0.9], "sex": "f"})
    assert approvals(None, frame, score="score", **{key: "1/4"}) == approved


def test_scores_in_a_column_give_the_models_own_metrics(model, frame):
    frame["risk"] = model.predict_proba(frame)[:, 0]
    keys = {"groups": ["sex"], "decline_above": 0.3}
    recorded = audit(None, frame, "groups", score="risk", **keys)
    assert recorded.groups == audit(model, frame, "groups", **keys).groups


@pytest.mark.parametrize(
    ("decisions", "labels", "wrong"),
    [
        (("accept", "reject"), ("good", "bad"), "accept"),
        ((1, 0), (0, 1), [1, 0]),
        (("yes", "no"), (0, 1), ["yes", 0]),
    ],
)
def test_decisions_and_labels_have_their_own_words(model, frame, decisions, labels, wrong):
    direct = audit(model, frame, "groups", groups=["sex"]).groups[0]
    frame["decision"] = np.where(model.predict(frame) == "good", *decisions)
    frame["outcome"] = np.where(frame.outcome == "good", *labels)
    with pytest.raises(InputError, match="favourable_label"):
        approvals(None, frame, decision="decision", favourable=wrong)
    keys = {"favourable": decisions[0], "favourable_label": labels[0], "groups": ["sex"]}
    recorded = audit(None, frame, "groups", decision="decision", **keys).groups[0]
    assert recorded.approved == direct.approved
    assert recorded.false_positives == direct.false_positives


def test_a_scores_cut_off_is_not_applied_to_a_yes_or_no_label(frame):
    frame["outcome"] = (frame.outcome == "bad").astype(int)
    keys = {"score": "income", "approve_from": 45, "favourable": "higher", "groups": ["sex"]}
    with pytest.raises(InputError, match="favourable_label"):
        audit(None, frame, **keys)
    result = audit(None, frame, favourable_label=0, **keys)
    assert sum(group.bad for group in result.groups) == frame.outcome.sum()


@pytest.mark.parametrize("is_native", [False, True])
def test_folds_refit_the_same_model_though_the_data_has_lost_its_category_dtype(frame, is_native):
    frame["housing"] = frame.housing.map({"rent": 1, "own": 2, "free": 3})
    typed = frame.astype({"housing": "category"})
    if is_native:
        model = HistGradientBoostingClassifier(max_iter=5)
    else:
        by_dtype = (OneHotEncoder(), make_column_selector(dtype_include="category"))
        model = make_pipeline(make_column_transformer(by_dtype), LogisticRegression())
    model.fit(typed[INPUTS], typed.outcome)
    assert approvals(model, frame, out_of_fold=3) == approvals(model, typed, out_of_fold=3)


def test_out_of_fold_matches_scikit_learn_and_leaves_burden_to_the_uploaded_model(frame):
    model = fitted(frame, DecisionTreeClassifier(random_state=0))
    folds = StratifiedKFold(5, shuffle=True, random_state=3)
    pooled = cross_val_predict(model, frame[INPUTS], frame.outcome, cv=folds) == "good"
    keys = {"groups": ["sex"], "out_of_fold": 5, "seed": 3, "counterfactuals": {"rows": 20}}
    result = audit(model, frame, "groups", "counterfactuals", **keys)
    women = frame.sex == "female"
    assert by_name(result)["female"].approved == pooled[women].sum()
    assert result.search.burdens[0].declined == (model.predict(frame)[women] == "bad").sum()
    assert "as uploaded" in " ".join(result.scope.remarks)


def test_columns_are_matched_by_name_and_rows_by_position(model, frame):
    shuffled = frame[frame.columns[::-1]].assign(extra=1).set_axis([0] * len(frame))
    assert approvals(model, shuffled) == approvals(model, frame)


def test_a_model_fitted_on_an_array_needs_its_columns_named(frame):
    numbers = frame[["debt", "income"]].to_numpy()
    model = LogisticRegression().fit(numbers, frame.outcome)
    with pytest.raises(InputError, match="List them under 'inputs'"):
        approvals(model, frame)
    expected = (model.predict(numbers) == "good").sum()
    assert approvals(model, frame, inputs=["debt", "income"]) == expected


def test_a_column_that_the_pipeline_drops_is_no_feature(frame):
    keep = make_column_transformer(("passthrough", ["income", "debt"]))
    model = make_pipeline(keep, LogisticRegression()).fit(frame, frame.outcome)
    result = audit(model, frame, groups=["sex"], counterfactuals={"rows": 5})
    assert result.scope.features == ("income", "debt")
    assert result.invariance[0].is_input is False


def test_an_unseen_category_that_the_model_accepts_is_a_finding(frame):
    model = fitted(frame, unknown="ignore")
    frame.loc[3, "housing"] = "boat"
    assert (
        "accepts boat," in finding(audit(model, frame, "groups"), "unseen-category/housing").detail
    )


@pytest.mark.parametrize(
    ("spoil", "keys", "message"),
    [
        (lambda f: f.rename(columns={"debt": "dept"}), {}, "needs: 'debt'.*'dept'"),
        (lambda f: f.replace("rent", "boat"), {}, "'housing' holds 'boat'"),
        (lambda f: f.assign(debt=f.debt.where(f.index != 4)), {}, "'debt', first in data row 5"),
        (lambda f: f.replace("good", "fine"), {}, "holds 'fine'.*classes are 'bad', 'good'"),
        (lambda f: f, {"favourable": "great"}, "'great' is not one of the model's classes"),
        (lambda f: f, {"favourable": ["good", "bad"]}, "every class"),
        (lambda f: f, {"label": "outcom"}, "Did you mean 'outcome'"),
        (lambda f: f, {"decline_above": 30}, "not a probability"),
        (lambda f: f, {"label": None, "out_of_fold": 5}, "needs 'label'"),
        (lambda f: f, {"features": {"incom": {"min": 1}}}, "Did you mean 'income'"),
    ],
)
def test_bad_input_names_the_cause(model, frame, spoil, keys, message):
    with pytest.raises(InputError, match=message):
        approvals(model, spoil(frame), **keys)


@pytest.mark.parametrize(
    ("make", "keys", "message"),
    [
        (lambda f: {"a": 1}, {}, "holds a dict, not a model"),
        (lambda f: LogisticRegression(), {}, "has not been fitted"),
        (lambda f: Rules(lambda rows: 1 / 0), {}, "predict failed .ZeroDivisionError"),
        (lambda f: Rules(lambda rows: [True]), {}, "one answer a row"),
        (lambda f: Rules(lambda r: np.random.default_rng().random(len(r)) < 0.5), {}, "each time"),
        (lambda f: Rules(lambda r: np.arange(len(r)) % 3 == 0), {}, "other rows"),
        (lambda f: fitted(f, LinearSVC()), {"decline_above": 0.5}, "needs probabilities"),
        (lambda f: Rules(lambda r: r.income > 45), {"out_of_fold": 5}, "cannot be refitted"),
    ],
)
def test_a_bad_model_names_the_cause(frame, make, keys, message):
    with pytest.raises(InputError, match=message):
        approvals(make(frame), frame, **keys)
