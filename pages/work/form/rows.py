"""The questions on which rows are audited, and what names them."""

from evenhand.settings.people import MISSING
from evenhand.text.wording import series
from evenhand.worker.guesses import guess_id
from evenhand.worker.preview import ColumnPreview, Preview
from pages.work.form.questions import Form, Question
from pages.work.frozen import value_at

_FILTERED = Question(
    "Keep only some rows, by these columns",
    ("filtered",),
    "A row must meet every condition. The report counts the rows that each one leaves out.",
    setting=("where",),
)
_ID = Question(
    "Column of ids",
    ("id",),
    "It names a row wherever one is shown or exported, so that its file can be found.",
)


def ask_about_rows(form: Form, preview: Preview) -> None:
    for name in form.choose_names(_FILTERED, preview.names):
        if name in preview.names:
            _ask_condition(form, preview.column(name))
    form.choose_name(_ID, preview.names, "None: rows go by their position", guess_id(preview))


def rows_in_brief(form: Form) -> str:
    """Say what the folded questions come to. Empty where every row is kept, and none has an id."""
    sentences = []
    if filtered := form.used["filtered"]:
        sentences.append(f"Only some rows are kept, by {series(filtered)}.")
    if column := form.used["id"]:
        sentences.append(f"Rows are named by {column}.")
    return " ".join(sentences)


def kept_values(form: Form, column: ColumnPreview) -> list[str]:
    """A column's values, less those that its own condition leaves out."""
    if not value_at(form.used, ("conditions", column.name, "values")):
        return list(column.values)
    kept = form.field_of(_values_question(column)).value
    return [value for value in column.values if value in kept]


def _values_question(column: ColumnPreview) -> Question:
    path = ("conditions", column.name, "values")
    return Question(f"Keep where {column.name} is", path, setting=("where", column.name))


def _ask_condition(form: Form, column: ColumnPreview) -> None:
    """Ask for values where the column has few, and else for a range, unless one was given."""
    path = ("conditions", column.name)
    given = value_at(form.given, path, {})
    if given.get("values") or (column.values and not given.keys() & {"min", "max"}):
        # The audit checks those of a column that has too many to offer.
        offered = [*column.values, *([MISSING] if column.missing else [])]
        question = _values_question(column)
        if not form.choose_values(question, offered, is_complete=bool(column.values)):
            form.complain(question, "Choose the values to keep.")
        return
    setting = ("where", column.name)
    with form.row():
        form.type_in(
            Question(f"Keep where {column.name} is at least", (*path, "min"), None, setting)
        )
        highest = f"Keep where {column.name} is at most"
        form.type_in(Question(highest, (*path, "max"), setting=(*setting, "range", "max")))
