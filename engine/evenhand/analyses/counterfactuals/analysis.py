"""The counterfactual analysis: choose the rows, search, and score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenhand.analyses.counterfactuals.describing import describe
from evenhand.analyses.counterfactuals.planning import Plan, plan_search
from evenhand.analyses.counterfactuals.results import Counterfactual, Scores, SearchSummary
from evenhand.analyses.counterfactuals.solving import solve
from evenhand.analyses.counterfactuals.summary import RowScores, Searched, summarise
from evenhand.models.decisions import decide
from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.execution import Executor
from evenhand.search.goals import BETTER, set_goals
from evenhand.stats.randomness import stream
from evenhand.stats.sampling import stratified_sample
from evenhand.subject.grouping import Grouping
from evenhand.subject.subject import Subject

DEFAULT_ROWS = 2000


@dataclass(frozen=True)
class CounterfactualAnalysis:
    counterfactuals: tuple[Counterfactual, ...]
    explained: tuple[Counterfactual, ...]
    scores: Scores
    summary: SearchSummary
    search_seconds: float
    # The rows searched, their weights, and what each adds to the scores.
    rows: Ints
    weights: Floats
    by_row: RowScores


def analyse_counterfactuals(
    subject: Subject,
    groupings: Sequence[Grouping],
    executor: Executor,
    like: CounterfactualAnalysis | None = None,
) -> CounterfactualAnalysis:
    """`like` is another model's analysis, whose rows are then taken."""
    executor.progress("Reading the model's structure", 0, 1)
    plan = plan_search(subject, subject.further_rows)
    searcher, shift = plan.searcher, plan.shift
    goals = set_goals(subject.rule, subject.decisions, shift or 0)
    declined = np.zeros(len(subject.frame), dtype=bool)
    declined[goals.row[goals.direction == BETTER]] = True
    if subject.decisions.approved is not None:
        declined &= ~subject.decisions.approved

    scope, rows, weights = (
        (like.summary.scope, like.rows, like.weights)
        if like
        else _choose_rows(subject, groupings, declined)
    )
    goals = goals.take(np.isin(goals.row, rows))
    origin = subject.matrix[goals.row]
    solved = solve(searcher, origin, goals, executor, subject.fingerprint)
    entries = describe(searcher.oracle, origin, goals, solved.solutions)
    searched = Searched(scope, rows, weights, declined, entries, plan.method, plan.reason, shift)
    scores, summary, by_row = summarise(subject, groupings, searcher.constraints, searched)
    further = (
        explain(subject, plan, subject.further_rows, executor) if len(subject.further_rows) else ()
    )
    return CounterfactualAnalysis(
        entries, further, scores, summary, solved.seconds, rows, weights, by_row
    )


def explain(
    subject: Subject, plan: Plan, matrix: Floats, executor: Executor
) -> tuple[Counterfactual, ...]:
    """Counterfactuals for rows that are not in the data, and count towards no score."""
    assert subject.model is not None
    decisions = decide(subject.model, subject.rule, subject.schema.decode(matrix))
    goals = set_goals(subject.rule, decisions, plan.shift or 0)
    solved = solve(plan.searcher, matrix[goals.row], goals, executor, subject.fingerprint)
    return describe(plan.searcher.oracle, matrix[goals.row], goals, solved.solutions)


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
