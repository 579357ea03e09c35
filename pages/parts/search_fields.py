"""The part of the form that sets up the counterfactual search, and its constraints."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from evenhand.analyses.counterfactuals.settings import CounterfactualSettings
from evenhand.settings.field_types import exact
from evenhand.text.wording import spell
from evenhand.worker.preview import FeaturePreview, ModelPreview
from pages.parts.attachments import TABLE_TYPES, attachment
from pages.parts.fields import Fields
from pages.parts.workspace import Workspace

_DEFAULTS = CounterfactualSettings()
_LIST_MARK = ";"
_LISTS = ("values", "order")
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
    st.markdown("What may a person change? Double-click a cell to limit a feature.")
    features = [feature for feature in model.features if feature.name != label]
    constraints = _constraints(fields.under("features"), features)
    search = fields.under("counterfactuals")
    keys = dict(search.saved)
    with st.container(horizontal=True):
        caps = {None: "No limit"} | {n: str(n) for n in range(1, len(features) + 1)}
        keys["max_changes"] = search.pick("Most features changed", "max_changes", caps)
        keys["count"] = search.pick(
            "Options for each row",
            "count",
            {n: str(n) for n in range(1, 11)},
            "Each changes a different set of features.",
        )
        rows: dict[Any, str] = {
            None: "All up to 2,000, else a sample",
            "all": "All",
            "declined": "Declined only",
        }
        keys["rows"] = search.pick("Rows to search", "rows", rows)
    with st.container(horizontal=True):
        methods = {"auto": "Exact where possible", "exact": "Exact only", "search": "Genetic"}
        keys["method"] = search.pick(
            "Search", "method", methods, "The exact search proves that no smaller change exists."
        )
        scales = {"mad": "Typical deviation", "range": "Range"}
        keys["scale"] = search.pick("Measure a change against its", "scale", scales)
        keys["sparsity"] = search.number(
            "Extra distance for each change", "sparsity", _DEFAULTS.sparsity
        )
        if model.is_regressor:
            meaning = (
                "With no cut-off, how far a prediction must move, in standard deviations of "
                "the outcome."
            )
            keys["shift"] = search.number("Shift", "shift", _DEFAULTS.shift, help=meaning)
    keys["explain"] = attachment(
        workspace,
        "Further rows to explain",
        keys.get("explain"),
        TABLE_TYPES,
        "They get counterfactuals, and count towards no score.",
    )
    return {"features": constraints, "counterfactuals": keys}


def _constraints(fields: Fields, features: Sequence[FeaturePreview]) -> dict[str, Any]:
    rows = [
        {
            "feature": feature.name,
            **_as_cells(fields.saved.get(feature.name, {})),
            "in_data": feature.values,
        }
        for feature in features
    ]
    types = {name: float if name in ("min", "max", "within") else str for name in _COLUMNS}
    edited = fields.grid(
        "constraints", pd.DataFrame(rows, columns=list(_COLUMNS)).astype(types), _COLUMNS
    )
    chosen = {name: {"kind": keys["kind"]} for name, keys in fields.saved.items() if "kind" in keys}
    for row in edited:
        name = row.pop("feature")
        keys = {key: value for key, value in row.items() if key != "in_data"}
        for key in keys.keys() & _LISTS:
            keys[key] = [part.strip() for part in keys[key].split(_LIST_MARK) if part.strip()]
        if "within" in keys:
            keys["within"] = f"{spell(keys['within'])}%"
        if keys:
            chosen[name] = chosen.get(name, {}) | keys
    return chosen


def _as_cells(keys: dict[str, Any]) -> dict[str, Any]:
    cells = keys | {
        key: f"{_LIST_MARK} ".join(map(spell, keys[key])) for key in keys.keys() & _LISTS
    }
    if "within" in keys:
        cells["within"] = float(100 * exact(keys["within"]))
    return cells
