"""Sampled reasons, against the exact ones of the same model."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from evenhand.analyses.reasons.section import reasons_section
from evenhand.analyses.reasons.view import REASONS_VIEW
from evenhand.attribution import sampled
from evenhand.runtime.execution import Executor
from evenhand.worker.case import examine
from tests.attribution.test_exact import methods_of, numbers, subject_of
from tests.helpers import audit

FRAME, TARGET = numbers(400, 7)
KEYS = {"favourable": "higher", "approve_from": 0, "inputs": list(FRAME)}


class Closed:
    """A model whose structure cannot be read."""

    is_regressor = True

    def __init__(self, model):
        self.answer = lambda rows: model.predict(rows)
        self.queries = 0

    def predict(self, rows):
        self.queries += len(rows)
        return self.answer(rows)


def leading(result):
    """Each row's first reason and its set of reasons."""
    names = [[reason.feature for reason in entry.reasons] for entry in result.reasons]
    return pd.Series([(own[:1], set(own)) for own in names])


def settled(result):
    return np.array([entry.is_settled for entry in result.reasons])


@pytest.fixture(scope="module")
def trees():
    return GradientBoostingRegressor(n_estimators=30, max_depth=4, random_state=0).fit(
        FRAME, TARGET
    )


@pytest.fixture(scope="module")
def estimated(trees):
    return audit(Closed(trees), FRAME, "reasons", **KEYS)


def test_settled_reasons_are_the_exact_ones(trees, estimated):
    is_right = leading(estimated) == leading(audit(trees, FRAME, "reasons", **KEYS))
    assert 0.7 < settled(estimated).mean() < 1
    assert is_right[settled(estimated)].mean() > 0.98


def test_a_smaller_budget_is_kept_and_settles_fewer(trees, estimated, monkeypatch):
    monkeypatch.setattr(sampled, "SETTLING_QUERIES", 0)
    closed = Closed(trees)
    result = audit(closed, FRAME, "reasons", **KEYS)
    assert settled(result).mean() < settled(estimated).mean() - 0.1
    assert closed.queries < 1.2 * len(FRAME) * sampled.queries_a_row(7)


def test_a_closed_sum_is_settled_at_once_and_exactly():
    line = LinearRegression().fit(FRAME, TARGET)
    result = audit(Closed(line), FRAME, "reasons", **KEYS)
    against = (FRAME - FRAME.mean()) * line.coef_
    assert settled(result).all()
    for entry in result.reasons:
        given = {reason.feature: reason.attribution for reason in entry.reasons}
        own = against.loc[entry.row]
        assert given == pytest.approx(own[own < 0].nsmallest(4).to_dict())


def test_unsettled_reasons_are_marked_wherever_they_are_shown(trees, estimated):
    unsettled = [entry for entry in estimated.reasons if not entry.is_settled]
    text = " ".join(getattr(block, "text", "") for block in reasons_section(estimated).blocks)
    assert f"For {len(unsettled)} of them the reasons are not settled" in text
    assert "could not be worked out exactly" in methods_of(estimated, "reasons")
    lines = pd.DataFrame(REASONS_VIEW.tables[0].rows(estimated))
    assert set(lines.row[~lines.is_settled]) == {entry.row for entry in unsettled}

    subject = subject_of(Closed(trees), FRAME, **KEYS)
    _, case = islice(examine(subject, unsettled[0].row, {}, Executor(1)), 2)
    assert not case.are_reasons_settled
    assert [one.feature for one in case.reasons] == [one.feature for one in unsettled[0].reasons]


def test_the_seed_changes_no_reason(trees, estimated):
    assert audit(Closed(trees), FRAME, "reasons", seed=3, **KEYS).reasons == estimated.reasons
