"""Holding what is proved about a saved model against brute force on its library's own answers."""

import os

import joblib
import numpy as np

from tests.counterfactuals.test_exact import check_counterfactuals
from tests.helpers import audit
from tests.rules.test_prover import check_formulas, check_pair_rules, problem_of

# Raise this for a longer comparison.
SEEDS = range(int(os.environ.get("SEEDS", 1)))


def generator(seed, *names):
    return np.random.default_rng([seed, *" ".join(map(str, names)).encode()])


def pickled(model, folder):
    path = folder / "model.joblib"
    joblib.dump(model, path)
    return path


def check_proofs(rng, frame, path, model, classes):
    """Check counterfactuals and rules for the file, whose true answers are those of `model`."""
    check_counterfactuals(rng, frame, path, model, "", classes)
    problem = problem_of(rng, frame, model, classes)._replace(model=path)
    check_formulas(rng, problem)
    check_pair_rules(rng, problem, classes)


def why_not_exact(model, frame, **keys):
    """The reason that the report gives, after the black-box search has stood in."""
    keys = {"label": "target", "favourable": 1, "counterfactuals": {"rows": 2}} | keys
    result = audit(model, frame, "counterfactuals", **keys)
    assert result.search.method == "search"
    assert any(entry.status == "found" for entry in result.counterfactuals)
    return result.search.reason
