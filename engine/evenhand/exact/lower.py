"""Lowering a model, and checking the result against the model itself."""

from collections.abc import Sequence

import numpy as np

from evenhand.data.schema import Schema
from evenhand.errors import InputError, cause
from evenhand.exact.estimators import Linear, take_apart
from evenhand.exact.form import Domain, Head, Lowered, UnsupportedError
from evenhand.exact.probing import Preprocessing
from evenhand.exact.sum_lowering import lower_sum
from evenhand.exact.tree_lowering import lower_trees
from evenhand.exact.trials import trial_rows
from evenhand.models.blackbox import Model
from evenhand.models.decisions import class_indices
from evenhand.records import Floats


def domains_of(schema: Schema, matrix: Floats) -> list[Domain]:
    """Domains that cover the schema's ranges and every row of `matrix`."""
    domains = []
    for feature, column in zip(schema.features, matrix.T, strict=True):
        values = np.r_[column[~np.isnan(column)], feature.low, feature.high]
        is_whole = feature.decimals <= 0 and bool((values % 1 == 0).all())
        domains.append(Domain(values.min(), values.max(), is_whole, bool(np.isnan(column).any())))
    return domains


def lower(model: Model, schema: Schema, rows: Floats, domains: Sequence[Domain]) -> Lowered:
    """`rows` are rows that the model accepts. Raises UnsupportedError with the reason."""
    try:
        parts = take_apart(model.estimator)
        _require_same_task(model, parts.head)
        if isinstance(parts.core, Linear):
            steps = Preprocessing(model, schema, parts.steps, rows)
            lowered = lower_sum(parts.core, parts.head, steps, domains)
        else:
            all_steps = [*parts.steps, *parts.core.steps]
            steps = Preprocessing(model, schema, all_steps, rows, parts.core.sparse_is_missing)
            lowered = lower_trees(parts.core, parts.head, steps, domains)
        for batch in trial_rows(lowered, rows):
            _check(lowered, model, schema, batch)
    except InputError as error:
        raise UnsupportedError(
            f"the model refused some values in the features' ranges ({error})"
        ) from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # The steps are the user's own objects, from any version of their libraries.
        raise UnsupportedError(f"its parts could not be read ({cause(error)})") from None
    return lowered


def _require_same_task(model: Model, head: Head) -> None:
    if bool(model.classes) == (head.kind == "value"):
        raise UnsupportedError("its objective is not one for the kind of answer that it gives")


def _check(lowered: Lowered, model: Model, schema: Schema, matrix: Floats) -> None:
    frame, raw, head = schema.decode(matrix), lowered.raw(matrix), lowered.head
    doubt = 2 * lowered.body.doubt(matrix)[:, None]
    if head.kind == "value":
        real = model.numbers(frame)[:, None]
    else:
        real = model.probabilities(frame) if head.kind == "probabilities" else model.margins(frame)
    real = real.reshape(len(matrix), -1)
    extremes = [head.blurred(raw + sign * doubt, sign) for sign in (-1, 1)]
    outputs = [head.output(scores) for scores in extremes]
    tolerance = 4 * head.noise * (1 + np.abs(real)) + 1e-12 + doubt * (raw.shape[1] > 1)
    wrong = (real < np.minimum(*outputs) - tolerance) | (real > np.maximum(*outputs) + tolerance)
    differs = wrong.any(axis=1)

    if head.kind != "value":
        predicted = class_indices(model.predict(frame), model.classes)
        if raw.shape[1] > 1:
            behind = raw.max(axis=1) - raw[np.arange(len(raw)), predicted]
            differs |= behind > 2 * doubt[:, 0] + 8 * head.noise
        elif head.lead is not None:
            leads = [np.where(predicted == 1, 1, -1) * head.lead(scores) for scores in extremes]
            differs |= np.maximum(*leads) < -8 * head.noise
    if np.any(differs):
        raise UnsupportedError(
            f"its restated form disagreed with the real model on {np.sum(differs):,} of "
            f"{len(matrix):,} trial rows"
        )
