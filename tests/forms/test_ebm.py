"""Proofs about explainable boosting machines."""

import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.counterfactuals.small_models import COLUMNS, NUMBERS, small_data
from tests.forms.checks import SEEDS, check_proofs, generator, pickled, why_not_exact
from tests.helpers import audit

glassbox = pytest.importorskip("interpret.glassbox")
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

PAIRS = [(0, 1), (0, 2), (2, 3)]
QUICK = {
    "outer_bags": 1,
    "max_rounds": 15,
    "validation_size": 0,
    "smoothing_rounds": 0,
    "interaction_smoothing_rounds": 0,
    "learning_rate": 0.2,
    "max_interaction_bins": 6,
    "n_jobs": 1,
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("classes", "pairs"), [(2, PAIRS), (0, PAIRS), (3, [])])
def test_against_brute_force(tmp_path, classes, pairs, seed):
    rng = generator(seed, classes)
    frame = small_data(rng, classes, has_gaps=True, rows=150)
    kind = (
        glassbox.ExplainableBoostingClassifier if classes else glassbox.ExplainableBoostingRegressor
    )
    model = kind(interactions=pairs, **QUICK).fit(frame[COLUMNS], frame.target)
    assert all(scores.any() for scores in model.term_scores_[len(COLUMNS) :])
    assert len(model.term_scores_) == len(COLUMNS) + len(pairs)
    check_proofs(rng, frame, pickled(model, tmp_path), model, classes)


def test_behind_a_step_that_gives_an_array():
    frame = small_data(generator(0), 2, has_gaps=False)
    machine = glassbox.ExplainableBoostingClassifier(interactions=0, **QUICK)
    model = make_pipeline(StandardScaler(), machine).fit(frame[NUMBERS], frame.target)
    result = audit(model, frame, "counterfactuals", favourable=1)
    assert result.search.statuses == {"optimal": len(frame)}


def test_a_subclass_is_not_trusted():
    frame = small_data(generator(0), 2, has_gaps=False)
    kind = type("OwnMachine", (glassbox.ExplainableBoostingClassifier,), {})
    model = kind(interactions=0, **QUICK).fit(frame[NUMBERS], frame.target)
    assert "OwnMachine is neither" in why_not_exact(model, frame)
