"""The part of the form that says which groups to compare."""

import re
from itertools import combinations, product
from typing import Any

import streamlit as st

from evenhand.settings.people import GroupingSettings
from evenhand.subject.grouping import CROSS_MARK, band_labels
from evenhand.worker.preview import ColumnPreview, Preview
from pages.parts.fields import Fields
from pages.parts.text import plain

_HIGHEST = "The group approved most often"
_REFERENCE = "Every other group's approval rate is divided by this group's."


def group_fields(fields: Fields, preview: Preview, keys: dict[str, Any]) -> dict[str, Any]:
    saved = fields.saved.get("groups", [])
    by_column: dict[str, dict[str, Any]] = {}
    # A second grouping of one column can come from a file, and is kept as it is.
    further = [
        group
        for group in saved
        if group.get("column") and by_column.setdefault(group["column"], group) is not group
    ]
    by_cross = {" by ".join(group["cross"]): group for group in saved if group.get("cross")}
    chosen = Fields({"columns": list(by_column), "crosses": list(by_cross)}, fields.prefix)
    outcomes = {keys.get(key) for key in ("label", "decision", "score")}
    names = [name for name in preview.names if name not in outcomes]

    columns = chosen.some(
        "Protected columns",
        "columns",
        [name for name in names if preview.column(name).values or preview.column(name).bands],
        "People are grouped by each of these, and the groups are compared.",
    )
    groups, labels = [], {}
    for name in columns:
        own = fields.under(f"group {name}", by_column.get(name, {}))
        group, own_labels = _grouping(own, preview.column(name))
        labels[group.get("name") or name] = own_labels
        groups.append(group)
    for group in (group for group in further if group["column"] in columns):
        labels[group.get("name") or group["column"]] = []
        groups.append(group)

    pairs = {" by ".join(pair): pair for pair in combinations(labels, 2)}
    pairs |= {
        name: one["cross"] for name, one in by_cross.items() if set(one["cross"]) <= labels.keys()
    }
    meaning = "Compares the combinations of two groupings, where a gap can hide."
    for name in chosen.some("Crossed groupings", "crosses", list(pairs), meaning) if pairs else []:
        cells = [CROSS_MARK.join(cell) for cell in product(*(labels[part] for part in pairs[name]))]
        own = fields.under(f"cross {name}", by_cross.get(name, {}))
        reference = own.one(
            f"Reference for {plain(name)}", "reference", cells, _HIGHEST, _REFERENCE
        )
        groups.append(
            {"name": own.saved.get("name"), "cross": list(pairs[name]), "reference": reference}
        )

    excluded = fields.some(
        "Other columns that the model must not use",
        "excluded",
        [name for name in names if name not in columns],
        "They form no groups, but are checked for proxies and for direct use.",
    )
    return {"groups": groups, "excluded": excluded}


def _grouping(fields: Fields, column: ColumnPreview) -> tuple[dict[str, Any], list[str]]:
    """The grouping's keys, and the names of its groups."""
    group: dict[str, Any] = {"name": fields.saved.get("name"), "column": column.name}
    labels, name = list(column.values), plain(column.name)
    with st.container(horizontal=True):
        if column.bands or fields.saved.get("bands"):
            start = Fields(
                {"bands": fields.saved.get("bands") or list(column.bands)}, fields.prefix
            )
            typed = start.text(f"Bands of {name} start at", "bands")
            group["bands"] = [edge for edge in re.split(r"[,;\s]+", typed) if edge]
            try:
                bands = GroupingSettings(**group).bands
                labels = band_labels(bands, column.is_whole) if bands else labels
            except ValueError:
                # The form's own check of the whole definition names the mistake.
                labels = []
        group["reference"] = fields.one(
            f"Reference for {name}", "reference", labels, _HIGHEST, _REFERENCE
        )
    return group, labels
