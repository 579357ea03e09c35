"""Whether a gap in approvals is beyond the screen, and beyond chance."""

import math
from fractions import Fraction
from statistics import NormalDist

from evenhand.analyses.groups.results import Verdict
from evenhand.records import Estimate
from evenhand.stats.estimator import is_below_screen, ratio
from evenhand.stats.evidence import Evidence
from evenhand.stats.intervals import Z
from evenhand.stats.significance import SIGNIFICANCE

_LEAST_GROWTH = 1.1


def is_declined_past_screen(group: Evidence, reference: Evidence, screen: Fraction) -> bool:
    """Whether the denial ratio is above 1 / screen."""
    return is_below_screen(reference.complement, group.complement, screen)


def shortfall(group: Evidence, reference: Evidence) -> int:
    """Count the approvals that the group lacks to reach the reference's rate."""
    return max(math.ceil((reference.exact - group.exact) * group.rows), 0)


def verdict(
    impact_ratio: Estimate, below_screen: bool, adjusted_p_value: float, screen: Fraction
) -> Verdict:
    if below_screen:
        return "flagged" if adjusted_p_value < SIGNIFICANCE else "inconclusive"
    is_clear = impact_ratio.low is not None and impact_ratio.low >= float(screen)
    return "clear" if is_clear else "inconclusive"


def rows_to_settle(
    group: Evidence, reference: Evidence, screen: Fraction, family: int
) -> int | None:
    """Estimate the group's size at which today's rates would give a verdict.

    The reference is taken to grow in proportion. A ratio exactly on the screen never settles.
    """
    impact_ratio = ratio(group, reference)
    if impact_ratio is None or impact_ratio == screen:
        return None
    if impact_ratio < screen:
        growth = _growth_to_flag(group, reference, family)
    else:
        variance = sum(
            (1 - rate.value) / (rate.value * rate.effective_rows) for rate in (group, reference)
        )
        growth = Z**2 * variance / math.log(impact_ratio / screen) ** 2
    return _two_digits_up(group.rows * max(growth, _LEAST_GROWTH))


def _growth_to_flag(group: Evidence, reference: Evidence, family: int) -> float:
    """The factor by which both groups must grow for their difference to be significant."""
    rows = group.effective_rows
    reference_rows = reference.effective_rows
    pooled = (group.value * rows + reference.value * reference_rows) / (rows + reference_rows)
    error = math.sqrt(pooled * (1 - pooled) * (1 / rows + 1 / reference_rows))
    critical = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2 / family)
    return (critical * error / (reference.value - group.value)) ** 2


def _two_digits_up(size: float) -> int:
    unit = 10 ** max(math.floor(math.log10(size)) - 1, 0)
    return int(math.ceil(size / unit) * unit)
