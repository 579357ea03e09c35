"""The ways in which models turn raw scores into answers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from evenhand.lowering.form import Head, UnsupportedError
from evenhand.records import Floats

_NOISE = 4 * float(np.finfo(float).eps)


def value(link: Callable[[Floats], Floats] | None = None) -> Head:
    return Head("value", link or np.positive, _NOISE if link else 0.0)


def average(trees: int, is_classifier: bool) -> Head:
    kind: Any = "probabilities" if is_classifier else "value"
    return Head(kind, lambda raw: raw / trees, is_average=True)


def margins() -> Head:
    return Head("margins", np.positive, _NOISE, _first)


def logistic(steepness: float = 1.0) -> Head:
    return Head(
        "probabilities", lambda raw: _both(special.expit(steepness * raw[:, 0])), _NOISE, _first
    )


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
    response = _response(head, hasattr(member.estimator, "decision_function"))

    def output(raw: Floats) -> Floats:
        return _both(member.calibrators[0].predict(response(raw)).astype(float).clip(0, 1))

    # The calibrator here is the model's own, so its level stretches are reproduced exactly.
    noise = 0.0 if wrapper.method == "isotonic" and head.noise <= _NOISE else 64 * head.noise
    return Head("probabilities", output, noise, lambda raw: np.diff(output(raw))[:, 0])


def thresholded(head: Head, wrapper: Any) -> Head:
    """`head` has one score."""
    by_margin = wrapper.response_method == "decision_function" or head.kind == "margins"
    threshold: Any = getattr(wrapper, "best_threshold_", getattr(wrapper, "threshold", None))
    if isinstance(threshold, str):
        threshold = 0.0 if by_margin else 0.5
    positive = getattr(wrapper, "pos_label", None)
    if hasattr(wrapper, "_curve_scorer"):
        positive = wrapper._curve_scorer._get_pos_label()

    def lead(raw: Floats) -> Floats:
        # A score on the threshold gives the positive class.
        if positive is None or positive == wrapper.classes_[1]:
            return np.asarray(_response(head, by_margin)(raw) - np.nextafter(threshold, -np.inf))
        return np.asarray(threshold - (-raw[:, 0] if by_margin else head.output(raw)[:, 0]))

    return replace(head, lead=lead)


def of_second_class(head: Head) -> Head:
    """A two-class forest's head, for the second class's votes alone."""
    return Head("probabilities", lambda raw: _both(head.output(raw)[:, 0]), _NOISE)


def _response(head: Head, by_margin: bool) -> Callable[[Floats], Floats]:
    return _first if by_margin else lambda raw: head.output(raw)[:, 1]


def _first(raw: Floats) -> Floats:
    return raw[:, 0]


def _both(second: Floats) -> Floats:
    return np.column_stack([1 - second, second])
