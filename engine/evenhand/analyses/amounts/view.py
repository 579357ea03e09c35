"""How amounts are shown and exported."""

from evenhand.analyses.amounts.section import TITLE, amounts_section
from evenhand.analyses.controls.results import APPROVAL
from evenhand.analyses.views import WEIGHTED, CsvTable, Rows, View, estimate_columns
from evenhand.result import Audit, definition_of, words_of


def _methods(audit: Audit) -> list[str]:
    definition = definition_of(audit)
    words = words_of(audit)
    text = (
        "A raw gap is the group's average less the reference's, with Welch's interval. It is "
        "significant only if both Student's and Welch's tests agree."
    )
    if definition.controls:
        controls = words.columns(definition.controls, limit=len(definition.controls))
        text += (
            f" An adjusted gap comes from least squares on the groups and on {controls}, with "
            "robust errors."
        )
    if definition.within:
        text += (
            " A pooled gap comes from least squares on the groups, with a level of its own for "
            f"each {words.column(definition.within)}."
        )
    if any(gap.basis == "both" and gap.outcome != APPROVAL for gap in audit.disparities):
        text += " A further fit has both, and no adjusted gap is within tolerance against it."
    if any(amount.tolerance is None for amount in definition.amounts):
        text += (
            " The spread behind a default tolerance is at most that of a normal curve with the "
            "same tenth and ninetieth percentiles, among those of known group."
        )
        if definition.within:
            name = words.column(definition.within)
            text += f" For gaps within the same {name}, it is taken about each one's median."
    return [f"{text} The tests of all amounts are adjusted together by Holm's method."]


def _amounts(audit: Audit) -> Rows:
    for amount in audit.amounts:
        for group in amount.groups:
            yield {
                **amount.model_dump(include={"column", "better", "tolerance", "deviation"}),
                "within_tolerance": amount.within_tolerance,
                **group.model_dump(include={"grouping", "group", "rows"}),
                **estimate_columns("mean", group.mean),
                **estimate_columns("actual_over_expected", group.actual_over_expected),
            }


AMOUNTS_VIEW = View(
    name="amounts",
    page="amounts",
    title=TITLE,
    section=amounts_section,
    methods=_methods,
    tables=(
        CsvTable("amounts.csv", _amounts, is_expected=lambda definition: bool(definition.amounts)),
    ),
    weighting=WEIGHTED,
)
