"""Another model on the same data and settings, beside the audited one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand import intervals
from evenhand.counterfactuals import scores
from evenhand.counterfactuals.analysis import CounterfactualAnalysis
from evenhand.groups.grouping import Grouping
from evenhand.groups.metrics import reports_classes
from evenhand.groups.results import GroupAnalysis, has_ratio
from evenhand.models.blackbox import describe
from evenhand.models.decisions import Decisions
from evenhand.randomness import stream
from evenhand.records import Bools, Estimate, Floats
from evenhand.remedies.paired import auroc_change, change, mean_change, rate_change, ratio_change
from evenhand.remedies.results import Change, Comparison, Movement
from evenhand.subject import Subject


@dataclass(frozen=True)
class Contender:
    subject: Subject
    # Those behind the group metrics, which may be out of fold.
    decisions: Decisions
    search: CounterfactualAnalysis | None


def compare_models(
    name: str,
    first: Contender,
    second: Contender,
    groupings: Sequence[Grouping],
    analysis: GroupAnalysis,
) -> Comparison:
    subject, rng = first.subject, stream(first.subject.definition.seed, "comparison", name)
    before, after, truth = first.decisions, second.decisions, subject.truth
    everyone, movements = np.ones(len(subject.frame), dtype=bool), []
    changes = list(_row_changes(first, second, everyone, rng))
    if (
        truth is not None
        and truth.good is not None
        and before.merit is not None
        and after.merit is not None
    ):
        sign = subject.rule.sense or 1
        changes.append(
            auroc_change(
                truth.good[truth.known],
                sign * before.merit[truth.known],
                sign * after.merit[truth.known],
            )
        )
    changes += _score_changes(first, second, rng)
    for group in analysis.groups:
        grouping = next(one for one in groupings if one.name == group.grouping)
        members, names = (
            grouping.members(group.group),
            {"grouping": group.grouping, "group": group.group},
        )
        if before.approved is not None and after.approved is not None:
            was, now = before.approved[members], after.approved[members]
            movements.append(
                Movement(
                    **names, n=group.n, gain=int((now & ~was).sum()), lose=int((was & ~now).sum())
                )
            )
            if has_ratio(group):
                changes.append(
                    ratio_change(
                        before.approved,
                        after.approved,
                        members,
                        grouping.members(group.compared_with),
                        rng,
                        **names,
                    )
                )
        if group.verdict != "insufficient_n":
            changes += _row_changes(first, second, members, rng, **names)
            changes += _burden_change(first, second, members, rng, **names)
    assert second.subject.model is not None
    return Comparison(
        model=name,
        description=describe(second.subject.model.estimator),
        changes=tuple(changes),
        movements=tuple(movements),
    )


def _row_changes(
    first: Contender, second: Contender, rows: Bools, rng: np.random.Generator, **names: str
) -> Iterator[Change]:
    """Every measure that is a mean over rows."""
    theirs = _by_row(second)
    for measure, (counts, values) in _by_row(first).items():
        if measure in theirs:
            make: Callable[..., Change] = rate_change if values.dtype == bool else mean_change
            yield make(
                measure, values[rows & counts], theirs[measure][1][rows & counts], rng, **names
            )


def _by_row(contender: Contender) -> dict[str, tuple[Bools, NDArray[Any]]]:
    """By measure: which rows count, and what each adds."""
    subject, decisions = contender.subject, contender.decisions
    truth, approved, everyone = (
        subject.truth,
        decisions.approved,
        np.ones(len(subject.frame), dtype=bool),
    )
    found: dict[str, tuple[Bools, NDArray[Any]]] = {}
    if approved is not None:
        found["approval_rate"] = everyone, approved
    if decisions.value is not None:
        found["mean_prediction"] = everyone, decisions.value
    if truth is None:
        return found
    if approved is not None and truth.good is not None:
        costs = subject.definition.costs
        found["false_positive_rate"] = truth.known & truth.good, ~approved
        found["false_negative_rate"] = truth.known & ~truth.good, approved
        found["expected_cost"] = (
            truth.known,
            np.where(
                truth.good, ~approved * costs.false_positive, approved * costs.false_negative
            ).astype(float),
        )
    if decisions.risk is not None and truth.good is not None:
        found["calibration_gap"] = truth.known, decisions.risk - ~truth.good
    if decisions.value is not None and truth.value is not None:
        found["mean_error"] = truth.known, decisions.value - truth.value
        found["mean_absolute_error"] = truth.known, np.abs(decisions.value - truth.value)
    if (
        decisions.predicted is not None
        and truth.actual is not None
        and reports_classes(subject.rule)
    ):
        found["error_rate"] = truth.known, decisions.predicted != truth.actual
    return found


def _score_changes(
    first: Contender, second: Contender, rng: np.random.Generator
) -> Iterator[Change]:
    if first.search is None or second.search is None:
        return
    both, seed = (first.search, second.search), int(rng.integers(2**32))

    def draws(values: Floats, counts: Bools | bool = True) -> Floats:
        """The same seed gives both models the same resamples."""
        weights = both[0].weights * counts
        if len(values) > intervals.LARGE:
            return _large_draws(values, weights, seed)
        with np.errstate(invalid="ignore"):
            return intervals.resampled_means(
                np.nan_to_num(values), np.random.default_rng(seed), weights
            )

    robust = [
        100
        / (
            1
            + scores.ROBUSTNESS_MIDPOINT
            * (one.summary.typical_distance or np.nan)
            / draws(one.by_row.distance)
        )
        for one in both
    ]
    points = [draws(one.by_row.points, ~np.isnan(one.by_row.points)) for one in both]
    for name, (before, after) in (("robustness", robust), ("explainability", points)):
        yield change(name, *_values(getattr(one.scores, name) for one in both), after - before)
    for grouping in first.search.scores.fairness:
        yield change(
            "fairness",
            *_values(one.scores.fairness.get(grouping) for one in both),
            None,
            grouping=grouping,
        )


def _large_draws(values: Floats, weights: Floats, seed: int) -> Floats:
    """Blocks of rows stand in for single ones, which keeps the pairing at a fixed cost."""
    blocks = np.random.default_rng(seed).permutation(len(values)) % intervals.LARGE
    totals, sizes = (
        np.bincount(blocks, np.nan_to_num(values) * weights),
        np.bincount(blocks, weights).astype(float),
    )
    return intervals.resampled_means(
        totals / sizes.clip(1e-300), np.random.default_rng(seed), sizes
    )


def _burden_change(
    first: Contender, second: Contender, members: Bools, rng: np.random.Generator, **names: str
) -> Iterator[Change]:
    if first.search is None or second.search is None or not first.search.summary.burdens:
        return
    both, mine = (first.search, second.search), members[first.search.rows]
    burdens = (
        next(
            entry.burden
            for entry in one.summary.burdens
            if (entry.grouping, entry.group) == tuple(names.values())
        )
        for one in both
    )
    gaps = (second.search.by_row.burden - first.search.by_row.burden)[mine]
    draws = intervals.resampled_means(gaps, rng, first.search.weights[mine]) if mine.any() else None
    before, after = _values(burdens)
    yield change("burden", before, after, draws, **names)


def _values(estimates: Iterable[Estimate | None]) -> tuple[float | None, float | None]:
    before, after = (None if estimate is None else estimate.value for estimate in estimates)
    return before, after
