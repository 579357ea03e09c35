"""Approvals, cost and impact ratios at every cut-off. One cut-off applies to everyone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from evenhand import intervals
from evenhand.groups.grouping import MISSING, Grouping
from evenhand.groups.results import GroupAnalysis
from evenhand.models.decisions import Decisions
from evenhand.models.rule import CutOff
from evenhand.records import Bools, Floats, Ints
from evenhand.remedies.results import CutOffCurves, RatioCurve
from evenhand.subject import Subject

_POINTS = 50


def analyse_cut_offs(
    subject: Subject, decisions: Decisions, groupings: Sequence[Grouping], analysis: GroupAnalysis
) -> CutOffCurves | None:
    """None where there is no score, or no side of it that is better."""
    rule, truth = subject.rule, subject.truth
    own = rule.cut_off or CutOff(
        "approve_from" if rule.sense > 0 else "decline_above", math.nan, ""
    )
    if decisions.value is not None and (rule.cut_off or rule.sense):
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

    costs, prices = None, subject.definition.costs
    if truth is not None and truth.good is not None and truth.known.any():
        good, bad = truth.known & truth.good, truth.known & ~truth.good
        total = (good.sum() - approvals(good)) * prices.false_positive + approvals(
            bad
        ) * prices.false_negative
        costs = tuple((total / truth.known.sum()).tolist())
    curves = []
    for grouping in groupings:
        labels = [
            group.group
            for group in analysis.groups
            if group.grouping == grouping.name and group.verdict != "insufficient_n"
        ]
        members = {label: grouping.members(label) for label in labels}
        reference = next(one.reference for one in analysis.groupings if one.name == grouping.name)
        reference = reference or (
            None if grouping.reference is None else grouping.labels[grouping.reference]
        )
        reference = reference or max(
            (label for label in labels if label != MISSING),
            key=lambda label: approvals(members[label]).mean() / members[label].sum(),
            default=None,
        )
        for label in (label for label in labels if reference in members and label != reference):
            sides = [
                [(int(count), int(rows.sum())) for count in approvals(rows)]
                for rows in (members[label], members[str(reference)])
            ]
            # With hardly anyone approved, a ratio is noise.
            ratios = tuple(
                intervals.mover(top, bottom) if bottom[0] >= intervals.RARE else None
                for top, bottom in zip(*sides, strict=True)
            )
            curves.append(
                RatioCurve(
                    grouping=grouping.name, group=label, reference=str(reference), ratios=ratios
                )
            )
    return CutOffCurves(
        key=own.key,
        quantity=quantity,
        own=None if math.isnan(own.threshold) else own.threshold,
        thresholds=tuple(thresholds.tolist()),
        approval_rates=tuple((approvals(np.ones(len(scores), bool)) / len(scores)).tolist()),
        costs=costs,
        groups=tuple(curves),
    )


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
