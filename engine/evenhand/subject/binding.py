"""A loaded model, bound to the columns of the data that it is sent."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pandas as pd

from evenhand.definition import Definition
from evenhand.errors import InputError, listing, refusal_at, with_remedy
from evenhand.models.blackbox import Model, ModelError
from evenhand.models.columns import was_fitted_on_array
from evenhand.models.known_classes import is_exact
from evenhand.models.preflight import require_sane_answers
from evenhand.models.reading_trial import confirm_unread, find_unread
from evenhand.subject.inputs import Inputs


def bind_model(definition: Definition, inputs: Inputs) -> tuple[Model, tuple[str, ...]]:
    """The model with the columns that it is sent, and those of them that it reads."""
    model = bind_columns(definition, inputs)
    model = _with_placeholders(model, inputs)
    used = tuple(column for column in model.inputs if column not in model.placeholders)
    _refuse_label_among(used, definition)
    return model, used


def bind_columns(definition: Definition, inputs: Inputs) -> Model:
    """The model ready to be asked about the data's own rows, with no trial of what it reads."""
    assert inputs.model is not None
    if inputs.columns:
        model = _with_named_columns(inputs.model.estimator, inputs)
    else:
        model = _with_all_columns(inputs.model.estimator, inputs.table.frame, definition)
    _refuse_label_among(inputs.structure.read - inputs.structure.perhaps_read, definition)
    model.infer_metadata(inputs.table.frame)
    if inputs.model.mismatch is not None:
        require_sane_answers(model, inputs.table.frame, inputs.model.mismatch)
    if definition.classes and len(set(definition.classes)) != len(model.own_classes):
        raise refusal_at(
            ("classes",),
            "give one name for each of the model's classes "
            f"({listing(model.own_classes) or 'it states none'}), in that order.",
        )
    return replace(
        model,
        class_names=definition.classes,
        remarks=(*inputs.model.remarks, *model.remarks),
        is_bare_xgboost=inputs.model.is_bare_xgboost,
    )


def _refuse_label_among(read: Collection[str], definition: Definition) -> None:
    if definition.label in read:
        raise refusal_at(
            ("label",),
            f"'{definition.label}' is one of the model's inputs. Choose the column that holds "
            "what really happened.",
        )


def _with_all_columns(estimator: Any, frame: pd.DataFrame, definition: Definition) -> Model:
    """Send a model that names no columns every column of the data that is not an outcome."""
    outcomes = (definition.label, definition.decision, definition.score)
    columns = tuple(column for column in frame.columns if column not in outcomes)
    if was_fitted_on_array(estimator):
        raise with_remedy(
            f"The model was fitted on {estimator.n_features_in_} columns with no names.",
            "List them under 'inputs', in the order used for training. The data has "
            f"{listing(columns, limit=30)}.",
            in_form="Pick the model's columns, in the order used for training.",
            setting=("inputs",),
        )
    remark = (
        "The model does not name its columns, so it was sent the data's, in the data's order: "
        f"{listing(columns, limit=30)}. If it takes them by position, list them under 'inputs'."
    )
    return Model(estimator, columns, remarks=(remark,))


def _with_named_columns(estimator: Any, inputs: Inputs) -> Model:
    """Send a model the columns that it names. The data may lack only those that it drops."""
    present = inputs.table.frame.columns
    needed = [column for column in inputs.columns if column in inputs.structure.read]
    missing = [column for column in needed if column not in present]
    if missing:
        spare = [column for column in present if column not in inputs.columns]
        instead = f" Its other columns are {listing(spare)}." if spare else ""
        raise InputError(
            f"The data lacks columns that the model needs: {listing(missing)}.{instead} "
            "Add or rename them.",
            setting=("data",),
        )
    return Model(estimator, tuple(column for column in inputs.columns if column in present))


def _with_placeholders(model: Model, inputs: Inputs) -> Model:
    """The model with the columns that it does not read marked, as far as a trial shows them."""
    frame = inputs.table.frame[list(model.inputs)]
    structure = inputs.structure
    dropped = tuple(column for column in model.inputs if column not in structure.read)
    doubtful = [
        column for column in model.inputs if column in dropped or column in structure.perhaps_read
    ]
    if not doubtful:
        return model

    # Whether every column was followed to a step that either reads it or drops it.
    is_traced = bool(inputs.columns) and len(doubtful) == len(dropped)
    try:
        if is_traced and is_exact(model.estimator) and confirm_unread(model, frame, dropped):
            return replace(model, placeholders=dropped)
        unread = find_unread(model, frame, doubtful)
    except ModelError:
        # The model refuses the data as it is, which the pre-flight goes on to explain.
        return _with_stand_ins(model, frame, dropped) if inputs.columns else model
    if not unread:
        return model
    if len(unread) == len(model.inputs):
        # A model that gives every row one answer shows nothing of what it reads.
        return model
    remark = (
        f"The model was sent {listing(unread, limit=30)}, but shuffling these and setting them to "
        "their extremes changed no answer, so they do not count as its inputs. That is measured "
        "on this data, not proved."
    )
    return replace(_with_stand_ins(model, frame, unread), remarks=(*model.remarks, remark))


def _with_stand_ins(model: Model, frame: pd.DataFrame, unread: tuple[str, ...]) -> Model:
    """The model with `unread` as placeholders, which take the first row's values when absent."""
    return replace(model, placeholders=unread, stand_ins=frame[list(unread)].head(1).copy())
