"""Approvals in groups that are known only by their probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from evenhand.analyses.groups.results import Group, GroupMetrics, ProbabilityWeighted
from evenhand.records import Bools
from evenhand.stats.estimator import OWN_RATIO, estimate_ratio
from evenhand.stats.intervals import percentile
from evenhand.stats.probable import Mixture, ProbableRate, expected_sizes, probable_rates
from evenhand.stats.randomness import stream
from evenhand.subject.population import GroupedEvidence, Population
from evenhand.subject.probable_groupings import ProbableGrouping


@dataclass(frozen=True)
class ProbableApprovals:
    """One grouping's groups before they are judged, and the evidence by both methods."""

    groups: Sequence[Group]
    fitted: GroupedEvidence
    means: Sequence[ProbableRate]

    def with_means(self, judged: Sequence[Group], screen: Fraction) -> list[Group]:
        """Set the probability-weighted mean beside each estimate. A group is clear by both."""
        groups = []
        for index, group in enumerate(judged):
            if group.is_sufficient:
                group = _with_mean(group, self._mean(index, group), screen)
            groups.append(group)
        return groups

    def _mean(self, index: int, group: Group) -> ProbabilityWeighted:
        rate = self.means[index]
        reference = self.fitted.reference
        ratio = None
        if reference is not None and group.metrics.impact_ratio:
            ratio = estimate_ratio(rate, self.means[reference], seed=0)
        return ProbabilityWeighted(
            approval_rate=percentile(rate.value, rate.draws, rate.method),
            impact_ratio=OWN_RATIO if group.verdict == "reference" else ratio,
        )


def _with_mean(group: Group, mean: ProbabilityWeighted, screen: Fraction) -> Group:
    ratio = mean.impact_ratio
    is_clear = ratio is not None and ratio.low is not None and ratio.low >= float(screen)
    verdict = "inconclusive" if group.verdict == "clear" and not is_clear else group.verdict
    return group.model_copy(update={"probability_weighted": mean, "verdict": verdict})


def probable_approvals(
    grouping: ProbableGrouping, approved: Bools, population: Population, seed: int
) -> ProbableApprovals:
    """Estimate each group's approval rate. Its size is what its probabilities are worth."""
    mixture = Mixture(approved, grouping.probabilities, population.everyone.row_weights)
    rates = probable_rates(mixture, stream(seed, "probable groups", grouping.name))
    approvals = mixture.expected_events().round().astype(int).tolist()
    groups = []
    for index, group in enumerate(counted_groups(grouping)):
        rate = rates.fitted[index]
        figures = {
            "approved": min(approvals[index], group.n),
            "effective_n": rate.effective_rows,
            "rate": rate.value,
            "verdict": "insufficient_n",
        }
        if population.weights is not None:
            figures["weight_share"] = float(mixture.totals[index] / mixture.totals.sum())
        if rate.effective_rows >= population.small_n.rows:
            metrics = GroupMetrics(approval_rate=percentile(rate.value, rate.draws, rate.method))
            figures |= {"verdict": "not_evaluable", "metrics": metrics}
        groups.append(group.model_copy(update=figures))
    fitted = GroupedEvidence(grouping, rates.fitted, [group.is_sufficient for group in groups])
    return ProbableApprovals(groups, fitted, rates.means)


def counted_groups(grouping: ProbableGrouping) -> list[Group]:
    """The groups with their expected sizes, and nothing measured."""
    return [
        Group(
            grouping=grouping.name,
            group=label,
            n=size,
            approved=None,
            verdict="not_evaluable",
            is_probable=True,
        )
        for label, size in zip(grouping.labels, expected_sizes(grouping.probabilities), strict=True)
    ]
