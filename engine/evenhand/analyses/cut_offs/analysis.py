"""Approvals, cost and impact ratios at every cut-off. One cut-off applies to everyone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias, cast

import numpy as np

from evenhand.analyses.comparison.evidence import one_sided_in_words
from evenhand.analyses.cut_offs.results import CutOffCurves, RatioCurve
from evenhand.analyses.groups.approval_tests import GroupingCounts
from evenhand.analyses.groups.ratios import impact_ratio
from evenhand.analyses.groups.results import GroupAnalysis
from evenhand.models.decisions import Decisions
from evenhand.models.rule import CutOff
from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.stats import intervals
from evenhand.subject.grouping import Grouping
from evenhand.subject.labelled_side import labelled_side
from evenhand.subject.outcomes import has_both_outcomes
from evenhand.subject.subject import Subject

_POINTS = 50
# For some rows, how many of them are approved at each threshold.
_Approvals: TypeAlias = Callable[[Bools], Ints]


def analyse_cut_offs(
    subject: Subject, decisions: Decisions, groupings: Sequence[Grouping], analysis: GroupAnalysis
) -> CutOffCurves | None:
    """None where there is no score, or no side of it that is better."""
    rule = subject.rule
    own = rule.cut_off or CutOff(
        "approve_from" if rule.better_direction > 0 else "decline_above", math.nan, ""
    )
    if decisions.value is not None and (rule.cut_off or rule.better_direction):
        scores, quantity = decisions.value, subject.definition.score or "the prediction"
        grid = _round_numbers(*np.quantile(scores, [0.01, 0.99]))
    elif decisions.probabilities is not None and rule.favourable:
        scores, grid = (
            replace(rule, cut_off=own).compared(decisions.probabilities),
            np.arange(1, _POINTS) / _POINTS,
        )
        quantity = f"the probability of a {'bad' if own.key == 'decline_above' else 'good'} outcome"
        # Where the scores crowd near 0 or 1, so do the cut-offs that matter.
        near = np.array([0.001, 0.002, 0.005, 0.01])
        grid = np.r_[
            grid,
            near[near > np.quantile(scores, 0.1)],
            (1 - near)[1 - near < np.quantile(scores, 0.9)],
        ]
        if rule.cut_off is None and np.array_equal(scores <= 0.5, cast(Bools, decisions.approved)):
            own = replace(own, threshold=0.5)
    else:
        return None
    thresholds = np.union1d(grid, [own.threshold] * (not math.isnan(own.threshold)))

    def approvals(rows: Bools) -> Ints:
        ordered = np.sort(scores[rows])
        if own.key == "decline_above":
            return np.searchsorted(ordered, thresholds, side="right")
        return len(ordered) - np.searchsorted(ordered, thresholds, side="left")

    curves = [
        curve
        for grouping in groupings
        for curve in _ratio_curves(grouping, analysis, approvals, subject.definition.seed)
    ]
    withheld = _why_no_costs(subject, decisions)
    costs = None if withheld else _costs(subject, approvals)
    return CutOffCurves(
        key=own.key,
        quantity=quantity,
        own=None if math.isnan(own.threshold) else own.threshold,
        thresholds=tuple(thresholds.tolist()),
        approval_rates=tuple((approvals(np.ones(len(scores), bool)) / len(scores)).tolist()),
        costs=costs,
        groups=tuple(curves),
        costs_withheld=withheld,
    )


def _why_no_costs(subject: Subject, decisions: Decisions) -> str | None:
    """Why the outcomes that there are cannot price a cut-off, if that is so."""
    truth = subject.truth
    if truth is None or truth.good is None:
        return None
    if labelled := labelled_side(subject, decisions):
        return one_sided_in_words(labelled.side)
    if not has_both_outcomes(np.flatnonzero(truth.known), truth, subject.definition.small_n):
        return "too few rows have each outcome"
    return None


def _costs(subject: Subject, approvals: _Approvals) -> tuple[float, ...] | None:
    """The mean cost for each labelled row, at each threshold."""
    truth = subject.truth
    if truth is None or truth.good is None or not truth.known.any():
        return None
    prices = subject.definition.costs
    good = truth.known & truth.good
    bad = truth.known & ~truth.good
    total = (good.sum() - approvals(good)) * prices.false_positive
    total = total + approvals(bad) * prices.false_negative
    return tuple((total / truth.known.sum()).tolist())


def _ratio_curves(
    grouping: Grouping, analysis: GroupAnalysis, approvals: _Approvals, seed: int
) -> list[RatioCurve]:
    """Each sufficient group's ratio at each threshold, as an audit with that cut-off gives it."""
    groups = [group for group in analysis.groups if group.grouping == grouping.name]
    is_sufficient = [group.is_sufficient for group in groups]
    by_threshold = np.transpose([approvals(grouping.members(group.group)) for group in groups])
    points = [
        GroupingCounts(
            grouping, list(zip(row, (group.n for group in groups), strict=True)), is_sufficient
        )
        for row in by_threshold.tolist()
    ]
    references = [point.reference for point in points if point.reference is not None]
    if not references or not is_sufficient[references[0]] or sum(is_sufficient) < 2:
        return []

    names = [grouping.labels[reference] for reference in references]
    own = next(one.reference for one in analysis.groupings if one.name == grouping.name)
    own = own or names[0]
    curves = [
        RatioCurve(
            grouping=grouping.name,
            group=group.group,
            reference=own,
            ratios=tuple(
                _ratio(point, index, reference, seed)
                for point, reference in zip(points, references, strict=True)
            ),
            references=() if set(names) == {own} else tuple(names),
            rows=group.n,
        )
        for index, group in enumerate(groups)
        if group.is_sufficient
    ]
    # The audit's own reference comes last, and only if another group overtakes it somewhere.
    curves.sort(key=lambda curve: curve.group == own)
    is_overtaken = any(ratio and ratio.value < 1 for ratio in curves[-1].ratios)
    return curves if is_overtaken else curves[:-1]


def _ratio(point: GroupingCounts, index: int, reference: int, seed: int) -> Estimate | None:
    # With hardly anyone approved, a ratio is noise.
    if point.approvals[reference][0] < intervals.RARE:
        return None
    if index == reference:
        return Estimate(value=1, low=1, high=1, method="reference")
    return impact_ratio(point.approvals[index], point.approvals[reference], seed)


def _round_numbers(low: float, high: float) -> Floats:
    """Evenly spaced, since quantiles would give single rows' scores away."""
    width = (high - low) or abs(high) or 1
    unit = 10.0 ** math.floor(math.log10(width / _POINTS))
    step = next(size * unit for size in (1, 2, 5, 10) if width / (size * unit) <= 1.5 * _POINTS)
    return np.array(
        [
            float(f"{count * step:.12g}")
            for count in range(math.floor(low / step), math.ceil(high / step) + 1)
        ]
    )
