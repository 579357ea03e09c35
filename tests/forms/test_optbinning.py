"""Proofs about optbinning's scorecards and binning pipelines."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.counterfactuals.small_models import CATEGORIES, COLUMNS, small_data
from tests.forms.checks import SEEDS, check_proofs, generator, pickled, why_not_exact
from tests.helpers import audit
from tests.rules.helpers import typed, verdicts

optbinning = pytest.importorskip("optbinning", exc_type=ImportError)
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


def binning(kind=optbinning.BinningProcess, **options):
    codes = {"no file": [3, 7], "frozen": 0.5}
    return kind(COLUMNS, 4, categorical_variables=CATEGORIES, special_codes=codes, **options)


def scorecard(rows, target):
    card = optbinning.Scorecard(binning(), LogisticRegression())
    return card.fit(rows, target, metric_special="empirical", metric_missing="empirical")


def bins_as_indicators(rows, target):
    by_index = {name: {"metric": "indices", "metric_special": 9} for name in COLUMNS}
    process = binning(binning_transform_params=by_index)
    encoder = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(process, encoder, LogisticRegression()).fit(rows, target)


def bins_before_trees(rows, target):
    trees = GradientBoostingClassifier(n_estimators=5, learning_rate=0.5, random_state=0)
    return make_pipeline(binning(), StandardScaler(), trees).fit(rows, target)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("fit", [scorecard, bins_as_indicators, bins_before_trees])
def test_special_codes_and_gaps_against_brute_force(tmp_path, fit, seed):
    rng = generator(seed, fit.__name__)
    frame = small_data(rng, 2, has_gaps=True, rows=200)
    model = fit(frame[COLUMNS], frame.target)
    check_proofs(rng, frame, pickled(model, tmp_path), model, 2)


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64"])
def test_a_special_code_that_no_row_holds_is_not_missed_in_a_vast_range(dtype):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"debt": rng.uniform(0, 16e6, 400).round(2).astype(dtype)})
    target = (frame.debt + rng.normal(0, 1e6, 400) < 4e6).astype(int)
    process = optbinning.BinningProcess(["debt"], 4, special_codes=[9_999_999])
    card = optbinning.Scorecard(process, LogisticRegression()).fit(frame, target)
    card._metric_special = -20.0
    rules = typed("debt < 9000000", "1") + typed("debt < 9000000 or debt = 9999999", "1")
    broken, kept = verdicts(card, frame, rules)
    assert broken.counterexample == {"debt": 9_999_999}
    assert kept.verdict == "proved"


def test_bins_behind_an_imputer_and_a_variable_that_is_not_selected():
    frame = small_data(generator(0), 2, has_gaps=True, rows=200)
    best = {"iv": {"strategy": "highest", "top": 1}}
    process = optbinning.BinningProcess(["x0", "x1"], 4, selection_criteria=best)
    model = make_pipeline(SimpleImputer(), process, LogisticRegression())
    model.fit(frame[["count", "rate"]], frame.target)
    result = audit(model, frame, "counterfactuals", favourable=1)
    (selected,) = np.array(["count", "rate"])[process.get_support()]
    assert result.search.statuses == {"optimal": 200}
    assert {name for entry in result.counterfactuals for name in entry.changes} == {selected}


class OwnProcess(optbinning.BinningProcess):
    pass


def test_a_subclass_of_the_binning_is_not_trusted():
    frame = small_data(generator(0), 2, has_gaps=False, rows=200)
    model = make_pipeline(binning(OwnProcess), LogisticRegression())
    model.fit(frame[COLUMNS], frame.target)
    assert "OwnProcess may combine several columns" in why_not_exact(model, frame)
