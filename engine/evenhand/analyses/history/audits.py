"""Saved audits as periods. Each brings the periods that it kept, so that the list stays flat."""

from collections.abc import Iterator, Sequence

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.groups.analysis import known_and_probable_groups
from evenhand.analyses.groups.results import Group
from evenhand.analyses.history.results import MOST_PERIODS, History, Period, PeriodRate
from evenhand.analyses.since.differences import Differences
from evenhand.analyses.since.doubts import changed_settings
from evenhand.analyses.since.earlier import open_earlier, previous_audit
from evenhand.analyses.since.rates import label_key, rate_of
from evenhand.errors import refusal_at
from evenhand.report.number import number_warning
from evenhand.result import Audit, definition_of
from evenhand.settings.people import MISSING

THIS_AUDIT = "This audit"


@once_per_audit
def saved_audits(context: AuditContext) -> list[Audit]:
    definition = context.definition
    audits = []
    for path in definition.earlier_audits:
        audits.append(open_earlier(context, "earlier_audits", path))
        if number_warning(audits[-1]):
            problem = f"{path} no longer matches its report number. Use the original."
            raise refusal_at(("earlier_audits",), problem)
    if definition.previous:
        audits.append(previous_audit(context))
    return audits


def by_audit(context: AuditContext, date: str) -> History:
    """The rates in each saved audit and in today's, as yet without ratios."""
    today = known_and_probable_groups(context).groups
    labels = {label_key(group.grouping, group.group): group.group for group in today}
    periods: list[Period] = []
    incomparable = []
    for audit in saved_audits(context):
        differences = Differences(audit, context)
        if differences.obstacle:
            incomparable.append(_own_period(audit).label)
            continue
        changed = list(changed_settings(differences))
        for period in (*_kept_periods(audit), _own_period(audit)):
            rates = tuple(_in_todays_terms(period.rates, differences, labels))
            if not any((known.date, known.rates) == (period.date, rates) for known in periods):
                doubts = tuple(dict.fromkeys([*period.doubts, *changed]))
                periods.append(period.model_copy(update={"rates": rates, "doubts": doubts}))
    periods.sort(key=lambda period: period.date)
    periods.append(Period(label=THIS_AUDIT, date=date, rates=_rates(today)))
    return History(
        basis="audits",
        periods=tuple(periods[-MOST_PERIODS:]),
        references={},
        incomparable=tuple(incomparable),
        dropped_periods=max(len(periods) - MOST_PERIODS, 0),
    )


def _kept_periods(audit: Audit) -> list[Period]:
    """The audits before this one, as it kept them."""
    kept = [history for history in audit.history if history.basis == "audits"]
    return [period for history in kept for period in history.periods[:-1]]


def _own_period(audit: Audit) -> Period:
    label = definition_of(audit).data_period.strip() or audit.scope.date
    return Period(label=label, date=audit.scope.date, rates=_rates(audit.groups))


def _rates(groups: Sequence[Group]) -> tuple[PeriodRate, ...]:
    rates = []
    for group in groups:
        if group.is_sufficient and group.approved is not None and group.group != MISSING:
            rate = rate_of(group)
            # The errors of probable groups go together, which can double a ratio's variance.
            rows = rate.rows / 2 if group.is_probable else rate.rows
            rates.append(
                PeriodRate(
                    grouping=group.grouping,
                    group=group.group,
                    n=group.n,
                    rate=rate.value,
                    effective_n=rows,
                )
            )
    return tuple(rates)


def _in_todays_terms(
    rates: Sequence[PeriodRate], differences: Differences, labels: dict[tuple[str, str], str]
) -> Iterator[PeriodRate]:
    """Keep the groups that still exist and mean what they did, under today's spelling."""
    for rate in rates:
        label = labels.get(label_key(rate.grouping, rate.group))
        if label is not None and differences.is_same_group(rate.grouping, label):
            yield rate.model_copy(update={"group": label, "ratio": None})
