"""Proofs about imbalanced-learn's pipelines, whose samplers run only in training."""

import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.counterfactuals.small_models import CATEGORIES, COLUMNS, NUMBERS, small_data
from tests.forms.checks import SEEDS, check_proofs, generator, pickled, why_not_exact
from tests.helpers import audit

imblearn = pytest.importorskip("imblearn", exc_type=ImportError)
pytestmark = pytest.mark.slow


def encoder():
    return make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(), CATEGORIES))


def steps_of(kind):
    if kind == "forest":
        forest = imblearn.ensemble.BalancedRandomForestClassifier(4, max_depth=3, random_state=0)
        return [imblearn.under_sampling.RandomUnderSampler(random_state=0), encoder(), forest]
    return [encoder(), imblearn.over_sampling.SMOTE(random_state=0), LogisticRegression()]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["logistic", "forest"])
def test_against_brute_force(tmp_path, kind, seed):
    rng = generator(seed, kind)
    frame = small_data(rng, 3, has_gaps=False)
    frame["target"] = frame.target.clip(0, 1)
    model = imblearn.pipeline.make_pipeline(*steps_of(kind)).fit(frame[COLUMNS], frame.target)
    check_proofs(rng, frame, pickled(model, tmp_path), model, 2)


def test_a_column_that_only_the_sampler_sees_is_no_input():
    frame = small_data(generator(0), 2, has_gaps=False).assign(age=range(70))
    model = imblearn.pipeline.make_pipeline(*steps_of("forest"))
    model.fit(frame[[*COLUMNS, "age"]], frame.target)
    assert audit(model, frame, "groups", favourable=1).scope.features == tuple(COLUMNS)


def test_a_subclass_is_not_trusted():
    frame = small_data(generator(0), 2, has_gaps=False)
    kind = type("OwnPipeline", (imblearn.pipeline.Pipeline,), {})
    model = kind(list(zip("abc", steps_of("logistic"), strict=True)))
    assert "OwnPipeline is neither" in why_not_exact(model.fit(frame[COLUMNS], frame.target), frame)
