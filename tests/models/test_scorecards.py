"""What an audit says of an optbinning scorecard's points and special codes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.helpers import audit, finding

optbinning = pytest.importorskip("optbinning", exc_type=ImportError)
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

INPUTS = ["income", "savings", "days"]


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(0, 100, (600, 3)), columns=INPUTS)
    rows.loc[::3, "days"] = -1
    risk = 100 - rows.income - rows.savings + 40 * (rows.days < 0) + rng.normal(0, 40, 600)
    return rows.assign(bad=(risk > 0).astype(int))


@pytest.fixture(scope="module")
def card(rows):
    codes = {"days": {"special_codes": [-1]}}
    process = optbinning.BinningProcess(INPUTS, 8, binning_fit_params=codes)
    scale = {"pdo": 3, "odds": 1, "scorecard_points": 60}
    card = optbinning.Scorecard(process, LogisticRegression(), "pdo_odds", scale, rounding=True)
    return card.fit(rows[INPUTS], rows.bad, metric_special="empirical")


def test_the_scope_says_that_points_were_not_used(card, rows):
    result = audit(card, rows, "groups", favourable=0)
    assert "probabilities were used, not its points" in " ".join(result.scope.remarks)


@pytest.mark.parametrize("is_in_pipeline", [False, True])
def test_a_record_of_the_rounded_points_is_not_refuted(card, rows, is_in_pipeline):
    points = card.score(rows[INPUTS])
    by_risk = np.argsort(card.predict_proba(rows[INPUTS])[:, 1])
    assert (np.diff(points[by_risk]) > 0).any()
    model = make_pipeline(FunctionTransformer().fit(rows[INPUTS]), card) if is_in_pipeline else card
    keys = {"favourable": 0, "score": "points", "approve_from": 60}

    result = audit(model, rows.assign(points=points), "groups", **keys)
    assert not result.reconciliation.is_refuted
    assert "may decide differently" in finding(result, "reconciliation").detail

    points[by_risk[-1]] = points.max()
    altered = audit(model, rows.assign(points=points), "groups", **keys).reconciliation
    assert altered.is_refuted
    assert altered.differing == 1


def test_changes_that_touch_a_special_code_are_counted_and_can_be_stopped(card, rows):
    result = audit(card, rows[:100], "counterfactuals", favourable=0)
    moved = [entry for entry in result.counterfactuals if "days" in entry.changes]
    (counted,) = result.search.special_codes
    assert (counted.feature, counted.codes) == ("days", (-1,))
    assert counted.leaving == sum(rows.days[entry.row] == -1 for entry in moved) > 0
    assert counted.entering == sum(entry.changes["days"] == -1 for entry in moved) > 0
    assert f"{counted.leaving} left a code" in finding(result, "special-codes").detail

    frozen = {"days": {"change": "never"}}
    result = audit(card, rows[:100], "counterfactuals", favourable=0, features=frozen)
    assert finding(result, "special-codes") is None
