"""From each row's counterfactuals to the figures for the model and for each group."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenhand.analyses.counterfactuals import scores
from evenhand.analyses.counterfactuals.burden import DeclinedDistances, fairness_score, group_burden
from evenhand.analyses.counterfactuals.constraints import Constraints, Limits
from evenhand.analyses.counterfactuals.results import (
    Burden,
    Counterfactual,
    FairnessBaseline,
    FeatureUse,
    Scores,
    SearchSummary,
    SpecialCodes,
    Unproved,
)
from evenhand.data.schema import Feature
from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.search.space import mean_pair_distance
from evenhand.stats import intervals
from evenhand.stats.randomness import stream
from evenhand.subject.population import Population
from evenhand.subject.subject import Subject
from evenhand.text.wording import spell


@dataclass(frozen=True)
class Searched:
    """The rows that were searched, how, and what was found for them."""

    scope: Literal["all", "declined", "sample"]
    rows: Ints
    weights: Floats
    # For every row of the data, whether it bears a burden.
    declined: Bools
    entries: Sequence[Counterfactual]
    method: Literal["search", "exact"]
    reason: str | None
    shift: float | None
    is_cut_to_budget: bool


@dataclass(frozen=True)
class RowScores:
    """What each searched row adds to the scores; NaN where the row does not count."""

    distance: Floats
    points: Floats
    burden: Floats
    declined_distances: DeclinedDistances


def summarise(
    subject: Subject, population: Population, constraints: Constraints, searched: Searched
) -> tuple[Scores, SearchSummary, RowScores]:
    """Work out the scores and each group's burden from the rows' nearest counterfactuals."""
    rng = stream(subject.definition.seed, "scores")
    firsts = [entry for entry in searched.entries if entry.option == 1]
    nearest = _nearest_by_row(firsts)
    is_found = np.isin(searched.rows, list(nearest))
    found = [nearest[row] for row in searched.rows[is_found]]
    changes = np.array([len(entry.steps) for entry in found], dtype=int)
    found_weights = searched.weights[is_found]
    by_row = _row_scores(searched, firsts, found, is_found)
    burdens, fairness, baselines = _burdens(subject, population, by_row.declined_distances)

    mean_distance = intervals.mean(by_row.distance, rng, searched.weights) if found else None
    typical = mean_pair_distance(constraints.space, subject.matrix, _decision_codes(subject))
    most_changes = len(scores.EXPLAINABILITY_POINTS)
    counts = np.bincount(changes.clip(max=most_changes), found_weights, most_changes + 1)[1:]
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
        is_cut_to_budget=searched.is_cut_to_budget,
        unproved=_unproved(firsts) if searched.method == "exact" else None,
        unlisted_categories=subject.unlisted_categories,
        special_codes=_special_codes(subject, firsts),
    )
    robustness = scores.robustness(mean_distance, typical) if mean_distance and typical else None
    explainability = scores.explainability(changes, found_weights, rng)
    overall = Scores(robustness=robustness, explainability=explainability, fairness=fairness)
    return overall, summary, by_row


def _special_codes(subject: Subject, firsts: Sequence[Counterfactual]) -> tuple[SpecialCodes, ...]:
    """For each feature with special codes, count the changes that enter and leave one."""
    counted = []
    for name, codes in subject.special_codes.items():
        if not codes:
            continue
        steps = [step for entry in firsts for step in entry.steps if step.feature == name]
        entering = sum(step.after in codes for step in steps)
        leaving = sum(step.before in codes for step in steps)
        counted.append(
            SpecialCodes(feature=name, codes=tuple(codes), entering=entering, leaving=leaving)
        )
    return tuple(counted)


def _unproved(firsts: Sequence[Counterfactual]) -> Unproved | None:
    """How far the counterfactuals that were not proved nearest lie above their bounds."""
    found = [entry for entry in firsts if entry.status == "found"]
    if not found:
        return None
    return Unproved(
        mean_distance=float(np.mean([entry.distance or 0 for entry in found])),
        mean_lower_bound=float(np.mean([entry.lower_bound or 0 for entry in found])),
    )


def _row_scores(
    searched: Searched,
    firsts: Sequence[Counterfactual],
    found: Sequence[Counterfactual],
    is_found: Bools,
) -> RowScores:
    """Score each searched row. One with no counterfactual counts at the largest distance found."""
    largest = max((entry.distance for entry in firsts if entry.distance), default=np.nan)
    distance = np.full(len(searched.rows), largest)
    distance[is_found] = [entry.distance for entry in found]
    points = np.full(len(searched.rows), np.nan)
    changes = np.array([len(entry.steps) for entry in found], dtype=int)
    points[is_found] = scores.explainability_points(changes)
    declined = _declined_distances(searched, firsts, largest)
    burden = np.zeros(len(searched.rows))
    burden[np.searchsorted(searched.rows, declined.rows)] = declined.distance
    return RowScores(distance, points, burden, declined)


def _burdens(
    subject: Subject, population: Population, distances: DeclinedDistances
) -> tuple[list[Burden], dict[str, Estimate | None], list[FairnessBaseline]]:
    """Give each group its burden, and each grouping its fairness score with its baseline."""
    if not subject.rule.has_approval and not subject.rule.better_direction:
        return [], {}, []
    seed = subject.definition.seed
    burdens = []
    fairness: dict[str, Estimate | None] = {}
    baselines = []
    for grouping in population.groupings:
        of_groups = [
            group_burden(distances, population, grouping.name, label, seed)
            for label in grouping.labels
        ]
        burdens += of_groups
        fairness[grouping.name] = None
        if scored := fairness_score(distances, population, of_groups, seed):
            fairness[grouping.name], baseline = scored
            baselines.append(baseline)
    return burdens, fairness, baselines


def _nearest_by_row(entries: Sequence[Counterfactual]) -> dict[int, Counterfactual]:
    """Keep each row's nearer counterfactual, where it has both a better and a worse one."""
    found = [entry for entry in entries if entry.distance is not None]
    farthest_first = sorted(found, key=lambda entry: -(entry.distance or 0))
    return {entry.row: entry for entry in farthest_first}


def _decision_codes(subject: Subject) -> Ints:
    decisions = subject.decisions
    if subject.rule.order and decisions.predicted is not None:
        return decisions.predicted
    return np.zeros(len(subject.frame), int) if decisions.outcome is None else decisions.outcome


def _declined_distances(
    searched: Searched, entries: Sequence[Counterfactual], largest: float
) -> DeclinedDistances:
    ways_out = [
        entry for entry in entries if entry.direction == "better" and searched.declined[entry.row]
    ]
    rows = np.array([entry.row for entry in ways_out], dtype=int)
    distance = np.array([entry.distance or largest for entry in ways_out], dtype=float)
    proved = [np.inf if entry.lower_bound is None else entry.lower_bound for entry in ways_out]
    return DeclinedDistances(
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
    overall = shares(found)
    better = shares([entry for entry in found if entry.direction == "better"])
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
