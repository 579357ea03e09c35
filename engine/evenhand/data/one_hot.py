"""Recognising columns that together spell one category."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

# Flags such as `is_female` and `is_veteran` may never meet in the data, and still be unrelated.
_QUESTIONS = ("is", "has", "had", "was", "flag", "f", "x", "feature", "col", "var")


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
    """Sets share a prefix and never hold two 1s, or stand side by side and always hold one."""
    free = [column for column in columns if is_flag(frame[column])]
    by_prefix: dict[str, list[str]] = {}
    for column in free:
        for mark in re.finditer(r"(?<=.)[_=:.\- ](?=.)", column):
            by_prefix.setdefault(column[: mark.end()], []).append(column)

    sets = []
    for prefix in sorted(by_prefix, key=lambda text: (-len(by_prefix[text]), -len(text))):
        members = [column for column in by_prefix[prefix] if column in free]
        ones = frame[members].sum(axis="columns")
        is_question = prefix[:-1].casefold() in _QUESTIONS
        if len(members) > 1 and ones.max() == 1 and (ones.min() == 1 or not is_question):
            name = prefix[:-1] if prefix[:-1] not in taken else f"{prefix}*"
            levels = tuple(column.removeprefix(prefix) for column in members)
            sets.append(OneHotSet(name, tuple(members), levels, bool(ones.min() == 0)))
            free = [column for column in free if column not in members]

    while free:
        run = [free.pop(0)]
        ones = frame[run[0]].astype(int)
        for column in free:
            if ones.min() == 1 or (ones + frame[column].astype(int)).max() > 1:
                break
            run.append(column)
            ones = ones + frame[column].astype(int)
        if len(run) > 1 and ones.min() == 1:
            sets.append(OneHotSet(" / ".join(run), tuple(run), tuple(run), False))
            free = free[len(run) - 1 :]
    return sets
