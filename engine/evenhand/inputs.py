"""The files that a definition names, loaded and matched to each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import pandas as pd

from evenhand.data.reading import read_table, table_from_frame
from evenhand.data.table import Expectations, Table
from evenhand.definition import Definition
from evenhand.files import SourceFile, Sources
from evenhand.models.anatomy import Anatomy, dissect
from evenhand.models.blackbox import columns_in_data, input_columns, require_model
from evenhand.models.loading import LoadedModel, load_model


@dataclass(frozen=True)
class Inputs:
    table: Table
    model: LoadedModel | None
    # Empty where neither the model nor the definition names the model's columns.
    columns: tuple[str, ...]
    anatomy: Anatomy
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
    model = estimator if isinstance(estimator, LoadedModel | None) else LoadedModel(estimator)
    if definition.model and model is None:
        model = load_model(definition, sources)
    columns, anatomy = definition.inputs, Anatomy()
    if model is not None:
        require_model(model.estimator, Path(definition.model or "The model argument").name)
        columns = input_columns(model.estimator, definition.inputs)
        anatomy = dissect(model.estimator, columns)
    file = None if frame is not None else sources.read("data", str(definition.data))

    def read(expected: Expectations) -> Table:
        if file is None:
            return table_from_frame(cast(pd.DataFrame, frame), definition.read, expected)
        return read_table(*file, definition.read, expected)

    table = read(expected := expectations(definition, columns, anatomy))
    if model is not None and columns:
        # Some formats respell names or forget where categories go, which the data then shows.
        found = columns_in_data(model.estimator, columns, list(table.frame.columns))
        if found != columns or anatomy.unplaced:
            columns, anatomy = found, dissect(model.estimator, found)
            anatomy.place_levels(table.frame[[name for name in columns if name in table.frame]])
            table = read(expected := expectations(definition, columns, anatomy))

    def like_the_data(role: str, relative: str | None) -> Table | None:
        if not relative:
            return None
        alike = expectations_like(table.frame, columns or tuple(table.frame.columns), expected)
        options = definition.read.model_copy(update={"header": None, "separator": None})
        return read_table(*sources.read(role, relative), options, alike)

    cases, training = (
        like_the_data("explain", definition.counterfactuals.explain),
        like_the_data("training data", definition.train_data),
    )
    return Inputs(table, model, columns, anatomy, sources, cases, training)


def expectations_like(
    frame: pd.DataFrame, columns: tuple[str, ...], expected: Expectations
) -> Expectations:
    """A few rows say little about their columns' types, so they take those of the data."""
    present = [column for column in columns if column in frame.columns]
    numeric = {column for column in present if frame[column].dtype.kind in "iuf"}
    seen = {c: tuple(frame[c].dropna().unique().tolist()) for c in present if c not in numeric}
    known = {
        c: tuple(dict.fromkeys([*expected.categories.get(c, ()), *v])) for c, v in seen.items()
    }
    return Expectations(
        frozenset(present),
        frozenset(numeric),
        {**expected.categories, **known},
        texts=expected.texts,
    )


def expectations(
    definition: Definition, columns: tuple[str, ...], anatomy: Anatomy
) -> Expectations:
    named = [definition.label, definition.decision, definition.score, *definition.protected]
    banded = [grouping.column for grouping in definition.groups if grouping.bands]
    return Expectations(
        used=frozenset(filter(None, [*columns, *named])),
        numeric=frozenset(
            filter(
                None, [*(() if anatomy.unplaced else anatomy.numeric), *banded, definition.score]
            )
        ),
        categories=anatomy.categories,
        texts=anatomy.texts,
        categorical_dtype=frozenset(anatomy.categorical_dtype),
    )
