"""The part of the form that says how a decision is reached and which outcome is good."""

from typing import Any

import streamlit as st

from evenhand.data.values import Vocabulary
from evenhand.text.wording import series
from evenhand.worker.guesses import guess_favourable, guess_record
from evenhand.worker.preview import ModelPreview, Preview
from pages.parts.fields import Fields
from pages.parts.text import plain

_CUT_OFFS = ("decline_above", "approve_from")


def decision_fields(fields: Fields, preview: Preview) -> tuple[dict[str, Any], str | None]:
    """The keys chosen, and what the user still has to answer."""
    model = preview.model
    keys = {} if model else _recorded_source(fields, preview)
    if model is not None:
        st.caption(plain(model.description))
    taken = {*keys.values(), *(model.inputs if model else ())}
    keys["label"] = fields.one(
        "What really happened",
        "label",
        [name for name in preview.names if name not in taken],
        "No such column",
        "The true outcome. Without it, approvals are audited but errors are not.",
    )
    if model is None and not (keys.get("decision") or keys.get("score")):
        return keys, "Choose the column that holds the decisions or scores."

    unanswered = None
    column, outcomes = _outcomes(preview, keys)
    record_fields = fields
    if model is not None and fields.saved.get("decision"):
        fields = _with_model_favourable(fields)
    if labels := _labels_to_match(preview, keys["label"]):
        meaning = (
            "The model's file knows its classes only by number. Pick the label's values in "
            "that order."
        )
        names = keys["classes"] = fields.some(
            f"The names of classes {plain(series(outcomes))}", "classes", labels, meaning
        )
        if len(names) != len(outcomes):
            return keys, "Name the model's classes."
        outcomes = names
    if model is not None and model.is_regressor:
        saved = "".join(fields.saved.get("favourable", ["?"])) or "neither"
        better = Fields({"better": saved}, fields.prefix).one(
            "Which predictions are better for the person?",
            "better",
            ["higher", "lower", "neither"],
            "Choose",
        )
        keys["favourable"] = [better] if better in ("higher", "lower") else []
        unanswered = None if better else "Say whether higher or lower predictions are better."
        if not better:
            del keys["favourable"]
    elif outcomes:
        label = "Favourable decision" if keys.get("decision") else "Favourable outcome"
        keys["favourable"] = _good_values(fields, label, "favourable", column, outcomes)
        if not keys["favourable"] and len(outcomes) <= 2:
            unanswered = "Choose the favourable outcome."
        if model is not None and len(outcomes) > 2:
            meaning = (
                "Where the classes are grades, pick all of them in order. Each row then gets "
                "a way to a better grade and to a worse one."
            )
            keys["order"] = fields.some(
                "Order of the classes, worst first", "order", outcomes, meaning
            )
            if not keys["favourable"] and not keys["order"]:
                st.caption("With no favourable outcome, there are no approval rates and no burden.")
    elif model is not None:
        typed = fields.text("The model's favourable answer", "favourable")
        keys["favourable"] = [typed] if typed else []

    if keys.get("decision") and keys["label"]:
        labels = list(preview.column(keys["label"]).values)
        good = _good_values(fields, "Good true outcome", "favourable_label", keys["label"], labels)
        keys["favourable_label"] = good
        unanswered = unanswered or (None if good else "Choose the good true outcome.")

    if model is not None:
        record, lacking = _record_beside_model(record_fields, preview, model, keys)
        keys |= record
        unanswered = unanswered or lacking

    cut_off = _cut_off(fields, preview, keys)
    if "" in cut_off.values() or (keys.get("score") and not cut_off):
        unanswered = unanswered or "Give the cut-off."
    return keys | cut_off, unanswered


def input_fields(fields: Fields, preview: Preview, keys: dict[str, Any]) -> dict[str, Any]:
    model = preview.model
    outcomes = {keys.get(key) for key in ("label", "decision", "score")}
    names = [name for name in preview.names if name not in outcomes]
    if model is None:
        purpose = "The proxy audit asks whether these columns give the protected ones away."
        return {
            "inputs": fields.some("Columns that the decisions rested on", "inputs", names, purpose)
        }
    if not model.unnamed_inputs and not model.inputs:
        meaning = "The model does not name its columns. By default it is sent all but the label."
        return {"inputs": fields.some("The model's columns, in order", "inputs", names, meaning)}
    if not model.unnamed_inputs:
        return {}
    st.warning(
        f"The model does not know the names of its {model.unnamed_inputs} columns. Check that "
        "these are the right ones, in the order used for training.",
        icon=":material/warning:",
    )
    return {"inputs": fields.some("The model's columns, in order", "inputs", names)}


