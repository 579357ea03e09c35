"""The ways in which models turn raw scores into answers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sklearn
from scipy import special

from evenhand.exact.form import FARTHEST, UNKNOWN_LINK, Head, UnsupportedError
from evenhand.exact.known import require_known_class
from evenhand.models.steps import wrapped
from evenhand.records import Floats

_NOISE = 4 * float(np.finfo(float).eps)
SINGLE_NOISE = 4 * float(np.finfo(np.float32).eps)
# From 1.10, calibration prefers a probability to a margin, and gives a sigmoid its logit.
_CALIBRATES_PROBABILITIES = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 10)


def value(link: Callable[[Floats], Floats] | None = None) -> Head:
    return Head("value", link or np.positive, _NOISE if link else 0.0)


def average(trees: int, is_classifier: bool) -> Head:
    kind: Any = "probabilities" if is_classifier else "value"
    return Head(kind, lambda raw: raw / trees, is_average=True)


def margins() -> Head:
    return Head("margins", np.positive, _NOISE, _first)


def logistic(steepness: float = 1.0) -> Head:
    def output(raw: Floats) -> Floats:
        return _both(special.expit(steepness * raw[:, 0]))

    return Head("probabilities", output, _NOISE, _first, steepness=steepness)


def clipped_margin() -> Head:
    """The probabilities of the modified Huber loss."""
    return Head("probabilities", lambda raw: _both((raw[:, 0].clip(-1, 1) + 1) / 2), _NOISE, _first)


def softmax() -> Head:
    return Head("probabilities", partial(special.softmax, axis=1), _NOISE)


def calibrated(head: Head, wrapper: Any) -> Head:
    """`head` has one score."""
    member, *others = wrapper.calibrated_classifiers_
    if others:
        raise UnsupportedError(
            f"it averages {1 + len(others)} calibrated models (ensemble=False would give one)"
        )
    if wrapper.method not in ("sigmoid", "isotonic"):
        raise UnsupportedError(f"its calibration method is {wrapper.method}")
    calibrator = member.calibrators[0]
    require_known_class(member)
    require_known_class(calibrator)
    by_margin = hasattr(member.estimator, "decision_function")
    if _CALIBRATES_PROBABILITIES and hasattr(member.estimator, "predict_proba"):
        by_margin = False
    response = _response(head, by_margin)
    takes_logits = _CALIBRATES_PROBABILITIES and not by_margin and wrapper.method == "sigmoid"
    epsilon = np.finfo(np.float32 if head.noise >= SINGLE_NOISE else float).eps.item()

    def output(raw: Floats) -> Floats:
        scores = response(raw)
        if takes_logits:
            scores = special.logit(scores.clip(epsilon, 1 - epsilon))
        # A calibrator that was fitted in single precision refuses what that cannot hold.
        scores = scores.clip(-FARTHEST, FARTHEST)
        return _both(calibrator.predict(scores).astype(float).clip(0, 1))

    # The calibrator here is the model's own, so its level stretches are reproduced exactly.
    noise = 0.0 if wrapper.method == "isotonic" and head.noise <= _NOISE else 64 * head.noise
    blur = head.blur
    if head.steepness is not None and not by_margin:
        blur = partial(_logistic_blur, head.steepness, head.noise)
    return Head("probabilities", output, noise, lambda raw: np.diff(output(raw))[:, 0], blur=blur)


def _logistic_blur(steepness: float, noise: float, raw: Floats, direction: float) -> Floats:
    """The raw scores whose probabilities are `noise` below or above those of `raw`."""
    shares = (special.expit(steepness * raw) + direction * noise).clip(0, 1)
    return np.asarray(special.logit(shares) / steepness).clip(-1e300, 1e300)


def thresholded(head: Head, wrapper: Any) -> Head:
    """`head` has one score."""
    by_margin = wrapper.response_method == "decision_function"
    if not hasattr(wrapped(wrapper)[0], "predict_proba"):
        by_margin = True
    response = _response(head, by_margin)
    threshold: Any = getattr(wrapper, "best_threshold_", getattr(wrapper, "threshold", None))
    if isinstance(threshold, str):
        threshold = 0.0 if by_margin else 0.5
    positive = getattr(wrapper, "pos_label", None)
    if hasattr(wrapper, "_curve_scorer"):
        positive = wrapper._curve_scorer._get_pos_label()

    def lead(raw: Floats) -> Floats:
        # A score on the threshold gives the positive class.
        if positive is None or positive == wrapper.classes_[1]:
            return np.asarray(response(raw) - np.nextafter(threshold, -np.inf))
        return np.asarray(threshold - (-raw[:, 0] if by_margin else head.output(raw)[:, 0]))

    return replace(head, lead=lead)


def of_second_class(head: Head) -> Head:
    """A two-class forest's head, for the second class's votes alone."""
    return Head("probabilities", lambda raw: _both(head.output(raw)[:, 0]), _NOISE)


def _response(head: Head, by_margin: bool) -> Callable[[Floats], Floats]:
    """The second class's margin or probability, for a wrapper to work on."""
    if by_margin:
        return _first
    if head.kind != "probabilities":
        raise UnsupportedError(UNKNOWN_LINK)
    return lambda raw: head.output(raw)[:, 1]


def _first(raw: Floats) -> Floats:
    return raw[:, 0]


def _both(second: Floats) -> Floats:
    return np.column_stack([1 - second, second])
