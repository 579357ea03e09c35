"""How the copies that were refitted in folds compare with the original model."""

import numpy as np
from sklearn.metrics import r2_score

from evenhand.errors import refusal_at
from evenhand.models.decisions import Decisions, Truth
from evenhand.records import Floats, Ints
from evenhand.stats.auroc import binary_auroc

# The furthest that a copy's mean output may lie from the original's, in the outcome's standard
# deviations. It is 5 points of probability.
_LARGEST_SHIFT = 0.1
_STANDARD_ERRORS = 3
WITHOUT_FOLDS = "Audit it without 'out_of_fold', on data that it was not trained on."
WITHOUT_FOLDS_IN_FORM = "Use it as it is, on data that it was not trained on."


def require_alike(copy: Decisions, original: Decisions, truth: Truth, rows: Ints) -> None:
    """Refuse a copy that answers at another level than the original on `rows`, which fitted it.

    Weights and offsets that `fit` was given leave no record in a model, but they show here.
    """
    if copy.score is None or original.score is None:
        return
    spread = 0.5 if truth.value is None else float(truth.value[rows].std())
    limit = spread * max(_LARGEST_SHIFT, _STANDARD_ERRORS / np.sqrt(len(rows)))
    ours = copy.score.mean(axis=0)
    theirs = original.score.mean(axis=0)
    widest = np.abs(ours - theirs).argmax()
    if abs(ours[widest] - theirs[widest]) > limit:
        output = "probability of a class" if truth.value is None else "prediction"
        problem = (
            f"a refitted copy is not like the model. On the same rows its mean {output} is "
            f"{ours[widest]:.3g}, and the model's {theirs[widest]:.3g}. It was fitted with "
            "weights, or on other data."
        )
        raise refusal_at(
            ("out_of_fold",),
            f"{problem} {WITHOUT_FOLDS}",
            in_form=f"{problem} {WITHOUT_FOLDS_IN_FORM}",
        )


def performance_remark(copies: Decisions, original: Decisions, truth: Truth) -> str:
    """The copies' performance out of fold, beside the original's on the same rows."""
    measure, ours = _performance(copies, truth)
    _, theirs = _performance(original, truth)
    return (
        f"The copies' {measure} is {ours:z.3f} on data that they did not see. The uploaded model's "
        f"is {theirs:z.3f} on the same data, which flatters it if it was trained on that."
    )


def _performance(decisions: Decisions, truth: Truth) -> tuple[str, float]:
    known = truth.known
    if truth.value is not None and decisions.value is not None:
        return "R squared", float(r2_score(truth.value[known], decisions.value[known]))
    assert truth.actual is not None
    if truth.good is not None and decisions.risk is not None:
        return "AUROC", binary_auroc(~truth.good[known], decisions.risk[known])
    if decisions.probabilities is not None:
        return "mean AUROC", _mean_auroc(truth.actual[known], decisions.probabilities[known])
    assert decisions.predicted is not None
    return "accuracy", float(np.mean(decisions.predicted[known] == truth.actual[known]))


def _mean_auroc(actual: Ints, probabilities: Floats) -> float:
    areas = [binary_auroc(actual == index, probabilities[:, index]) for index in np.unique(actual)]
    return float(np.mean(areas))
