"""The files that a definition names, loaded and matched to each other."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.data.forms import in_forms_that_model_takes
from evenhand.data.frames import match_dates_to
from evenhand.data.inference import feature_kind
from evenhand.data.reading import read_table, table_from_frame
from evenhand.data.spellings import in_spellings_that_model_knows
from evenhand.data.table import Expectations, Table, require_columns
from evenhand.data.values import is_code
from evenhand.definition import Definition
from evenhand.errors import InputError, blaming
from evenhand.models.blackbox import Model, require_model
from evenhand.models.booster_levels import LevelEvidence
from evenhand.models.columns import columns_in_data, input_columns
from evenhand.models.loading import LoadedModel, load_model, ready_model
from evenhand.models.structure import PipelineStructure, structure_of
from evenhand.settings.model_options import is_address
from evenhand.settings.read_options import ReadOptions
from evenhand.storage.files import SourceFile, Sources


@dataclass(frozen=True)
class Inputs:
    table: Table
    model: LoadedModel | None
    # Empty where neither the model nor the definition names the model's columns.
    columns: tuple[str, ...]
    structure: PipelineStructure
    sources: Sources
    # Further rows to explain.
    cases: Table | None = None
    training: Table | None = None

    @property
    def files(self) -> tuple[SourceFile, ...]:
        return tuple(dict.fromkeys(self.sources.files))


def load_inputs(
    definition: Definition,
    folder: Path,
    estimator: Any = None,
    frame: pd.DataFrame | None = None,
    is_confined: bool = False,
) -> Inputs:
    """Read the definition's files from `folder`, but for those given as objects."""
    sources = Sources(folder, is_confined)
    with blaming("model"):
        model = _loaded_model(definition, sources, estimator)
    columns: tuple[str, ...] = definition.inputs
    structure = PipelineStructure()
    if model is not None:
        require_model(model.estimator, Path(definition.model or "The model argument").name)
        columns = input_columns(model.estimator, definition.inputs)
        structure = structure_of(model.estimator, columns)

    options = _read_options(definition)
    read = _reader(definition, sources, frame, options)
    # Some formats respell names or forget their categories' levels, which the data then shows.
    needs_evidence = structure.needs_evidence or bool(definition.categories)
    trusted_structure = PipelineStructure() if needs_evidence else structure
    expected = _expectations(definition, columns, trusted_structure)
    if model is not None:
        expected = _with_model_inputs(expected, columns, structure)
    table = read(expected)
    require_columns(table.frame, definition.categories, ("categories",))

    if model is not None:
        data_columns = columns_in_data(model.estimator, columns, list(table.frame.columns))
        if data_columns != columns or needs_evidence:
            columns = data_columns
            evidence = LevelEvidence(table.frame, definition.categories)
            structure = structure_of(model.estimator, columns, evidence)
            expected = _expectations(definition, columns, structure)
            expected = _with_model_inputs(expected, columns, structure)
            table = read(expected)
        asked = Model(model.estimator, _sent_columns(definition, columns, table.frame))
        table = _as_model_takes_it(table, asked, expected, options)

    read_further = partial(_read_further, sources, options, table.frame, columns, expected)
    with blaming("counterfactuals", "explain"):
        cases = read_further("explain", definition.counterfactuals.explain)
    with blaming("train_data"):
        training = read_further("training data", definition.train_data)
    return Inputs(table, model, columns, structure, sources, cases, training)


def _loaded_model(definition: Definition, sources: Sources, estimator: Any) -> LoadedModel | None:
    """The model that was given as an object, or else the one that the definition names."""
    if isinstance(estimator, LoadedModel):
        return estimator
    if estimator is not None:
        return ready_model(estimator, definition)
    return load_model(definition, sources) if definition.model else None


def _read_options(definition: Definition) -> ReadOptions:
    if is_address(definition.model or "") and definition.read.dates is None:
        # JSON has no dates.
        return definition.read.model_copy(update={"dates": "text"})
    return definition.read


def _reader(
    definition: Definition, sources: Sources, frame: pd.DataFrame | None, options: ReadOptions
) -> Callable[[Expectations], Table]:
    """A function that reads the data: the frame if there is one, or else the definition's file."""
    if frame is not None:
        return partial(table_from_frame, frame, options)
    with blaming("data"):
        content, name = sources.read("data", str(definition.data))

    def read(expected: Expectations) -> Table:
        with blaming("data"):
            return read_table(content, name, options, expected)

    return read


