"""The question about sample weights."""

from evenhand.worker.guesses import guess_weight
from evenhand.worker.preview import Preview
from pages.work.form.questions import Form, Question

_WEIGHT = Question(
    "Sample weights",
    ("weight",),
    "For a sample whose rows stand for unequal numbers of people. Rates and averages are then "
    "weighted, and each page says which.",
)


def ask_about_weights(form: Form, preview: Preview) -> None:
    # A word among the weights makes the column text, and the audit then points to that row.
    given = form.given.get("weight")
    columns = [column for column in preview.columns if column.is_numeric or column.name == given]
    names = [column.name for column in columns]
    form.choose_name(_WEIGHT, names, "None: each row counts once", guess_weight(columns))
