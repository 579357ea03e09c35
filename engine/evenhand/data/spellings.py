"""Finding the spelling in which a model knows a file's values, by asking it.

The reader tidies cells: ` Male` becomes `Male`, `01` becomes 1 and `?` a missing value. A model
that does not list its categories may have been trained on the untidied ones. It treats a spelling
that it never met as it treats nonsense, and that tells them apart.
"""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.data.dates import holds_dates
from evenhand.data.table import Expectations, Table
from evenhand.data.trials import (
    NONSENSE,
    TRIAL_ROWS,
    Ask,
    are_same,
    columns_like_nonsense,
    differing_rows,
    evenly_spaced,
    with_column,
)
from evenhand.errors import with_remedy
from evenhand.records import Bools
from evenhand.settings.read_options import CellStyle
from evenhand.text.safe_text import shortened

# A column of plain numbers with more values than this is taken for a quantity, not for codes.
_MAX_CODES = 100
_STYLE_IN_WORDS: dict[CellStyle, str] = {
    "tidied": "tidied",
    "as_written": "as written",
    "as_pandas": "as pandas reads it",
}


@dataclass(frozen=True, eq=False)
class _Spelling:
    """One way to read a column: a value for each of its distinct cells."""

    style: CellStyle
    values: "pd.Series[Any]"


@dataclass(frozen=True)
class _Column:
    """A model's input that can be read in several ways."""

    name: str
    # For each row, the index of its cell among the distinct ones.
    codes: NDArray[np.intp]
    # In the same order of styles for every column. The tidied one comes first.
    spellings: list[_Spelling]

    @property
    def tidied(self) -> _Spelling:
        return self.spellings[0]

    def put_into(self, rows: pd.DataFrame, spelling: _Spelling) -> pd.DataFrame:
        """Some rows of the data, with this column in the given spelling."""
        values = spelling.values.take(self.codes[rows.index])
        return with_column(rows, self.name, values.set_axis(rows.index))

    def differs_from_tidied(self, spelling: _Spelling) -> Bools:
        """A mask of the distinct cells to which the spelling gives another value."""
        tidied = self.tidied.values.astype(object)
        values = spelling.values.astype(object)
        return np.asarray((tidied != values) & (tidied.notna() | values.notna()))

    @cached_property
    def rows_in_doubt(self) -> NDArray[np.intp]:
        """The rows whose value depends on the spelling."""
        differences = [self.differs_from_tidied(spelling) for spelling in self.spellings[1:]]
        return np.flatnonzero(np.any(differences, axis=0)[self.codes])


def in_spellings_that_model_knows(
    table: Table, ask: Ask, sent: Sequence[str], expected: Expectations, style: CellStyle | None
) -> Table:
    """The table with each input spelt as the model knows it. `style` settles a tie."""
    columns = _columns_in_doubt(table, ask, sent, expected)
    table = replace(table, written=pd.DataFrame())
    if not columns:
        return table
    trial = _Trial(ask, table.frame, columns)
    if not trial.can_tell_spellings_apart():
        return table

    frame = table.frame
    notes = list(table.notes)
    for column in columns:
        answers = trial.answers_by_spelling(column)
        if column.tidied in answers and _all_agree(list(answers.values())):
            continue
        known = _known_spellings(column, answers, trial)
        if not known and column.tidied not in answers:
            # The model refuses the column, which the pre-flight goes on to explain.
            continue
        chosen = _choose(column, known or answers, style)
        frame = column.put_into(frame, chosen)
        notes.append(
            f"The model's answers depend on how '{column.name}' is spelt. It was given the column "
            f"{_describe(column, chosen, list(answers))}."
        )
    return replace(table, frame=frame, notes=tuple(notes))


def _columns_in_doubt(
    table: Table, ask: Ask, sent: Sequence[str], expected: Expectations
) -> list[_Column]:
    """The inputs that the reader altered, and codes that mean nothing to the model as numbers."""
    frame = table.frame
    names = [name for name in sent if name in table.written and not holds_dates(frame[name])]
    altered = [
        name for name in names if _may_be_altered(frame[name], table.written[name], expected)
    ]
    plain_codes = [name for name in names if name not in altered and _may_be_codes(frame[name])]
    columns = [
        _spell_out(frame[name], table.written[name], expected)
        for name in [*altered, *columns_like_nonsense(ask, frame, plain_codes)]
    ]
    return [column for column in columns if column is not None and len(column.rows_in_doubt)]


