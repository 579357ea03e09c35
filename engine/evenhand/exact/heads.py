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
from evenhand.models.steps import wrapped_models
from evenhand.records import Floats

_NOISE = 4 * float(np.finfo(float).eps)
SINGLE_NOISE = 4 * float(np.finfo(np.float32).eps)
_SKLEARN_VERSION = tuple(int(part) for part in sklearn.__version__.split(".")[:2])
# From 1.10, calibration prefers a probability to a margin, and gives a sigmoid its logit.
_CALIBRATES_PROBABILITIES = _SKLEARN_VERSION >= (1, 10)


def value(link: Callable[[Floats], Floats] | None = None) -> Head:
    """A regressor's prediction: the raw score, or `link` of it."""
    if link is None:
        return Head("value", np.positive)
    return Head("value", link, _NOISE)


def average(tree_count: int, is_classifier: bool) -> Head:
    """A forest's mean over its trees."""
    kind: Any = "probabilities" if is_classifier else "value"
    return Head(kind, lambda raw: raw / tree_count, is_average=True)


def ratio() -> Head:
    """Each class's share of all the scores."""
    return Head("probabilities", lambda raw: raw / raw.sum(axis=1, keepdims=True), is_ratio=True)


def margins() -> Head:
    """The raw scores themselves, for a classifier that gives no probabilities."""
    return Head("margins", np.positive, _NOISE, lead=_only_score)


def logistic(steepness: float = 1.0) -> Head:
    def output(raw: Floats) -> Floats:
        return _both_classes(special.expit(steepness * _only_score(raw)))

    return Head("probabilities", output, _NOISE, lead=_only_score, steepness=steepness)


def share(link: Callable[[Floats], Floats]) -> Head:
    """A rising `link` gives the second class's probability, and the likelier class is predicted."""

    def output(raw: Floats) -> Floats:
        return _both_classes(link(_only_score(raw)))

    def lead(raw: Floats) -> Floats:
        return link(_only_score(raw)) - 0.5

    return Head("probabilities", output, _NOISE, lead)


def clipped_margin() -> Head:
    """The probabilities of the modified Huber loss."""

    def output(raw: Floats) -> Floats:
        return _both_classes((_only_score(raw).clip(-1, 1) + 1) / 2)

    return Head("probabilities", output, _NOISE, lead=_only_score)


def softmax() -> Head:
    return Head("probabilities", partial(special.softmax, axis=1), _NOISE)


def calibrated(head: Head, wrapper: Any) -> Head:
    """A head of one score, followed by the calibrator of a `CalibratedClassifierCV`."""
    estimator, calibrator = _calibrated_pair(wrapper)
    by_margin = hasattr(estimator, "decision_function")
    if _CALIBRATES_PROBABILITIES and hasattr(estimator, "predict_proba"):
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
        return _both_classes(calibrator.predict(scores).astype(float).clip(0, 1))

    def lead(raw: Floats) -> Floats:
        probabilities = output(raw)
        return probabilities[:, 1] - probabilities[:, 0]

    # The calibrator here is the model's own, so its level stretches are reproduced exactly.
    is_exact = wrapper.method == "isotonic" and head.noise <= _NOISE
    noise = 0.0 if is_exact else 64 * head.noise
    blur = head.blur
    if head.steepness is not None and not by_margin:
        blur = partial(_logistic_blur, head.steepness, head.noise)
    return Head("probabilities", output, noise, lead, blur=blur)


def _calibrated_pair(wrapper: Any) -> tuple[Any, Any]:
    """The one estimator inside the wrapper, and its calibrator."""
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
    return member.estimator, calibrator


def _logistic_blur(steepness: float, noise: float, raw: Floats, direction: float) -> Floats:
    """The raw scores whose probabilities are `noise` below or above those of `raw`."""
    shares = (special.expit(steepness * raw) + direction * noise).clip(0, 1)
    return np.asarray(special.logit(shares) / steepness).clip(-1e300, 1e300)


def thresholded(head: Head, wrapper: Any) -> Head:
    """A head of one score, which predicts its class by the wrapper's fixed or tuned threshold."""
    has_probabilities = hasattr(wrapped_models(wrapper)[0], "predict_proba")
    by_margin = wrapper.response_method == "decision_function" or not has_probabilities
    response = _response(head, by_margin)
    threshold = _threshold(wrapper, by_margin)
    positive_class = _positive_class(wrapper)

    def lead(raw: Floats) -> Floats:
        # A score on the threshold gives the positive class.
        if positive_class is None or positive_class == wrapper.classes_[1]:
            return np.asarray(response(raw) - np.nextafter(threshold, -np.inf))
        first_class_response = -_only_score(raw) if by_margin else head.output(raw)[:, 0]
        return np.asarray(threshold - first_class_response)

    return replace(head, lead=lead)


def _threshold(wrapper: Any, by_margin: bool) -> Any:
    fixed_threshold = getattr(wrapper, "threshold", None)
    threshold = getattr(wrapper, "best_threshold_", fixed_threshold)
    is_automatic = isinstance(threshold, str)
    if is_automatic:
        return 0.0 if by_margin else 0.5
    return threshold


def _positive_class(wrapper: Any) -> Any:
    """The class whose score the wrapper holds against its threshold; None means the second."""
    if hasattr(wrapper, "_curve_scorer"):
        return wrapper._curve_scorer._get_pos_label()
    return getattr(wrapper, "pos_label", None)


def of_second_class(head: Head) -> Head:
    """A two-class forest's head, for the second class's votes alone."""
    return Head("probabilities", lambda raw: _both_classes(head.output(raw)[:, 0]), _NOISE)


def _response(head: Head, by_margin: bool) -> Callable[[Floats], Floats]:
    """The second class's margin or probability, for a wrapper to work on."""
    if by_margin:
        return _only_score
    if head.kind != "probabilities":
        raise UnsupportedError(UNKNOWN_LINK)
    return lambda raw: head.output(raw)[:, 1]


def _only_score(raw: Floats) -> Floats:
    return raw[:, 0]


def _both_classes(second: Floats) -> Floats:
    """Two classes' probabilities, from the second's."""
    return np.column_stack([1 - second, second])
