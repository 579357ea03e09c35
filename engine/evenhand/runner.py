"""Runs the analyses that a definition asks for, in order, and gathers them into an Audit."""

from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import get_args

from evenhand.analyses.alternatives.analysis import ALTERNATIVES
from evenhand.analyses.amounts.analysis import AMOUNTS
from evenhand.analyses.comparison.analysis import COMPARISON
from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import Analysis, Pace
from evenhand.analyses.controls.analysis import CONTROLS
from evenhand.analyses.counterfactuals.analysis import COUNTERFACTUALS
from evenhand.analyses.cut_offs.analysis import CUT_OFFS
from evenhand.analyses.drivers.analysis import DRIVERS
from evenhand.analyses.forecast import duration_in_words, needs_helpers
from evenhand.analyses.groups.analysis import GROUPS
from evenhand.analyses.history.analysis import HISTORY
from evenhand.analyses.local_law_144.analysis import LOCAL_LAW_144
from evenhand.analyses.performance.analysis import PERFORMANCE
from evenhand.analyses.policy.analysis import POLICY
from evenhand.analyses.population.analysis import POPULATION
from evenhand.analyses.proxies.analysis import PROXIES
from evenhand.analyses.reasons.analysis import REASONS
from evenhand.analyses.reconciliation.analysis import RECONCILIATION
from evenhand.analyses.rules.analysis import RULES
from evenhand.analyses.since.analysis import SINCE
from evenhand.analyses.since.earlier import previous_audit
from evenhand.analyses.since.snapshot import take_snapshot
from evenhand.analyses.views import UNWEIGHTED
from evenhand.analyses.weak_spots.analysis import WEAK_SPOTS
from evenhand.definition import Definition
from evenhand.errors import UnavailableError
from evenhand.records import Finding, Level, NotAssessed
from evenhand.report.matters.gathering import gather_matters
from evenhand.report.number import numbered
from evenhand.report.responses import with_responses_of
from evenhand.report.views import VIEWS
from evenhand.result import Audit, words_of
from evenhand.runtime.execution import Executor
from evenhand.subject.input_findings import input_findings
from evenhand.subject.inputs import Inputs
from evenhand.subject.named_columns import require_named_columns
from evenhand.subject.recorded_findings import recorded_findings
from evenhand.subject.scope import describe_scope
from evenhand.text.retelling import retold

# In the order of their findings, within each level.
ANALYSES = (
    RECONCILIATION,
    SINCE,
    HISTORY,
    GROUPS,
    CONTROLS,
    AMOUNTS,
    POPULATION,
    PERFORMANCE,
    WEAK_SPOTS,
    LOCAL_LAW_144,
    PROXIES,
    COUNTERFACTUALS,
    DRIVERS,
    REASONS,
    CUT_OFFS,
    ALTERNATIVES,
    COMPARISON,
    RULES,
    POLICY,
)


def run_audit(definition: Definition, inputs: Inputs, executor: Executor) -> Audit:
    """Run every analysis that the definition asks for."""
    *_, finished = audit_in_stages(definition, inputs, executor)
    return finished


def audit_in_stages(definition: Definition, inputs: Inputs, executor: Executor) -> Iterator[Audit]:
    """Yield the audit so far: after every check of the inputs, and then after each analysis."""
    executor.progress("Checking the model and the data", 0, 1)
    context = AuditContext(definition, inputs, executor)
    with executor.waking_helpers(_load_engine if needs_helpers(definition, inputs) else None):
        analyses = _checked_analyses(context)
        # The side process takes one step, and the later analyses have the longer ones.
        begun = [analysis.name for analysis in reversed(analyses) if analysis.begin(context)]
        audit = _empty_audit(context)
        subject = context.subject
        about_inputs = [*input_findings(subject, inputs), *recorded_findings(subject)]
        for analysis in in_running_order(analyses, last=begun):
            audit = _with_findings(audit, definition, about_inputs)
            yield audit
            audit = _with_results(audit, analysis, context)
    audit = audit.model_copy(update={"snapshot": take_snapshot(context)})
    # The audit must not show which of them waited for the side process.
    audit = audit.model_copy(update={"analyses": tuple(analysis.name for analysis in analyses)})
    yield numbered(_with_findings(audit, definition, about_inputs))


def _load_engine() -> None:
    """Do nothing. A helper process that is sent this function imports the whole engine."""


