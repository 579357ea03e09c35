"""How the cut-offs are shown and exported."""

from evenhand.analyses.cut_offs.section import cut_offs_section
from evenhand.analyses.views import WEIGHTED, CsvTable, Rows, View, estimate_columns
from evenhand.result import Audit


def _methods(audit: Audit) -> list[str]:
    return [
        "The scores behind the group metrics are cut at each threshold in turn, and each point "
        "is what an audit with that cut-off would give, interval and all. So a reference that was "
        "not named is the group approved most often at that cut-off. The cut-off that closes a "
        "gap is looked for in finer steps, each of about half a percent of the people. One that "
        "approves over 95% of them, or under a tenth as many as now, does not count."
    ]


def _cut_offs(audit: Audit) -> Rows:
    curves = audit.cut_offs
    if curves is None:
        return
    for index, threshold in enumerate(curves.thresholds):
        overall = {
            curves.key: threshold,
            "approval_rate": curves.approval_rates[index],
            "expected_cost": curves.costs[index] if curves.costs else None,
        }
        if not curves.groups:
            yield overall
        for curve in curves.groups:
            yield {
                **overall,
                "grouping": curve.grouping,
                "group": curve.group,
                "reference": curve.reference_at(index),
                **estimate_columns("impact_ratio", curve.ratios[index]),
                "rows": curve.rows,
            }


CUT_OFFS_VIEW = View(
    name="cut_offs",
    page="cut_offs",
    title="Cut-offs",
    section=cut_offs_section,
    methods=_methods,
    tables=(CsvTable("cut_offs.csv", _cut_offs),),
    weighting=WEIGHTED,
)
