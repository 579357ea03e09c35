"""Telling copies of a row from different people who are alike in a few coarse columns."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.records import Bools, Ints
from evenhand.subject.subject import Subject

# Copies differ in outcome under this share as often as two rows drawn at random do.
_MOST_DISAGREEMENT = 0.1
# Columns are detailed if their values can be combined in this many ways for each row.
_COMBINATIONS_A_ROW = 10
# Fewer repeats than this share of the rows hardly move a test.
_NOTABLE_SHARE = 0.05


@dataclass(frozen=True)
class RepeatedRows:
    # The rows that are taken to be copies of an earlier one.
    is_copy: Bools
    # How many identical rows are taken to be different people, though they may be copies.
    in_doubt: int = 0


def repeated_rows(subject: Subject) -> RepeatedRows:
    """Find the rows that repeat an earlier one, and judge whether they are copies.

    They are if the columns are detailed, and rows that are otherwise alike hardly ever differ in
    outcome. Different people would.
    """
    definition = subject.definition
    frame = subject.frame
    is_repeat = np.zeros(len(frame), dtype=bool)
    rows, profiles = _alike_rows(frame, {definition.label, definition.id})
    if len(rows) == 0:
        return RepeatedRows(is_repeat)
    outcomes, _ = pd.factorize(frame[definition.label])
    alike = pd.DataFrame({"profile": profiles, "outcome": outcomes[rows]}, index=rows)
    is_repeat[rows] = alike.duplicated()
    if _share_outcomes(alike, outcomes) and _is_detailed(subject):
        return RepeatedRows(is_repeat)
    is_in_doubt = definition.id is None and is_repeat.mean() >= _NOTABLE_SHARE
    return RepeatedRows(np.zeros_like(is_repeat), int(is_repeat.sum()) if is_in_doubt else 0)


def _alike_rows(frame: pd.DataFrame, ignored: set[str | None]) -> tuple[Ints, Ints]:
    """The rows that match another in all but the ignored columns, and a code for each profile."""
    rows = np.arange(len(frame))
    profiles = np.zeros(len(frame), dtype=np.int64)
    # A row that is alone so far drops out, and fractions tell most rows apart at once.
    for name in sorted(frame.columns, key=lambda name: frame[name].dtype.kind != "f"):
        if name in ignored or len(rows) == 0:
            continue
        codes = _codes(frame[name])
        # A row number or a reference differs between copies too.
        if frame[name].dtype.kind != "f" and codes.max() + 1 == len(frame):
            continue
        profiles, _ = pd.factorize(profiles * len(frame) + codes[rows])
        is_shared = np.bincount(profiles)[profiles] > 1
        rows = rows[is_shared]
        profiles = profiles[is_shared]
    return rows, profiles


def _codes(column: pd.Series) -> Ints:
    # A column that the audit does not use may hold lists, which have no hash.
    values = column.astype(str) if column.dtype == object else column
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0], dtype=np.int64)


def _share_outcomes(alike: pd.DataFrame, outcomes: Ints) -> bool:
    """Whether rows of one profile all but always have one outcome. An unknown outcome is -1."""
    known = alike[alike.outcome >= 0]
    previous = known.groupby("profile").outcome.shift().dropna()
    differing = (known.outcome[previous.index] != previous).sum()
    shares = np.bincount(outcomes[outcomes >= 0]) / max(int(np.sum(outcomes >= 0)), 1)
    by_chance = len(previous) * (1 - np.sum(shares**2))
    return bool(differing <= _MOST_DISAGREEMENT * by_chance)


def _is_detailed(subject: Subject) -> bool:
    """Whether the columns that describe people allow far more profiles than there are rows."""
    definition = subject.definition
    frame = subject.frame
    roles = {definition.label, definition.id, definition.score, definition.decision}
    counts = [int(_codes(frame[name]).max()) + 1 for name in frame if name not in roles]
    combinations = math.prod(count for count in counts if count < len(frame))
    return combinations >= _COMBINATIONS_A_ROW * len(frame)
