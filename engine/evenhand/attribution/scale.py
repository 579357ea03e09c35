"""The scale on which a lowered model's score for approval is a sum."""

from typing import NamedTuple

import numpy as np
from scipy import special

from evenhand.attribution.scorer import Scorer
from evenhand.exact.form import Head, UnsupportedError
from evenhand.records import Floats

PROBABILITY = "probability of approval"
OWN_SCORE = "the model's own score"
_PROBES = 9


class Scale(NamedTuple):
    # By raw score, its factor in the number that is attributed.
    factors: Floats
    unit: str


def additive_scale(head: Head, raw: Floats, scorer: Scorer) -> Scale:
    """Find the scale, or raise UnsupportedError. `raw` holds some rows' raw scores."""
    score_count = raw.shape[1]
    if score_count == 1:
        return _scale_of_one_score(head, raw, scorer)
    if head.is_average:
        return Scale(_support(head, np.eye(score_count), scorer), PROBABILITY)
    if score_count == 2 and _is_softmax(head):
        return Scale(np.where(scorer.rule.favourable_mask, 1.0, -1.0), scorer.unit)
    raise UnsupportedError("it joins several classes' scores in a way that is not a sum")


def _scale_of_one_score(head: Head, raw: Floats, scorer: Scorer) -> Scale:
    """The log-odds or the answer itself if that is the sum, and else the sum before its link."""
    if head.steepness is not None:
        direction = 1 if scorer.rule.favourable_mask[1] else -1
        return Scale(np.array([direction * head.steepness]), scorer.unit)
    reach = np.ptp(raw) or 1.0
    probes = raw.min() + np.linspace(0, reach, _PROBES)
    rises = np.diff(_support(head, probes[:, None], scorer))
    if not rises.any():
        raise UnsupportedError("its answers do not follow its score on this data")
    if not np.allclose(rises, rises.mean(), rtol=1e-6, atol=0):
        return Scale(np.sign(rises.sum(keepdims=True)), OWN_SCORE)
    units = {"value": "prediction", "probabilities": PROBABILITY, "margins": "decision function"}
    return Scale(rises.sum(keepdims=True) / reach, units[head.kind])


def _support(head: Head, raw: Floats, scorer: Scorer) -> Floats:
    """By row: the prediction, or the probability or the margin of approval."""
    output = head.output(raw).reshape(len(raw), -1)
    if head.kind == "value":
        return output[:, 0]
    is_favourable = scorer.rule.favourable_mask
    if head.kind == "margins":
        return output[:, 0] * (1 if is_favourable[1] else -1)
    return np.asarray(output[:, is_favourable].sum(axis=1))


def _is_softmax(head: Head) -> bool:
    probes = np.array([[1.0, 2.0], [3.0, 0.5]])
    return np.allclose(head.output(probes), special.softmax(probes, axis=1))