def _may_be_altered(
    tidied: "pd.Series[Any]", written: "pd.Series[str]", expected: Expectations
) -> bool:
    """A quick test, which passes over columns that are written as a program would write them."""
    is_filled = written.notna() & (written != "")
    if tidied.dtype.kind in "iuf":
        has_lost_marks = (tidied.isna() & is_filled).any()
        return bool(has_lost_marks) or _has_leading_zero_or_plus(written)
    if tidied.name in expected.texts:
        return True
    # pandas reads `None` as a missing value.
    is_altered = (tidied.astype(str) != written) | (written == "None")
    return bool((is_altered & is_filled).any())


def _has_leading_zero_or_plus(written: "pd.Series[str]") -> bool:
    cells = written.str.lstrip(" ")
    # A regular expression is too slow for a million cells, so it gets only the likely ones.
    is_usual = (cells == "0") | cells.str.startswith("0.")
    likely = cells[cells.str.startswith(("0", "+")) & ~is_usual]
    return bool(likely.str.match(r"\+|0\d").any())


def _may_be_codes(column: "pd.Series[Any]") -> bool:
    sample = column.iloc[evenly_spaced(len(column))]
    return column.dtype.kind in "iufb" and sample.nunique() <= _MAX_CODES


def _spell_out(
    tidied: "pd.Series[Any]", written: "pd.Series[str]", expected: Expectations
) -> _Column | None:
    """The column in each of its spellings. None if they would undo a decimal comma."""
    codes, distinct = pd.factorize(written.fillna(""))
    cells = pd.Series(distinct)
    first_rows = pd.Series(codes).drop_duplicates().index
    tidied_values = tidied.iloc[first_rows].reset_index(drop=True)
    if tidied.dtype.kind in "iuf" and _had_points_for_thousands(cells, tidied_values):
        return None

    by_pandas = _as_pandas_reads(cells)
    spellings = [
        _Spelling("tidied", tidied_values),
        _Spelling("as_written", cells.mask(cells == "")),
        _Spelling("as_pandas", by_pandas),
    ]
    if tidied.name in expected.texts:
        # Such a model takes no gaps or decimals, so whoever trained it converted them.
        spellings.append(_Spelling("as_pandas", by_pandas.map(str)))
        if by_pandas.dtype.kind == "f" and (by_pandas % 1 == 0).all():
            spellings.append(_Spelling("as_pandas", by_pandas.map(int)))
    return _Column(str(tidied.name), codes, spellings)


def _had_points_for_thousands(cells: "pd.Series[str]", numbers: "pd.Series[Any]") -> bool:
    """Whether a cell such as `1.200` was read as twelve hundred."""
    with_decimal_point = pd.to_numeric(cells, errors="coerce")
    return bool((numbers / with_decimal_point).round().eq(1000).any())


def _as_pandas_reads(cells: "pd.Series[str]") -> "pd.Series[Any]":
    text = cells.to_csv(index=False, quoting=csv.QUOTE_ALL)
    return pd.read_csv(io.StringIO(text), skip_blank_lines=False, low_memory=False).iloc[:, 0]


class _Trial:
    """A sample of rows, once in each style that the model accepts.

    A column is tried in all of them, since its effect may show only where the model knows the
    values of another column too.
    """

    def __init__(self, ask: Ask, frame: pd.DataFrame, columns: Sequence[_Column]) -> None:
        self._ask = ask
        rows = frame.iloc[_trial_rows(len(frame), columns)]
        self._samples: list[pd.DataFrame] = []
        self._answers: list[pd.DataFrame] = []
        for alike in zip_longest(*(column.spellings for column in columns)):
            sample = rows
            for column, spelling in zip(columns, alike, strict=True):
                sample = column.put_into(sample, spelling or column.spellings[-1])
            if any(sample.equals(earlier) for earlier in self._samples):
                continue
            answers = ask(sample)
            if answers is not None:
                self._samples.append(sample)
                self._answers.append(answers)

    def can_tell_spellings_apart(self) -> bool:
        """Whether the model accepts some style, and does not answer at random."""
        return bool(self._samples) and are_same(self._answers[0], self._ask(self._samples[0]))

    def answers_by_spelling(self, column: _Column) -> dict[_Spelling, pd.DataFrame]:
        """The answers for each spelling that the model accepts."""
        accepted = {}
        for spelling in column.spellings:
            answers = self._ask_all([column.put_into(rows, spelling) for rows in self._samples])
            if answers is not None:
                accepted[spelling] = answers
        return accepted

    def answers_to_nonsense(self, column: _Column) -> list[pd.DataFrame | None]:
        return [
            self._ask_all([with_column(rows, column.name, word) for rows in self._samples])
            for word in NONSENSE
        ]

    def codes_of(self, column: _Column) -> NDArray[np.intp]:
        """The column's codes, in the order of the answers."""
        return np.concatenate([column.codes[rows.index] for rows in self._samples])

    def _ask_all(self, samples: Sequence[pd.DataFrame]) -> pd.DataFrame | None:
        parts = []
        for sample in samples:
            answers = self._ask(sample)
            if answers is None:
                return None
            parts.append(answers)
        return pd.concat(parts, ignore_index=True)


