"""Proving rules outside an audit, where there may be no data."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import pandas as pd

from evenhand.analyses.rules.formulas import Rule
from evenhand.analyses.rules.proof_context import ProofContext, proof_context_for
from evenhand.definition import Definition
from evenhand.errors import InputError, listing
from evenhand.models.blackbox import ModelError
from evenhand.models.columns import input_columns
from evenhand.models.loading import LoadedModel, load_model
from evenhand.models.structure import PipelineStructure, structure_of
from evenhand.settings.features import FeatureSettings
from evenhand.settings.read_options import ReadOptions
from evenhand.storage.files import Sources
from evenhand.subject.input_findings import input_cautions
from evenhand.subject.inputs import load_inputs
from evenhand.subject.subject import prepare


def standalone_proof_context(
    definition: Definition, rules: Sequence[Rule]
) -> tuple[ProofContext, list[str]]:
    """Make the context for proofs about a model, and say what was assumed in reading its data."""
    model = load_model(definition, Sources(Path()))
    if definition.data:
        return _context_with_data(definition, model, rules)
    return _context_without_data(definition, model, rules), []


def _context_with_data(
    definition: Definition, model: LoadedModel, rules: Sequence[Rule]
) -> tuple[ProofContext, list[str]]:
    inputs = load_inputs(definition, Path(), model)
    columns = tuple(inputs.table.frame.columns)
    # A model that knows only how many columns it takes gets all of them, if the count is right.
    if not inputs.columns and len(columns) == getattr(model.estimator, "n_features_in_", None):
        with_inputs = definition.model_copy(update={"inputs": columns})
        inputs = load_inputs(with_inputs, Path(), model)
    subject = prepare(definition, inputs)
    remarks = [*inputs.table.notes, *input_cautions(subject, inputs)]
    return proof_context_for(subject, rules), remarks


def _context_without_data(
    definition: Definition, model: LoadedModel, rules: Sequence[Rule]
) -> ProofContext:
    """A context whose domain is what the model itself knows of its columns."""
    columns = _columns_of(model, definition)
    structure = structure_of(model.estimator, columns)
    _require_known_values(structure, columns, rules)
    frame = _made_up_rows(structure, columns)
    kinds = {
        name: FeatureSettings(kind="integer" if name in structure.whole else "number")
        for name in columns
        if name not in structure.categories
    }
    # How the data is read has no bearing on made-up rows.
    unread = {"read": ReadOptions(), "where": {}, "id": None}
    definition = definition.model_copy(
        update={"inputs": columns, "features": kinds | definition.features, **unread}
    )
    try:
        subject = prepare(definition, load_inputs(definition, Path(), model, frame))
    except ModelError as error:
        raise InputError(
            f"{error} Give --data, so that Evenhand knows what values it takes."
        ) from None
    return proof_context_for(subject, rules, structure.bounds)


def _columns_of(model: LoadedModel, definition: Definition) -> tuple[str, ...]:
    """The names of the model's columns, or x0, x1 and so on if it knows only their number."""
    column_count = getattr(model.estimator, "n_features_in_", 0)
    unnamed = tuple(f"x{index}" for index in range(column_count))
    columns = input_columns(model.estimator, definition.inputs) or unnamed
    if not columns:
        raise InputError(
            "The model does not know its columns. Give --data, or their names as 'inputs' in "
            "--settings."
        )
    return columns


def _require_known_values(
    structure: PipelineStructure, columns: Sequence[str], rules: Sequence[Rule]
) -> None:
    """Refuse categories that the model does not list, and rules on columns that it drops."""
    unlisted = structure.nominal - structure.categories.keys()
    named = {name for rule in rules for name in rule.names}
    dropped = set(columns) - structure.read
    if unknown := sorted(unlisted | (named & dropped)):
        raise InputError(f"The model does not know the values of {listing(unknown)}. Give --data.")


def _made_up_rows(structure: PipelineStructure, columns: Sequence[str]) -> pd.DataFrame:
    """Just enough rows to hold every category, and both bounds of every number."""
    row_count = max([2, *map(len, structure.categories.values())])
    table = {}
    for name in columns:
        values = structure.categories.get(name) or structure.bounds.get(name, (1.0, 2.0))
        table[name] = list(islice(cycle(values), row_count))
    return pd.DataFrame(table)
