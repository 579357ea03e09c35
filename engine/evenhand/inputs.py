"""The data and the model that a definition names, loaded and matched to each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.data.reading import read_table, table_from_frame
from evenhand.data.table import Expectations, Table
from evenhand.definition import Definition
from evenhand.files import SourceFile, read_file, sha256
from evenhand.models.anatomy import Anatomy, dissect
from evenhand.models.blackbox import input_columns, require_model
from evenhand.models.loading import LoadedModel, load_model
from evenhand.verification.formulas import Spec
from evenhand.verification.spec_files import read_specs


@dataclass(frozen=True)
class Inputs:
    table: Table
    model: LoadedModel | None
    # Empty where neither the model nor the definition names the model's columns.
    columns: tuple[str, ...]
    anatomy: Anatomy
    files: tuple[SourceFile, ...]
    # Further rows to explain.
    cases: Table | None = None
    specs: tuple[Spec, ...] = ()


def load_inputs(
    definition: Definition, folder: Path, estimator: Any = None, frame: pd.DataFrame | None = None
) -> Inputs:
    """Read the definition's files from `folder`, but for those given as objects."""
    files = []

    def read(role: str, relative: str) -> tuple[bytes, str]:
        content, name = read_file(folder / relative), Path(relative).name
        files.append(SourceFile(role=role, name=name, sha256=sha256(content)))
        return content, name

    model = estimator if isinstance(estimator, LoadedModel | None) else LoadedModel(estimator)
    if definition.model and model is None:
        model, file = load_model(folder / definition.model, definition)
        files.append(file)
    columns, anatomy = definition.inputs, Anatomy()
    if model is not None:
        require_model(model.estimator, files[0].name if files else "The model argument")
        columns = input_columns(model.estimator, definition.inputs)
        anatomy = dissect(model.estimator, columns)

    expected = expectations(definition, columns, anatomy)
    if frame is None:
        table = read_table(*read("data", str(definition.data)), definition.read, expected)
    else:
        table = table_from_frame(frame, expected)
    cases = None
    if definition.counterfactuals.explain:
        expected = expectations_like(table.frame, columns or tuple(table.frame.columns), expected)
        options = definition.read.model_copy(update={"header": None, "separator": None})
        cases = read_table(*read("explain", definition.counterfactuals.explain), options, expected)
    specs = read_specs(*read("specs", definition.specs)) if definition.specs else ()
    return Inputs(table, model, columns, anatomy, tuple(files), cases, specs)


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
    return Expectations(frozenset(present), frozenset(numeric), {**expected.categories, **known})


def expectations(
    definition: Definition, columns: tuple[str, ...], anatomy: Anatomy
) -> Expectations:
    named = [definition.label, definition.decision, definition.score, *definition.protected]
    banded = [grouping.column for grouping in definition.groups if grouping.bands]
    return Expectations(
        used=frozenset(filter(None, [*columns, *named])),
        numeric=frozenset(filter(None, [*anatomy.numeric, *banded, definition.score])),
        categories=anatomy.categories,
        categorical_dtype=frozenset(anatomy.categorical_dtype),
    )
