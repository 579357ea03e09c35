"""A first look at the uploads, from which the set-up form draws its choices."""

from typing import Any

import pandas as pd

from evenhand.analyses.forecast import duration_in_words
from evenhand.data.inference import feature_kind, infer_schema
from evenhand.data.schema import Feature
from evenhand.data.values import natural_order
from evenhand.definition import Definition
from evenhand.errors import InputError, listing
from evenhand.models.blackbox import Model, describe
from evenhand.models.columns import was_fitted_on_array
from evenhand.models.preflight import require_steady_answers, with_likely_cause
from evenhand.records import Record
from evenhand.settings.features import Kind
from evenhand.settings.people import MISSING
from evenhand.subject.binding import bind_model
from evenhand.subject.grouping import MAX_GROUPS, needs_bands, partition, propose_bands
from evenhand.subject.inputs import Inputs
from evenhand.subject.recoding import without_unknown
from evenhand.text.group_phrases import is_unknown
from evenhand.text.wording import spell
from evenhand.worker.probability_columns import guess_probabilities

HEAD_ROWS = 20
_MOST_CODES = 2
# A code is at least this many times the highest real number.
_CODE_FACTOR = 10


class ColumnPreview(Record):
    name: str
    kind: Kind
    distinct: int
    missing: int
    # The groups that it would form; empty where it has too many values.
    values: tuple[str, ...]
    # Proposed for a quantity.
    bands: tuple[float, ...]
    is_whole: bool
    # Spellings that count as one.
    notes: tuple[str, ...]
    # In a quantity: its highest numbers, where they look like codes for an unknown one.
    unknown_codes: tuple[str, ...] = ()
    # Whether it is one of a set that seems to give the probability of each group.
    seems_probability: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("integer", "number")


class FeaturePreview(Record):
    name: str
    kind: Kind
    # Its categories or its range, in words.
    values: str


class ModelPreview(Record):
    description: str
    # The columns that it reads; empty until the user names those of a model that has no names.
    inputs: tuple[str, ...]
    # The number of columns that a model with no names expects; 0 for any other model.
    unnamed_inputs: int
    classes: tuple[str, ...]
    has_probabilities: bool
    is_regressor: bool
    features: tuple[FeaturePreview, ...]
    # What the pre-flight found in order, and what stopped it.
    checks: tuple[str, ...] = ()
    problem: str | None = None


class Preview(Record):
    rows: int
    columns: tuple[ColumnPreview, ...]
    head: tuple[tuple[str, ...], ...]
    notes: tuple[str, ...]
    model: ModelPreview | None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def column(self, name: str) -> ColumnPreview:
        return self.columns[self.names.index(name)]


def preview(inputs: Inputs) -> Preview:
    """Describe the data's columns and first rows, and the model if there is one."""
    frame = inputs.table.frame
    encoded = {*inputs.structure.categories, *inputs.structure.nominal}
    head = frame.head(HEAD_ROWS).itertuples(index=False)
    columns = {name: _preview_column(frame[name], name in encoded) for name in frame}
    for name in guess_probabilities(frame):
        columns[name] = columns[name].model_copy(update={"seems_probability": True})
    return Preview(
        rows=len(frame),
        columns=tuple(columns.values()),
        head=tuple(tuple(map(_cell_text, row)) for row in head),
        notes=inputs.table.notes,
        model=None if inputs.model is None else _preview_model(inputs, inputs.model.estimator),
    )


def _cell_text(cell: Any) -> str:
    return "" if pd.isna(cell) else spell(cell)


def _preview_column(column: "pd.Series[Any]", is_encoded: bool) -> ColumnPreview:
    """Describe a column. `is_encoded` says that the model treats it as a category."""
    name = str(column.name)
    distinct = int(column.nunique())
    kind = feature_kind(column)
    is_quantity = needs_bands(column)
    values: list[str] = []
    notes: tuple[str, ...] = ()
    if not is_quantity and distinct < MAX_GROUPS:
        groups = partition(column, name)
        values = [label for label in groups.labels if label != MISSING]
        notes = groups.notes
    codes = _unknown_codes(column) if is_quantity else ()
    return ColumnPreview(
        name=name,
        kind="category" if is_encoded else kind,
        distinct=distinct,
        missing=int(column.isna().sum()),
        values=tuple(sorted(values, key=natural_order)),
        bands=propose_bands(without_unknown(column, codes)) if is_quantity else (),
        is_whole=kind != "number",
        notes=notes,
        unknown_codes=codes,
    )


def _unknown_codes(column: "pd.Series[Any]") -> tuple[str, ...]:
    """The codes, such as an age of 8888, that stand far above every other number."""
    highest = sorted(column.dropna().unique())[-_MOST_CODES - 1 :]
    codes = [number for number in highest if is_unknown(spell(number))]
    others = [number for number in highest if number not in codes]
    return tuple(spell(code) for code in codes if code > _CODE_FACTOR * max(others))


def _preview_model(inputs: Inputs, estimator: Any) -> ModelPreview:
    if inputs.columns:
        model, used = bind_model(Definition(), inputs)
    else:
        model = Model(estimator, ())
        used = ()
    frame = inputs.table.frame
    schema = infer_schema(
        frame,
        used or list(frame.columns),
        inputs.structure.categories,
        {},
        inputs.structure.nominal,
    )
    checks, problem = _preflight(model, inputs)
    return ModelPreview(
        description=describe(estimator),
        inputs=used,
        unnamed_inputs=estimator.n_features_in_ if was_fitted_on_array(estimator) else 0,
        classes=tuple(map(spell, model.classes)),
        has_probabilities=model.has_probabilities,
        is_regressor=model.is_regressor,
        features=tuple(map(_preview_feature, schema.features)),
        checks=tuple(checks),
        problem=problem,
    )


def _preflight(model: Model, inputs: Inputs) -> tuple[list[str], str | None]:
    """Try the model on the data. Return the checks that passed, and the problem if one failed."""
    if not inputs.columns:
        # A model that does not name its columns has to wait for the settings.
        return [], None
    frame = inputs.table.frame
    checks = [f"The data has all {len(model.inputs)} of the model's columns."]
    try:
        require_steady_answers(model, frame)
        checks.append(f"It predicts {_output_in_words(model)}.")
        checks.append("It gives the same answer twice.")
        duration = duration_in_words(model, frame, Definition())
        checks.append(f"With the usual settings, the audit should take {duration}.")
    except InputError as error:
        known = inputs.structure.categories
        explained = with_likely_cause(error, frame, inputs.columns, known, inputs.table.file_rows)
        return checks, explained.in_form
    return checks, None


def _output_in_words(model: Model) -> str:
    classes = listing(map(spell, model.classes)) or "labels"
    output = "a number" if model.is_regressor else classes
    if model.has_probabilities:
        output += ", with probabilities that add up to 1"
    return output


def _preview_feature(feature: Feature) -> FeaturePreview:
    if feature.is_category:
        values = "; ".join(map(spell, feature.categories[:MAX_GROUPS]))
    else:
        values = feature.span(feature.low, feature.high)
    return FeaturePreview(name=feature.name, kind=feature.kind, values=values)
