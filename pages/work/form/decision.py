"""The questions on how a decision is reached, and which outcome is good."""

from dataclasses import replace
from typing import Any

from evenhand.data.values import Vocabulary
from evenhand.text.wording import series
from evenhand.worker.guesses import guess_favourable, guess_label, guess_record
from evenhand.worker.preview import ModelPreview, Preview
from pages.work.answers import CUT_OFFS
from pages.work.form.questions import Form, Question
from pages.work.form.rows import kept_values

_GOOD_MEANING = "The value that is good for the person."
_DIRECTIONS = (("higher",), ("lower",))
_LABEL = Question(
    "What really happened",
    ("label",),
    "The true outcome. Without it, approvals are audited but errors are not.",
)
_GOOD_OUTCOME = Question("Favourable outcome", ("good_outcome",), _GOOD_MEANING, ("favourable",))
_GOOD_DECISION = Question("Favourable decision", ("good_decision",), _GOOD_MEANING, ("favourable",))


def ask_about_decision(form: Form, preview: Preview) -> None:
    if preview.model is None:
        _ask_without_model(form, preview)
    else:
        _ask_with_model(form, preview, preview.model)
    _ask_cut_off(form, preview.model)


def _ask_without_model(form: Form, preview: Preview) -> None:
    likely = guess_record(preview.columns)
    sources = {"decision": "A column of decisions", "score": "A column of scores"}
    question = Question("With no model, audit", ("record",))
    source = form.choose(question, sources, next(iter(likely), None))
    column = _ask_recorded_column(form, preview, source, set(), likely.get(source))
    label = _ask_label(form, preview, {column})
    if source == "decision":
        _ask_good_values(form, _GOOD_DECISION, column, _values_of(form, preview, column))
        true_outcome = replace(
            _GOOD_OUTCOME, label="Good true outcome", setting=("favourable_label",)
        )
        _ask_good_values(form, true_outcome, label, _values_of(form, preview, label))
    elif form.given.get("good_outcome") in _DIRECTIONS:
        _ask_direction(form)
    else:
        _ask_good_values(form, _GOOD_OUTCOME, label, _values_of(form, preview, label))
        form.keep("score_direction")
    form.keep("order")


def _ask_with_model(form: Form, preview: Preview, model: ModelPreview) -> None:
    form.say(model.description)
    label = _ask_label(form, preview, set(model.inputs))
    labels = _values_of(form, preview, label)
    outcomes = list(model.classes) or labels
    if _are_numbered(model.classes, labels):
        outcomes = _ask_class_names(form, outcomes, labels)
    elif form.given.get("classes"):
        outcomes = _ask_class_names(form, outcomes, list(form.given["classes"]))

    if model.is_regressor:
        _ask_direction(form)
    elif not outcomes and model.classes:
        form.keep("good_outcome")
    elif not outcomes:
        form.type_in(replace(_GOOD_OUTCOME, label="The model's favourable answer"))
    elif len(outcomes) <= 2:
        is_beside_decisions = form.given.get("record") == "decision"
        key = "favourable_label" if is_beside_decisions else "favourable"
        _ask_good_values(form, replace(_GOOD_OUTCOME, setting=(key,)), label, outcomes)
    else:
        _ask_grades(form, label, outcomes)
    _ask_record(form, preview, {label, *model.inputs})


def _ask_label(form: Form, preview: Preview, taken: set[str | None]) -> str | None:
    columns = [column for column in preview.columns if column.name not in taken]
    question = _LABEL
    if preview.model is None or not (preview.model.classes or preview.model.is_regressor):
        # What was good in one column says nothing about another.
        question = replace(_LABEL, resets=(_GOOD_OUTCOME.path,))
    names = [column.name for column in columns]
    return form.choose_name(question, names, "No such column", guess_label(columns, preview.model))


def _values_of(form: Form, preview: Preview, column: str | None) -> list[str]:
    return kept_values(form, preview.column(column)) if column and column in preview.names else []


def _are_numbered(classes: tuple[str, ...], labels: list[str]) -> bool:
    """Whether the model's classes are 0, 1 and so on in place of the label's values."""
    if not labels or classes != tuple(str(number) for number in range(len(labels))):
        return False
    known = Vocabulary(classes)
    return any(known.find(value) is None for value in labels)


def _ask_class_names(form: Form, classes: list[str], labels: list[Any]) -> list[str]:
    """Ask which of the label's values each of the model's numbered classes stands for."""
    question = Question(
        f"The names of classes {series(classes)}",
        ("classes",),
        "The model's file knows its classes only by number. Pick the label's values in that order.",
    )
    names = list(form.choose_names(question, [str(label) for label in labels]))
    if len(names) != len(classes):
        form.complain(question, "Name each of the model's classes, in order.")
        return []
    return names


