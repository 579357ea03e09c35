"""What was audited, and what could not be."""

from evenhand.definition import Definition
from evenhand.records import Level
from evenhand.result import Audit, definition_of
from evenhand.text.blocks import Block, Bullets, Facts, Paragraph, Remark, Section
from evenhand.text.wording import count, percent, series

LEVELS: dict[Level, str] = {"flag": "Flagged", "caution": "Look into", "note": "Note"}


def audited(audit: Audit) -> list[tuple[str, str]]:
    """What was audited, as pairs of a label and its text."""
    definition = definition_of(audit)
    titles = [grouping.title for grouping in definition.groups]
    return [
        *analysts_words(definition),
        ("Model", _model_in_words(audit, definition)),
        ("Data", _data_in_words(audit, definition)),
        ("Decision", _decision_in_words(audit, definition)),
        ("Groups", series(titles, limit=10) or "None chosen"),
    ]


def _file_prefix(audit: Audit, role: str) -> str:
    """The name of the file with this role and a colon; empty if there is no such file."""
    prefixes: dict[str, str] = {file.role: f"{file.name}: " for file in audit.scope.files}
    return prefixes.get(role, "")


def _model_in_words(audit: Audit, definition: Definition) -> str:
    scope = audit.scope
    if not scope.model:
        return f"None; the column '{definition.decision or definition.score}' was audited"
    features = count(len(scope.features), "feature")
    return f"{_file_prefix(audit, 'model')}{scope.model}, with {features}"


def _data_in_words(audit: Audit, definition: Definition) -> str:
    text = _file_prefix(audit, "data") + count(audit.scope.rows, "row")
    if definition.label:
        text += f", with what really happened in '{definition.label}'"
    if audit.scope.good_labels:
        good_labels = [repr(label) for label in audit.scope.good_labels]
        text += f", where {series(good_labels, conjunction='or')} is good"
    return text


def _decision_in_words(audit: Audit, definition: Definition) -> str:
    scope = audit.scope
    if scope.approved is None:
        return scope.decision
    share = percent(scope.approved / scope.rows)
    if audit.reconciliation is not None:
        share += ", as recorded"
    elif definition.out_of_fold:
        share += f", pooled over {definition.out_of_fold} folds"
    return f"{scope.decision} {count(scope.approved, 'row')} approved ({share})."


def analysts_words(definition: Definition) -> list[tuple[str, str]]:
    """The owner, purpose and data period, where the analyst gave them."""
    words = {
        "Owner": definition.owner,
        "Purpose": definition.purpose,
        "Data period": definition.data_period,
    }
    return [(label, text) for label, text in words.items() if text.strip()]


def scope_section(audit: Audit) -> Section:
    """What was audited, in full, with the analyst's notes."""
    content: list[Block] = [Facts(facts=tuple(audited(audit)))]
    notes = definition_of(audit).notes.split("\n\n")
    content += [Remark(words=note.strip()) for note in notes if note.strip()]
    if audit.population is None:
        # Otherwise they stand in that section.
        content += [Paragraph(text=remark) for remark in audit.scope.remarks]
    return Section(key="scope", title="Scope", blocks=tuple(content))


def gaps_section(audit: Audit) -> Section:
    texts = tuple(gap.text for gap in audit.not_assessed)
    content = (Bullets(items=texts),) if texts else ()
    return Section(key="not_assessed", title="What could not be assessed", blocks=content)
