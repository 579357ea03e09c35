"""Which columns a model reads, measured by changing them and asking it again."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenhand.models.blackbox import Model, ModelError
from evenhand.records import Ints
from evenhand.stats.randomness import stream

# New cells for some columns, one for each row of a trial.
Change: TypeAlias = dict[str, "pd.Series[Any]"]

# Most columns that are read show it on this many rows.
_QUICK_ROWS = 200
_SAMPLED_ROWS = 2000
# A column with at most this many values is set to each of them.
_FEW_VALUES = 20


def confirm_unread(model: Model, frame: pd.DataFrame, columns: Sequence[str]) -> bool:
    """Whether a short trial agrees with a structure which says that `columns` are dropped."""
    rows = _sample(frame, _QUICK_ROWS)
    return not _has_effect(model, rows, _extreme_changes(frame, columns, len(rows)))


def find_unread(model: Model, frame: pd.DataFrame, columns: Sequence[str]) -> tuple[str, ...]:
    """The columns among `columns` whose changes move no answer, alone or together."""
    unread = _quickly_unread(model, frame, columns)
    if not unread or not _matter_anywhere(model, frame, unread):
        return tuple(unread)
    # At least one of them has a rare effect, so try each alone, and then the rest together.
    unread = [column for column in unread if not _matter_anywhere(model, frame, [column])]
    if not unread or _matter_anywhere(model, frame, unread):
        return ()
    return tuple(unread)


def _quickly_unread(model: Model, frame: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """The columns that vary in the data, and have no effect alone on a small sample."""
    rows = _sample(frame, _QUICK_ROWS)
    answers = _answers(model, rows)
    unread = []
    for column in columns:
        changes = _extreme_changes(frame, [column], len(rows))
        if _can_vary(frame[column]) and not _has_effect(model, rows, changes, answers):
            unread.append(column)
    return unread


def _matter_anywhere(model: Model, frame: pd.DataFrame, columns: Sequence[str]) -> bool:
    """Whether changing the columns together moves any answer.

    The extremes are tried on every row, and each value on real rows and on made-up ones.
    """
    if _has_effect(model, frame, _extreme_changes(frame, columns, len(frame))):
        return True
    real = _sample(frame, _SAMPLED_ROWS)
    if _has_effect(model, real, _value_changes(frame, columns, len(real))):
        return True
    rng = stream(0, "mixed trial rows")
    mixed = pd.DataFrame({name: _cells(real[name], rng.permutation(len(real))) for name in real})
    try:
        return _has_effect(model, mixed, _value_changes(frame, columns, len(mixed)))
    except ModelError:
        # A model may refuse rows that no real person has. They show nothing either way.
        return False


def _has_effect(
    model: Model,
    rows: pd.DataFrame,
    changes: Iterator[Change],
    answers: list[NDArray[Any]] | None = None,
) -> bool:
    """Whether any change moves an answer. An error after a change counts as an effect."""
    before = answers or _answers(model, rows)
    for change in changes:
        changed = rows.copy(deep=False)
        for name, cells in change.items():
            changed[name] = cells
        try:
            after = _answers(model, changed)
        except ModelError:
            return True
        if not all(map(_are_equal, before, after)):
            return True
    return False


def _extreme_changes(frame: pd.DataFrame, columns: Sequence[str], count: int) -> Iterator[Change]:
    """The columns shuffled, at their lowest values, and at their highest."""
    rng = stream(0, "shuffled columns")
    yield {name: _cells(frame[name], rng.permutation(len(frame))[:count]) for name in columns}
    extremes = {name: _extreme_rows(frame[name]) for name in columns}
    lowest_rows = {name: np.full(count, low) for name, (low, _) in extremes.items()}
    yield {name: _cells(frame[name], lowest_rows[name]) for name in columns}
    highest_rows = {name: np.full(count, high) for name, (_, high) in extremes.items()}
    yield {name: _cells(frame[name], highest_rows[name]) for name in columns}


def _value_changes(frame: pd.DataFrame, columns: Sequence[str], count: int) -> Iterator[Change]:
    """Changes that give every row each trial value of each column, in varied combinations."""
    rng = stream(0, "trial values")
    sources = {name: _trial_rows(frame[name]) for name in columns}
    # Each row starts at a random value of each column, and moves on by one with each turn.
    starts = {name: rng.integers(len(sources[name]), size=count) for name in columns}
    turns = max(len(rows) for rows in sources.values())
    for turn in range(turns):
        change = {}
        for name in columns:
            rows = sources[name].take(starts[name] + turn, mode="wrap")
            change[name] = _cells(frame[name], rows)
        yield change


def _trial_rows(column: "pd.Series[Any]") -> Ints:
    """Rows that hold each value of a column with few, or else its extremes and a missing one."""
    firsts = np.flatnonzero(~_comparable(column).duplicated())
    if len(firsts) <= _FEW_VALUES:
        return firsts
    return np.concatenate([_extreme_rows(column), np.flatnonzero(column.isna())[:1]])


def _extreme_rows(column: "pd.Series[Any]") -> Ints:
    """The rows of the lowest and the highest value."""
    present = _comparable(column).dropna()
    if present.empty:
        return np.zeros(2, dtype=np.int64)
    return np.array([present.idxmin(), present.idxmax()])


def _comparable(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """The column by row number, as values that can be hashed and ordered."""
    column = column.reset_index(drop=True)
    return column if column.dtype.kind in "biufmM" else column.astype("str")


def _can_vary(column: "pd.Series[Any]") -> bool:
    return _comparable(column).nunique(dropna=False) > 1


def _cells(column: "pd.Series[Any]", positions: Ints) -> "pd.Series[Any]":
    return column.iloc[positions].reset_index(drop=True)


def _sample(frame: pd.DataFrame, count: int) -> pd.DataFrame:
    positions = stream(0, "trial sample").permutation(len(frame))[:count]
    return frame.iloc[positions].reset_index(drop=True)


def _answers(model: Model, rows: pd.DataFrame) -> list[NDArray[Any]]:
    """The predictions, and the model's finest output beside them."""
    answers = [model.predict(rows)]
    if model.has_probabilities:
        answers.append(model.probabilities(rows))
    elif model.has_margins:
        answers.append(model.margins(rows))
    return answers


def _are_equal(first: NDArray[Any], second: NDArray[Any]) -> bool:
    if first.dtype.kind == "f" and second.dtype.kind == "f":
        # Threads add up a forest's trees in any order, which moves the last bits.
        return bool(np.allclose(first, second, rtol=1e-12, atol=1e-14, equal_nan=True))
    return pd.Series(first).equals(pd.Series(second))
