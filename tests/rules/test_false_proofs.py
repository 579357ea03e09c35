"""Models whose structure suggests a proof that their answers do not bear out."""

import inspect

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from evenhand.exact import sklearn_trees
from evenhand.exact.trials import trial_rows
from tests.helpers import Rules, audit
from tests.rules.helpers import (
    change,
    context_of,
    typed,
    verdicts,
    verdicts_without_data,
)

LIGHT = {"n_estimators": 8, "verbose": -1, "n_jobs": 1}
COLUMNS = ["income", "debt"]


def people(seed=0, rows=300):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=COLUMNS)
    frame["male"] = rng.integers(2, size=rows)
    score = frame.income - frame.debt + 2 * frame.male - 1 + rng.normal(0, 0.5, rows)
    return frame, (score > 0).astype(int)


def test_a_stack_that_passes_a_column_through_reads_it(tmp_path):
    frame, labels = people()
    base = make_pipeline(make_column_transformer(("passthrough", COLUMNS)), LogisticRegression())
    model = StackingClassifier([("base", base)], passthrough=True, cv=2).fit(frame, labels)
    rule = change("male", "changes_decision")
    (with_data,) = verdicts(model, frame, rule, uses_rows=True)
    (without_data,) = verdicts_without_data(tmp_path, model, rule)
    for result in (with_data, without_data):
        assert result.verdict == "violated"
        pair = [result.counterexample, result.counterexample | result.second_row.changes]
        assert set(model.predict(pd.DataFrame(pair))) == {0, 1}


@pytest.mark.parametrize("loss", ["log_loss", "modified_huber"])
def test_one_against_the_rest_is_not_taken_for_softmax(tmp_path, loss):
    """A's margin rises fastest, but its own curve has levelled off by the time B's climbs."""
    frame = pd.DataFrame({"income": [0.0, 1, 2], "debt": [0.0, 1, 0]})
    model = SGDClassifier(loss=loss).fit(frame, list("ABC"))
    model.coef_[:] = [[1, 0], [0.5, 0], [0.1, 0]]
    model.intercept_[:] = [5, -5, -5]
    shares = model.predict_proba(pd.DataFrame({"income": [0.0, 20], "debt": 0.0}))[:, 0]
    assert shares[1] < shares[0]
    rules = change("income", "lowers_score", "A") + change("debt", "changes_score", "A")
    lowering, idle = verdicts_without_data(tmp_path, model, rules)
    # scikit-learn 1.8 gives no shares far out, which can end the search for a violation.
    assert lowering.verdict != "proved"
    assert idle.verdict == "proved"


def test_two_classes_keep_their_proofs_under_the_modified_huber_loss():
    frame, labels = people()
    inner = SGDClassifier(loss="modified_huber", random_state=0)
    model = FixedThresholdClassifier(inner, threshold=0.3).fit(frame, labels)
    (result,) = verdicts(model, frame, change("income", "lowers_score"))
    assert result.verdict == "proved"


def in_one_spot(rows):
    """Whether each row is one input in the domain, which no trial is likely to meet."""
    rows = np.asarray(rows)
    return (rows[:, 0] == 37) & (rows[:, 1] == 411)


class SpottedScaler(StandardScaler):
    def transform(self, rows):
        return super().transform(rows) + 1000 * in_one_spot(rows)[:, None]


class SpottedIdentity(FunctionTransformer):
    def transform(self, rows):
        return np.asarray(rows) + 1000 * in_one_spot(rows)[:, None]


class SpottedTree(DecisionTreeClassifier):
    def predict_proba(self, rows, check_input=True):
        return np.where(in_one_spot(rows)[:, None], [0, 1], super().predict_proba(rows))


def with_patched_predict(frame, labels):
    model = LogisticRegression().fit(frame, labels)
    predict = model.predict
    model.predict = lambda rows: predict(rows) | in_one_spot(rows)
    return model


def with_patched_step(frame, labels):
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(frame, labels)
    transform = model[0].transform
    model[0].transform = lambda rows: transform(rows) + 1000 * in_one_spot(rows)[:, None]
    return model


