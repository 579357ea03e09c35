"""The counterfactual analysis: choose the rows, search, and score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from evenhand.counterfactuals.constraints import Constraints, build_constraints
from evenhand.counterfactuals.genetic import Donors
from evenhand.counterfactuals.goals import BETTER, Goals, Oracle, set_goals
from evenhand.counterfactuals.results import (
    Counterfactual,
    Direction,
    Scores,
    SearchSummary,
    Status,
    Step,
)
from evenhand.counterfactuals.solving import Searcher, Solution, solve
from evenhand.counterfactuals.summary import Searched, summarise
from evenhand.execution import Executor
from evenhand.groups.grouping import Grouping
from evenhand.randomness import stream
from evenhand.records import Bools, Floats, Ints, Scalar
from evenhand.sampling import stratified_sample
from evenhand.subject import Subject

DEFAULT_ROWS = 2000
DONOR_ROWS = 2000


@dataclass(frozen=True)
class CounterfactualAnalysis:
    counterfactuals: tuple[Counterfactual, ...]
    scores: Scores
    summary: SearchSummary
    search_seconds: float


def constraints_of(subject: Subject) -> Constraints:
    definition = subject.definition
    return build_constraints(
        subject.schema,
        subject.matrix,
        definition.features,
        subject.protected_places,
        definition.counterfactuals,
    )


def analyse_counterfactuals(
    subject: Subject, groupings: Sequence[Grouping], executor: Executor
) -> CounterfactualAnalysis:
    searcher, shift = make_searcher(subject), outcome_shift(subject)
    goals = set_goals(subject.rule, subject.decisions, shift or 0)
    declined = np.zeros(len(subject.frame), dtype=bool)
    declined[goals.row[goals.direction == BETTER]] = True
    if subject.decisions.approved is not None:
        declined &= ~subject.decisions.approved

    scope, rows, weights = _choose_rows(subject, groupings, declined)
    goals = goals.take(np.isin(goals.row, rows))
    origin = subject.matrix[goals.row]
    solved = solve(searcher, origin, goals, executor, subject.fingerprint)
    entries = describe(searcher.oracle, origin, goals, solved.solutions)
    searched = Searched(scope, rows, weights, declined, entries, "search", None, shift)
    scores, summary = summarise(subject, groupings, searcher.constraints, searched)
    return CounterfactualAnalysis(entries, scores, summary, solved.seconds)


def make_searcher(subject: Subject) -> Searcher:
    assert subject.model is not None
    seed = subject.definition.seed
    oracle = Oracle(subject.model, subject.rule, subject.schema)
    rows = stream(seed, "donors").permutation(len(subject.frame))[:DONOR_ROWS]
    donors = Donors(subject.matrix[rows], oracle.ask(subject.matrix[rows]))
    support, predicted = donors.reading.support, donors.reading.predicted
    if support is not None and (support.argmax(axis=1) == predicted).all():
        oracle = replace(oracle, is_quick=True)
    return Searcher(oracle, constraints_of(subject), donors, seed)


def outcome_shift(subject: Subject) -> float | None:
    """How far a prediction must move, for a regression with no fixed threshold."""
    values, truth = subject.decisions.value, subject.truth
    if values is None or subject.rule.cut_off is not None:
        return None
    if truth is not None and truth.value is not None and truth.known.sum() > 1:
        values = truth.value[truth.known]
    spread = float(values.std(ddof=1)) if len(values) > 1 else 0.0
    return subject.definition.counterfactuals.shift * spread


def _choose_rows(
    subject: Subject, groupings: Sequence[Grouping], declined: Bools
) -> tuple[Literal["all", "declined", "sample"], Ints, Floats]:
    wanted, total = subject.definition.counterfactuals.rows or DEFAULT_ROWS, len(declined)
    if wanted == "declined":
        return "declined", np.flatnonzero(declined), np.ones(declined.sum())
    if wanted == "all" or int(wanted) >= total:
        return "all", np.arange(total), np.ones(total)
    strata = [2 * grouping.codes + declined for grouping in groupings] or [declined.astype(int)]
    rng = stream(subject.definition.seed, "rows")
    return "sample", *stratified_sample(strata, int(wanted), rng)


def describe(
    oracle: Oracle, origin: Floats, goals: Goals, solutions: Sequence[Solution]
) -> tuple[Counterfactual, ...]:
    """Solutions in the user's own columns and values."""
    features, entries = oracle.schema.features, []
    outcomes = _outcomes(oracle, origin, solutions)
    for solution, outcome in zip(solutions, outcomes, strict=True):
        own, moves = origin[solution.goal], solution.moves.items()
        steps = [
            Step(
                feature=features[place].name,
                before=features[place].value(own[place]),
                after=features[place].value(value),
            )
            for place, value in moves
        ]
        changes = {
            column: cell
            for place, value in moves
            for column, cell in features[place].cells(value).items()
            if cell != features[place].cells(own[place])[column]
        }
        entries.append(
            Counterfactual(
                row=int(goals.row[solution.goal]),
                direction=get_args(Direction)[goals.direction[solution.goal]],
                status=_status(solution),
                distance=solution.distance,
                lower_bound=solution.lower_bound,
                changes=changes,
                steps=tuple(steps),
                outcome=outcome if steps else None,
            )
        )
    return tuple(entries)


def _status(solution: Solution) -> Status:
    if solution.distance is None:
        return "impossible" if solution.lower_bound is None else "not_found"
    return "optimal" if solution.lower_bound == solution.distance else "found"


def _outcomes(oracle: Oracle, origin: Floats, solutions: Sequence[Solution]) -> list[Scalar | None]:
    rule = oracle.rule
    is_plain = rule.cut_off is not None or (len(rule.classes) == 2 and rule.has_approval)
    if not solutions or (is_plain and rule.task == "classification"):
        return [None] * len(solutions)
    rows = origin[[solution.goal for solution in solutions]]
    for row, solution in zip(rows, solutions, strict=True):
        row[list(solution.moves)] = list(solution.moves.values())
    reading = replace(oracle, is_quick=False).ask(rows)
    if reading.predicted is not None:
        return [rule.classes[place] if place >= 0 else None for place in reading.predicted]
    assert reading.value is not None
    return list(reading.value.tolist())
