"""The part of the form that sets up the counterfactual search, and its constraints."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from evenhand.analyses.counterfactuals.settings import CounterfactualSettings
from evenhand.settings.field_types import exact
from evenhand.text.wording import spell
from evenhand.worker.preview import FeaturePreview, ModelPreview
from pages.parts import drafts
from pages.parts.attachments import TABLE_TYPES, attachment
from pages.parts.fields import Fields
from pages.parts.workspace import Workspace

_DEFAULTS = CounterfactualSettings()
_LIST_MARK = ";"
_LIST_COLUMNS = ("values", "order")
_NUMBER_COLUMNS = ("min", "max", "within")
_COLUMNS = {
    "feature": st.column_config.TextColumn("Feature", disabled=True, pinned=True),
    "change": st.column_config.SelectboxColumn(
        "May change",
        options=["any", "up", "down", "never"],
        help="Empty means any, or never for a protected column.",
    ),
    "min": st.column_config.NumberColumn("Min"),
    "max": st.column_config.NumberColumn("Max"),
    "within": st.column_config.NumberColumn(
        "Within %", min_value=0, help="Of the row's own value."
    ),
    "values": st.column_config.TextColumn("Allowed values", help="Between semicolons."),
    "order": st.column_config.TextColumn(
        "Order, lowest first", help="All the categories, between semicolons. Up and down need it."
    ),
    "in_data": st.column_config.TextColumn("In the data", disabled=True, width="medium"),
}


def search_fields(
    fields: Fields, workspace: Workspace, model: ModelPreview, label: str | None
) -> dict[str, Any]:
    """Ask for each feature's constraints, and for the settings of the search."""
    st.markdown("What may a person change? Double-click a cell to limit a feature.")
    features = [feature for feature in model.features if feature.name != label]
    constraints = _constraints(fields.under("features"), features)
    search = fields.under("counterfactuals")
    keys = dict(search.saved)
    with st.container(horizontal=True):
        keys |= _extent_fields(search, len(features))
    with st.container(horizontal=True):
        keys |= _method_fields(search, model)
    keys["explain"] = attachment(
        workspace,
        "Further rows to explain",
        keys.get("explain"),
        TABLE_TYPES,
        "They get counterfactuals, and count towards no score.",
    )
    return {"features": constraints, "counterfactuals": keys}


def _extent_fields(fields: Fields, feature_count: int) -> dict[str, Any]:
    """Ask how many changes, options and rows the search may take."""
    caps = {None: "No limit"} | {n: str(n) for n in range(1, feature_count + 1)}
    counts = {n: str(n) for n in range(1, 11)}
    rows = {None: "All up to 2,000, else a sample", "all": "All", "declined": "Declined only"}
    return {
        "max_changes": fields.select_option("Most features changed", "max_changes", caps),
        "count": fields.select_option(
            "Options for each row", "count", counts, "Each changes a different set of features."
        ),
        "rows": fields.select_option("Rows to search", "rows", rows),
    }


def _method_fields(fields: Fields, model: ModelPreview) -> dict[str, Any]:
    """Ask how to search, and how to measure a change."""
    methods = {"auto": "Exact where possible", "exact": "Exact only", "search": "Genetic"}
    scales = {"mad": "Typical deviation", "range": "Range"}
    keys = {
        "method": fields.select_option(
            "Search", "method", methods, "The exact search proves that no smaller change exists."
        ),
        "scale": fields.select_option("Measure a change against its", "scale", scales),
        "sparsity": fields.number("Extra distance for each change", "sparsity", _DEFAULTS.sparsity),
    }
    if model.is_regressor:
        meaning = (
            "With no cut-off, how far a prediction must move, in standard deviations of the "
            "outcome."
        )
        keys["shift"] = fields.number("Shift", "shift", _DEFAULTS.shift, help=meaning)
    return keys


def _constraints(fields: Fields, features: Sequence[FeaturePreview]) -> dict[str, Any]:
    """Show the constraints as a table, and return the definition's `features`."""
    rows = []
    for feature in features:
        cells = _as_cells(fields.saved.get(feature.name, {}))
        rows.append({"feature": feature.name, **cells, "in_data": feature.values})
    types = {name: float if name in _NUMBER_COLUMNS else str for name in _COLUMNS}
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(types)
    edited = fields.grid("constraints", table, _COLUMNS)

    # A feature's kind is edited beside the data, and stays as it is.
    chosen = {name: {"kind": keys["kind"]} for name, keys in fields.saved.items() if "kind" in keys}
    for row in edited:
        name = row["feature"]
        if keys := _as_keys(row):
            chosen[name] = chosen.get(name, {}) | keys
    return chosen


def _as_cells(keys: dict[str, Any]) -> dict[str, Any]:
    """A feature's settings as a row of the table."""
    cells = dict(keys)
    for key in keys.keys() & _LIST_COLUMNS:
        cells[key] = f"{_LIST_MARK} ".join(map(spell, keys[key]))
    if "within" in keys:
        cells["within"] = float(100 * exact(keys["within"]))
    return cells


def _as_keys(cells: dict[str, Any]) -> dict[str, Any]:
    """A row of the table as a feature's settings."""
    keys = drafts.without(cells, ("feature", "in_data"))
    for key in keys.keys() & _LIST_COLUMNS:
        keys[key] = [part.strip() for part in keys[key].split(_LIST_MARK) if part.strip()]
    if "within" in keys:
        keys["within"] = f"{spell(keys['within'])}%"
    return keys
