"""A group's amounts against its reference's in each stratum."""

from collections.abc import Sequence
from dataclasses import dataclass

from evenhand.analyses.controls.columns import Categories, Quantity
from evenhand.analyses.controls.factors import Compared
from evenhand.analyses.controls.fitting import log_ratio_of_means, mean_difference
from evenhand.analyses.controls.results import Amount, Disparity, Stratum
from evenhand.analyses.controls.strata import by_stratum, marked_behind
from evenhand.stats.estimator import p_value
from evenhand.stats.evidence import Mean

# Fewer rows on a side can agree by chance, and so seem to have no error.
_FEWEST_TESTED = 5


@dataclass(frozen=True)
class AmountStratifier:
    compared: Compared
    strata: Categories
    amount: Amount
    # The number of comparisons that a single stratum's test is adjusted for, beside the strata.
    family: int

    def with_strata(self, gaps: Sequence[Disparity], quantity: Quantity) -> tuple[Disparity, ...]:
        """Add its strata to each pooled gap that has a figure."""
        return tuple(
            gap.model_copy(update={"strata": self._each_stratum(gap, quantity)})
            if gap.difference
            else gap
            for gap in gaps
        )

    def _each_stratum(self, gap: Disparity, quantity: Quantity) -> tuple[Stratum, ...]:
        sides = (self._means(label, quantity) for label in (gap.group, gap.reference))
        tolerance = self.amount.tolerance_for("within")
        strata: list[Stratum] = []
        p_values = {}
        for level, own, other in zip(self.strata.levels, *sides, strict=True):
            if own.rows == 0:
                continue
            stratum = Stratum(
                stratum=level, rows=own.rows, reference_rows=other.rows, is_pooled=other.rows > 0
            )
            fewest = min(own.effective_rows, other.effective_rows) if other.rows else 0
            if fewest >= max(self.compared.fewest_rows, 2):
                stratum = _with_figures(stratum, own, other)
            if (
                fewest >= _FEWEST_TESTED
                and self.amount.harm_of(own.value - other.value) > tolerance
            ):
                p_values[len(strata)] = p_value(own, other)
            strata.append(stratum)
        return marked_behind(strata, p_values, self.family)

    def _means(self, label: str, quantity: Quantity) -> list[Mean]:
        compared = self.compared
        members = compared.members(compared.grouping.labels.index(label)) & quantity.known
        return [
            Mean(quantity.numbers[rows], compared.weights[rows])
            for rows in by_stratum(self.strata, members)
        ]


def _with_figures(stratum: Stratum, own: Mean, other: Mean) -> Stratum:
    log_ratio = log_ratio_of_means(own, other)
    update = {
        "mean": own.value,
        "reference_mean": other.value,
        "difference": mean_difference(own, other).estimate("welch"),
        "ratio": log_ratio and log_ratio.exponential("welch"),
    }
    return stratum.model_copy(update=update)