def _checked_analyses(context: AuditContext) -> list[Analysis]:
    """Check every input, and return the analyses to run, in their order."""
    _ = context.population, context.probable_groupings
    require_named_columns(context.subject)
    asked = [
        analysis
        for analysis in ANALYSES
        if not context.definition.turns_off(analysis.name) and analysis.applies(context)
    ]
    ordered = in_running_order(asked)
    for analysis in ordered:
        analysis.check(context)
    subject = context.subject
    executor = context.executor
    if executor.is_watched:
        group_counts = [len(grouping.labels) for grouping in context.population.groupings]
        duration = duration_in_words(
            subject.model, subject.frame, context.definition, executor.jobs, group_counts
        )
        executor.progress(f"Pre-flight passed. The audit should take {duration}", 0, 1)
    return ordered


def in_running_order(analyses: Sequence[Analysis], last: Sequence[str] = ()) -> list[Analysis]:
    """Put the quick analyses first and these last, but each after those whose results it uses."""
    waiting = sorted(analyses, key=lambda one: (one.pace == Pace.LAST, one.name in last, one.pace))
    ordered = []
    while waiting:
        unfinished = {analysis.name for analysis in waiting}
        ready = next(analysis for analysis in waiting if unfinished.isdisjoint(analysis.after))
        waiting.remove(ready)
        ordered.append(ready)
    return ordered


def _empty_audit(context: AuditContext) -> Audit:
    public = context.definition.without_secrets()
    if public.previous:
        public = with_responses_of(previous_audit(context), public)
    return Audit(
        title=public.title,
        definition=public.as_keys(),
        settings=public.as_resolved_keys(),
        scope=describe_scope(
            context.subject, context.inputs, context.population, context.decisions
        ),
    )


def _with_results(audit: Audit, analysis: Analysis, context: AuditContext) -> Audit:
    """Run one analysis, and add its results or the reason why it has none."""
    started = perf_counter()
    try:
        for need in analysis.needs:
            if not need.is_met(context):
                raise UnavailableError(need.lack)
        results = analysis.run(context, audit)
        update = {name: getattr(results, name) for name in results.model_fields_set}
    except UnavailableError as error:
        update = {"unavailable": audit.unavailable | {analysis.name: str(error)}}
    own_seconds = {analysis.name: perf_counter() - started}
    update["seconds"] = audit.seconds | own_seconds | update.get("seconds", {})
    update["analyses"] = (*audit.analyses, analysis.name)
    return audit.model_copy(update=update)


def _with_findings(audit: Audit, definition: Definition, about_inputs: Sequence[Finding]) -> Audit:
    """Add the findings in order of importance, their matters, and what could not be assessed."""
    findings = list(about_inputs)
    not_assessed: list[NotAssessed] = []
    for analysis in ANALYSES:
        name = analysis.name
        if text := _omission_in_words(analysis, audit, definition):
            not_assessed.append(NotAssessed(id=name, section=name, text=text))
        else:
            findings += _labelled(analysis, audit, definition)
            not_assessed += analysis.not_assessed(audit, definition)
    findings.sort(key=lambda finding: get_args(Level).index(finding.level))
    audit = audit.model_copy(
        update={"findings": tuple(findings), "not_assessed": tuple(not_assessed)}
    )
    return audit.model_copy(update={"summary": gather_matters(audit)})


def _labelled(analysis: Analysis, audit: Audit, definition: Definition) -> Iterator[Finding]:
    """The analysis's findings, each of which says so if it leaves the weights out."""
    view = next(view for view in VIEWS if view.name == analysis.name)
    caveat = view.weighting_in_words(audit) if view.weighting == UNWEIGHTED else ""
    for finding in analysis.findings(audit, definition):
        detail = f"{finding.detail} {caveat}".strip() if caveat else finding.detail
        yield finding.model_copy(update={"detail": detail})


def _omission_in_words(analysis: Analysis, audit: Audit, definition: Definition) -> str:
    """The sentence that says why an analysis has no results. Empty if none is needed."""
    title = analysis.title
    if definition.turns_off(analysis.name) and analysis.is_missed:
        text = f"The audit was not asked to assess {title[0].lower()}{title[1:]}."
    elif lack := audit.unavailable.get(analysis.name):
        text = f"{title} could not be assessed, since {lack}."
    else:
        return ""
    return retold(text, words_of(audit))
