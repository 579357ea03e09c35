"""How amounts are shown and exported."""

from evenhand.analyses.amounts.section import TITLE, amounts_section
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
    return [f"{text} The tests of all amounts are adjusted together by Holm's method."]


def _amounts(audit: Audit) -> Rows:
    for amount in audit.amounts:
        for group in amount.groups:
            yield {
                **amount.model_dump(include={"column", "better", "tolerance", "deviation"}),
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
