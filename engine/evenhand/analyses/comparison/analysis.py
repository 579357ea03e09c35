"""Another model on the same data and settings, beside the audited one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.analyses.comparison.evidence import (
    one_sided_in_words,
    possible_comparisons,
    with_adjustment,
)
from evenhand.analyses.comparison.paired import (
    auroc_change,
    change,
    mean_change,
    rate_change,
    ratio_change,
)
from evenhand.analyses.comparison.results import Change, Comparison, Movement
from evenhand.analyses.counterfactuals import scores
from evenhand.analyses.counterfactuals.analysis import CounterfactualAnalysis
from evenhand.analyses.groups.metrics import reports_classes
from evenhand.analyses.groups.results import Group, GroupAnalysis, has_ratio
from evenhand.models.blackbox import describe
from evenhand.models.decisions import Decisions
from evenhand.records import Bools, Estimate, Floats
from evenhand.stats import intervals
from evenhand.stats.randomness import stream
from evenhand.subject.grouping import Grouping
from evenhand.subject.labelled_side import LabelledSide, labelled_side
from evenhand.subject.subject import Subject
from evenhand.text.wording import series

_NEED_NO_OUTCOMES = ("approval_rate", "mean_prediction")
_NEED_BOTH_SIDES = ("false_positive_rate", "false_negative_rate", "expected_cost", "error_rate")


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
    subject = first.subject
    rng = stream(subject.definition.seed, "comparison", name)
    before = first.decisions.approved
    after = second.decisions.approved
    labelled = labelled_side(subject, first.decisions)
    everyone = np.ones(len(subject.frame), dtype=bool)
    changes = list(_row_changes(first, second, everyone, labelled, rng))
    if labelled is None:
        changes += _ranking_change(first, second)
    changes += _score_changes(first, second, rng)
    movements = []
    lacking = []
    for group in analysis.groups:
        grouping = next(one for one in groupings if one.name == group.grouping)
        members = grouping.members(group.group)
        names = {"grouping": group.grouping, "group": group.group}
        if before is not None and after is not None:
            gain = int((after & ~before & members).sum())
            lose = int((before & ~after & members).sum())
            movements.append(Movement(**names, n=group.n, gain=gain, lose=lose))
            if has_ratio(group):
                reference = grouping.members(group.compared_with)
                changes.append(ratio_change(before, after, members, reference, rng, **names))
        if not group.is_sufficient:
            continue
        own_side = labelled or _side_of(group, first)
        found = list(_row_changes(first, second, members, own_side, rng, **names))
        supported = [one for one in found if _is_supported(one, group)]
        if labelled is None and (own_side or supported != found):
            lacking.append(f"{group.grouping}: {group.group}")
        changes += supported
        changes += _burden_change(first, second, members, rng, **names)
    assert second.subject.model is not None
    family = possible_comparisons(analysis) * len(set(subject.definition.compare))
    return Comparison(
        model=name,
        description=describe(second.subject.model.estimator),
        changes=tuple(with_adjustment(changes, family)),
        movements=tuple(movements),
        withheld=tuple(_withheld(labelled, lacking)),
    )


def _is_supported(change: Change, group: Group) -> bool:
    """A figure that needs outcomes is compared only where the group's own metrics give it."""
    if change.measure == "error_rate" and group.metrics.expected_cost is not None:
        # Recorded decisions have no classes, though the models' answers do.
        return True
    return change.measure in _NEED_NO_OUTCOMES or getattr(group.metrics, change.measure) is not None


def _side_of(group: Group, contender: Contender) -> LabelledSide | None:
    """The only side with outcomes in this group, where that is so of it alone."""
    side = group.outcomes_known_for
    if side is None:
        return None
    decisions = (contender.subject.record or contender).decisions
    return LabelledSide(side, np.asarray(decisions.approved == (side == "approved")))


def _withheld(labelled: LabelledSide | None, lacking: Sequence[str]) -> Iterator[str]:
    if labelled is not None:
        side = labelled.side
        yield (
            f"Error rates, cost and AUROC are withheld, since {one_sided_in_words(side)}. Any "
            f"other figure that needs outcomes is among the {side}."
        )
    if lacking:
        yield f"Some figures are withheld for want of outcomes in {series(lacking)}."


def _ranking_change(first: Contender, second: Contender) -> Iterator[Change]:
    truth = first.subject.truth
    before = first.decisions.banded_score
    after = second.decisions.banded_score
    if truth is not None and truth.good is not None and before is not None and after is not None:
        sign = first.subject.rule.better_direction or 1
        known = truth.known
        yield auroc_change(truth.good[known], sign * before[known], sign * after[known])


def _row_changes(
    first: Contender,
    second: Contender,
    rows: Bools,
    labelled: LabelledSide | None,
    rng: np.random.Generator,
    **names: str,
) -> Iterator[Change]:
    """Every measure that is a mean over rows. With a `labelled` side, outcomes count only there."""
    theirs = _by_row(second)
    for measure, (counts, values) in _by_row(first).items():
        if measure not in theirs or (labelled is not None and measure in _NEED_BOTH_SIDES):
            continue
        chosen = rows & counts
        if labelled is not None and measure not in _NEED_NO_OUTCOMES:
            chosen &= labelled.rows
        make: Callable[..., Change] = rate_change if values.dtype == bool else mean_change
        yield make(measure, values[chosen], theirs[measure][1][chosen], rng, **names)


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
        values = _values(getattr(one.scores, name) for one in both)
        yield change(name, *values, after - before, len(first.search.rows))
    for grouping in first.search.scores.fairness:
        yield change(
            "fairness",
            *_values(one.scores.fairness.get(grouping) for one in both),
            None,
            len(first.search.rows),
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
    yield change("burden", before, after, draws, int(mine.sum()), **names)


def _values(estimates: Iterable[Estimate | None]) -> tuple[float | None, float | None]:
    before, after = (None if estimate is None else estimate.value for estimate in estimates)
    return before, after