def _trial_rows(row_count: int, columns: Sequence[_Column]) -> NDArray[np.intp]:
    """Rows from all over the data, rows in doubt, and the first row of each value."""
    parts = [np.arange(row_count)[evenly_spaced(row_count)]]
    for column in columns:
        in_doubt = column.rows_in_doubt
        parts.append(in_doubt[evenly_spaced(len(in_doubt))])
        is_first = ~pd.Series(column.codes[in_doubt]).duplicated().to_numpy()
        parts.append(in_doubt[is_first][:TRIAL_ROWS])
    return np.unique(np.concatenate(parts))


def _all_agree(answers: Sequence[pd.DataFrame]) -> bool:
    return all(are_same(answers[0], other) for other in answers[1:])


def _known_spellings(
    column: _Column, answers: dict[_Spelling, pd.DataFrame], trial: _Trial
) -> dict[_Spelling, pd.DataFrame]:
    """The accepted spellings, less those that the model shows it never met."""
    nonsense = trial.answers_to_nonsense(column)

    def is_like_nonsense(spelling: _Spelling, rows: Bools) -> bool:
        if not rows.any():
            return False
        return all(
            other is not None and are_same(answers[spelling][rows], other[rows])
            for other in nonsense
        )

    known = {}
    for spelling, its_answers in answers.items():
        # A spelling is judged on the rows that set it apart from each other one.
        disputes = [differing_rows(its_answers, other) for other in answers.values()]
        if column.tidied not in answers:
            codes = trial.codes_of(column)
            disputes.append(column.differs_from_tidied(spelling)[codes])
            disputes.append(column.tidied.values.isna().to_numpy()[codes])
        if not any(is_like_nonsense(spelling, rows) for rows in disputes):
            known[spelling] = its_answers
    return known


def _choose(
    column: _Column, known: dict[_Spelling, pd.DataFrame], style: CellStyle | None
) -> _Spelling:
    """The known spelling in the user's style, or else any if they all get the same answers."""
    for spelling in known:
        if spelling.style == style:
            return spelling
    first, *others = known
    rivals = [other for other in others if not are_same(known[first], known[other])]
    if not rivals:
        return first
    one_way = _describe(column, first, rivals[:1])
    other_way = _describe(column, rivals[0], [first])
    styles = dict.fromkeys(spelling.style for spelling in known)
    keys = " or ".join(f"'read: {{cells: {style}}}'" for style in styles)
    raise with_remedy(
        f"The model answers differently when '{column.name}' is {one_way}, and when it is "
        f"{other_way}.",
        f"Say which it was trained on (in the dashboard, the field 'Codes and text'): {keys}.",
        in_form="Say under 'Codes and text' which it was trained on.",
        setting=("read", "cells"),
    )


def _describe(column: _Column, spelling: _Spelling, others: Sequence[_Spelling]) -> str:
    """The spelling's style in words, with a value that sets it apart from the others."""
    differences = [column.differs_from_tidied(compared) for compared in (spelling, *others)]
    example = spelling.values.iloc[int(np.any(differences, axis=0).argmax())]
    if isinstance(example, str):
        shown = f"the text '{shortened(example)}'"
    else:
        shown = "a missing value" if pd.isna(example) else f"the value {example}"
    return f"{_STYLE_IN_WORDS[spelling.style]}, with {shown}"
