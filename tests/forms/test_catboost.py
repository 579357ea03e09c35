"""Proofs about CatBoost's models."""

import catboost
import numpy as np
import pytest

from tests.counterfactuals.small_models import CATEGORIES, COLUMNS, NUMBERS, small_data
from tests.forms.checks import SEEDS, check_proofs, generator, why_not_exact
from tests.helpers import audit

pytestmark = pytest.mark.slow

QUICK = {"verbose": 0, "thread_count": 1, "allow_writing_files": False, "learning_rate": 0.5}


class Flat:
    """The model, with one class a row where CatBoost gives a column of them."""

    def __init__(self, model):
        self.model = model

    def predict(self, rows):
        return self.model.predict(rows).ravel()

    def __getattr__(self, name):
        return getattr(self.model, name)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("classes", "nan_mode"), [(2, "Min"), (3, "Max"), (0, "Max")])
def test_numbers_one_hot_and_statistics_against_brute_force(tmp_path, classes, nan_mode, seed):
    rng = generator(seed, classes)
    frame = small_data(rng, classes, has_gaps=True, rows=150).fillna({"colour": "grey"})
    kind = catboost.CatBoostClassifier if classes else catboost.CatBoostRegressor
    # The three grades are one-hot, and the four colours go by statistics.
    model = kind(8, depth=3, one_hot_max_size=3, max_ctr_complexity=1, nan_mode=nan_mode, **QUICK)
    model.fit(frame[COLUMNS], frame.target, cat_features=CATEGORIES)
    if classes == 2:
        model.set_probability_threshold(0.3)
    model.save_model(str(tmp_path / "model.cbm"))
    check_proofs(rng, frame, tmp_path / "model.cbm", Flat(model), classes)


def test_trees_that_are_not_symmetric_and_a_logarithmic_loss():
    frame = small_data(generator(0), 3, has_gaps=True)
    model = catboost.CatBoostRegressor(8, loss_function="Poisson", grow_policy="Lossguide", **QUICK)
    model.fit(frame[NUMBERS], frame.target)
    result = audit(model, frame, "counterfactuals", favourable="higher", approve_from=1)
    assert result.search.statuses == {"optimal": len(frame)}


def test_combinations_of_categories_say_why_there_is_no_proof():
    frame = small_data(generator(0), 2, has_gaps=False, rows=300)
    frame["target"] = np.where(frame.colour.isin(["red", "blue"]) ^ (frame.grade == "top"), 1, 0)
    model = catboost.CatBoostClassifier(10, depth=3, max_ctr_complexity=2, **QUICK)
    model.fit(frame[COLUMNS], frame.target, cat_features=CATEGORIES)
    assert "categories in combination" in why_not_exact(model, frame)
