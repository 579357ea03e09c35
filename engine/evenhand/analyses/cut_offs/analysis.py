"""Approvals, cost and impact ratios at every cut-off. One cut-off applies to everyone."""

from collections.abc import Sequence
from dataclasses import replace

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import Analysis, Pace
from evenhand.analyses.cut_offs.closing_search import ClosingSearch
from evenhand.analyses.cut_offs.results import CutOffCurves, RatioCurve
from evenhand.analyses.cut_offs.scale import Scale, costs, has_ratios, rates_by_threshold, scale_of
from evenhand.analyses.groups.analysis import measured_groups
from evenhand.analyses.groups.results import GroupAnalysis, GroupingSummary
from evenhand.analyses.stored import AnalysisResults
from evenhand.errors import UnavailableError
from evenhand.models.decisions import Decisions
from evenhand.records import Estimate
from evenhand.stats.estimator import OWN_RATIO, estimate_ratio
from evenhand.stats.outcome_table import one_sided_in_words
from evenhand.subject.labelled_side import labelled_side
from evenhand.subject.outcomes import has_both_outcomes
from evenhand.subject.population import GroupedEvidence, Population
from evenhand.subject.subject import Subject


def analyse_cut_offs(
    subject: Subject, decisions: Decisions, population: Population, analysis: GroupAnalysis
) -> CutOffCurves | None:
    """Cut the scores at each threshold. Returns None without a score that has a better side."""
    scale = scale_of(subject, decisions)
    if scale is None:
        return None
    definition = subject.definition
    withheld = _why_no_costs(subject, decisions, population)
    search = None
    if decisions.approved is not None:
        search = ClosingSearch(scale, decisions.approved, population, definition, not withheld)
    curves = []
    for summary in analysis.groupings:
        found = _ratio_curves(scale, population, summary, definition.seed)
        curves += search.with_closings(found) if search else found
    return CutOffCurves(
        key=scale.cut_off.key,
        quantity=scale.quantity,
        own=scale.own_threshold,
        thresholds=tuple(scale.thresholds.tolist()),
        approval_rates=tuple(rate.value for rate in scale.approvals(population.everyone)),
        costs=None if withheld else costs(scale, population, definition.costs),
        groups=tuple(curves),
        costs_withheld=withheld,
    )


def _why_no_costs(subject: Subject, decisions: Decisions, population: Population) -> str | None:
    """Say why the outcomes that there are cannot price a cut-off, if that is so."""
    truth = subject.truth
    if truth is None or truth.good is None:
        return None
    if labelled := labelled_side(subject, decisions):
        return one_sided_in_words(labelled.side)
    if not has_both_outcomes(
        population.everyone.where(truth.known), truth, subject.definition.small_n
    ):
        return "too few rows have each outcome"
    return None


def _ratio_curves(
    scale: Scale, population: Population, summary: GroupingSummary, seed: int
) -> list[RatioCurve]:
    """Give each sufficient group the ratios that audits with these cut-offs would give it."""
    grouping = population.grouping(summary.name)
    points = rates_by_threshold(scale, population, summary.name)
    is_sufficient = points[0].is_sufficient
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
            rows=points[0].evidence[index].rows,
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
        if not has_ratios(point):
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
        raise UnavailableError("there is no score that ranks rows from worse to better")
    return AnalysisResults(cut_offs=curves)


CUT_OFFS = Analysis(name="cut_offs", title="Other cut-offs", run=_run, pace=Pace.QUICK)