def with_subclassed_member(frame, labels):
    model = RandomForestClassifier(1, max_features=None, random_state=0).fit(frame, labels)
    model.estimators_[0].__class__ = SpottedTree
    return model


def behind(step):
    """A function that fits a logistic regression behind this step."""
    return lambda frame, labels: make_pipeline(step, LogisticRegression()).fit(frame, labels)


@pytest.mark.slow
@pytest.mark.parametrize(
    "fit",
    [
        with_patched_predict,
        with_patched_step,
        with_subclassed_member,
        behind(SpottedScaler()),
        behind(SpottedIdentity()),
    ],
)
def test_subclasses_and_patched_methods_prove_nothing(fit):
    frame = pd.DataFrame({"x": np.arange(0, 1000, 10), "y": np.arange(100) * 370 % 1000})
    model = fit(frame, (frame.x > 500).astype(int))
    assert model.predict(pd.DataFrame({"x": [37], "y": [411]})) == [1]
    (result,) = verdicts(model, frame, typed("x > 100", "1"))
    assert result.verdict != "proved"


def only_tens(values):
    if np.any(values % 10):
        raise RuntimeError("not a multiple of ten")
    return values


def test_a_step_that_raises_at_made_up_values_gives_a_reason():
    frame = pd.DataFrame({"x": range(0, 100, 10)})
    model = behind(FunctionTransformer(only_tens))(frame, (frame.x > 40).astype(int))
    assert "not a multiple of ten" in context_of(model, frame).lowered


def test_no_way_out_is_not_proved_of_a_black_box_from_columns_that_only_seemed_unread():
    frame = pd.DataFrame({"sex": ["f", "m"] * 50, "x": range(100), "y": np.arange(100) * 37 % 100})
    box = Rules(lambda rows: (rows.sex == "m") | ((rows.x == 37) & (rows.y == 41)))
    result = audit(box, frame, "counterfactuals", groups=["sex"], counterfactuals={"rows": 4})
    assert set(result.search.statuses) == {"not_found"}


def test_a_filled_gap_of_a_logarithm_does_not_hide_the_numbers_after_it():
    frame = pd.DataFrame({"x": [1.0, 2, 3, 4, 5, 6, 7, 8, 9]})
    steps = [FunctionTransformer(np.sqrt), SimpleImputer(), DecisionTreeClassifier()]
    model = make_pipeline(*steps).fit(frame, (frame.x != 2).astype(int))
    wide = pd.DataFrame({"x": [-(10**4), -5, 10**4]})
    with np.errstate(invalid="ignore"):
        (result,) = verdicts(model, wide, typed("x <= 1", "0"))
    assert result.verdict == "violated"


def test_bins_whose_indicators_are_dropped_do_not_hide_the_one_that_is_kept():
    frame = pd.DataFrame({"x": [*range(1, 10), 100_000]})
    bins = KBinsDiscretizer(5, encode="onehot-dense", quantile_method="linear")
    kept = make_column_transformer(("passthrough", [2]))
    model = make_pipeline(bins, kept, DecisionTreeClassifier())
    model.fit(frame, frame.x.isin([5, 6]).astype(int))
    (result,) = verdicts(model, frame, typed("x > 50", "1"))
    assert result.verdict == "violated"


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (lightgbm.LGBMClassifier(linear_tree=True, **LIGHT), "linear models"),
        (lightgbm.LGBMClassifier(pred_early_stop=True, **LIGHT), "stops adding trees"),
        (lightgbm.LGBMClassifier(objective="regression", **LIGHT), "objective"),
        (lightgbm.LGBMRegressor(reg_sqrt=True, **LIGHT), "objective"),
        (xgboost.XGBClassifier(n_estimators=3, booster="dart", rate_drop=0.01, n_jobs=1), "dart"),
        (xgboost.XGBClassifier(n_estimators=3, objective="binary:hinge", n_jobs=1), "objective"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_a_booster_of_another_kind_is_refused_by_name(model, reason):
    frame, labels = people()
    assert reason in context_of(model.fit(frame, labels), frame).lowered


def test_a_field_that_is_not_known_refuses_the_form(monkeypatch):
    frame, labels = people()
    monkeypatch.setattr(sklearn_trees, "_NODE_FIELDS", sklearn_trees._NODE_FIELDS - {"impurity"})
    assert "impurity" in context_of(DecisionTreeClassifier().fit(frame, labels), frame).lowered


def deep_corner():
    """Rows that make a tree ask about twelve flags before it asks about the code."""
    flags = np.vstack([1 - np.eye(12, dtype=int)] * 12 + [np.ones((12, 12), dtype=int)])
    frame = pd.DataFrame(flags, columns=[f"flag{number}" for number in range(12)])
    frame["code"] = np.repeat(np.arange(13) % 4, 12)
    frame.loc[144:, "code"] = np.arange(12) % 4
    return frame, (flags.all(axis=1) & frame.code.isin([0, 1, 3])).astype(int)


@pytest.mark.skipif(
    "categorical_features" not in inspect.signature(DecisionTreeClassifier).parameters,
    reason="needs scikit-learn 1.10",
)
def test_a_categorical_split_is_not_read_as_a_threshold():
    frame, labels = deep_corner()
    model = DecisionTreeClassifier(categorical_features=["code"]).fit(frame, labels)
    assert "categories natively" in context_of(model, frame[:144]).lowered


def test_a_split_that_is_misread_far_from_the_data_is_noticed(monkeypatch):
    frame, labels = deep_corner()
    model = DecisionTreeClassifier(random_state=0).fit(frame, labels)
    real_split = sklearn_trees.Split
    code_column = 12

    def misread_split(column, threshold, missing):
        if column == code_column:
            threshold = threshold + 9
        return real_split(column, threshold, missing)

    monkeypatch.setattr(sklearn_trees, "Split", misread_split)
    zeros = frame[:1] * 0
    far = pd.concat([zeros] * 50 + [frame[:1], frame[37:38]], ignore_index=True)
    assert "disagreed" in context_of(model, far).lowered


def test_every_leaf_gets_a_trial_row(monkeypatch):
    monkeypatch.setattr("evenhand.exact.trials._MAX_BRANCHES", 1)
    monkeypatch.setattr("evenhand.exact.trials._LEAVES_A_BATCH", 50)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(1500, 6))).add_prefix("x")
    rows[rng.random(rows.shape) < 0.05] = np.nan
    forest = RandomForestClassifier(3, random_state=0).fit(rows, rng.integers(2, size=len(rows)))
    context = context_of(forest, rows)
    tried = np.vstack([batch for batch, _ in trial_rows(context.lowered, context.matrix[:5])])
    reached = forest.apply(context.schema.decode(tried))
    for tree, leaves in zip(forest, reached.T, strict=True):
        assert len(set(leaves)) == tree.get_n_leaves()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("keys", [{}, {"zero_as_missing": True}, {"boosting_type": "dart"}])
def test_lightgbm_is_proved_on_both_sides_of_zero(keys, seed):
    frame, _ = people(seed)
    labels = (frame.income > 0).astype(int)
    model = lightgbm.LGBMClassifier(**LIGHT, **keys).fit(frame, labels)
    kept, broken = verdicts(model, frame, typed("income > -1", "1") + typed("income > 1", "1"))
    assert kept.verdict == "proved"
    assert broken.verdict == "violated"


@pytest.mark.slow
@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize(
    "inner",
    [
        LogisticRegression(),
        RandomForestClassifier(5, max_depth=3, random_state=0),
        lightgbm.LGBMClassifier(**LIGHT),
        xgboost.XGBClassifier(n_estimators=30, learning_rate=1, max_depth=2, n_jobs=1),
    ],
)
def test_a_calibrated_model_keeps_its_form(inner, method):
    frame, labels = people()
    model = CalibratedClassifierCV(inner, method=method, cv=2, ensemble=False).fit(frame, labels)
    context = context_of(model, frame)
    assert not isinstance(context.lowered, str), context.lowered
    restated = context.lowered.head.output(context.lowered.raw(context.matrix))
    assert restated == pytest.approx(model.predict_proba(frame), abs=1e-3)
