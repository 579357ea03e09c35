"""Lowering a model, and checking the result against the model itself."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenhand.data.schema import Schema
from evenhand.errors import InputError, cause
from evenhand.exact.estimators import take_apart
from evenhand.exact.form import Domain, Head, Lowered, UnsupportedError
from evenhand.exact.parts import Linear
from evenhand.exact.preprocessing import Preprocessing
from evenhand.exact.sum_lowering import lower_sum
from evenhand.exact.tree_lowering import lower_trees
from evenhand.exact.trials import trial_rows
from evenhand.models.blackbox import Model
from evenhand.models.decisions import class_indices
from evenhand.records import Bools, Floats, Ints


def domains_of(schema: Schema, matrix: Floats) -> list[Domain]:
    """Domains that cover the schema's ranges and every row of `matrix`."""
    domains = []
    for feature, column in zip(schema.features, matrix.T, strict=True):
        values = np.r_[column[~np.isnan(column)], feature.low, feature.high]
        is_whole = feature.decimals <= 0 and bool((values % 1 == 0).all())
        has_missing = bool(np.isnan(column).any())
        domains.append(Domain(values.min(), values.max(), is_whole, has_missing))
    return domains


def lower(model: Model, schema: Schema, rows: Floats, domains: Sequence[Domain]) -> Lowered:
    """Restate the model over the schema's features, and check the result on trial rows.

    `rows` are rows that the model accepts. Raises UnsupportedError with the reason.
    """
    try:
        lowered = _restate(model, schema, rows, domains)
        for batch, raw in trial_rows(lowered, rows):
            _check(lowered, model, schema, batch, raw)
    except InputError as error:
        raise UnsupportedError(
            f"the model refused some values in the features' ranges ({error})"
        ) from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # The steps are the user's own objects, from any version of their libraries.
        raise UnsupportedError(f"its parts could not be read ({cause(error)})") from None
    return lowered


def _restate(model: Model, schema: Schema, rows: Floats, domains: Sequence[Domain]) -> Lowered:
    parts = take_apart(model.estimator)
    _require_same_task(model, parts.head)
    if isinstance(parts.core, Linear):
        preprocessing = Preprocessing(model, schema, parts.steps, rows)
        return lower_sum(parts.core, parts.head, preprocessing, domains)
    steps = [*parts.steps, *parts.core.steps]
    preprocessing = Preprocessing(model, schema, steps, rows, parts.core.sparse_is_missing)
    return lower_trees(parts.core, parts.head, preprocessing, domains)


def _require_same_task(model: Model, head: Head) -> None:
    is_classifier = bool(model.classes)
    is_classifier_head = head.kind != "value"
    if is_classifier != is_classifier_head:
        raise UnsupportedError("its objective is not one for the kind of answer that it gives")


def _check(lowered: Lowered, model: Model, schema: Schema, matrix: Floats, raw: Floats) -> None:
    """Refuse a form that differs from the real model on any row by more than rounding."""
    head = lowered.head
    frame = schema.decode(matrix)
    doubt = 2 * lowered.body.doubt(matrix)[:, None]
    differs = _outputs_differ(head, raw, doubt, _real_outputs(model, head, frame))
    if head.kind != "value":
        predicted = class_indices(model.predict(frame), model.classes)
        differs |= _classes_differ(head, raw, doubt, predicted)
    if np.any(differs):
        raise UnsupportedError(
            f"its restated form disagreed with the real model on {np.sum(differs):,} of "
            f"{len(matrix):,} trial rows"
        )


def _real_outputs(model: Model, head: Head, frame: pd.DataFrame) -> Floats:
    """The real model's counterpart of the head's output, with a row for each of the frame's."""
    if head.kind == "value":
        outputs = model.numbers(frame)
    elif head.kind == "probabilities":
        outputs = model.probabilities(frame)
    else:
        outputs = model.margins(frame)
    return outputs.reshape(len(frame), -1)


def _extremes(head: Head, raw: Floats, doubt: Floats) -> tuple[Floats, Floats]:
    """The lowest and the highest raw scores that the real model may be acting on."""
    return head.blurred(raw - doubt, -1), head.blurred(raw + doubt, 1)


def _outputs_differ(head: Head, raw: Floats, doubt: Floats, real: Floats) -> Bools:
    """Whether each row has a real output outside what the head makes of the extreme scores."""
    outputs = [head.output(scores) for scores in _extremes(head, raw, doubt)]
    tolerance = 4 * head.noise * (1 + np.abs(real)) + 1e-12
    if raw.shape[1] > 1:
        # The extremes move all scores together, but each may err on its own.
        tolerance = tolerance + doubt
    # Put this way round, a form that gives no number differs too.
    is_high_enough = real >= np.minimum(*outputs) - tolerance
    is_low_enough = real <= np.maximum(*outputs) + tolerance
    return np.asarray(~(is_high_enough & is_low_enough).all(axis=1))


def _classes_differ(head: Head, raw: Floats, doubt: Floats, predicted: Ints) -> Bools:
    """Whether the class that the real model predicts for each row loses by more than rounding."""
    noise = 8 * head.noise
    if raw.shape[1] > 1:
        behind = raw.max(axis=1) - raw[np.arange(len(raw)), predicted]
        return np.asarray(behind > 2 * doubt[:, 0] + noise)
    if head.lead is None:
        return np.zeros(len(raw), dtype=bool)
    sign = np.where(predicted == 1, 1, -1)
    leads = [sign * head.lead(scores) for scores in _extremes(head, raw, doubt)]
    return np.asarray(np.maximum(*leads) < -noise)
