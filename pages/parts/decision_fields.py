"""The part of the form that says how a decision is reached and which outcome is good."""

from typing import Any, TypeAlias

import streamlit as st

from evenhand.data.values import Vocabulary
from evenhand.text.wording import series
from evenhand.worker.guesses import guess_favourable, guess_record
from evenhand.worker.preview import ModelPreview, Preview
from pages.parts.fields import Fields
from pages.parts.text import plain

_CUT_OFFS = ("decline_above", "approve_from")
# The keys that some fields chose, and what the user still has to answer there.
_Chosen: TypeAlias = tuple[dict[str, Any], str | None]


def decision_fields(fields: Fields, preview: Preview) -> _Chosen:
    """Show the fields. Return the keys chosen, and the first thing that is still unanswered."""
    model = preview.model
    if model is None:
        keys = _recorded_source(fields, preview)
    else:
        st.caption(plain(model.description))
        keys = {}
    keys["label"] = _label(fields, preview, keys)
    if model is None and not (keys.get("decision") or keys.get("score")):
        return keys, "Choose the column that holds the decisions or scores."

    model_fields = fields
    if model is not None and fields.saved.get("decision"):
        model_fields = _with_model_favourable(fields)

    column, outcomes = _outcomes(preview, keys)
    if labels := _labels_to_match(preview, keys["label"]):
        keys["classes"] = _class_names(model_fields, outcomes, labels)
        if len(keys["classes"]) != len(outcomes):
            return keys, "Name the model's classes."
        outcomes = keys["classes"]

    favourable, favourable_lacks = _favourable(model_fields, model, keys, column, outcomes)
    keys |= favourable
    if model is None:
        record, record_lacks = _good_true_outcome(fields, preview, keys)
    else:
        record, record_lacks = _record_beside_model(fields, preview, model, keys)
    keys |= record
    cut_off, cut_off_lacks = _cut_off(model_fields, model, keys)
    keys |= cut_off
    return keys, favourable_lacks or record_lacks or cut_off_lacks


def input_fields(fields: Fields, preview: Preview, keys: dict[str, Any]) -> dict[str, Any]:
    """Ask which columns the decisions rest on, unless the model names them itself."""
    model = preview.model
    outcomes = {keys.get(key) for key in ("label", "decision", "score")}
    names = [name for name in preview.names if name not in outcomes]
    if model is None:
        purpose = "The proxy audit asks whether these columns give the protected ones away."
        inputs = fields.select_names(
            "Columns that the decisions rested on", "inputs", names, purpose
        )
        return {"inputs": inputs}
    if not model.unnamed_inputs and not model.inputs:
        meaning = "The model does not name its columns. By default it is sent all but the label."
        return {
            "inputs": fields.select_names("The model's columns, in order", "inputs", names, meaning)
        }
    if not model.unnamed_inputs:
        return {}
    st.warning(
        f"The model does not know the names of its {model.unnamed_inputs} columns. Check that "
        "these are the right ones, in the order used for training.",
        icon=":material/warning:",
    )
    return {"inputs": fields.select_names("The model's columns, in order", "inputs", names)}


def _recorded_source(fields: Fields, preview: Preview) -> dict[str, Any]:
    """Ask for the column of decisions or scores that is audited in place of a model."""
    sources = {"decision": "A column of decisions", "score": "A column of scores"}
    saved = "score" if "score" in fields.saved else "decision"
    source = fields.starting_from(source=saved).select_option(
        "With no model, audit", "source", sources
    )
    column = fields.select_name(f"Column of {source}s", source, _suited(preview, source), "Choose")
    return {source: column}


def _label(fields: Fields, preview: Preview, record: dict[str, Any]) -> str | None:
    taken = preview.model.inputs if preview.model else record.values()
    return fields.select_name(
        "What really happened",
        "label",
        [name for name in preview.names if name not in taken],
        "No such column",
        "The true outcome. Without it, approvals are audited but errors are not.",
    )


