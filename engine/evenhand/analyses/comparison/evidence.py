"""What the data can support: whose outcomes it has, and which differences are beyond chance."""

from collections.abc import Sequence

from evenhand.analyses.comparison.results import Change
from evenhand.analyses.groups.approval_tests import comparisons
from evenhand.analyses.groups.results import GroupAnalysis
from evenhand.analyses.groups.verdicts import SIGNIFICANCE, holm
from evenhand.records import Estimate
from evenhand.stats.intervals import excludes_zero
from evenhand.subject.outcomes import Side


def one_sided_in_words(side: Side) -> str:
    return f"almost no {'declined' if side == 'approved' else 'approved'} row has an outcome"


def possible_comparisons(analysis: GroupAnalysis) -> int:
    """How many pairs of groups could have been the ones that are reported."""
    total = 0
    for summary in analysis.groupings:
        groups = [group for group in analysis.groups if group.grouping == summary.name]
        others = max(sum(group.is_sufficient for group in groups) - 1, 0)
        total += comparisons(others, summary.reference_named)
    return total


def with_adjustment(changes: Sequence[Change], family: int) -> list[Change]:
    """Apply Holm's adjustment to the tested changes, in a family of at least this size."""
    p_values = {at: one.p_value for at, one in enumerate(changes) if one.p_value is not None}
    adjusted = holm(list(p_values.values()), max(family, len(p_values)))
    found = list(changes)
    for at, value in zip(p_values, adjusted, strict=True):
        found[at] = changes[at].model_copy(update={"adjusted_p_value": value})
    return found


def is_shown(difference: Estimate | None, adjusted_p_value: float | None) -> bool:
    """Whether a sentence may assert the difference. An older audit has only its interval."""
    if difference is None or not excludes_zero(difference):
        return False
    return adjusted_p_value is None or adjusted_p_value < SIGNIFICANCE


def has_moved(change: Change) -> bool:
    """Whether a sentence may assert the change."""
    return is_shown(change.difference, change.adjusted_p_value)
