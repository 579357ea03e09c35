"""How the history is shown and exported."""

from evenhand.analyses.history.section import TITLE, history_section
from evenhand.analyses.views import WEIGHTED, CsvTable, Rows, View, estimate_columns
from evenhand.definition import Definition
from evenhand.result import Audit


def _methods(audit: Audit) -> list[str]:
    return [
        "In every period, a group's ratio is taken against this audit's reference. A group has no "
        "ratio in a period in which it or the reference is too small for an estimate, or was "
        "defined otherwise. The intervals are not adjusted for their number. Today's ratios are "
        "tested against those of each audit before the last, as independent samples, at a level "
        "of 1% for all those tests together."
    ]


def _ratios(audit: Audit) -> Rows:
    for history in audit.history:
        for period in history.periods:
            for rate in period.rates:
                changed = [one.subject for one in period.doubts if one.bears_on(rate.grouping)]
                yield {
                    "basis": history.basis,
                    "period": period.label,
                    "date": period.date,
                    **rate.model_dump(exclude={"ratio"}),
                    "reference": history.references.get(rate.grouping),
                    **estimate_columns("ratio", rate.ratio),
                    "settings_changed_since": " ".join(changed),
                }


def _has_history(definition: Definition) -> bool:
    return bool(definition.previous or definition.earlier_audits or definition.date_column)


HISTORY_VIEW = View(
    name="history",
    page="history",
    title=TITLE,
    section=history_section,
    methods=_methods,
    tables=(CsvTable("history.csv", _ratios, _has_history),),
    weighting=WEIGHTED,
    needs_known_groups=False,
)