def _sent_columns(
    definition: Definition, columns: tuple[str, ...], frame: pd.DataFrame
) -> tuple[str, ...]:
    """The model's columns that the data has. For a model that names none, all but the outcomes."""
    if columns:
        return tuple(name for name in columns if name in frame)
    outputs = (definition.label, definition.decision, definition.score)
    return tuple(name for name in frame.columns if name not in outputs)


def _as_model_takes_it(
    table: Table, model: Model, expected: Expectations, options: ReadOptions
) -> Table:
    """The table with its dates, numbers and codes as trials on the model show that it needs."""
    ask = Questioner(model)
    may_change_dates = options.dates is None
    table = in_forms_that_model_takes(table, ask, model.inputs, expected, may_change_dates)
    return in_spellings_that_model_knows(table, ask, model.inputs, expected, options.cells)


@dataclass
class Questioner:
    """Gives a model's finest answers for some rows, or None if it refuses them."""

    model: Model
    # Some formats show only in an answer that they have probabilities.
    has_metadata: bool = False

    def __call__(self, rows: pd.DataFrame) -> pd.DataFrame | None:
        model = self.model
        rows = rows.reset_index(drop=True)
        try:
            if not self.has_metadata:
                model.infer_metadata(rows)
                self.has_metadata = True
            answers = model.probabilities(rows) if model.has_probabilities else model.predict(rows)
        except InputError:
            return None
        return pd.DataFrame(answers)


def _read_further(
    sources: Sources,
    options: ReadOptions,
    data: pd.DataFrame,
    columns: tuple[str, ...],
    expected: Expectations,
    role: str,
    path: str | None,
) -> Table | None:
    """A further file, if one is named, with its columns in the types of the data's."""
    if not path:
        return None
    content, name = sources.read(role, path)
    shared_options = options.model_copy(update={"header": None, "separator": None})
    like_data = _expectations_like(data, columns or tuple(data.columns), expected)
    further = read_table(content, name, shared_options, like_data)
    match_dates_to(further.frame, data)
    return further


def _expectations_like(
    data: pd.DataFrame, columns: tuple[str, ...], expected: Expectations
) -> Expectations:
    """The data's types, for a further file whose few rows say little about their own."""
    present = [name for name in columns if name in data.columns]
    numeric = {name for name in present if data[name].dtype.kind in "iuf"}
    categories = dict(expected.categories)
    for name in present:
        if name in numeric or feature_kind(data[name]) != "category":
            continue
        # A column that is all True here may be False there.
        is_boolean = data[name].dtype.kind == "b"
        seen = [False, True] if is_boolean else data[name].dropna().unique().tolist()
        categories[name] = tuple(dict.fromkeys([*categories.get(name, ()), *seen]))
    # A further file may be infinite wherever the data is.
    infinite = {name for name in numeric if data[name].isin([-math.inf, math.inf]).any()}
    return Expectations(
        used=frozenset(present),
        numeric=frozenset(numeric),
        categories=categories,
        texts={name: words for name, words in expected.texts.items() if name not in numeric},
        model_inputs=frozenset(infinite),
        is_further_file=True,
        id=expected.id,
    )


def _with_model_inputs(
    expected: Expectations, columns: tuple[str, ...], structure: PipelineStructure
) -> Expectations:
    """The expectations with the columns that the model is sent, and those that it drops."""
    return replace(
        expected,
        model_inputs=frozenset(columns),
        dropped=frozenset(columns) - structure.read,
        sends_every_column=not columns,
    )


def _expectations(
    definition: Definition, columns: tuple[str, ...], structure: PipelineStructure
) -> Expectations:
    """What the definition and the model's structure say about the data's columns."""
    named = [definition.label, definition.decision, definition.score, *definition.protected]
    named += [definition.weight, *definition.controls, definition.within]
    named += [amount.column for amount in definition.amounts]
    # A banded column may hold a word that stands for an unknown number.
    banded = [
        one.column for one in definition.groups if one.bands and all(map(is_code, one.unknown))
    ]
    recoded = [one for one in definition.groups if one.unknown or one.merge or one.first_of]
    return Expectations(
        used=frozenset(filter(None, [*columns, *named])),
        numeric=frozenset(filter(None, [*structure.numeric, *banded, definition.score])),
        categories=structure.categories,
        texts=structure.texts,
        categorical_dtype=frozenset(structure.categorical_dtype),
        where=definition.where,
        id=definition.id,
        recoded=frozenset(column for grouping in recoded for column in grouping.columns),
        weight=definition.weight,
    )
