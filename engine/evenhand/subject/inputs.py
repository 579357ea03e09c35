"""The files that a definition names, loaded and matched to each other."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import pandas as pd

from evenhand.data.forms import in_forms_that_model_takes
from evenhand.data.frames import like_those_of
from evenhand.data.reading import read_table, table_from_frame
from evenhand.data.schema import feature_kind
from evenhand.data.spellings import in_spellings_that_model_knows
from evenhand.data.table import Expectations, Table, require_columns
from evenhand.definition import Definition
from evenhand.errors import InputError
from evenhand.models.blackbox import Model, require_model
from evenhand.models.booster_levels import LevelEvidence
from evenhand.models.columns import columns_in_data, input_columns
from evenhand.models.loading import LoadedModel, load_model, ready_model
from evenhand.models.structure import PipelineStructure, dissect
from evenhand.settings.model_options import is_address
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
    model = estimator
    if not isinstance(estimator, LoadedModel | None):
        model = ready_model(estimator, definition)
    if definition.model and model is None:
        model = load_model(definition, sources)
    columns, structure = definition.inputs, PipelineStructure()
    if model is not None:
        require_model(model.estimator, Path(definition.model or "The model argument").name)
        columns = input_columns(model.estimator, definition.inputs)
        structure = dissect(model.estimator, columns)
    file = None if frame is not None else sources.read("data", str(definition.data))
    options = definition.read
    if is_address(definition.model or "") and options.dates is None:
        # JSON has no dates.
        options = options.model_copy(update={"dates": "text"})

    def read(expected: Expectations) -> Table:
        if model is not None:
            expected = _with_model_inputs(expected, columns, structure)
        if file is None:
            return table_from_frame(cast(pd.DataFrame, frame), options, expected)
        return read_table(*file, options, expected)

    # Some formats respell names or forget their categories' levels, which the data then shows.
    needs_evidence = structure.needs_evidence or bool(definition.categories)
    expected = expectations(
        definition, columns, PipelineStructure() if needs_evidence else structure
    )
    table = read(expected)
    require_columns(table.frame, definition.categories, "categories")
    if model is not None:
        found = columns_in_data(model.estimator, columns, list(table.frame.columns))
        if found != columns or needs_evidence:
            columns = found
            evidence = LevelEvidence(table.frame, definition.categories)
            structure = dissect(model.estimator, columns, evidence)
            expected = expectations(definition, columns, structure)
            table = read(expected)
    if model is not None:
        outputs = (definition.label, definition.decision, definition.score)
        sent = columns or tuple(name for name in table.frame.columns if name not in outputs)
        asked = Model(model.estimator, tuple(name for name in sent if name in table.frame))
        ask = Questioner(asked)
        table = in_forms_that_model_takes(table, ask, asked.inputs, expected, options.dates is None)
        table = in_spellings_that_model_knows(table, ask, asked.inputs, expected, options.cells)

    def like_the_data(role: str, relative: str | None) -> Table | None:
        if not relative:
            return None
        alike = expectations_like(table.frame, columns or tuple(table.frame.columns), expected)
        shared = options.model_copy(update={"header": None, "separator": None})
        further = read_table(*sources.read(role, relative), shared, alike)
        like_those_of(further.frame, table.frame)
        return further

    cases, training = (
        like_the_data("explain", definition.counterfactuals.explain),
        like_the_data("training data", definition.train_data),
    )
    return Inputs(table, model, columns, structure, sources, cases, training)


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


def expectations_like(
    frame: pd.DataFrame, columns: tuple[str, ...], expected: Expectations
) -> Expectations:
    """A few rows say little about their columns' types, so they take those of the data."""
    present = [column for column in columns if column in frame.columns]
    numeric = {column for column in present if frame[column].dtype.kind in "iuf"}
    nominal = [c for c in present if c not in numeric and feature_kind(frame[c]) == "category"]
    seen = {c: tuple(frame[c].dropna().unique().tolist()) for c in nominal}
    # A column that is all True here may be False there.
    seen |= {c: (False, True) for c in nominal if frame[c].dtype.kind == "b"}
    known = {
        c: tuple(dict.fromkeys([*expected.categories.get(c, ()), *v])) for c, v in seen.items()
    }
    return Expectations(
        frozenset(present),
        frozenset(numeric),
        {**expected.categories, **known},
        texts={name: words for name, words in expected.texts.items() if name not in numeric},
        # Like the data, a further file may be infinite wherever the data is.
        model_inputs=frozenset(c for c in numeric if frame[c].isin([-math.inf, math.inf]).any()),
        is_further_file=True,
    )


def _with_model_inputs(
    expected: Expectations, columns: tuple[str, ...], structure: PipelineStructure
) -> Expectations:
    return replace(
        expected,
        model_inputs=frozenset(columns),
        dropped=frozenset(columns) - structure.read,
        sends_every_column=not columns,
    )


def expectations(
    definition: Definition, columns: tuple[str, ...], structure: PipelineStructure
) -> Expectations:
    named = [definition.label, definition.decision, definition.score, *definition.protected]
    banded = [grouping.column for grouping in definition.groups if grouping.bands]
    return Expectations(
        used=frozenset(filter(None, [*columns, *named])),
        numeric=frozenset(filter(None, [*structure.numeric, *banded, definition.score])),
        categories=structure.categories,
        texts=structure.texts,
        categorical_dtype=frozenset(structure.categorical_dtype),
    )
