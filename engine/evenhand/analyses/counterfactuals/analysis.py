"""The counterfactual analysis: choose the rows, search, and score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.contract import MODEL, Analysis
from evenhand.analyses.counterfactuals.burden import burden_contrasts
from evenhand.analyses.counterfactuals.compiling import begin_compiling
from evenhand.analyses.counterfactuals.describing import describe
from evenhand.analyses.counterfactuals.findings import counterfactual_findings, counterfactual_gaps
from evenhand.analyses.counterfactuals.planning import Plan, constraints_of, plan_search
from evenhand.analyses.counterfactuals.results import Burden, Counterfactual, Scores, SearchSummary
from evenhand.analyses.counterfactuals.solving import solve
from evenhand.analyses.counterfactuals.summary import RowScores, Searched, summarise
from evenhand.analyses.groups.analysis import measured_groups, pooled_contrasts
from evenhand.analyses.groups.results import Group
from evenhand.analyses.stored import AnalysisResults
from evenhand.data.table import Table
from evenhand.models.decisions import decide
from evenhand.records import Bools, Floats, Ints
from evenhand.runtime.execution import Executor
from evenhand.search.goals import BETTER, set_goals
from evenhand.stats.randomness import stream
from evenhand.stats.sampling import stratified_sample
from evenhand.subject.population import Population
from evenhand.subject.subject import Subject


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
    population: Population,
    executor: Executor,
    like: CounterfactualAnalysis | None = None,
) -> CounterfactualAnalysis:
    """Search and score. With `like`, another model's analysis, the same rows are searched."""
    executor.progress("Reading the model's structure", 0, 1)
    plan = plan_search(subject, subject.further_rows)
    searcher = plan.searcher
    goals = set_goals(subject.rule, subject.decisions, plan.shift or 0)
    declined = np.zeros(len(subject.frame), dtype=bool)
    declined[goals.row[goals.direction == BETTER]] = True
    if subject.decisions.approved is not None:
        declined &= ~subject.decisions.approved
    if like is None:
        scope, rows, inverse_chances = _choose_rows(
            subject, population, declined, searcher.budget.rows
        )
        weights = population.sample_weights(rows, inverse_chances)
        is_default = subject.definition.counterfactuals.rows is None
        is_cut = is_default and scope == "sample" and searcher.budget.is_large
    else:
        scope = like.summary.scope
        rows = like.rows
        weights = like.weights
        is_cut = like.summary.is_cut_to_budget

    goals = goals.take(np.isin(goals.row, rows))
    origin = subject.matrix[goals.row]
    solved = solve(searcher, origin, goals, executor, subject.fingerprint)
    entries = describe(searcher.oracle, origin, goals, solved.solutions)
    searched = Searched(
        scope, rows, weights, declined, entries, plan.method, plan.reason, plan.shift, is_cut
    )
    scores, summary, by_row = summarise(subject, population, searcher.constraints, searched)
    further: tuple[Counterfactual, ...] = ()
    if len(subject.further_rows):
        further = explain(subject, plan, subject.further_rows, executor)
    return CounterfactualAnalysis(
        entries, further, scores, summary, solved.seconds, rows, weights, by_row
    )


def explain(
    subject: Subject, plan: Plan, matrix: Floats, executor: Executor
) -> tuple[Counterfactual, ...]:
    """Find counterfactuals for rows that are not in the data, and count towards no score."""
    assert subject.model is not None
    decisions = decide(subject.model, subject.rule, subject.schema.decode(matrix))
    goals = set_goals(subject.rule, decisions, plan.shift or 0)
    solved = solve(plan.searcher, matrix[goals.row], goals, executor, subject.fingerprint)
    return describe(plan.searcher.oracle, matrix[goals.row], goals, solved.solutions)


def ways_to_approval(
    subject: Subject, plan: Plan, matrix: Floats, executor: Executor
) -> tuple[Counterfactual, ...]:
    """Find counterfactuals that approve those rows whose next better grade is still declined."""
    assert subject.model is not None
    rule = subject.rule
    if not rule.order or rule.cut_off is not None:
        return ()
    decisions = decide(subject.model, rule, subject.schema.decode(matrix))
    goals = set_goals(rule, decisions, shift=0)
    may_end_declined = (goals.wanted & ~rule.favourable_mask).any(axis=1)
    goals = goals.take((goals.direction == BETTER) & may_end_declined)
    goals = replace(goals, wanted=goals.wanted & rule.favourable_mask)
    solved = solve(plan.searcher, matrix[goals.row], goals, executor, subject.fingerprint)
    entries = describe(plan.searcher.oracle, matrix[goals.row], goals, solved.solutions)
    return tuple(entry.model_copy(update={"direction": "approval"}) for entry in entries)


def _choose_rows(
    subject: Subject, population: Population, declined: Bools, affordable: int
) -> tuple[Literal["all", "declined", "sample"], Ints, Floats]:
    """Return which rows are to be searched, those rows, and the inverses of their chances."""
    wanted = subject.definition.counterfactuals.rows or affordable
    total = len(declined)
    if wanted == "declined":
        return "declined", np.flatnonzero(declined), np.ones(declined.sum())
    if wanted == "all" or int(wanted) >= total:
        return "all", np.arange(total), np.ones(total)
    rng = stream(subject.definition.seed, "rows")
    rows, weights = stratified_sample(population.strata(declined), int(wanted), rng)
    return "sample", rows, weights


@once_per_audit
def searched_counterfactuals(context: AuditContext) -> CounterfactualAnalysis:
    """Search the audit's rows. There must be a model."""
    return analyse_counterfactuals(context.subject, context.population, context.executor)


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    found = searched_counterfactuals(context)
    burdens = found.summary.burdens
    distances = found.by_row.declined_distances
    contrasts = []
    for summary in measured_groups(context).groupings:
        contrasts += burden_contrasts(burdens, distances, context.population, summary)
    return AnalysisResults(
        groups=_with_burdens(earlier.groups, burdens),
        contrasts=pooled_contrasts(context, earlier, contrasts),
        scores=found.scores,
        search=found.summary,
        counterfactuals=_located(found.counterfactuals, context.inputs.table),
        explained=_located(found.explained, context.inputs.cases),
        seconds={"search": found.search_seconds},
    )


def _located(
    entries: tuple[Counterfactual, ...], table: Table | None
) -> tuple[Counterfactual, ...]:
    """Give each entry its row's position in the file, and its id."""
    if table is None or (table.ids is None and not table.left_out):
        return entries
    return tuple(entry.model_copy(update=table.located(entry.row)) for entry in entries)


def _with_burdens(groups: Sequence[Group], burdens: Sequence[Burden]) -> tuple[Group, ...]:
    """Put each group's burden among its other metrics."""
    by_group = {(entry.grouping, entry.group): entry.burden for entry in burdens}
    amended = []
    for group in groups:
        burden = by_group.get((group.grouping, group.group))
        metrics = group.metrics.model_copy(update={"burden": burden})
        amended.append(group.model_copy(update={"metrics": metrics}))
    return tuple(amended)


COUNTERFACTUALS = Analysis(
    name="counterfactuals",
    title="What would change a decision",
    run=_run,
    begin=begin_compiling,
    findings=counterfactual_findings,
    not_assessed=counterfactual_gaps,
    after=("groups",),
    applies=MODEL.is_met,
    check=lambda context: constraints_of(context.subject),
)
