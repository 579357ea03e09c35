"""A loaded model, bound to the columns of the data that it is sent."""

from dataclasses import replace

from evenhand.definition import Definition
from evenhand.errors import InputError, listing
from evenhand.inputs import Inputs
from evenhand.models.blackbox import Model, was_fitted_on_array
from evenhand.models.preflight import require_sane_answers


def bind_model(definition: Definition, inputs: Inputs) -> tuple[Model, tuple[str, ...]]:
    """The model with the columns that it is sent, and those of them that it reads."""
    assert inputs.model is not None
    model, used = _with_columns(definition, inputs)
    model.meet(inputs.table.frame)
    if inputs.model.mismatch is not None:
        require_sane_answers(model, inputs.table.frame, inputs.model.mismatch)
    if definition.classes and len(set(definition.classes)) != len(model.own_classes):
        raise InputError(
            "classes: give one name for each of the model's classes "
            f"({listing(model.own_classes) or 'it states none'}), in that order."
        )
    return replace(model, class_names=definition.classes), used


def _with_columns(definition: Definition, inputs: Inputs) -> tuple[Model, tuple[str, ...]]:
    assert inputs.model is not None
    estimator, frame = inputs.model.estimator, inputs.table.frame
    if not inputs.columns:
        others = tuple(column for column in frame.columns if column != definition.label)
        if was_fitted_on_array(estimator):
            raise InputError(
                f"The model was fitted on {estimator.n_features_in_} columns with no names. List "
                f"them under 'inputs', in the order used for training. The data has "
                f"{listing(others, limit=30)}."
            )
        return Model(estimator, others), others

    used = tuple(column for column in inputs.columns if column in inputs.anatomy.read)
    missing = [column for column in used if column not in frame.columns]
    if missing:
        spare = [column for column in frame.columns if column not in inputs.columns]
        instead = f" Its other columns are {listing(spare)}." if spare else ""
        raise InputError(
            f"The data lacks columns that the model needs: {listing(missing)}.{instead} "
            "Add or rename them."
        )
    if definition.label in used:
        raise InputError(
            f"label: '{definition.label}' is one of the model's inputs. Choose the column that "
            "holds what really happened."
        )
    return Model(estimator, tuple(c for c in inputs.columns if c in frame.columns)), used
