"""Giving each column the type that the model was trained on, or saying why it cannot have it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.dates import holds_dates
from evenhand.data.numbers import MISSING_MARKS, decimal_marks
from evenhand.data.table import Expectations
from evenhand.data.values import Vocabulary, natural_order
from evenhand.errors import InputError, with_remedy
from evenhand.records import Ints
from evenhand.text.wording import spell


def conform(frame: pd.DataFrame, expected: Expectations, file_rows: Ints) -> list[str]:
    """Change the frame in place, and return notes on values that were respelt."""
    notes = []
    for name in frame.columns:
        known = expected.categories.get(name, ())
        if known:
            spellings = _known_spellings(frame[name], known)
            frame[name] = _as_known(frame[name], known, spellings)
            notes += respelling_note(name, spellings)
        elif holds_decimals(frame[name]) and not expected.goes_unchanged(name):
            frame[name] = decimals_as_floats(frame[name])
        if name in expected.categorical_dtype:
            frame[name] = _as_categorical(frame[name], known)
        elif name in expected.numeric:
            _require_numbers(frame[name], name, file_rows)
        if name in expected.used and name not in expected.model_inputs:
            _require_finite(frame[name], name, file_rows)
    return notes


def holds_decimals(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind == "O" and pd.api.types.infer_dtype(column) == "decimal"


def decimals_as_floats(column: "pd.Series[Any]") -> "pd.Series[Any]":
    return pd.Series(column.astype(object).to_numpy(float, na_value=np.nan), index=column.index)


def _known_spellings(column: "pd.Series[Any]", known: Sequence[Any]) -> dict[Any, Any]:
    """From each value that the model knows only in another spelling, to that spelling."""
    vocabulary = Vocabulary(known)
    exact = set(known)
    unmatched = [value for value in column.dropna().unique() if value not in exact]
    matches = {value: vocabulary.find(value) for value in unmatched}
    return {value: known[index] for value, index in matches.items() if index is not None}


def _as_known(
    column: "pd.Series[Any]", known: Sequence[Any], spellings: dict[Any, Any]
) -> "pd.Series[Any]":
    """The column with its values in the model's own spellings."""
    if column.dtype == int and all(isinstance(category, float) for category in known):
        return column.astype(float)
    if not spellings:
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = [spellings.get(level, level) for level in column.cat.categories]
        if len(set(levels)) == len(levels):
            return column.cat.rename_categories(levels)
    return column.astype(object).map(lambda value: spellings.get(value, value)).infer_objects()


def respelling_note(name: str, spellings: dict[Any, Any]) -> list[str]:
    """A note, if any of the data's values reaches the model in another spelling."""
    for written, known in spellings.items():
        if spell(written) != spell(known):
            return [
                f"In '{name}', values were given to the model as it knows them, such as "
                f"'{spell(known)}' for '{spell(written)}'."
            ]
    return []


def _as_categorical(column: "pd.Series[Any]", known: Sequence[Any]) -> "pd.Series[Any]":
    """The column as a pandas category, with the model's levels first and in the model's order."""
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if is_categorical and not known:
        return column
    if is_categorical and set(column.cat.categories) == set(known):
        return column.cat.reorder_categories(list(known))
    unseen = sorted(set(column.dropna().unique()) - set(known), key=natural_order)
    is_ordered = is_categorical and column.cat.ordered and not unseen
    return column.astype(object).astype(pd.CategoricalDtype([*known, *unseen], is_ordered))


def _require_numbers(column: "pd.Series[Any]", name: str, file_rows: Ints) -> None:
    if pd.api.types.is_numeric_dtype(column) or holds_dates(column):
        return
    words = [
        value
        for value in column.dropna().unique()
        if isinstance(value, str) and not decimal_marks([value])
    ]
    # A real word makes a better example than a mark such as `-`.
    word = min(words, key=lambda word: word.casefold() in MISSING_MARKS, default=None)
    if word is not None:
        row = file_rows[column.isin([word])][0]
        raise with_remedy(
            f"Column '{name}' should hold numbers, but data row {row + 1:,} holds '{word}'. "
            "Write a plain number there, or leave the cell empty. If it marks a missing value,",
            "list it under 'read: {missing: [...]}'.",
            in_form="list it under 'Further marks of a missing value'.",
            setting=("read", "missing"),
        )


def _require_finite(column: "pd.Series[Any]", name: str, file_rows: Ints) -> None:
    if column.dtype.kind != "f":
        return
    infinite = file_rows[np.isinf(column.to_numpy(float, na_value=np.nan))]
    if len(infinite):
        raise InputError(
            f"Column '{name}' is infinite in data row {infinite[0] + 1:,}. "
            "Replace it with a number or leave the cell empty."
        )
