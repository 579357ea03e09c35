"""What has changed since an audit, in the words of the form."""

from collections.abc import Mapping

from evenhand.errors import InputError
from evenhand.text.wording import spell
from pages.work.answers import answers_from
from pages.work.audits import AuditInputs
from pages.work.form.questions import Field, Form
from pages.work.frozen import value_at


class PendingChanges(InputError):
    """A run would take in changes that the visitor has not been told of."""

    def __init__(self, before: AuditInputs, now: AuditInputs, form: Form) -> None:
        changes = "; ".join(_changes_in_words(before, now, form)) or "other settings or files"
        super().__init__(
            f"This run would also take in what has changed on Set up: {changes}. Click again to "
            "run with that."
        )
        self.inputs = now


def _changes_in_words(before: AuditInputs, now: AuditInputs, form: Form) -> list[str]:
    old = answers_from(before.definition)
    new = answers_from(now.definition)
    changes = []
    for entry in form.fields:
        path = entry.question.path
        if path and value_at(old, path) != value_at(new, path):
            changes.append(_field_in_words(entry))
    for name in now.definition.file_names():
        is_new = name not in before.definition.file_names()
        digest = now.files.get(name)
        if is_new or before.files.get(name, digest) != digest:
            changes.append(f"the file {name}")
    return changes


def _field_in_words(entry: Field) -> str:
    label = f"“{entry.question.label}”"
    if entry.kind in ("table", "paragraph") or isinstance(entry.value, Mapping):
        return label
    if entry.kind == "one":
        return f"{label} is now {entry.options[entry.value]}"
    values = entry.value if isinstance(entry.value, tuple) else [entry.value]
    words = ", ".join(spell(value) for value in values if value is not None)
    return f"{label} is now {words or 'empty'}"
