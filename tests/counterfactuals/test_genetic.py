from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import evenhand
from evenhand.analyses.counterfactuals.constraints import build_constraints
from evenhand.analyses.counterfactuals.genetic import MAX_GENERATIONS
from evenhand.analyses.counterfactuals.settings import CounterfactualSettings
from evenhand.data.inference import infer_schema
from evenhand.search.space import distances, mean_pair_distance
from tests.helpers import INPUTS, Rules, applicants, audit, fitted, replayed


def search(model, frame, **keys):
    settings = {"method": "search"} | keys.pop("counterfactuals", {})
    return audit(model, frame, "counterfactuals", counterfactuals=settings, **keys)


def assert_every_row_flips(model, frame, result, columns=None):
    assert [entry.row for entry in result.counterfactuals] == list(range(len(frame)))
    columns = columns or list(model.feature_names_in_)
    after = model.predict(replayed(frame, result.counterfactuals)[columns])
    assert (after != model.predict(frame[columns])).all()


def brute_force_distances(model, frame):
    """For each row, the distance to the nearest of all possible rows that get the other answer."""
    incomes = range(frame.income.min(), frame.income.max() + 1)
    debts = np.arange(round(frame.debt.min() * 10), round(frame.debt.max() * 10) + 1) / 10
    grid = pd.DataFrame(product(incomes, debts, frame.housing.unique()), columns=INPUTS)
    grid_answers = model.predict(grid)
    numbers = frame[["income", "debt"]]
    scale = (numbers - numbers.median()).abs().median()
    nearest = []
    for row, answer in zip(frame.itertuples(), model.predict(frame), strict=True):
        moves = [
            (grid.income - row.income).abs() / scale.income,
            (grid.debt - row.debt).abs() / scale.debt,
            (grid.housing != row.housing).astype(float),
        ]
        costs = sum(np.where(move > 0, move + 0.1, 0) for move in moves)
        nearest.append(costs[grid_answers != answer].min())
    return np.array(nearest)


@pytest.mark.slow
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        LinearSVC(),
        KNeighborsClassifier(),
        RandomForestClassifier(10, random_state=0),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_the_search_lands_on_the_optimum_that_brute_force_finds(estimator):
    frame = applicants(60)
    model = fitted(frame, estimator)
    result = search(model, frame)
    assert_every_row_flips(model, frame, result)

    optimum = brute_force_distances(model, frame)
    found = np.array([entry.distance for entry in result.counterfactuals])
    assert (found >= optimum - 1e-9).all()
    assert found.mean() <= 1.02 * optimum.mean()
    assert {entry.status for entry in result.counterfactuals} == {"found"}
    assert {entry.lower_bound for entry in result.counterfactuals} == {0}


def test_all_rows_share_each_call_to_the_model():
    model = Rules(lambda rows: rows.income - 4 * rows.debt > 35)
    search(model, applicants(150), inputs=INPUTS)
    assert model.calls < MAX_GENERATIONS + 12


@pytest.mark.parametrize("answer", [True, False])
def test_the_search_ends_for_a_model_with_one_answer(answer):
    result = search(Rules(lambda rows: np.full(len(rows), answer)), applicants(40))
    assert {entry.status for entry in result.counterfactuals} == {"not_found"}
    assert result.scores.robustness is None
    assert result.scores.explainability is None
    assert any("no change was found" in gap.text for gap in result.not_assessed)


def test_protected_columns_are_frozen_unless_freed():
    frame = applicants(40)
    model = Rules(lambda rows: (rows.sex == "male") | (rows.income > 66))
    frozen = search(model, frame, groups=["sex"])
    assert not any("sex" in entry.changes for entry in frozen.counterfactuals)
    freed = search(model, frame, groups=["sex"], features={"sex": {"change": "any"}})
    assert any("sex" in entry.changes for entry in freed.counterfactuals)


def test_the_cut_off_decides_and_not_the_models_own_prediction():
    frame = applicants(50)
    model = fitted(frame)
    entries = search(model, frame, decline_above=0.2).counterfactuals
    was_declined = model.predict_proba(frame)[:, 0] > 0.2
    is_declined = model.predict_proba(replayed(frame, entries))[:, 0] > 0.2
    assert (was_declined != is_declined).all()
    assert [entry.direction == "better" for entry in entries] == list(was_declined)


def test_a_model_whose_predict_strays_from_its_probabilities_is_judged_by_predict():
    class Vetoed(LogisticRegression):
        def predict(self, rows):
            return np.where(rows.x.between(4, 6), "bad", super().predict(rows))

    frame = pd.DataFrame({"x": [0, 1, 9, 10] * 10, "outcome": ["bad", "bad", "good", "good"] * 10})
    model = Vetoed().fit(frame[["x"]], frame.outcome)
    result = search(model, frame)
    assert_every_row_flips(model, frame, result)
    assert result.counterfactuals[0].changes == {"x": 7}


