"""Recognising columns that together spell one category."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

# Flags such as `is_female` and `is_veteran` may never meet in the data, and still be unrelated.
_QUESTIONS = ("is", "has", "had", "was", "flag", "f", "x", "feature", "col", "var")
_SEPARATOR = re.compile(r"(?<=.)[_=:.\- ](?=.)")


@dataclass(frozen=True)
class OneHotSet:
    name: str
    columns: tuple[str, ...]
    levels: tuple[str, ...]
    # One level has no column of its own: it is the row of zeros.
    has_dropped_level: bool


def is_flag(column: "pd.Series[float]") -> bool:
    """Whether the column holds only 0 and 1, or True and False."""
    return pd.api.types.is_numeric_dtype(column) and bool(column.isin([0, 1]).all())


def find_one_hot_sets(
    frame: pd.DataFrame, columns: Sequence[str], taken: Collection[str]
) -> list[OneHotSet]:
    """The sets among the columns. No set is given a name that is `taken`."""
    flags = [column for column in columns if is_flag(frame[column])]
    prefixed = _sets_with_a_prefix(frame, flags, taken)
    in_a_set = {column for one_hot in prefixed for column in one_hot.columns}
    others = [column for column in flags if column not in in_a_set]
    return [*prefixed, *_sets_side_by_side(frame, others)]


def _sets_with_a_prefix(
    frame: pd.DataFrame, flags: Sequence[str], taken: Collection[str]
) -> list[OneHotSet]:
    """Flags that share a prefix, such as `job_`, and never hold two 1s in a row."""
    by_prefix: dict[str, list[str]] = {}
    for column in flags:
        for separator in _SEPARATOR.finditer(column):
            by_prefix.setdefault(column[: separator.end()], []).append(column)

    def size_and_length(prefix: str) -> tuple[int, int]:
        return len(by_prefix[prefix]), len(prefix)

    sets = []
    free = set(flags)
    for prefix in sorted(by_prefix, key=size_and_length, reverse=True):
        members = [column for column in by_prefix[prefix] if column in free]
        ones = frame[members].sum(axis="columns")
        if len(members) < 2 or ones.max() != 1:
            continue
        stem = prefix[:-1]
        has_dropped_level = bool(ones.min() == 0)
        if has_dropped_level and stem.casefold() in _QUESTIONS:
            continue
        name = f"{prefix}*" if stem in taken else stem
        levels = tuple(column.removeprefix(prefix) for column in members)
        sets.append(OneHotSet(name, tuple(members), levels, has_dropped_level))
        free -= set(members)
    return sets


def _sets_side_by_side(frame: pd.DataFrame, flags: Sequence[str]) -> list[OneHotSet]:
    """Runs of neighbouring flags that hold exactly one 1 in every row."""
    sets = []
    start = 0
    while start < len(flags):
        run = [flags[start]]
        ones = frame[flags[start]].astype(int)
        for column in flags[start + 1 :]:
            ones_with_column = ones + frame[column].astype(int)
            if ones.min() == 1 or ones_with_column.max() > 1:
                break
            run.append(column)
            ones = ones_with_column
        if len(run) > 1 and ones.min() == 1:
            sets.append(OneHotSet(" / ".join(run), tuple(run), tuple(run), has_dropped_level=False))
            start += len(run)
        else:
            start += 1
    return sets
