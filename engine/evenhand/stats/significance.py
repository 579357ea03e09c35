"""What counts as significant, and the adjustment for many comparisons."""

from collections.abc import Sequence

from evenhand.records import Estimate
from evenhand.stats.intervals import excludes_zero

SIGNIFICANCE = 0.05


def holm(p_values: Sequence[float], family: int) -> list[float]:
    """Apply Holm's adjustment, in a family whose other members count as p = 1."""
    adjusted = [1.0] * len(p_values)
    running = 0.0
    smallest_first = sorted(range(len(p_values)), key=lambda index: p_values[index])
    for rank, index in enumerate(smallest_first):
        running = max(running, (family - rank) * p_values[index])
        adjusted[index] = min(running, 1.0)
    return adjusted


def comparisons(others: int, is_reference_named: bool) -> int:
    """Count the tests that some groups and their reference stand for.

    A reference that was picked for being best could have been any of them, so every pair counts.
    """
    return others if is_reference_named else others * (others + 1) // 2


def is_shown(difference: Estimate | None, adjusted_p_value: float | None) -> bool:
    """Whether a sentence may assert the difference. An older audit has only its interval."""
    if difference is None or not excludes_zero(difference):
        return False
    return adjusted_p_value is None or adjusted_p_value < SIGNIFICANCE
