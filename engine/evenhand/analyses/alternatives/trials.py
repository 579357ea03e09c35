"""Fitting a variant, and judging it at a fixed approval rate."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from evenhand.analyses.alternatives.results import Trial, Variant
from evenhand.analyses.comparison.paired import impact_ratio
from evenhand.models.blackbox import Model, ModelError
from evenhand.models.decisions import support
from evenhand.models.refitting import RefitError, fit
from evenhand.records import Bools, Floats, Ints
from evenhand.stats.auroc import binary_auroc
from evenhand.stats.evidence import Members
from evenhand.stats.randomness import stream

_FOLDS = 4


@dataclass(frozen=True)
class TrialRows:
    """The rows that variants are fitted and judged on, with the two groups that are compared."""

    frame: pd.DataFrame
    targets: Any
    good: Bools
    members: Bools
    reference: Bools
    # The sample weights, which judge a variant and do not fit it.
    weights: Floats | None = None

    def take(self, rows: Ints) -> "TrialRows":
        return TrialRows(
            self.frame.iloc[rows],
            self.targets[rows],
            self.good[rows],
            self.members[rows],
            self.reference[rows],
            None if self.weights is None else self.weights[rows],
        )


@dataclass(frozen=True)
class FixedRateEvaluator:
    """Fits a model, and approves the same share of rows whatever its scores are."""

    # Which of the model's own classes are favourable; empty for a regression.
    favourable: Bools
    better_direction: int
    approval_rate: float
    seed: int

    def scores(self, recipe: Model, training: TrialRows, frame: pd.DataFrame) -> Floats:
        """Fit a copy of the recipe, and score `frame` so that higher is better."""
        model = replace(recipe, estimator=clone(recipe.estimator))
        columns = training.frame[list(model.inputs)]
        fit(model.estimator, columns, training.targets)
        if self.better_direction:
            return self.better_direction * model.numbers(frame)
        if len(model.classes) != len(self.favourable):
            raise RefitError("a class is too rare to be in every fold")
        return support(model, model.classes, self.favourable, frame)

    def approved(self, scores: Floats, weights: Floats | None = None) -> Bools:
        """Approve the best rows up to the rate, breaking ties at random."""
        order = np.lexsort([stream(self.seed, "ties").random(len(scores)), -scores])
        if weights is not None:
            share_ahead = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
            return np.asarray(share_ahead[np.argsort(order)] < self.approval_rate)
        return np.asarray(np.argsort(order) < round(self.approval_rate * len(scores)))


def try_variant(
    recipe: Model, variant: Variant, evaluator: FixedRateEvaluator, rows: TrialRows
) -> Trial:
    """Measure a variant's AUROC and impact ratio out of fold."""
    scores = np.zeros(len(rows.good))
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=evaluator.seed)
    try:
        for train, test in folds.split(scores, rows.good):
            scores[test] = evaluator.scores(recipe, rows.take(train), rows.frame.iloc[test])
    except (RefitError, ModelError) as error:
        return Trial(variant=variant, problem=str(error))
    approved = evaluator.approved(scores, rows.weights)
    members = Members.of(rows.members, rows.weights)
    reference = Members.of(rows.reference, rows.weights)
    return Trial(
        variant=variant,
        auroc=binary_auroc(rows.good, scores, rows.weights),
        ratio=impact_ratio(approved, members, reference),
    )
