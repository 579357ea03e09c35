"""How the overrides are shown and exported."""

from evenhand.analyses.reconciliation.section import reconciliation_section
from evenhand.analyses.views import UNWEIGHTED, CsvTable, Rows, View, has_model
from evenhand.definition import Definition
from evenhand.result import Audit, words_of


def _methods(audit: Audit) -> list[str]:
    terms = words_of(audit).terms
    found = audit.reconciliation
    sentences = [
        f"The model is asked about every {terms.person}, and its decision is set beside the "
        "recorded one."
    ]
    if found and found.groups and found.overrides.total and not found.has_own_points:
        sentences.append(
            "Each group's rates of overrides are tested against the reference's by Fisher's test, "
            "with Holm's adjustment."
        )
    if found and found.scores and found.scores.relation != "unchecked":
        sentences.append(
            "Recorded scores must rise or fall with the model's output, though rounding may make "
            f"them equal. The model's cut-off is then the one that {terms.approves} the same "
            f"{terms.people}."
        )
        if found.scores.is_against_points:
            sentences.append(
                "Here the scores were held against the scorecard's own points, so that cut-off "
                f"{terms.approves} about as many, and not always the same ones."
            )
    return [" ".join(sentences)]


def _overrides(audit: Audit) -> Rows:
    found = audit.reconciliation
    if found is None:
        return
    yield {"grouping": None, "group": None} | found.overrides.model_dump()
    yield from (group.model_dump() for group in found.groups)


def _has_record_beside_model(definition: Definition) -> bool:
    return has_model(definition) and bool(definition.decision or definition.score)


RECONCILIATION_VIEW = View(
    name="reconciliation",
    page="groups",
    title="Groups",
    section=reconciliation_section,
    methods=_methods,
    tables=(CsvTable("overrides.csv", _overrides, _has_record_beside_model),),
    weighting=UNWEIGHTED,
)
