"""Groupings in which each row has a probability of each group, read and checked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.data.number_columns import NumberColumn, rows_in_words
from evenhand.data.table import Table, require_columns
from evenhand.errors import InputError, blaming, refusal_at
from evenhand.records import Floats
from evenhand.settings.people import MISSING, GroupingSettings
from evenhand.subject.grouping import named_reference
from evenhand.text.wording import significant

# How far rounding to two decimals can move one probability.
ROUNDING = 0.005
# A group that is expected to hold less than this of one row has no members.
_NO_ONE = 1e-6


@dataclass(frozen=True)
class ProbableGrouping:
    """It is no `Grouping`, since nothing may take it to say which group a row is in."""

    name: str
    labels: tuple[str, ...]
    # By row and label. Each row sums to 1.
    probabilities: Floats
    # The index of the group that the definition names as the reference.
    reference: int | None = None


def build_probable_groupings(
    table: Table, settings: Sequence[GroupingSettings]
) -> list[ProbableGrouping]:
    return [_build(table, entry) for entry in settings if entry.probabilities]


def _build(table: Table, settings: GroupingSettings) -> ProbableGrouping:
    """Keep the groups that have members. Rows with no probabilities form the missing group."""
    numbers = _numbers(table, settings)
    is_missing = np.isnan(numbers).all(axis=1)
    if is_missing.all():
        raise _refusal(settings, "are empty in every row.")
    probabilities = np.column_stack([np.nan_to_num(numbers), is_missing])
    _require_sums_of_one(probabilities.sum(axis=1), table, settings)
    is_occupied = probabilities.sum(axis=0) > _NO_ONE
    all_labels = [*settings.probabilities, MISSING]
    labels = tuple(label for label, used in zip(all_labels, is_occupied, strict=True) if used)
    kept = probabilities[:, is_occupied]
    scaled = kept / kept.sum(axis=1, keepdims=True)
    return ProbableGrouping(settings.title, labels, scaled, named_reference(labels, settings))


def _numbers(table: Table, settings: GroupingSettings) -> Floats:
    with blaming("groups", settings.title, "probabilities"):
        require_columns(table.frame, settings.columns, ("groups",))
    columns = [NumberColumn(table, name) for name in settings.columns]
    for column in columns:
        if fault := column.fault(may_be_empty=True):
            raise _refusal(settings, f"must be numbers from 0 to 1, but {fault}")
    return np.column_stack([column.numbers for column in columns])


def _require_sums_of_one(sums: Floats, table: Table, settings: GroupingSettings) -> None:
    tolerance = ROUNDING * len(settings.probabilities) + _NO_ONE
    is_off = np.abs(sums - 1) > tolerance
    if not is_off.any():
        return
    if abs(np.median(sums[is_off]) / 100 - 1) <= tolerance:
        raise _refusal(settings, "add up to 100, and so look like per cent. Divide them by 100.")
    first = significant(float(sums[is_off][0]), 4)
    raise _refusal(
        settings,
        f"do not sum to 1 in {rows_in_words(table, is_off)}, where they sum to {first}. Give a "
        "column for every group, and leave them all empty in a row that has none.",
    )


def _refusal(settings: GroupingSettings, problem: str) -> InputError:
    return refusal_at(
        ("groups",),
        f"the probabilities of '{settings.title}' {problem}",
        inside=[settings.title, "probabilities"],
    )
