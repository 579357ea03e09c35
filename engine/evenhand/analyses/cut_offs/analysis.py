"""Approvals, cost and impact ratios at every cut-off. One cut-off applies to everyone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import Analysis, Pace
from evenhand.analyses.cut_offs.results import CutOffCurves, RatioCurve
from evenhand.analyses.groups.analysis import measured_groups
from evenhand.analyses.groups.results import GroupAnalysis, GroupingSummary
from evenhand.analyses.stored import AnalysisResults
from evenhand.errors import UnavailableError
from evenhand.models.decisions import Decisions
from evenhand.models.rule import CutOff
from evenhand.records import Estimate, Floats
from evenhand.settings.people import Costs
from evenhand.stats.estimator import OWN_RATIO, estimate_ratio
from evenhand.stats.evidence import Evidence, Members, observe_up_to
from evenhand.stats.intervals import RARE
from evenhand.stats.outcome_table import one_sided_in_words
from evenhand.subject.labelled_side import labelled_side
from evenhand.subject.outcomes import fewest_labelled, has_both_outcomes
from evenhand.subject.population import GroupedEvidence, Population
from evenhand.subject.subject import Subject

_POINTS = 50
# Where the scores crowd near 0 or 1, so do the cut-offs that matter.
_NEAR_ZERO = np.array([0.001, 0.002, 0.005, 0.01])


@dataclass(frozen=True)
class _Scale:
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


def analyse_cut_offs(
    subject: Subject, decisions: Decisions, population: Population, analysis: GroupAnalysis
) -> CutOffCurves | None:
    """Cut the scores at each threshold. Returns None without a score that has a better side."""
    scale = _scale_of(subject, decisions)
    if scale is None:
        return None
    curves = []
    for summary in analysis.groupings:
        curves += _ratio_curves(scale, population, summary, subject.definition.seed)
    withheld = _why_no_costs(subject, decisions)
    return CutOffCurves(
        key=scale.cut_off.key,
        quantity=scale.quantity,
        own=scale.own_threshold,
        thresholds=tuple(scale.thresholds.tolist()),
        approval_rates=tuple(rate.value for rate in scale.approvals(population.everyone)),
        costs=None if withheld else _costs(scale, population, subject.definition.costs),
        groups=tuple(curves),
        costs_withheld=withheld,
        bad_rates=() if withheld else _bad_rates(scale, population),
    )


def _scale_of(subject: Subject, decisions: Decisions) -> _Scale | None:
    rule = subject.rule
    cut_off = rule.cut_off
    if cut_off is None:
        is_higher_better = rule.better_direction > 0
        cut_off = CutOff("approve_from" if is_higher_better else "decline_above", math.nan, "")
    if decisions.value is not None and (rule.cut_off or rule.better_direction):
        grid = _round_numbers(*np.quantile(decisions.value, [0.01, 0.99]))
        return _Scale(decisions.value, subject.definition.score or "the prediction", cut_off, grid)
    if decisions.probabilities is None or not rule.favourable:
        return None

    scores = replace(rule, cut_off=cut_off).cut_off_probability(decisions.probabilities)
    assert decisions.approved is not None
    if rule.cut_off is None and np.array_equal(scores <= 0.5, decisions.approved):
        cut_off = replace(cut_off, threshold=0.5)
    outcome = "bad" if cut_off.key == "decline_above" else "good"
    return _Scale(
        scores, f"the probability of a {outcome} outcome", cut_off, _probabilities(scores)
    )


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


def _why_no_costs(subject: Subject, decisions: Decisions) -> str | None:
    """Say why the outcomes that there are cannot price a cut-off, if that is so."""
    truth = subject.truth
    if truth is None or truth.good is None:
        return None
    if labelled := labelled_side(subject, decisions):
        return one_sided_in_words(labelled.side)
    if not has_both_outcomes(np.flatnonzero(truth.known), truth, subject.definition.small_n):
        return "too few rows have each outcome"
    return None


def _costs(scale: _Scale, population: Population, prices: Costs) -> tuple[float, ...] | None:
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


def _bad_rates(scale: _Scale, population: Population) -> tuple[float | None, ...]:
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


def _approved_weight(scale: _Scale, members: Members) -> Floats:
    """Count the members that each threshold approves."""
    if len(members) == 0:
        return np.zeros(len(scale.thresholds))
    weight = Fraction(members.total_weight)
    return np.array([float(rate.exact * weight) for rate in scale.approvals(members)])


def _ratio_curves(
    scale: _Scale, population: Population, summary: GroupingSummary, seed: int
) -> list[RatioCurve]:
    """Give each sufficient group the ratios that audits with these cut-offs would give it."""
    grouping = population.grouping(summary.name)
    groups = [population.members(summary.name, label) for label in grouping.labels]
    is_sufficient = [population.is_sufficient(members) for members in groups]
    by_threshold = zip(*map(scale.approvals, groups), strict=True)
    points = [GroupedEvidence(grouping, rates, is_sufficient) for rates in by_threshold]
    references = [point.reference for point in points if point.reference is not None]
    if not references or not is_sufficient[references[0]] or sum(is_sufficient) < 2:
        return []

    reference_labels = tuple(grouping.labels[reference] for reference in references)
    own_reference = summary.reference or reference_labels[0]
    curves = [
        RatioCurve(
            grouping=grouping.name,
            group=label,
            reference=own_reference,
            ratios=_ratios(points, index, references, seed),
            references=() if set(reference_labels) == {own_reference} else reference_labels,
            rows=len(groups[index]),
        )
        for index, label in enumerate(grouping.labels)
        if is_sufficient[index]
    ]
    # The audit's own reference comes last, and only if another group overtakes it somewhere.
    curves.sort(key=lambda curve: curve.group == own_reference)
    is_overtaken = any(ratio and ratio.value < 1 for ratio in curves[-1].ratios)
    return curves if is_overtaken else curves[:-1]


def _ratios(
    points: Sequence[GroupedEvidence], group: int, references: Sequence[int], seed: int
) -> tuple[Estimate | None, ...]:
    ratios: list[Estimate | None] = []
    for point, reference in zip(points, references, strict=True):
        reference_rate = point.evidence[reference]
        if reference_rate.exact * reference_rate.rows < RARE:
            # With hardly anyone approved, a ratio is noise.
            ratios.append(None)
        elif group == reference:
            ratios.append(OWN_RATIO)
        else:
            ratios.append(estimate_ratio(point.evidence[group], reference_rate, seed))
    return tuple(ratios)


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    subject = context.subject
    decisions = context.model_decisions
    record = subject.record
    if record is not None and record.definition.score:
        # The cut-off that the user can move is the one on the recorded score.
        subject = replace(subject, definition=record.definition, rule=record.rule)
        decisions = record.decisions
    curves = analyse_cut_offs(subject, decisions, context.population, measured_groups(context))
    if curves is None:
        raise UnavailableError(
            "there is no probability, score column or one-way prediction to set a cut-off on"
        )
    return AnalysisResults(cut_offs=curves)


CUT_OFFS = Analysis(name="cut_offs", title="Other cut-offs", run=_run, pace=Pace.QUICK)