def _class_names(fields: Fields, classes: list[str], labels: list[str]) -> list[str]:
    """Ask which of the label's values each of the model's numbered classes stands for."""
    meaning = (
        "The model's file knows its classes only by number. Pick the label's values in that order."
    )
    return fields.select_names(
        f"The names of classes {plain(series(classes))}", "classes", labels, meaning
    )


def _favourable(
    fields: Fields,
    model: ModelPreview | None,
    keys: dict[str, Any],
    column: str | None,
    outcomes: list[str],
) -> _Chosen:
    """Ask what is good for the person, in the way that suits the kind of outcome."""
    if model is not None and model.is_regressor:
        return _better_direction(fields)
    if not outcomes:
        if model is None:
            return {}, None
        typed = fields.text("The model's favourable answer", "favourable")
        return {"favourable": [typed] if typed else []}, None

    label = "Favourable decision" if keys.get("decision") else "Favourable outcome"
    good = _good_values(fields, label, "favourable", column, outcomes)
    if len(outcomes) <= 2:
        return {"favourable": good}, None if good else "Choose the favourable outcome."
    if model is None:
        return {"favourable": good}, None

    meaning = (
        "Where the classes are grades, pick all of them in order. Each row then gets a way to a "
        "better grade and to a worse one."
    )
    order = fields.select_names("Order of the classes, worst first", "order", outcomes, meaning)
    if not good and not order:
        st.caption("With no favourable outcome, there are no approval rates and no burden.")
    return {"favourable": good, "order": order}, None


def _better_direction(fields: Fields) -> _Chosen:
    """Ask whether a regressor's higher or lower predictions are favourable."""
    # An empty list means neither, and no key at all means that the user has yet to say.
    saved = None
    if "favourable" in fields.saved:
        saved = "".join(fields.saved["favourable"]) or "neither"
    better = fields.starting_from(better=saved).select_name(
        "Which predictions are better for the person?",
        "better",
        ["higher", "lower", "neither"],
        "Choose",
    )
    if better is None:
        return {}, "Say whether higher or lower predictions are better."
    return {"favourable": [] if better == "neither" else [better]}, None


def _good_true_outcome(fields: Fields, preview: Preview, keys: dict[str, Any]) -> _Chosen:
    """Ask for the label's good value, where recorded decisions have words of their own."""
    if not (keys.get("decision") and keys["label"]):
        return {}, None
    labels = list(preview.column(keys["label"]).values)
    good = _good_values(fields, "Good true outcome", "favourable_label", keys["label"], labels)
    return {"favourable_label": good}, None if good else "Choose the good true outcome."


def _suited(preview: Preview, source: str) -> list[str]:
    """The columns that could hold decisions, or scores."""
    if source == "decision":
        return [column.name for column in preview.columns if column.values]
    return [column.name for column in preview.columns if column.is_numeric]


def _with_model_favourable(fields: Fields) -> Fields:
    """The fields with the model's good outcome, which has another key beside a decision column."""
    favourable = fields.saved.get("favourable_label") or fields.saved.get("favourable", [])
    return Fields({**fields.saved, "favourable": favourable}, fields.prefix)


def _record_beside_model(
    fields: Fields, preview: Preview, model: ModelPreview, keys: dict[str, Any]
) -> _Chosen:
    """Ask for recorded decisions or scores to check the model against."""
    saved = next((key for key in ("decision", "score") if fields.saved.get(key)), None)
    source = fields.starting_from(record=saved).select_option(
        "Check the model against what production recorded",
        "record",
        {None: "No check", "decision": "Recorded decisions", "score": "Recorded scores"},
        "This shows whether the model is read here as it runs there. Approvals and errors are "
        "then those of the record, and overrides are counted.",
    )
    taken = {keys["label"], *model.inputs}
    likely = guess_record([column for column in preview.columns if column.name not in taken])
    if source is None:
        for kind, name in likely.items():
            st.caption(f":material/lightbulb: {plain(name)} looks like recorded {kind}s.")
        return {}, None

    names = [name for name in _suited(preview, source) if name not in taken]
    start = {source: fields.saved.get(source) or likely.get(source)}
    column = fields.starting_from(**start).select_name(
        f"Column of {source}s", source, names, "Choose"
    )
    if column is None:
        return {}, f"Choose the column of {source}s."
    if source == "score":
        return {"score": column}, None
    values = list(preview.column(column).values)
    good = _good_values(fields, "Favourable decision", "favourable", column, values)
    record = {"decision": column, "favourable": good}
    best_grade = keys.get("order", [])[-1:]
    record["favourable_label"] = keys.get("favourable") or best_grade
    return record, None if good else "Choose the favourable decision."


