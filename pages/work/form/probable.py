"""The questions about groups that are known only by their probabilities."""

from collections.abc import Sequence

from evenhand.text.group_phrases import PROBABLE_GROUP
from evenhand.worker.preview import Preview
from evenhand.worker.probability_columns import group_named_in
from pages.work.form.questions import Form, Question
from pages.work.frozen import value_at

_KEY = "probable"
_NAME = Question("Name of the probable grouping", (_KEY, "name"))


def ask_about_probable_groups(form: Form, preview: Preview) -> None:
    given = value_at(form.given, (_KEY, "columns"), ())
    offered = [one.name for one in preview.columns if one.is_numeric or one.name in given]
    guess = [one.name for one in preview.columns if one.seems_probability]
    name_guess = _guess_name(given or guess)
    title = (value_at(form.given, _NAME.path, name_guess) or "").strip() or PROBABLE_GROUP
    question = Question(
        "Columns with the probability of each group",
        (_KEY, "columns"),
        "Where no one's race or sex is recorded, but estimated, as by BISG. Choose a column for "
        "every group, so that each row sums to 1.",
        setting=("groups", title),
    )
    columns = form.choose_names(question, offered, guess)
    if not columns:
        return
    form.keep(_KEY, "position")
    labels = _ask_labels(form, columns)
    reference = Question(
        f"Reference for {title}", (_KEY, "reference"), setting=("groups", title, "reference")
    )
    with form.row():
        form.type_in(_NAME, guess=name_guess)
        form.choose_name(reference, labels, "The group approved most often")


def _ask_labels(form: Form, columns: Sequence[str]) -> list[str]:
    labels: list[str] = []
    with form.row():
        for column in columns:
            question = Question(f"Group of {column}", (_KEY, "labels", column))
            label = form.type_in(question, guess=_guess_label(column)) or column
            if label in labels:
                form.complain(question, "Another column has this group. Give each its own.")
            labels.append(label)
    return labels


def _guess_label(column: str) -> str:
    named = group_named_in(column)
    return column if named is None else named[0]


def _guess_name(columns: Sequence[str]) -> str | None:
    labels = set(map(_guess_label, columns))
    if "Female" in labels:
        return "probable sex"
    return "probable race" if labels & {"White", "Black", "Hispanic"} else None
