"""The part of the form that says which groups to compare."""

import re
from itertools import combinations, product
from typing import Any, TypeAlias

import streamlit as st

from evenhand.settings.people import GroupingSettings
from evenhand.subject.grouping import CROSS_MARK, band_labels
from evenhand.worker.preview import ColumnPreview, Preview
from pages.parts.fields import Fields
from pages.parts.text import plain

# One entry of the definition's `groups`.
_Grouping: TypeAlias = dict[str, Any]


def group_fields(fields: Fields, preview: Preview, keys: dict[str, Any]) -> dict[str, Any]:
    """Ask for the groupings, and for the other columns that the model must not use."""
    saved = fields.saved.get("groups", [])
    by_column, repeats = _groupings_by_column(saved)
    outcomes = {keys.get(key) for key in ("label", "decision", "score")}
    names = [name for name in preview.names if name not in outcomes]

    columns = fields.starting_from(columns=list(by_column)).select_names(
        "Protected columns",
        "columns",
        [name for name in names if preview.column(name).values or preview.column(name).bands],
        "People are grouped by each of these, and the groups are compared.",
    )
    groupings = []
    # The names of each grouping's groups.
    labels: dict[str, list[str]] = {}
    for name in columns:
        column_fields = fields.under(f"group {name}", by_column.get(name, {}))
        grouping, group_names = _grouping(column_fields, preview.column(name))
        groupings.append(grouping)
        labels[grouping.get("name") or name] = group_names
    # A second grouping of one column can come from a file, and is kept as it is.
    for grouping in repeats:
        if grouping["column"] in columns:
            groupings.append(grouping)
            labels[grouping.get("name") or grouping["column"]] = []
    groupings += _crossed_groupings(fields, saved, labels)

    excluded = fields.select_names(
        "Other columns that the model must not use",
        "excluded",
        [name for name in names if name not in columns],
        "They form no groups, but are checked for proxies and for direct use.",
    )
    return {"groups": groupings, "excluded": excluded}


def _groupings_by_column(saved: list[_Grouping]) -> tuple[dict[str, _Grouping], list[_Grouping]]:
    """The first saved grouping of each column, and all the later ones."""
    by_column = {}
    repeats = []
    for grouping in saved:
        column = grouping.get("column")
        if column in by_column:
            repeats.append(grouping)
        elif column:
            by_column[column] = grouping
    return by_column, repeats


def _crossed_groupings(
    fields: Fields, saved: list[_Grouping], labels: dict[str, list[str]]
) -> list[_Grouping]:
    """Ask which groupings to cross, and for the reference of each cross."""
    saved_crosses = {" by ".join(entry["cross"]): entry for entry in saved if entry.get("cross")}
    offered = {" by ".join(pair): pair for pair in combinations(labels, 2)}
    for name, cross in saved_crosses.items():
        if all(part in labels for part in cross["cross"]):
            offered[name] = cross["cross"]
    if not offered:
        return []

    chosen = fields.starting_from(crosses=list(saved_crosses)).select_names(
        "Crossed groupings",
        "crosses",
        list(offered),
        "Compares the combinations of two groupings, where a gap can hide.",
    )
    crosses = []
    for name in chosen:
        parts = list(offered[name])
        labels_of_parts = [labels[part] for part in parts]
        cells = [CROSS_MARK.join(cell) for cell in product(*labels_of_parts)]
        cross = saved_crosses.get(name, {})
        reference = _reference(fields.under(f"cross {name}", cross), name, cells)
        crosses.append({"name": cross.get("name"), "cross": parts, "reference": reference})
    return crosses


def _grouping(fields: Fields, column: ColumnPreview) -> tuple[_Grouping, list[str]]:
    """Ask for a column's bands and reference. Return the grouping and the names of its groups."""
    grouping: _Grouping = {"name": fields.saved.get("name"), "column": column.name}
    labels = list(column.values)
    with st.container(horizontal=True):
        if edges := fields.saved.get("bands") or list(column.bands):
            title = f"Bands of {plain(column.name)} start at"
            typed = fields.starting_from(bands=edges).text(title, "bands")
            grouping["bands"] = re.findall(r"[^,;\s]+", typed)
            try:
                if bands := GroupingSettings(**grouping).bands:
                    labels = band_labels(bands, column.is_whole)
            except ValueError:
                # The form's own check of the whole definition names the mistake.
                labels = []
        grouping["reference"] = _reference(fields, column.name, labels)
    return grouping, labels


def _reference(fields: Fields, grouping: str, labels: list[str]) -> str | None:
    return fields.select_name(
        f"Reference for {plain(grouping)}",
        "reference",
        labels,
        "The group approved most often",
        "Every other group's approval rate is divided by this group's.",
    )