def _outcomes(preview: Preview, keys: dict[str, Any]) -> tuple[str | None, list[str]]:
    """The column whose name hints at what the outcomes mean, and the outcomes."""
    column = keys.get("decision") or keys["label"]
    if preview.model is not None and preview.model.classes:
        return column, list(preview.model.classes)
    return column, list(preview.column(column).values) if column else []


def _labels_to_match(preview: Preview, label: str | None) -> list[str]:
    """The label's values, if the model's classes are 0, 1 and so on in their place."""
    if preview.model is None or not label:
        return []
    classes = preview.model.classes
    values = preview.column(label).values
    numbers = tuple(str(number) for number in range(len(values)))
    if classes != numbers:
        return []
    known = Vocabulary(classes)
    are_all_known = all(known.find(value) is not None for value in values)
    return [] if are_all_known else list(values)


def _good_values(
    fields: Fields, label: str, key: str, column: str | None, outcomes: list[str]
) -> list[str]:
    """Ask which of a column's values are good for the person."""
    # What was good in one column says nothing about another, so a new column starts afresh.
    is_same_column = column in (fields.saved.get("label"), fields.saved.get("decision"))
    column_fields = fields.under(f"for {column}", fields.saved if is_same_column else {})
    meaning = "The value that is good for the person."
    return column_fields.select_names(
        label, key, outcomes, meaning, guess_favourable(outcomes, column)
    )


def _cut_off(fields: Fields, model: ModelPreview | None, keys: dict[str, Any]) -> _Chosen:
    """Ask for the kind of cut-off and its value, where there is a number to cut."""
    choices = _cut_off_choices(model, keys)
    if not choices:
        return {}, None
    saved_kind = next((key for key in _CUT_OFFS if key in fields.saved), None)
    saved_value = fields.saved[saved_kind] if saved_kind else ""
    current = fields.starting_from(kind=saved_kind, value=saved_value)
    kind = current.select_option(
        "Cut-off", "kind", choices, "Use the one that is used on real people."
    )
    if not kind:
        # Recorded scores are no decisions without one.
        return {}, "Give the cut-off." if keys.get("score") else None
    value = current.text("Cut-off value, such as 0.3 or 1/6", "value")
    return {kind: value}, None if value else "Give the cut-off."


def _cut_off_choices(model: ModelPreview | None, keys: dict[str, Any]) -> dict[str | None, str]:
    """The title of each kind of cut-off that applies, by its key. None stands for no cut-off."""
    if keys.get("score"):
        return {
            None: "Choose",
            "approve_from": "Approve from a score",
            "decline_above": "Decline above a score",
        }
    if model is not None and model.is_regressor:
        no_cut_off = "None: compare the predictions"
        better = keys.get("favourable_label") or keys.get("favourable")
        if better == ["lower"]:
            return {None: no_cut_off, "decline_above": "Decline above a prediction"}
        return {None: no_cut_off, "approve_from": "Approve from a prediction"}
    if model is not None and model.has_probabilities:
        return {
            None: "The model's own prediction",
            "decline_above": "Decline above a probability of a bad outcome",
            "approve_from": "Approve from a probability of a good outcome",
        }
    return {}
