"""Data that breaks similar tools, through a whole audit with either search."""

import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from evenhand.report.exports import output_files
from tests.helpers import INPUTS, audit, fitted, replayed

pytestmark = pytest.mark.parametrize("method", ["exact", "search"])


def audited(frame, columns, method, estimator=None, **keys):
    """Audit a fitted model, and return the counterfactuals and the rows that they lead to.

    Check on the way that each has a finite distance, and flips the real model.
    """
    model = fitted(frame, estimator, columns)
    result = audit(
        model, frame, groups=["sex"], counterfactuals={"rows": 30, "method": method}, **keys
    )
    entries = [entry for entry in result.counterfactuals if entry.changes]
    assert len(entries) > 20
    assert all(0 < entry.distance < 1e6 for entry in entries)
    changed = replayed(frame, entries)
    original = frame.iloc[[entry.row for entry in entries]]
    assert (model.predict(changed) != model.predict(original)).all()
    assert output_files(result)
    return entries, changed


@pytest.mark.slow
def test_no_spread_a_zero_mad_and_extreme_sizes(frame, method):
    frame = frame.assign(
        same=7, rare=(frame.debt > 4.5) * 300, tiny=frame.debt * 1e-6, huge=frame.income * 1e16
    )
    _, changed = audited(frame, ["same", "rare", "tiny", "huge"], method)
    assert (changed.same == 7).all()


@pytest.mark.slow
def test_only_categories(frame, method):
    frame = frame.assign(band=(frame.income // 10).astype(str))
    entries, _ = audited(frame, ["band", "housing"], method)
    assert {round(entry.distance, 6) for entry in entries} <= {1.1, 2.2}


@pytest.mark.slow
def test_a_one_hot_set_keeps_exactly_one_1(frame, method):
    flags = pd.get_dummies((frame.income // 15).astype(str), prefix="band", dtype=int)
    _, changed = audited(frame.join(flags), list(flags), method)
    assert (changed[list(flags)].sum(axis=1) == 1).all()


@pytest.mark.slow
def test_missing_values_are_kept_and_none_is_introduced(frame, method):
    frame.loc[::3, "debt"] = None
    entries, _ = audited(frame, INPUTS, method, HistGradientBoostingClassifier(max_iter=10))
    assert all(None not in entry.changes.values() for entry in entries)
    assert any(pd.isna(frame.debt[entry.row]) and "debt" not in entry.changes for entry in entries)


@pytest.mark.slow
def test_a_row_outside_its_permitted_range_may_stay_there(frame, method):
    _, changed = audited(frame, INPUTS, method, features={"debt": {"min": 2, "max": 2.5}})
    assert not changed.debt.between(2, 2.5).all()
