"""A variant fitted on all the data, as a file that loads without Evenhand."""

import io
from dataclasses import dataclass

import joblib
import numpy as np

from evenhand.analyses.alternatives.results import Aim, Variant
from evenhand.analyses.alternatives.trials import evaluator_for, rows_of
from evenhand.analyses.alternatives.variants import build
from evenhand.analyses.context import AuditContext
from evenhand.errors import InputError
from evenhand.models.refitting import RefitError
from evenhand.records import Floats


@dataclass(frozen=True)
class Candidate:
    content: bytes
    # See `SavedCandidate`.
    cut_off: dict[str, float]


def fit_candidate(context: AuditContext, variant: Variant, aim: Aim) -> Candidate:
    """Fit the variant on every labelled row, and save it with joblib."""
    subject = context.subject
    assert subject.truth is not None
    evaluator = evaluator_for(subject, aim)
    rows = rows_of(subject, context.population, aim)
    labelled = rows.take(np.flatnonzero(subject.truth.known))
    try:
        model = evaluator.fitted(build(subject, variant), variant, labelled)
    except RefitError as error:
        raise InputError(f"That candidate cannot be fitted ({error}).") from None
    content = io.BytesIO()
    joblib.dump(model.estimator, content)

    threshold = _threshold(evaluator.scores(model, rows.frame), rows.weights, aim.approval_rate)
    cut_off = {}
    if evaluator.better_direction < 0:
        cut_off["decline_above"] = -threshold
    elif evaluator.better_direction > 0 or model.has_probabilities:
        cut_off["approve_from"] = threshold
    return Candidate(content.getvalue(), cut_off)


def _threshold(scores: Floats, weights: Floats | None, approval_rate: float) -> float:
    """A score between two of these, above which lies as nearly this share as their ties allow."""
    values, places = np.unique(scores, return_inverse=True)
    if len(values) == 1:
        return float(values[0])
    totals = np.bincount(places, weights)
    shares_above = 1 - totals.cumsum()[:-1] / totals.sum()
    below = np.abs(shares_above - approval_rate).argmin()
    return float(f"{values[below : below + 2].mean():.6g}")