@pytest.mark.parametrize("method", ["search", "auto"])
class TestAwkwardColumns:
    def test_missing_values_stay_or_are_filled_but_never_appear(self, method):
        frame = applicants(80)
        frame.loc[::4, "debt"] = None
        columns = ["income", "debt"]
        model = HistGradientBoostingClassifier(max_iter=10, min_samples_leaf=3)
        model.fit(frame[columns], frame.outcome)
        result = search(model, frame, counterfactuals={"method": method})
        assert_every_row_flips(model, frame, result)
        assert all(None not in entry.changes.values() for entry in result.counterfactuals)
        frozen = {"income": {"change": "never"}}
        result = search(model, frame, counterfactuals={"method": method}, features=frozen)
        without_debt = [entry for entry in result.counterfactuals if entry.row % 4 == 0]
        fills = [entry for entry in without_debt if list(entry.changes) == ["debt"]]
        assert fills
        deviations = (frame.debt - frame.debt.median()).abs()
        for entry in fills:
            moved = abs(entry.changes["debt"] - frame.debt.median()) / deviations.median()
            assert entry.distance == pytest.approx(1.1 + moved)

    @pytest.mark.parametrize("is_linear", [False, True])
    def test_a_missing_number_is_filled_with_the_likeliest_value_that_works(
        self, method, is_linear
    ):
        worth = np.r_[np.arange(100, 500, 10), 198_705, [np.nan] * 10]
        frame = pd.DataFrame({"worth": worth, "outcome": np.where(worth > 350, "good", "bad")})
        core = LogisticRegression() if is_linear else DecisionTreeClassifier()
        model = make_pipeline(SimpleImputer(strategy="constant", fill_value=0), core)
        model.fit(frame[["worth"]], frame.outcome)
        result = audit(model, frame, "counterfactuals", counterfactuals={"method": method})
        trials = pd.DataFrame({"worth": np.arange(300.0, 500)})
        least = trials.worth[model.predict(trials) == "good"].min()
        fills = [entry.changes["worth"] for entry in result.counterfactuals if entry.row > 40]
        assert fills == [least] * 10

    @pytest.mark.parametrize("drop_first", [False, True])
    def test_a_one_hot_set_is_one_feature(self, method, drop_first):
        frame = applicants(60)
        frame["outcome"] = np.where(frame.housing == "own", "good", "bad")
        frame = pd.get_dummies(frame, columns=["housing"], dtype=int, drop_first=drop_first)
        hot = [column for column in frame if column.startswith("housing")]
        model = LogisticRegression().fit(frame[hot], frame.outcome)
        result = search(model, frame, counterfactuals={"method": method})
        assert_every_row_flips(model, frame, result)
        ones = set(replayed(frame, result.counterfactuals)[hot].sum(axis=1))
        assert ones <= ({0, 1} if drop_first else {1})
        assert {round(entry.distance, 9) for entry in result.counterfactuals} == {1.1}

    @pytest.mark.parametrize("unit", [1e-6, 1e16])
    def test_extreme_and_flat_columns_give_finite_distances(self, method, unit):
        frame = applicants(50).assign(flat=3, rare=[0] * 47 + [5, 6, 7])
        frame["income"] = frame.income * unit
        model = fitted(frame, inputs=["income", "flat", "rare"])
        result = search(model, frame, counterfactuals={"method": method})
        assert_every_row_flips(model, frame, result)
        for entry in result.counterfactuals:
            assert 0 < entry.distance < 20
            assert "flat" not in entry.changes


def test_the_model_gets_the_types_it_was_trained_on():
    frame = applicants(40).assign(
        flag=lambda rows: rows.age > 40,
        grade=lambda rows: pd.Categorical(rows.housing, ["rent", "own", "free"]),
        small=lambda rows: rows.debt.astype("float32"),
        nullable=lambda rows: rows.age.astype("Int64").where(rows.age > 25),
    )
    expected = frame.drop(columns="outcome").dtypes

    def rule(rows):
        assert rows.dtypes.equals(expected)
        assert list(rows.grade.cat.categories) == ["rent", "own", "free"]
        return rows.flag & (rows.small < 3)

    model = Rules(rule)
    result = search(model, frame)
    assert_every_row_flips(model, frame, result, list(expected.index))
    kinds = {
        (name, type(value))
        for entry in result.counterfactuals
        for name, value in entry.changes.items()
    }
    assert kinds == {("flag", bool), ("small", float)}


@pytest.mark.slow
def test_results_depend_on_the_seed_and_not_on_the_workers():
    frame = applicants(220)
    model = fitted(frame, KNeighborsClassifier())
    keys = {"label": "outcome", "favourable": "good", "groups": ["sex"]}
    alone = evenhand.audit(model, frame, jobs=1, **keys)
    shared = evenhand.audit(model, frame, jobs=2, **keys)
    assert alone.model_dump(exclude={"seconds"}) == shared.model_dump(exclude={"seconds"})
    reseeded = audit(model, frame, "groups", groups=["sex"], seed=1)
    assert reseeded.groups != alone.groups


def test_the_mean_distance_between_rows_counts_gaps_as_the_searches_do():
    frame = applicants(30)
    frame.loc[::4, ["debt", "housing"]] = None
    schema = infer_schema(frame, INPUTS, {}, {})
    matrix = schema.encode(frame)
    space = build_constraints(schema, matrix, {}, (), CounterfactualSettings()).space
    first, second = np.triu_indices(30, k=1)
    expected = distances(space, matrix[first], matrix[second]).mean()
    assert mean_pair_distance(space, matrix, np.zeros(30, int)) == pytest.approx(expected)