def _recorded_source(fields: Fields, preview: Preview) -> dict[str, Any]:
    sources = {"decision": "A column of decisions", "score": "A column of scores"}
    current = Fields({"source": "score" if "score" in fields.saved else "decision"}, fields.prefix)
    source = current.pick("With no model, audit", "source", sources)
    return {source: fields.one(f"Column of {source}s", source, _suited(preview, source), "Choose")}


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
) -> tuple[dict[str, Any], str | None]:
    """The keys that hold the model against recorded decisions or scores, and what they lack."""
    saved = next((key for key in ("decision", "score") if fields.saved.get(key)), None)
    source = Fields({"record": saved}, fields.prefix).pick(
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
    chosen = Fields({source: fields.saved.get(source) or likely.get(source)}, fields.prefix)
    column = chosen.one(f"Column of {source}s", source, names, "Choose")
    if column is None:
        return {}, f"Choose the column of {source}s."
    if source == "score":
        return {"score": column}, None
    values = list(preview.column(column).values)
    good = _good_values(fields, "Favourable decision", "favourable", column, values)
    record = {"decision": column, "favourable": good}
    record["favourable_label"] = keys.get("favourable") or keys.get("order", [])[-1:]
    return record, None if good else "Choose the favourable decision."


def _outcomes(preview: Preview, keys: dict[str, Any]) -> tuple[str | None, list[str]]:
    """The column whose name hints at what the outcomes mean, and the outcomes."""
    column = keys.get("decision") or keys["label"]
    if preview.model is not None and preview.model.classes:
        return column, list(preview.model.classes)
    return column, list(preview.column(column).values) if column else []


def _labels_to_match(preview: Preview, label: str | None) -> list[str]:
    """The label's values, where the model has numbers in their place."""
    classes = preview.model.classes if preview.model and label else ()
    values = preview.column(label).values if label else ()
    is_numbered = classes == tuple(map(str, range(len(classes)))) and len(values) == len(classes)
    return list(values) if is_numbered and None in map(Vocabulary(classes).find, values) else []


def _good_values(
    fields: Fields, label: str, key: str, column: str | None, outcomes: list[str]
) -> list[str]:
    """What was good in one column says nothing about another, so a new column starts afresh."""
    is_same_column = column in (fields.saved.get("label"), fields.saved.get("decision"))
    own = fields.under(f"for {column}", fields.saved if is_same_column else {})
    meaning = "The value that is good for the person."
    return own.some(label, key, outcomes, meaning, guess_favourable(outcomes, column))


def _cut_off(fields: Fields, preview: Preview, keys: dict[str, Any]) -> dict[str, str]:
    model = preview.model
    if keys.get("score"):
        choices = {
            None: "Choose",
            "approve_from": "Approve from a score",
            "decline_above": "Decline above a score",
        }
    elif model is not None and model.is_regressor:
        is_lower = (keys.get("favourable_label") or keys.get("favourable")) == ["lower"]
        fixed = {"decline_above": "Decline above"} if is_lower else {"approve_from": "Approve from"}
        choices = {None: "None: compare the predictions"} | {
            k: f"{v} a prediction" for k, v in fixed.items()
        }
    elif model is not None and model.has_probabilities:
        choices = {
            None: "The model's own prediction",
            "decline_above": "Decline above a probability of a bad outcome",
            "approve_from": "Approve from a probability of a good outcome",
        }
    else:
        return {}
    kind = next((key for key in _CUT_OFFS if key in fields.saved), None)
    current = Fields({"kind": kind, "value": fields.saved.get(kind or "", "")}, fields.prefix)
    kind = current.pick("Cut-off", "kind", choices, "Use the one that is used on real people.")
    return {kind: current.text("Cut-off value, such as 0.3 or 1/6", "value")} if kind else {}
