"""From each row's counterfactuals to the figures for the model and for each group."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenhand.analyses.counterfactuals import scores
from evenhand.analyses.counterfactuals.constraints import Constraints, Limits
from evenhand.analyses.counterfactuals.results import (
    Counterfactual,
    FeatureUse,
    Scores,
    SearchSummary,
)
from evenhand.data.schema import Feature
from evenhand.records import Bools, Floats, Ints
from evenhand.search.space import mean_pair_distance
from evenhand.stats import intervals
from evenhand.stats.randomness import stream
from evenhand.subject.grouping import Grouping
from evenhand.subject.outcomes import is_sufficient
from evenhand.subject.subject import Subject
from evenhand.text.wording import spell


@dataclass(frozen=True)
class Searched:
    scope: Literal["all", "declined", "sample"]
    rows: Ints
    weights: Floats
    # For every row of the data, whether it bears a burden.
    declined: Bools
    entries: Sequence[Counterfactual]
    method: Literal["search", "exact"]
    reason: str | None
    shift: float | None


@dataclass(frozen=True)
class RowScores:
    """By row searched; NaN where the row does not count."""

    distance: Floats
    points: Floats
    burden: Floats
    declined_distances: scores.DeclinedDistances


def summarise(
    subject: Subject, groupings: Sequence[Grouping], constraints: Constraints, searched: Searched
) -> tuple[Scores, SearchSummary, RowScores]:
    seed, rng = subject.definition.seed, stream(subject.definition.seed, "scores")
    firsts = [entry for entry in searched.entries if entry.option == 1]
    largest = max((entry.distance for entry in firsts if entry.distance), default=np.nan)
    nearest = _nearest_by_row(firsts)
    is_found = np.isin(searched.rows, list(nearest))
    found = [nearest[row] for row in searched.rows[is_found]]
    changes = np.array([len(entry.steps) for entry in found], dtype=int)
    found_weights = searched.weights[is_found]

    declined_distances = _declined_distances(searched, firsts, largest)
    by_row = RowScores(
        distance=np.full(len(searched.rows), largest),
        points=np.full(len(searched.rows), np.nan),
        burden=np.zeros(len(searched.rows)),
        declined_distances=declined_distances,
    )
    by_row.distance[is_found] = [entry.distance for entry in found]
    by_row.points[is_found] = scores.explainability_points(changes)
    mean_distance = intervals.mean(by_row.distance, rng, searched.weights) if found else None
    typical = mean_pair_distance(constraints.space, subject.matrix, _decision_codes(subject))

    by_row.burden[np.searchsorted(searched.rows, declined_distances.rows)] = (
        declined_distances.distance
    )
    burdens, fairness, baselines = [], {}, []
    for grouping in groupings if subject.rule.has_approval or subject.rule.better_direction else ():
        own = []
        for place in range(len(grouping.labels)):
            rows = np.flatnonzero(grouping.codes == place)
            sufficient = is_sufficient(rows, subject.truth, subject.definition.small_n)
            own.append(scores.group_burden(declined_distances, grouping, place, sufficient, seed))
        scored = scores.fairness_score(declined_distances, grouping, own, seed)
        burdens += own
        fairness[grouping.name] = scored[0] if scored else None
        baselines += [scored[1]] if scored else []

    counts = np.bincount(changes.clip(max=6), found_weights, minlength=7)[1:]
    summary = SearchSummary(
        method=searched.method,
        reason=searched.reason,
        scope=searched.scope,
        rows=len(searched.rows),
        statuses=dict(sorted(Counter(entry.status for entry in firsts).items())),
        rows_without_counterfactual=int((~is_found).sum()),
        shift=searched.shift,
        mean_distance=mean_distance,
        typical_distance=typical,
        mean_changes=intervals.mean(changes.astype(float), rng, found_weights),
        change_counts=tuple((counts / counts.sum()).tolist()) if found else (),
        features=_feature_use(subject, constraints, searched, firsts),
        burdens=tuple(burdens),
        baselines=tuple(baselines),
    )
    return (
        Scores(
            robustness=scores.robustness(mean_distance, typical)
            if mean_distance and typical
            else None,
            explainability=scores.explainability(changes, found_weights, rng),
            fairness=fairness,
        ),
        summary,
        by_row,
    )


def _nearest_by_row(entries: Sequence[Counterfactual]) -> dict[int, Counterfactual]:
    """A row with a better and a worse counterfactual is as fragile as the nearer of them."""
    found = [entry for entry in entries if entry.distance is not None]
    return {entry.row: entry for entry in sorted(found, key=lambda entry: -(entry.distance or 0))}


def _decision_codes(subject: Subject) -> Ints:
    decisions = subject.decisions
    if subject.rule.order and decisions.predicted is not None:
        return decisions.predicted
    return np.zeros(len(subject.frame), int) if decisions.outcome is None else decisions.outcome


def _declined_distances(
    searched: Searched, entries: Sequence[Counterfactual], largest: float
) -> scores.DeclinedDistances:
    ways_out = [e for e in entries if e.direction == "better" and searched.declined[e.row]]
    rows = np.array([entry.row for entry in ways_out], dtype=int)
    distance = np.array([entry.distance or largest for entry in ways_out], dtype=float)
    proved = [np.inf if entry.lower_bound is None else entry.lower_bound for entry in ways_out]
    return scores.DeclinedDistances(
        declined=searched.declined,
        rows=rows,
        distance=distance,
        lower_bound=np.minimum(proved, distance),
        is_found=np.array([entry.distance is not None for entry in ways_out], dtype=bool),
        weights=searched.weights[np.searchsorted(searched.rows, rows)],
    )


def _feature_use(
    subject: Subject,
    constraints: Constraints,
    searched: Searched,
    entries: Sequence[Counterfactual],
) -> tuple[FeatureUse, ...]:
    weight = dict(zip(searched.rows.tolist(), searched.weights.tolist(), strict=True))

    def shares(chosen: Sequence[Counterfactual]) -> dict[str, float]:
        total = sum(weight[entry.row] for entry in chosen)
        used = dict.fromkeys(subject.schema.names if chosen else [], 0.0)
        for entry in chosen:
            for step in entry.steps:
                used[step.feature] += weight[entry.row]
        return {name: amount / total for name, amount in used.items()}

    found = [entry for entry in entries if entry.steps]
    overall, better = shares(found), shares([e for e in found if e.direction == "better"])
    return tuple(
        FeatureUse(
            feature=feature.name,
            constraint=_in_words(feature, limits),
            share=overall.get(feature.name),
            share_of_better=better.get(feature.name),
        )
        for feature, limits in zip(subject.schema.features, constraints.limits, strict=True)
    )


def _in_words(feature: Feature, limits: Limits) -> str:
    if limits.change == "never":
        return "frozen"
    if feature.is_category and len(limits.choices) == len(feature.categories):
        parts = ["any category"]
    elif limits.choices:
        parts = ["one of " + ", ".join(spell(feature.value(value)) for value in limits.choices)]
    else:
        parts = [feature.span(limits.low, limits.high)]
    if limits.change != "any":
        parts.append(f"only {limits.change}")
    if limits.within is not None:
        parts.append(f"within {spell(limits.within * 100)}%")
    return "; ".join(parts)
