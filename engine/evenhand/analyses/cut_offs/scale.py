"""The scores that a cut-off applies to, and what each threshold on them would do."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from evenhand.models.decisions import Decisions
from evenhand.models.rule import CutOff
from evenhand.records import Floats
from evenhand.settings.people import Costs
from evenhand.stats.evidence import Evidence, Members, observe_up_to
from evenhand.stats.intervals import RARE
from evenhand.subject.outcomes import fewest_labelled
from evenhand.subject.population import GroupedEvidence, Population
from evenhand.subject.subject import Subject

_POINTS = 50
# Where the scores crowd near 0 or 1, so do the cut-offs that matter.
_NEAR_ZERO = np.array([0.001, 0.002, 0.005, 0.01])


@dataclass(frozen=True)
class Scale:
    """The scores that a cut-off applies to, and the cut-offs to try."""

    scores: Floats
    quantity: str
    # The audit's own. Its threshold is NaN where it has only a direction.
    cut_off: CutOff
    grid: Floats

    @property
    def own_threshold(self) -> float | None:
        return None if math.isnan(self.cut_off.threshold) else self.cut_off.threshold

    @property
    def thresholds(self) -> Floats:
        own = [] if self.own_threshold is None else [self.own_threshold]
        return np.union1d(self.grid, own)

    def approvals(self, members: Members) -> list[Evidence]:
        """Observe a group's approval rate at each threshold."""
        sign = 1 if self.cut_off.key == "decline_above" else -1
        return observe_up_to(sign * self.scores, sign * self.thresholds, members)


def scale_of(subject: Subject, decisions: Decisions) -> Scale | None:
    rule = subject.rule
    cut_off = rule.cut_off
    if cut_off is None:
        is_higher_better = rule.better_direction > 0
        cut_off = CutOff("approve_from" if is_higher_better else "decline_above", math.nan, "")
    if decisions.value is not None and (rule.cut_off or rule.better_direction):
        grid = _round_numbers(*np.quantile(decisions.value, [0.01, 0.99]))
        return Scale(decisions.value, subject.definition.score or "the prediction", cut_off, grid)
    if decisions.probabilities is None or not rule.favourable:
        return None

    scores = replace(rule, cut_off=cut_off).cut_off_probability(decisions.probabilities)
    assert decisions.approved is not None
    if rule.cut_off is None and np.array_equal(scores <= 0.5, decisions.approved):
        cut_off = replace(cut_off, threshold=0.5)
    outcome = "bad" if cut_off.key == "decline_above" else "good"
    return Scale(scores, f"the probability of a {outcome} outcome", cut_off, _probabilities(scores))


def _probabilities(scores: Floats) -> Floats:
    """Evenly spaced probabilities, with finer ones at an end where the scores crowd."""
    low, high = np.quantile(scores, [0.1, 0.9])
    near_zero = _NEAR_ZERO
    near_one = 1 - _NEAR_ZERO
    even = np.arange(1, _POINTS) / _POINTS
    return np.concatenate([even, near_zero[near_zero > low], near_one[near_one < high]])


def _round_numbers(low: float, high: float) -> Floats:
    """Evenly spaced round numbers. Quantiles would give single rows' scores away."""
    width = (high - low) or abs(high) or 1
    unit = 10.0 ** math.floor(math.log10(width / _POINTS))
    step = next(size * unit for size in (1, 2, 5, 10) if width / (size * unit) <= 1.5 * _POINTS)
    multiples = range(math.floor(low / step), math.ceil(high / step) + 1)
    return np.array([float(f"{multiple * step:.12g}") for multiple in multiples])


def costs(scale: Scale, population: Population, prices: Costs) -> tuple[float, ...] | None:
    """Work out the mean cost for each labelled row, at each threshold."""
    truth = population.truth
    if truth is None or truth.good is None or not truth.known.any():
        return None
    labelled = population.everyone.where(truth.known)
    good = labelled.where(truth.good)
    bad = labelled.where(~truth.good)
    good_declined = good.total_weight - _approved_weight(scale, good)
    bad_approved = _approved_weight(scale, bad)
    total = good_declined * prices.false_positive + bad_approved * prices.false_negative
    return tuple((total / labelled.total_weight).tolist())


def bad_rates(scale: Scale, population: Population) -> tuple[float | None, ...]:
    """Work out the share of the approved with an unfavourable outcome, at each threshold."""
    truth = population.truth
    if truth is None or truth.good is None or not truth.known.any():
        return ()
    labelled = population.everyone.where(truth.known)
    approved = _approved_weight(scale, labelled)
    bad_approved = _approved_weight(scale, labelled.where(~truth.good))
    fewest = fewest_labelled(population.small_n)
    return tuple(
        bad / total if total >= fewest else None
        for bad, total in zip(bad_approved.tolist(), approved.tolist(), strict=True)
    )


def _approved_weight(scale: Scale, members: Members) -> Floats:
    """Count the members that each threshold approves."""
    if len(members) == 0:
        return np.zeros(len(scale.thresholds))
    weight = Fraction(members.total_weight)
    return np.array([float(rate.exact * weight) for rate in scale.approvals(members)])


def rates_by_threshold(scale: Scale, population: Population, name: str) -> list[GroupedEvidence]:
    """Observe the approval rate of each group of a grouping, at each threshold."""
    grouping = population.grouping(name)
    groups = [population.members(name, label) for label in grouping.labels]
    is_sufficient = [population.is_sufficient(members) for members in groups]
    by_threshold = zip(*map(scale.approvals, groups), strict=True)
    return [GroupedEvidence(grouping, rates, is_sufficient) for rates in by_threshold]


def has_ratios(point: GroupedEvidence) -> bool:
    """Whether enough of the reference are approved. With hardly any, a ratio is noise."""
    if point.reference is None:
        return False
    reference_rate = point.evidence[point.reference]
    return reference_rate.exact * Fraction(reference_rate.effective_rows) >= RARE
