"""Each group's ratio over saved audits, or over the months or quarters of one file."""

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import APPROVAL, Analysis, Need, Pace
from evenhand.analyses.groups.analysis import known_and_probable_groups
from evenhand.analyses.history.audits import by_audit, saved_audits
from evenhand.analyses.history.findings import history_findings, history_gaps
from evenhand.analyses.history.periods import by_date, row_periods
from evenhand.analyses.history.results import History, Period
from evenhand.analyses.history.slides import slides_in
from evenhand.analyses.stored import AnalysisResults
from evenhand.result import Audit
from evenhand.stats.ratio_change import Rate, ratio_estimate


def _with_ratios(history: History, references: dict[str, str]) -> History:
    periods = tuple(_period_with_ratios(period, references) for period in history.periods)
    return history.model_copy(update={"periods": periods, "references": references})


def _period_with_ratios(period: Period, references: dict[str, str]) -> Period:
    of_references = {
        rate.grouping: Rate(rate.rate, rate.effective_n)
        for rate in period.rates
        if rate.group == references.get(rate.grouping) and rate.rate > 0
    }
    rates = []
    for rate in period.rates:
        if rate.grouping in of_references and rate.group != references[rate.grouping]:
            ratio = ratio_estimate(Rate(rate.rate, rate.effective_n), of_references[rate.grouping])
            rate = rate.model_copy(update={"ratio": ratio})
        rates.append(rate)
    return period.model_copy(update={"rates": tuple(rates)})


def _check(context: AuditContext) -> None:
    saved_audits(context)
    if context.definition.date_column:
        row_periods(context)


def _references(context: AuditContext) -> dict[str, str]:
    summaries = known_and_probable_groups(context).groupings
    return {summary.name: summary.reference for summary in summaries if summary.reference}


def history_of_audits(context: AuditContext, date: str) -> History:
    """The saved audits' ratios and those of today's, which ran on `date`, with any slow falls."""
    history = _with_ratios(by_audit(context, date), _references(context))
    slides = slides_in(history, known_and_probable_groups(context).groupings)
    return history.model_copy(update={"slides": slides})


def _run(context: AuditContext, so_far: AnalysisResults) -> AnalysisResults:
    assert isinstance(so_far, Audit)
    histories = []
    if saved_audits(context):
        histories.append(history_of_audits(context, so_far.scope.date))
    if context.definition.date_column:
        histories.append(_with_ratios(by_date(context), _references(context)))
    return AnalysisResults(history=tuple(histories))


def _applies(context: AuditContext) -> bool:
    definition = context.definition
    return bool(definition.previous or definition.earlier_audits or definition.date_column)


HISTORY = Analysis(
    name="history",
    title="The ratios over time",
    run=_run,
    findings=history_findings,
    not_assessed=history_gaps,
    needs=(APPROVAL, Need(lambda context: bool(context.definition.groups), "there are no groups")),
    pace=Pace.QUICK,
    applies=_applies,
    check=_check,
)
