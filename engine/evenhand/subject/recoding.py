"""A grouping's values, once unknown ones are blanked, others merged, and columns combined."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.numbers import MISSING_MARKS
from evenhand.data.values import Spellings, is_code, natural_order
from evenhand.errors import InputError, listing, refusal_at
from evenhand.records import Bools, Scalar
from evenhand.settings.people import MISSING, GroupingSettings, GroupSource
from evenhand.text.wording import spell


def recoded(frame: pd.DataFrame, settings: GroupingSettings) -> "pd.Series[Any]":
    """Each row's value for a grouping by a column or by `first_of`. An unknown one is missing."""
    column = _first_matches(frame, settings) if settings.first_of else frame[str(settings.column)]
    if not settings.merge:
        return without_unknown(column, settings.unknown)
    merged = without_unknown(column, settings.unknown).astype(object)
    for name, values in settings.merge.items():
        merged = merged.mask(_holds_any(column, values), name)
    return merged


def without_unknown(column: "pd.Series[Any]", unknown: Sequence[Scalar]) -> "pd.Series[Any]":
    return column.mask(_holds_any(column, unknown)) if unknown else column


def _holds_any(column: "pd.Series[Any]", wanted: Sequence[Scalar]) -> Bools:
    """Mark the rows that hold one of the values, however it is spelt. A gap is `(missing)`."""
    codes, values = pd.factorize(column)
    # The last entry stands for the code -1.
    spellings = Spellings([*values, MISSING])
    is_wanted = np.zeros(len(spellings.values), dtype=bool)
    for value in wanted:
        is_wanted[spellings.of(value)] = True
    return is_wanted[codes]


def _first_matches(frame: pd.DataFrame, settings: GroupingSettings) -> "pd.Series[Any]":
    """Each row's value from the first entry that it matches."""
    combined = pd.Series(None, index=frame.index, dtype=object, name=settings.title)
    is_open = np.ones(len(frame), dtype=bool)
    given: list[tuple[GroupSource, Spellings]] = []
    for source in settings.first_of:
        column = frame[source.column].astype(object)
        if source.values:
            is_match = is_open & _holds_any(column, source.values)
        else:
            is_match = is_open & ~_holds_any(column, [*settings.unknown, MISSING, ""])
        combined = combined.mask(is_match, source.name or column)
        is_open &= ~is_match
        if source.name is None:
            given.append((source, Spellings(column[is_match].dropna().unique())))
    _require_separate_codes(given, settings)
    return combined


def _require_separate_codes(
    given: Sequence[tuple[GroupSource, Spellings]], settings: GroupingSettings
) -> None:
    """Refuse a listed code that another column gives too, where it may mean something else."""
    for source, _ in given:
        for code in filter(is_code, source.values):
            for other, spellings in given:
                if other.column != source.column and spellings.exactly(code):
                    fact = (
                        f"'{spell(code)}' is a code in both '{source.column}' and "
                        f"'{other.column}', and their rows would form one group."
                    )
                    raise refusal_at(
                        ("groups", settings.title, "first_of"),
                        f"{fact} Give the entry for '{source.column}' a 'name'.",
                        in_form=f"{fact} Name the group that comes from '{source.column}'.",
                    )


def require_named_values(
    frame: pd.DataFrame, settings: GroupingSettings, file_values: Mapping[str, Sequence[Any]]
) -> None:
    """Refuse a value that the file does not hold, or that is given two meanings.

    One that stands only in rows that were left out is no slip of the pen, and is passed over.
    """

    def values_in(columns: Sequence[str]) -> list[Any]:
        kept = [value for name in columns for value in frame[name].dropna().unique()]
        written = [value for name in columns for value in file_values.get(name, ())]
        return [*kept, *written, MISSING]

    for source in settings.first_of:
        if source.values:
            held = Spellings(values_in([source.column]))
            _require_held(source.values, held, [source.column], settings, "first_of")
    if not settings.unknown and not settings.merge:
        return
    names = [source.name for source in settings.first_of if source.name]
    held = Spellings([*values_in(settings.columns), *names])
    # A mark such as `NA` may have become a gap before the data got here.
    codes = [code for code in settings.unknown if spell(code).casefold() not in MISSING_MARKS]
    _require_held(codes, held, settings.columns, settings, "unknown")
    meanings = {at: "unknown" for code in settings.unknown for at in held.of(code)}
    for name, values in settings.merge.items():
        _require_held(values, held, settings.columns, settings, "merge")
        for index in (at for value in values for at in held.of(value)):
            meaning = meanings.setdefault(index, f"'{name}'")
            if meaning != f"'{name}'":
                problem = f"'{spell(held.values[index])}' counts both as {meaning} and as '{name}'."
                raise _refusal(settings, "merge", f"{problem} Choose one.")


def _require_held(
    wanted: Sequence[Scalar],
    held: Spellings,
    columns: Sequence[str],
    settings: GroupingSettings,
    key: str,
) -> None:
    for value in wanted:
        if not held.of(value):
            known = sorted({spell(one).strip() for one in held.values} - {"", MISSING})
            problem = (
                f"no row has '{spell(value)}' in {listing(columns)}. "
                f"Choose from {listing(sorted(known, key=natural_order), limit=15)}."
            )
            raise _refusal(settings, key, problem)


def _refusal(settings: GroupingSettings, key: str, problem: str) -> InputError:
    return refusal_at(("groups", settings.title, key), problem)
