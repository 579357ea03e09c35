"""How the comparisons are shown and exported."""

from evenhand.analyses.comparison.section import comparison_section
from evenhand.analyses.views import WEIGHTED, CsvTable, Rows, View, estimate_columns
from evenhand.definition import Definition
from evenhand.result import Audit, words_of


def _methods(audit: Audit) -> list[str]:
    people = words_of(audit).terms.people
    measures = {change.measure for one in audit.comparisons for change in one.changes}
    sentences = [
        f"Each model is audited with the same {people}, settings and reference groups. Intervals "
        f"come from resampling {people} with both models' results together, and are not adjusted "
        "for their number."
    ]
    if "impact_ratio" in measures:
        sentences.append(
            "A finding says that an impact ratio changes only where that is significant after "
            "Holm's adjustment."
        )
    if measures & {"robustness", "burden"}:
        sentences.append("Distances are measured over each model's own inputs.")
    return [" ".join(sentences)]


def _changes(audit: Audit) -> Rows:
    tests = {"rows", "p_value", "adjusted_p_value"}
    for comparison in audit.comparisons:
        for change in comparison.changes:
            yield {
                "model": comparison.model,
                **change.model_dump(exclude={"difference", *tests}),
                **estimate_columns("difference", change.difference),
                **change.model_dump(include=tests),
            }


def _movements(audit: Audit) -> Rows:
    for comparison in audit.comparisons:
        for movement in comparison.movements:
            yield {"model": comparison.model} | movement.model_dump()


def _compares(definition: Definition) -> bool:
    return bool(definition.compare)


COMPARISON_VIEW = View(
    name="comparison",
    page="comparison",
    title="Comparison",
    section=comparison_section,
    methods=_methods,
    tables=(
        CsvTable("comparison.csv", _changes, _compares),
        CsvTable("comparison_movements.csv", _movements, _compares),
    ),
    weighting=WEIGHTED,
)
