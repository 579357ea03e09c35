"""What stands at the head of both the findings page and the PDF."""

from evenhand.definition import Definition
from evenhand.records import Level
from evenhand.result import Audit, definition_of
from evenhand.text.wording import count, percent, series

LEVELS: dict[Level, str] = {"flag": "Flagged", "caution": "Look into", "note": "Note"}


def audited(audit: Audit) -> list[tuple[str, str]]:
    scope, definition = audit.scope, definition_of(audit)
    names = {file.role: f"{file.name}: " for file in scope.files}
    model = f"None; the column '{definition.decision or definition.score}' was audited"
    if scope.model:
        model = (
            f"{names.get('model', '')}{scope.model}, with {count(len(scope.features), 'feature')}"
        )
    data = f"{names.get('data', '')}{count(scope.rows, 'row')}"
    if definition.label:
        data += f", with what really happened in '{definition.label}'"
    if scope.good_labels:
        data += f", where {series([repr(v) for v in scope.good_labels], conjunction='or')} is good"
    decision = scope.decision
    if scope.approved is not None:
        folds = f", pooled over {definition.out_of_fold} folds" if definition.out_of_fold else ""
        if audit.reconciliation is not None:
            folds = ", as recorded"
        share = percent(scope.approved / scope.rows)
        decision += f" {count(scope.approved, 'row')} approved ({share}{folds})."
    groups = series([grouping.title for grouping in definition.groups], limit=10) or "None chosen"
    facts = [("Model", model), ("Data", data), ("Decision", decision), ("Groups", groups)]
    return [*analysts_words(definition), *facts]


def analysts_words(definition: Definition) -> list[tuple[str, str]]:
    words = {
        "Owner": definition.owner,
        "Purpose": definition.purpose,
        "Data period": definition.data_period,
    }
    return [(label, text) for label, text in words.items() if text.strip()]
