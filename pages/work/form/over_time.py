"""The questions about the last audit and the history."""

from evenhand.models.loading import READERS
from evenhand.worker.preview import Preview
from pages.work.form.questions import Form, Question

MODEL_TYPES = ("joblib", "pkl", "pickle", *(ending[1:] for ending in READERS))
_PREVIOUS = Question(
    "The last audit",
    ("previous",),
    "Its audit.json, or its saved work. The report then says what has changed since.",
)
_PREVIOUS_MODEL = Question(
    "The last audit's model",
    ("previous_model",),
    "If the model has changed, this tells its part in a change from the applicants' part.",
)
_EARLIER = Question("Earlier audits, for the history", ("earlier_audits",))
_DATES = Question(
    "Column of dates",
    ("date_column",),
    "Draws each group's ratio month by month, or quarter by quarter.",
)
_PERIOD = Question("Cut into", ("period",))


def ask_about_time(form: Form, preview: Preview) -> None:
    form.attach(_PREVIOUS, ["json", "zip"])
    if form.given.get("previous_model") or (form.given.get("previous") and preview.model):
        form.attach(_PREVIOUS_MODEL, MODEL_TYPES)
    if earlier := form.given.get("earlier_audits"):
        form.choose_names(_EARLIER, earlier)
    given = form.given.get("date_column")
    names = [one.name for one in preview.columns if not one.is_numeric or one.name == given]
    with form.row():
        if form.choose_name(_DATES, names, "None: no history by date"):
            form.choose(_PERIOD, {"quarter": "Quarters", "month": "Months"})
