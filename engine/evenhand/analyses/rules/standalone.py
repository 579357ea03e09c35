"""Verification outside an audit, where there may be no data."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import pandas as pd

from evenhand.analyses.rules.formulas import Spec
from evenhand.analyses.rules.proof_context import ProofContext, proof_context_for
from evenhand.definition import Definition
from evenhand.errors import InputError, listing
from evenhand.models.blackbox import ModelError
from evenhand.models.columns import input_columns
from evenhand.models.loading import load_model
from evenhand.models.structure import dissect
from evenhand.settings.features import FeatureSettings
from evenhand.settings.read_options import ReadOptions
from evenhand.storage.files import Sources
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare


def standalone_setting(definition: Definition, specs: Sequence[Spec]) -> ProofContext:
    model = load_model(definition, Sources(Path()))
    estimator = model.estimator
    if definition.data:
        inputs = load_inputs(definition, Path(), model)
        columns = tuple(inputs.table.frame.columns)
        if not inputs.columns and len(columns) == getattr(estimator, "n_features_in_", None):
            inputs = load_inputs(definition.model_copy(update={"inputs": columns}), Path(), model)
        return proof_context_for(prepare(definition, inputs), specs)

    unnamed = tuple(f"x{place}" for place in range(getattr(estimator, "n_features_in_", 0)))
    columns = input_columns(estimator, definition.inputs) or unnamed
    if not columns:
        raise InputError(
            "The model does not know its columns. Give --data, or their names as 'inputs' in "
            "--settings."
        )
    structure = dissect(estimator, columns)
    named = {name for spec in specs for name in spec.names}
    if unknown := sorted(
        (structure.nominal - structure.categories.keys()) | (named & set(columns) - structure.read)
    ):
        raise InputError(f"The model does not know the values of {listing(unknown)}. Give --data.")
    count = max([2, *map(len, structure.categories.values())])
    frame = pd.DataFrame(
        {
            name: list(
                islice(
                    cycle(structure.categories.get(name) or structure.bounds.get(name, (1.0, 2.0))),
                    count,
                )
            )
            for name in columns
        }
    )
    kinds = {
        name: FeatureSettings(kind="integer" if name in structure.whole else "number")
        for name in columns
        if name not in structure.categories
    }
    # How the data is read has no bearing on made-up rows.
    definition = definition.model_copy(
        update={"inputs": columns, "features": kinds | definition.features, "read": ReadOptions()}
    )
    try:
        subject = prepare(definition, load_inputs(definition, Path(), model, frame))
    except ModelError as error:
        raise InputError(
            f"{error} Give --data, so that Evenhand knows what values it takes."
        ) from None
    return proof_context_for(subject, specs, structure.bounds)
