"""Reading a column as a control, as strata or as an amount, as real extracts spell it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analyses.controls.far_values import described, far_rows
from evenhand.analyses.controls.results import FarValues
from evenhand.data.inference import guess_kind
from evenhand.data.numbers import MISSING_MARKS, choose_decimal_mark, decimal_marks, parse_numbers
from evenhand.data.values import natural_order
from evenhand.errors import refusal_at
from evenhand.records import Bools, Floats, Ints
from evenhand.settings.read_options import ReadOptions
from evenhand.text.normalising import normalise_text
from evenhand.text.wording import spell

MOST_CATEGORIES = 200
MOST_STRATA = 2000
_MOST_WORDS = 3
# Text with more different numbers than this is a quantity, however many of its rows are words.
_MOST_CODES = 20
_EDGE = r"(\d+(?:\.\d+)?)\s?%?"
_CLOSED_RANGE = re.compile(rf"{_EDGE}\s?(?:-|\N{{EN DASH}}|to)\s?<?\s?{_EDGE}")
_BELOW = re.compile(rf"(?:<=?|under )\s?{_EDGE}")
_ABOVE = re.compile(rf"(?:>=?|over )\s?{_EDGE}|{_EDGE}\+")


@dataclass(frozen=True)
class Quantity:
    """A column of numbers."""

    name: str
    # NaN where a row has none.
    numbers: Floats
    # The commonest words that stood among the numbers, such as `Exempt`.
    words: tuple[str, ...] = ()

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.numbers)

    @cached_property
    def is_far(self) -> Bools:
        return far_rows(self.numbers)

    @property
    def far_values(self) -> FarValues | None:
        return described(self.name, self.numbers, self.is_far)

    def without(self, rows: Bools) -> "Quantity":
        return replace(self, numbers=np.where(rows, np.nan, self.numbers))


@dataclass(frozen=True)
class Categories:
    """A column of categories, or of ranges such as `20%-<30%`."""

    name: str
    levels: tuple[str, ...]
    # Each row's index into `levels`, or -1 where it has none.
    codes: Ints
    words: tuple[str, ...] = ()
    # For ranges, a number inside each level.
    middles: Floats | None = None

    @property
    def known(self) -> Bools:
        return self.codes >= 0


Control = Quantity | Categories


def read_control(column: "pd.Series[Any]", options: ReadOptions, is_category: bool) -> Control:
    """Read numbers as a quantity, ranges as ordered categories, and the rest as categories."""
    if not is_category and guess_kind(column) != "category":
        return _quantity(column)
    cells = _categories(column)
    control: Control = cells
    if not is_category and column.dtype.kind not in "biufM":
        control = _as_numbers_if_mostly(cells, options)
    if isinstance(control, Categories) and len(control.levels) > MOST_CATEGORIES:
        raise refusal_at(
            ("controls",),
            f"'{column.name}' holds {len(control.levels):,} different values that are not plain "
            f"numbers, such as '{control.levels[-1]}'. A control takes numbers, or at most "
            f"{MOST_CATEGORIES} categories.",
        )
    return control


def read_strata(column: "pd.Series[Any]") -> Categories:
    distinct = column.nunique()
    is_unique = distinct > _MOST_CODES and distinct > len(column) / 2
    is_quantity = distinct > MOST_CATEGORIES and guess_kind(column) == "number"
    if distinct > MOST_STRATA or is_unique or is_quantity:
        raise refusal_at(
            ("within",),
            f"'{column.name}' has {distinct:,} different values, too many to compare within each. "
            "Choose a column of products or jobs. A quantity belongs among the controls.",
        )
    return _categories(column)


def read_amount(column: "pd.Series[Any]", options: ReadOptions) -> Quantity:
    """Read numbers, among which a few words may stand. Refuses a column of text."""
    if column.dtype.kind in "biuf":
        amount: Control = _quantity(column)
    else:
        amount = _as_numbers_if_mostly(_categories(column), options)
    if not amount.known.any():
        raise refusal_at(("amounts",), f"'{column.name}' is empty, so it has no amounts.")
    if isinstance(amount, Categories):
        example = next(level for level in amount.levels if not decimal_marks([level]))
        problem = f"'{column.name}' holds text, such as '{example}'. An amount is a plain number."
        raise refusal_at(("amounts",), problem)
    return amount


def _quantity(column: "pd.Series[Any]") -> Quantity:
    numbers = column.to_numpy(float, na_value=np.nan)
    return Quantity(str(column.name), np.where(np.isfinite(numbers), numbers, np.nan))


def _categories(column: "pd.Series[Any]") -> Categories:
    """One level for each value. Its spellings count as one, under the first of them."""
    codes, values = pd.factorize(column)
    texts = [normalise_text(value) for value in values]
    spelling: dict[str, str] = {}
    for text, value in zip(texts, values, strict=True):
        spelling.setdefault(text, spell(value).strip())
    spelling.pop("", None)
    position = {text: index for index, text in enumerate(sorted(spelling, key=natural_order))}
    # The extra last entry keeps the code of a missing value at -1.
    level_of_code = np.array([*(position.get(text, -1) for text in texts), -1])
    levels = tuple(spelling[text] for text in position)
    return Categories(str(column.name), levels, level_of_code[codes])


def _as_numbers_if_mostly(cells: Categories, options: ReadOptions) -> Control:
    """Read text that is mostly numbers or ranges as such. Its words become missing values."""
    numbers = _numbers_in(cells.levels, cells.name, options)
    middles = np.array([_middle_of_range(level) for level in cells.levels])
    values = np.where(np.isnan(numbers), middles, numbers)
    is_word = np.isnan(values)
    counts = np.bincount(cells.codes[cells.known], minlength=len(cells.levels))
    has_many_numbers = (~is_word).sum() > max(_MOST_CODES, is_word.sum())
    if counts[is_word].sum() >= counts[~is_word].sum() and not has_many_numbers:
        return cells
    commonest = [cells.levels[index] for index in np.argsort(-counts) if is_word[index]]
    words = tuple(word for word in commonest if word.casefold() not in MISSING_MARKS)[:_MOST_WORDS]
    if np.isnan(middles).all():
        return Quantity(cells.name, np.append(numbers, np.nan)[cells.codes], words)
    kept = np.argsort(values, kind="stable")[: (~is_word).sum()]
    new_codes = np.full(len(cells.levels) + 1, -1)
    new_codes[kept] = np.arange(len(kept))
    levels = tuple(cells.levels[index] for index in kept)
    codes = new_codes[cells.codes]
    return replace(cells, levels=levels, codes=codes, words=words, middles=values[kept])


def _numbers_in(texts: Sequence[str], column: str, options: ReadOptions) -> Floats:
    """Each text's number, or NaN. A percentage is in points, unless `read` says otherwise."""
    numbers = np.full(len(texts), np.nan)
    is_number = np.array([bool(decimal_marks([text])) for text in texts], dtype=bool)
    cells = [text for text, wanted in zip(texts, is_number, strict=True) if wanted]
    possible = decimal_marks(cells)
    if cells and possible:
        file_mark = options.decimal or (None if any("," in cell for cell in cells) else ".")
        chosen = options.decimal if len(possible) > 1 else None
        mark = choose_decimal_mark(column, cells, possible, chosen, file_mark)
        numbers[is_number] = parse_numbers(cells, column, mark, options.percent or "points")
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _middle_of_range(text: str) -> float:
    """A number inside a range, which is just past the edge of an open one. NaN for other text."""
    text = text.casefold()
    if closed := _CLOSED_RANGE.fullmatch(text):
        low, high = float(closed[1]), float(closed[2])
        return (low + high) / 2 if low < high else np.nan
    if below := _BELOW.fullmatch(text):
        return 0.9 * float(below[1])
    if above := _ABOVE.fullmatch(text):
        return 1.1 * float(above[1] or above[2])
    return np.nan