def _ask_good_values(form: Form, question: Question, column: str | None, values: list[str]) -> None:
    """Ask which of some values are good for the person. `column` is the name that hints at it."""
    if values and not form.choose_names(question, values, guess_favourable(values, column)):
        form.complain(question, "Choose the value that is good for the person.")


def _ask_grades(form: Form, label: str | None, outcomes: list[str]) -> None:
    good = form.choose_names(_GOOD_OUTCOME, outcomes, guess_favourable(outcomes, label))
    question = Question(
        "Order of the classes, worst first",
        ("order",),
        "Where the classes are grades, pick all of them in order. Each row then gets a way to a "
        "better grade and to a worse one.",
    )
    order = form.choose_names(question, outcomes)
    if not good and not order:
        form.say("With no favourable outcome, there are no approval rates and no burden.")


def _ask_direction(form: Form) -> None:
    question = replace(
        _GOOD_OUTCOME, label="Which predictions are better for the person?", help=None
    )
    options = {None: "Choose", ("higher",): "higher", ("lower",): "lower", (): "neither"}
    if form.choose(question, options) is None:
        form.complain(question, "Say whether higher or lower predictions are better.")


def _ask_record(form: Form, preview: Preview, taken: set[str | None]) -> None:
    """Ask for recorded decisions or scores to check the model against."""
    question = Question(
        "Check the model against what production recorded",
        ("record",),
        "This shows whether the model is read here as it runs there. Approvals and errors are "
        "then those of the record, and overrides are counted.",
    )
    options = {None: "No check", "decision": "Recorded decisions", "score": "Recorded scores"}
    source = form.choose(question, options)
    likely = guess_record([column for column in preview.columns if column.name not in taken])
    if source is None:
        for kind, name in likely.items():
            form.say(f"{name} looks like recorded {kind}s.")
        return
    column = _ask_recorded_column(form, preview, source, taken, likely.get(source))
    if source == "decision":
        _ask_good_values(form, _GOOD_DECISION, column, _values_of(form, preview, column))
    else:
        form.keep("score_direction")


def _ask_recorded_column(
    form: Form, preview: Preview, source: str, taken: set[str | None], guess: str | None
) -> str | None:
    question = Question(f"Column of {source}s", (source,))
    if source == "decision":
        question = replace(question, resets=(_GOOD_DECISION.path,))
        suited = [column.name for column in preview.columns if column.values]
    else:
        suited = [column.name for column in preview.columns if column.is_numeric]
    names = [name for name in suited if name not in taken]
    column = form.choose_name(question, names, "Choose", guess)
    if column is None:
        form.complain(question, f"Choose the column that holds the {source}s.")
    return column


def _ask_cut_off(form: Form, model: ModelPreview | None) -> None:
    """Ask for the kind of cut-off and its value, where there is a number to cut."""
    is_score = form.used.get("record") == "score"
    if model is None and not is_score:
        return
    options = _cut_off_options(model, is_score, form.used.get("good_outcome"))
    if "approve_from" in options:
        options["approve_above"] = "Approve above a value, or above the median"
    if len(options) == 1 and not form.given.get("cut_off"):
        return
    question = Question("Cut-off", ("cut_off",), "Use the one that is used on real people.")
    kind = form.choose(question, options)
    if kind in CUT_OFFS:
        value = Question("Cut-off value, such as 0.3 or 1/6", ("cut_off_value",), setting=(kind,))
        if form.type_in(value, guess="median" if kind == "approve_above" else None) is None:
            form.complain(value, "Give the cut-off.")
    elif is_score and form.used.get("good_outcome") not in _DIRECTIONS:
        form.complain(question, "Recorded scores need a cut-off to be decisions.")


def _cut_off_options(
    model: ModelPreview | None, is_score: bool, better: object
) -> dict[str | None, str]:
    """The title of each kind of cut-off that applies, by its key. None stands for no cut-off."""
    if is_score or model is None:
        return {
            None: "Choose",
            "approve_from": "Approve from a score",
            "decline_above": "Decline above a score",
        }
    if model.is_regressor:
        no_cut_off = "None: compare the predictions"
        if better == ("lower",):
            return {None: no_cut_off, "decline_above": "Decline above a prediction"}
        return {None: no_cut_off, "approve_from": "Approve from a prediction"}
    if model.has_probabilities:
        return {
            None: "The model's own prediction",
            "decline_above": "Decline above a probability of a bad outcome",
            "approve_from": "Approve from a probability of a good outcome",
        }
    return {None: "The model's own prediction"}
