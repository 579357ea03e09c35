"""What a model reads is measured on the model itself."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from evenhand.definition import Definition
from evenhand.subject.binding import bind_model
from evenhand.subject.inputs import load_inputs
from tests.helpers import Rules, applicants, audit

COLUMNS = ["income", "debt", "male"]


class AddRatio(TransformerMixin, BaseEstimator):
    def fit(self, rows, labels=None):
        return self

    def transform(self, rows):
        return rows[["income", "debt"]].assign(ratio=rows.debt / rows.income)


class PlainSubclass(Pipeline):
    pass


class FavoursMen(Pipeline):
    def predict(self, rows):
        return np.where(rows.male == 1, "good", super().predict(rows))


@pytest.fixture
def frame(frame):
    return frame.assign(male=(frame.sex == "male").astype(int))


def steps_without_sex():
    keep = make_column_transformer(("passthrough", ["income", "debt"]))
    return [("keep", keep), ("model", LogisticRegression())]


def bound(estimator, frame):
    definition = Definition(label="outcome")
    return bind_model(definition, load_inputs(definition, Path(), estimator, frame))


@pytest.mark.parametrize("last", [LogisticRegression(), RandomForestClassifier(2)])
def test_a_column_that_known_classes_drop_is_unread_by_construction(frame, last):
    pipeline = Pipeline(steps_without_sex()).set_params(model=last)
    model, used = bound(pipeline.fit(frame[COLUMNS], frame.outcome), frame)
    assert used == ("income", "debt")
    assert model.is_unread_by_construction("male")
    assert model.is_unread_by_construction("age")
    assert not model.is_unread_by_construction("income")


@pytest.mark.parametrize("passthrough", [False, True])
def test_a_stack_reads_what_it_passes_through(frame, passthrough):
    members = [("member", Pipeline(steps_without_sex()))]
    stack = StackingClassifier(members, passthrough=passthrough, cv=2)
    model, used = bound(stack.fit(frame[COLUMNS], frame.outcome), frame)
    assert ("male" in used) == passthrough
    assert model.is_unread_by_construction("male") != passthrough


def test_a_subclass_that_reads_a_dropped_column_is_caught(frame):
    _, used = bound(FavoursMen(steps_without_sex()).fit(frame[COLUMNS], frame.outcome), frame)
    assert "male" in used


def test_a_method_replaced_on_the_instance_is_caught_though_it_acts_on_one_row(frame):
    frame.loc[frame.index[frame.male == 0][-1], "income"] = 500
    pipeline = Pipeline(steps_without_sex()).fit(frame[COLUMNS], frame.outcome)
    plain = pipeline.predict
    pipeline.predict = lambda rows: np.where(
        (rows.income > 400) & (rows.male == 0), "bad", plain(rows)
    )
    _, used = bound(pipeline, frame)
    assert "male" in used


def test_a_subclass_drops_nothing_by_construction(frame):
    pipeline = PlainSubclass(steps_without_sex()).fit(frame[COLUMNS], frame.outcome)
    model, used = bound(pipeline, frame)
    assert "male" not in used
    assert not model.is_unread_by_construction("male")


@pytest.mark.parametrize(
    "first", [AddRatio(), FunctionTransformer(lambda rows: rows[["income", "debt"]])]
)
def test_columns_that_a_step_of_the_users_own_ignores_are_no_inputs(frame, first):
    pipeline = make_pipeline(first, LogisticRegression()).fit(frame, frame.outcome)
    result = audit(pipeline, frame, "groups")
    assert result.scope.features == ("income", "debt")
    assert "measured on this data, not proved" in " ".join(result.scope.remarks)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (lambda r: (r.income > 45) | (r.age == 200), {"income", "age"}),
        (lambda r: (r.income > 45) | (r.housing == "own"), {"income", "housing"}),
        (
            lambda r: (r.income > 45) ^ ((r.age == 200) & (r.sex == "male")),
            {"income", "age", "sex"},
        ),
    ],
    ids=["one row", "a middle value", "one row together"],
)
def test_a_rare_effect_of_a_column_is_found(rule, expected):
    frame = applicants(1000)
    frame.loc[777, ["age", "income", "sex"]] = [200, 10, "male"]
    _, used = bound(Rules(rule), frame)
    assert set(used) == expected


def test_a_column_that_is_handled_to_no_effect_keeps_a_real_value_in_made_up_rows(frame):
    rules = Rules(lambda rows: (rows.income > 45) & (rows.housing.str.len() > 0))
    model, used = bound(rules, frame)
    assert used == ("income",)
    assert list(model.predict(pd.DataFrame({"income": [40, 50]}))) == ["bad", "good"]
