"""The form that edits the audit definition."""

import re
from typing import Any

import streamlit as st

from evenhand.analyses.stored import SECTIONS
from evenhand.definition import Definition, definition_from
from evenhand.errors import InputError
from evenhand.worker.preview import Preview
from pages.parts import drafts
from pages.parts.attachments import TABLE_TYPES, attachment
from pages.parts.decision_fields import decision_fields, input_fields
from pages.parts.fields import Fields
from pages.parts.group_fields import group_fields
from pages.parts.search_fields import search_fields
from pages.parts.text import plain
from pages.parts.workspace import Workspace

_DEFAULTS = Definition()
# The form sets these, or drops those that do not apply. It keeps every other key as it is.
_EDITED_KEYS = (
    "title",
    "notes",
    "classes",
    "decision",
    "score",
    "label",
    "favourable",
    "favourable_label",
    "order",
    "inputs",
    "screen",
    "decline_above",
    "approve_from",
    "out_of_fold",
    "costs",
    "small_n",
    "excluded",
    "groups",
    "score_bands",
    "seed",
    "sections",
    "counterfactuals",
    "suite",
    "train_data",
    "specs",
)
# Other pages ask for these analyses, and the form can only turn them off.
_ASKED_ELSEWHERE = {
    "compare": "Keep comparing with the other models",
    "alternatives": "Keep searching for alternatives",
}


def show_settings(workspace: Workspace, preview: Preview) -> bool:
    """Keep the form's values in the draft, and return whether the user asked to run the audit."""
    fields = Fields(workspace.draft, workspace.revision)
    keys = drafts.without(workspace.draft, _EDITED_KEYS)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("Confirm the settings", anchor=False, width="stretch")
        top = st.container(width="content")
    problem = st.empty()

    decision, groups = st.columns(2, border=True)
    with decision:
        st.subheader("The decision", anchor=False)
        chosen, unanswered = decision_fields(fields, preview)
        keys |= chosen
    with groups:
        st.subheader("The people", anchor=False)
        keys |= group_fields(fields, preview, keys)
        keys |= input_fields(fields, preview, keys)
    if preview.model is not None:
        with st.expander("Counterfactuals and constraints", icon=":material/alt_route:"):
            keys |= search_fields(fields, workspace, preview.model, keys.get("label"))
    with st.expander("More settings", icon=":material/settings:"):
        keys |= _report_fields(fields) | _threshold_fields(fields)
        if preview.model is not None:
            keys |= _model_fields(fields, workspace, keys)
        keys["score_bands"] = _band_field(fields)
        for key, label in _ASKED_ELSEWHERE.items():
            is_asked = keys.get(key) is not None
            if is_asked and not st.checkbox(label, True, f"{workspace.revision}/{key}"):
                del keys[key]
        keys |= _policy_fields(workspace)
        keys["sections"] = fields.select_names("Analyses", "sections", SECTIONS, None, SECTIONS)
    workspace.draft = keys

    try:
        definition_from(keys, "Settings")
    except InputError as error:
        unanswered = unanswered or str(error)
    if unanswered:
        problem.warning(plain(unanswered), icon=":material/edit:")
    return top.button(
        "Run the audit", type="primary", icon=":material/play_arrow:", disabled=bool(unanswered)
    )


def _model_fields(fields: Fields, workspace: Workspace, keys: dict[str, Any]) -> dict[str, Any]:
    chosen = {}
    has_record = keys.get("decision") or keys.get("score")
    if keys.get("label") and not has_record:
        chosen["out_of_fold"] = _fold_field(fields)
    meaning = "Specifications in Silas's JSON. The Rules page can write them."
    rules = workspace.draft.get("specs")
    chosen["specs"] = attachment(workspace, "Rules to prove", rules, ["json"], meaning)
    return chosen


def _band_field(fields: Fields) -> list[str]:
    meaning = (
        "Optional. Of the probability of a good outcome, or of the prediction, such as 0.5, 0.8."
    )
    typed = fields.text("Score bands start at", "score_bands", help=meaning)
    return re.findall(r"[^,;\s]+", typed)


def _policy_fields(workspace: Workspace) -> dict[str, Any]:
    suite = attachment(
        workspace,
        "Policy tests",
        workspace.draft.get("suite"),
        ["yaml", "yml"],
        "A suite in modeltest's YAML. The Policy tests page can write one.",
    )
    train_data = attachment(
        workspace,
        "Training data",
        workspace.draft.get("train_data"),
        TABLE_TYPES,
        "Only the drift tests of a suite use it.",
    )
    return {"suite": suite, "train_data": train_data}


def _report_fields(fields: Fields) -> dict[str, Any]:
    return {
        "title": fields.text("Title of the report", "title", _DEFAULTS.title) or _DEFAULTS.title,
        "notes": fields.paragraph("Notes", "notes", "Printed in the report under Scope."),
    }


def _threshold_fields(fields: Fields) -> dict[str, Any]:
    costs = fields.under("costs")
    small_n = fields.under("small_n")
    with st.container(horizontal=True):
        meaning = "Impact ratios below this are screened. It is a heuristic, not a legal standard."
        screen = fields.text("Screen", "screen", str(_DEFAULTS.screen), meaning)
        prices = {
            "false_positive": costs.number("Cost of declining a good one", "false_positive", 1.0),
            "false_negative": costs.number("Cost of approving a bad one", "false_negative", 1.0),
        }
    with st.container(horizontal=True):
        limits = {
            "rows": small_n.number("Fewest rows in a group", "rows", _DEFAULTS.small_n.rows, 1),
            "per_outcome": small_n.number(
                "Fewest of each true outcome", "per_outcome", _DEFAULTS.small_n.per_outcome
            ),
        }
        seed = fields.number("Random seed", "seed", _DEFAULTS.seed)
    return {"screen": screen, "costs": prices, "small_n": limits, "seed": seed}


def _fold_field(fields: Fields) -> Any:
    return fields.select_option(
        "Was the model trained on this data?",
        "out_of_fold",
        {None: "No: use it as it is"} | {n: f"Yes: refit it in {n} folds" for n in (3, 5, 10)},
        "A model looks better than it is on its own training rows. With folds, each row is "
        "judged by a copy that was fitted without it.",
    )
