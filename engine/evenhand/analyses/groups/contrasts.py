"""Tests of errors, calibration, means and distances against a grouping's reference."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy.stats import ttest_ind_from_stats

from evenhand.analyses.groups.approval_tests import comparisons
from evenhand.analyses.groups.results import Contrast, GroupingSummary
from evenhand.analyses.groups.verdicts import exact_test, holm
from evenhand.records import Floats
from evenhand.stats.intervals import standard_error


@dataclass(frozen=True)
class Share:
    """The evidence behind a rate."""

    events: int
    rows: int

    @property
    def value(self) -> float:
        return self.events / self.rows


@dataclass(frozen=True)
class Mean:
    """The evidence behind a mean."""

    value: float
    standard_error: float
    rows: int
    # Fewer than `rows` where their weights differ.
    effective_rows: float

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None) -> Self:
        weights = np.ones(len(values)) if weights is None else weights
        return cls(
            value=float(np.average(values, weights=weights)),
            standard_error=standard_error(values, weights),
            rows=len(values),
            effective_rows=float(weights.sum() ** 2 / (weights**2).sum()),
        )

    @property
    def deviation(self) -> float:
        """The sample standard deviation that goes with the standard error."""
        return self.standard_error * self.effective_rows / math.sqrt(self.effective_rows - 1)


Evidence: TypeAlias = Share | Mean


def p_value(group: Evidence, reference: Evidence) -> float:
    """The two-sided p-value of a difference: Fisher's for rates, and a t test's for means."""
    if isinstance(group, Share) and isinstance(reference, Share):
        return exact_test((group.events, group.rows), (reference.events, reference.rows))
    assert isinstance(group, Mean)
    assert isinstance(reference, Mean)
    is_single_row = min(group.effective_rows, reference.effective_rows) < 2
    if is_single_row or math.isclose(group.value, reference.value, rel_tol=1e-9):
        return 1.0
    if group.standard_error == reference.standard_error == 0:
        return 0.0
    # A small sample that misses a long tail fools Welch's test, and one that meets it fools
    # Student's, so both have to agree.
    tests = [
        ttest_ind_from_stats(
            group.value,
            group.deviation,
            round(group.effective_rows),
            reference.value,
            reference.deviation,
            round(reference.effective_rows),
            equal_var=is_pooled,
        )
        for is_pooled in (True, False)
    ]
    return max(float(test.pvalue) for test in tests)


def contrast(
    summary: GroupingSummary, metric: str, evidence: Mapping[str, Evidence]
) -> list[Contrast]:
    """Each group against the reference, unadjusted. `evidence` has those with an estimate."""
    if summary.reference is None or summary.reference not in evidence:
        return []
    reference = evidence[summary.reference]
    return [
        Contrast(
            grouping=summary.name,
            group=label,
            reference=summary.reference,
            metric=metric,
            difference=group.value - reference.value,
            rows=group.rows,
            reference_rows=reference.rows,
            p_value=p_value(group, reference),
        )
        for label, group in evidence.items()
        if label != summary.reference
    ]


def adjust(
    contrasts: Sequence[Contrast], groupings: Sequence[GroupingSummary]
) -> tuple[Contrast, ...]:
    """Apply Holm's adjustment over all the contrasts of an audit."""
    is_named = {summary.name: summary.reference_named for summary in groupings}
    tested = Counter((one.grouping, one.metric) for one in contrasts)
    size = sum(comparisons(others, is_named[name]) for (name, _), others in tested.items())
    adjusted = holm([one.p_value for one in contrasts], size)
    return tuple(
        one.model_copy(update={"adjusted_p_value": value})
        for one, value in zip(contrasts, adjusted, strict=True)
    )
