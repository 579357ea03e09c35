"""Finding the form in which a model takes dates and unusual numbers, by asking it.

A CSV does not say whether the model was trained on `2024-01-31` as text or as a date.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, product
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.conforming import decimals_as_floats, holds_decimals
from evenhand.data.dates import (
    ambiguous_order,
    as_datetimes,
    as_iso_text,
    first_value,
    holds_dates,
    text_formats,
)
from evenhand.data.table import Expectations, Table
from evenhand.data.trials import Ask, are_same, evenly_spaced, reads_column
from evenhand.errors import listing, with_remedy

# Up to so many columns of dates, each may take another form than the rest.
_MAX_SEPARATE = 3


@dataclass(frozen=True)
class _Form:
    """Some columns in another form than the one that they were read in."""

    columns: dict[str, "pd.Series[Any]"]
    # What the report calls the form.
    words: str = ""

    def put_into(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy(deep=False)
        for name, column in self.columns.items():
            frame[name] = column
        return frame


def in_forms_that_model_takes(
    table: Table, ask: Ask, sent: Sequence[str], expected: Expectations, may_change_dates: bool
) -> Table:
    """The table as it was read, unless the model refuses or ignores a column in that form."""
    frame = table.frame
    names = [name for name in sent if name not in expected.categories]
    numbers = _plain_numbers(frame, names)
    date_names = [name for name in names if name not in expected.texts] if may_change_dates else []
    dates = [form for name in date_names for form in _other_date_forms(frame[name], table)]
    if not dates and not numbers.columns:
        return _with_note_on_order(table, date_names, ask)

    rows = _trial_rows(frame, names)
    changes = []
    if ask(rows) is None:
        changes = _first_accepted(_combinations(dates, numbers), ask, rows)
    elif not table.has_own_types:
        changes = [form for form in dates if _is_needed(form, ask, rows)]
    notes = [
        f"The model was given {listing(form.columns)} as {form.words}, which is how it takes them."
        for form in changes
    ]
    table = replace(table, frame=_with(frame, changes), notes=(*table.notes, *notes))
    return _with_note_on_order(table, date_names, ask)


def _trial_rows(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Rows from all over the data, and each column's first gap, since forms differ most there."""
    spread = np.arange(len(frame))[evenly_spaced(len(frame))]
    gaps = [int(frame[name].isna().argmax()) for name in names]
    return frame.iloc[np.union1d(spread, gaps)]


def _plain_numbers(frame: pd.DataFrame, names: Sequence[str]) -> _Form:
    """Decimals and nullable numbers as NumPy's own."""
    columns = {}
    for name in names:
        column = frame[name]
        if holds_decimals(column):
            columns[name] = decimals_as_floats(column)
        elif column.dtype.kind in "iufb" and not isinstance(column.dtype, np.dtype):
            number_type = float if column.hasnans else type(first_value(column))
            columns[name] = column.astype(number_type)
    return _Form(columns, "plain numbers")


def _other_date_forms(column: "pd.Series[Any]", table: Table) -> list[_Form]:
    """The other form that a column of dates could take. Empty if there is none."""
    name = str(column.name)
    if not holds_dates(column):
        formats = text_formats(column)
        return [_Form({name: formats[0].parse(column)}, "dates")] if len(formats) == 1 else []
    if not isinstance(column.dtype, np.dtype | pd.DatetimeTZDtype) or column.dtype == object:
        return [_Form({name: as_datetimes(column)}, "pandas's dates")]
    return [] if table.has_own_types else [_Form({name: as_iso_text(column)}, "text")]


def _combinations(dates: Sequence[_Form], numbers: _Form) -> Iterator[list[_Form]]:
    """Sets of changes, with all of the dates first: a model mostly takes them alike."""
    choices = [list(dates), []]
    if 1 < len(dates) <= _MAX_SEPARATE:
        for chosen in product((True, False), repeat=len(dates)):
            if any(chosen) and not all(chosen):
                choices.append(list(compress(dates, chosen)))
    for forms in choices:
        if forms:
            yield forms
    if numbers.columns:
        for forms in sorted(choices, key=len):
            yield [*forms, numbers]


def _first_accepted(
    combinations: Iterable[list[_Form]], ask: Ask, rows: pd.DataFrame
) -> list[_Form]:
    for forms in combinations:
        if ask(_with(rows, forms)) is not None:
            return forms
    return []


def _with(frame: pd.DataFrame, forms: Sequence[_Form]) -> pd.DataFrame:
    for form in forms:
        frame = form.put_into(frame)
    return frame


def _is_needed(form: _Form, ask: Ask, rows: pd.DataFrame) -> bool:
    """Whether a model that accepts the column in both forms only understands this one."""
    (name,) = form.columns
    changed = form.put_into(rows)
    as_read = ask(rows)
    as_changed = ask(changed)
    if as_read is None or as_changed is None or are_same(as_read, as_changed):
        return False
    reads_original = reads_column(ask, rows, name, as_read)
    reads_changed = reads_column(ask, changed, name, as_changed)
    if reads_original != reads_changed:
        return reads_changed
    if not are_same(as_read, ask(rows)):
        # The pre-flight explains a model that answers at random.
        return False
    raise with_remedy(
        f"The model answers differently when '{name}' is text and when it is dates.",
        "Say which it was trained on (in the dashboard, the field 'Dates'): 'read: {dates: text}', "
        "or dates, with 'read: {dates: year_first}', day_first or month_first.",
        in_form="Say under 'Dates' which it was trained on.",
        setting=("read", "dates"),
    )


def _with_note_on_order(table: Table, names: Sequence[str], ask: Ask) -> Table:
    """Note that dates with two readings stay text, or ask for their order if dates are needed."""
    frame = table.frame
    formats = {name: text_formats(frame[name]) for name in names}
    unclear = [name for name in names if len(formats[name]) > 1]
    if not unclear:
        return table
    rows = _trial_rows(frame, names)
    guesses = [_Form({name: formats[name][0].parse(rows[name])}) for name in unclear]
    if ask(rows) is None:
        others = [form for name in names for form in _other_date_forms(rows[name], table)]
        needs_dates = ask(_with(rows, [*guesses, *others])) is not None
    else:
        needs_dates = any(_is_needed(guess, ask, rows) for guess in guesses)
    if needs_dates:
        raise ambiguous_order(frame[unclear[0]])
    note = (
        f"Nothing in {listing(unclear)} shows whether the day or the month comes first, so these "
        "dates count as categories with no order."
    )
    return replace(table, notes=(*table.notes, note))
