"""The form's tables: each column's kind and name, and each feature's constraints."""

from typing import Any, get_args

import streamlit as st

from evenhand.settings.features import Kind
from pages.parts import tab
from pages.parts.fields import show_grid, show_problem
from pages.work.form.questions import Form, Question
from pages.work.form.reading import KINDS
from pages.work.form.search import CONSTRAINTS, constraint_from_cell
from pages.work.form.wording import NAMES

_KIND_COLUMNS = {
    "name": st.column_config.TextColumn("Column", disabled=True),
    "kind": st.column_config.SelectboxColumn(
        "Kind",
        options=get_args(Kind),
        required=True,
        help="A category's codes have no order, and an integer stays whole. Double-click to "
        "correct it.",
    ),
    "distinct": st.column_config.NumberColumn("Different values", disabled=True),
    "missing": st.column_config.NumberColumn("Missing", disabled=True),
}
_NUMBER_COLUMNS = ("min", "max", "within")
_CONSTRAINT_COLUMNS = {
    "name": st.column_config.TextColumn("Feature", disabled=True, pinned=True),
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
_NAME_COLUMNS = {
    "name": st.column_config.TextColumn("Column", disabled=True),
    "printed": st.column_config.TextColumn("Printed as"),
    "reason": st.column_config.TextColumn("Reason given for a decline", width="large"),
}


def show_kinds(form: Form) -> None:
    show_grid(form.field_of(KINDS), _KIND_COLUMNS, lambda: _rows_now(KINDS))


def show_constraints(form: Form) -> None:
    st.markdown(CONSTRAINTS.help)
    show_grid(
        form.field_of(CONSTRAINTS),
        _CONSTRAINT_COLUMNS,
        lambda: _rows_now(CONSTRAINTS),
        constraint_from_cell,
        {name: float if name in _NUMBER_COLUMNS else str for name in _CONSTRAINT_COLUMNS},
    )
    show_problem(form, CONSTRAINTS.path)


def show_names(form: Form) -> None:
    st.markdown(NAMES.help)
    types = dict.fromkeys(_NAME_COLUMNS, str)
    show_grid(form.field_of(NAMES), _NAME_COLUMNS, lambda: _rows_now(NAMES), types=types)
    show_problem(form, NAMES.path)


def _rows_now(question: Question) -> Any:
    fields = tab.current_workspace().form.fields
    return next((entry.value for entry in fields if entry.question == question), None)
