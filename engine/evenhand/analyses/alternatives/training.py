"""Fitting a variant, with the groups in its weights or its objective where it asks for them.

The groups never become an input, so the fitted model decides without them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from evenhand.analyses.alternatives.results import Variant
from evenhand.models.formats.boosters import is_lightgbm, is_xgboost
from evenhand.models.refitting import fit
from evenhand.records import Bools, Floats, Ints

# How far from the cut-off the penalty reaches, in standard deviations of the scores.
_REACH = 0.15
# The penalty fades below this gap in approval rates, so that it does not swing from side to side.
_SMALL_GAP = 0.02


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


def takes_weights(estimator: Any) -> bool:
    _, learner = _final_step(estimator)
    return bool(has_fit_parameter(learner, "sample_weight"))


def takes_penalty(estimator: Any) -> bool:
    """Whether a model of two classes ends in a booster whose log loss can be replaced."""
    _, learner = _final_step(estimator)
    is_booster = is_lightgbm(learner) or is_xgboost(learner)
    if not is_booster or not type(learner).__name__.endswith("Classifier"):
        return False
    return learner.objective in (None, "binary", "binary:logistic")


def train(
    estimator: Any, variant: Variant, columns: pd.DataFrame, rows: TrialRows, approval_rate: float
) -> None:
    """Fit the estimator on `columns`, as the variant asks. Raises RefitError."""
    prefix, learner = _final_step(estimator)
    options = {}
    if variant.reweighting:
        options[f"{prefix}sample_weight"] = balancing_weights(rows, variant.reweighting)
    if variant.penalty:
        # A booster's scores rise towards the later of its two classes.
        is_later_good = rows.good[np.argmax(rows.targets)]
        later_share = approval_rate if is_later_good else 1 - approval_rate
        penalty = GapPenalty(rows.members, rows.reference, later_share, variant.penalty)
        learner.set_params(objective=penalty)
    fit(estimator, columns, rows.targets, **options)
    if variant.penalty:
        _restore_log_loss(learner)


def balancing_weights(rows: TrialRows, strength: float) -> Floats:
    """Weights under which, at strength 1, the two groups have good outcomes equally often."""
    weights = np.ones(len(rows.good))
    pair = rows.members | rows.reference
    for group in (rows.members, rows.reference):
        for outcome in (rows.good, ~rows.good):
            cell = group & outcome
            if cell.any():
                weights[cell] = (outcome[pair].mean() / outcome[group].mean()) ** strength
    return np.asarray(weights / weights.mean())


@dataclass(frozen=True)
class GapPenalty:
    """A booster's objective: log loss, and a penalty on the gap between two groups' rates.

    Each decision is smoothed around the cut-off, so that only rows near it are pulled.
    """

    members: Bools
    reference: Bools
    # The share of rows that lie above the cut-off.
    upper_share: float
    strength: float

    def __call__(
        self, labels: Floats, scores: Floats, sample_weight: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Return each row's gradient and curvature."""
        probability = expit(scores)
        weights = 1 if sample_weight is None else sample_weight
        gradient = weights * (probability - labels) + self._pull(scores)
        return gradient, weights * probability * (1 - probability)

    def _pull(self, scores: Floats) -> Floats:
        # The first round has no ranking yet, and so no gap.
        if np.ptp(scores) == 0:
            return np.zeros(len(scores))
        cut_off = np.quantile(scores, 1 - self.upper_share)
        is_above = expit((scores - cut_off) / (_REACH * scores.std()))
        gap = is_above[self.members].mean() - is_above[self.reference].mean()
        member_share = self.members.sum() / (self.members | self.reference).sum()
        side = (1 - member_share) * self.members - member_share * self.reference
        nearness = 4 * is_above * (1 - is_above)
        return np.asarray(self.strength * np.tanh(gap / _SMALL_GAP) * side * nearness)


def _restore_log_loss(booster: Any) -> None:
    """Make a fitted booster an ordinary one, which gives probabilities and holds no one's group."""
    if is_xgboost(booster):
        booster.objective = "binary:logistic"
        return
    text = booster.booster_.model_to_string()
    text = text.replace("\nfeature_names=", "\nobjective=binary sigmoid:1\nfeature_names=", 1)
    booster.booster_.model_from_string(text.replace("[objective: custom]", "[objective: binary]"))
    booster.booster_.params["objective"] = "binary"
    booster.set_params(objective="binary")


def _final_step(estimator: Any) -> tuple[str, Any]:
    """The step that learns from the outcomes, after the prefix by which a pipeline names it."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator
