"""Drawing the form's fields. Each shows the draft's answer, and an edit changes that one alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import pandas as pd
import streamlit as st

from evenhand.text.wording import spell
from pages.parts import tab
from pages.parts.bound import Bound
from pages.parts.text import plain, plain_label
from pages.work import actions
from pages.work.form.questions import Field, Form, Question
from pages.work.frozen import KeyPath, frozen

_MOST_IN_A_ROW = 4


def show_fields(form: Form, fields: Sequence[Field]) -> None:
    """Draw fields, each with its problem or else what its answer comes to."""
    for _, entries in groupby(fields, key=lambda entry: entry.row):
        row = list(entries)
        width = min(len(row), _MOST_IN_A_ROW)
        for start in range(0, len(row), width):
            places = st.columns(width) if width > 1 else [st.container()]
            for place, entry in zip(places, row[start : start + width], strict=False):
                with place:
                    _DRAWERS[entry.kind](entry)
                    show_problem(form, entry.question.path)


def show_problem(form: Form, path: KeyPath) -> None:
    if not path:
        return
    if path in form.problems:
        st.markdown(f":red[:material/error:] {plain(form.problems[path])}")
    elif path in form.remarks:
        st.caption(plain(form.remarks[path]))


def show_text(entry: Field, disabled: bool = False) -> None:
    value = entry.value
    parts = value if isinstance(value, tuple) else [] if value is None else [value]
    text = ", ".join(part if isinstance(part, str) else spell(part) for part in parts)
    bound = Bound(_name_of(entry.question), text)
    if entry.kind == "paragraph":
        _show_paragraph(entry.question, bound, text, disabled)
    else:
        st.text_input(value=text, disabled=disabled, **_wiring(entry.question, bound))


def _show_paragraph(question: Question, bound: Bound, text: str, disabled: bool) -> None:
    """Draw a longer text. If another tab has rewritten it, show both and replace neither."""
    overtaken = f"{_name_of(question)}/overtaken"

    def keep(typed: str) -> None:
        if tab.has_seen(tab.current_workspace()):
            tab.act(bound.key, actions.answer, question, typed)
        else:
            tab.act(bound.key, actions.rewrite, question, typed, text)
        st.session_state[overtaken] = typed if tab.refusal_at(bound.key) else ""

    wiring = _wiring(question, bound)
    wiring["on_change"] = bound.on_change(keep)
    with st.container():
        st.text_area(value=text, disabled=disabled, **wiring)
        if typed := st.session_state.get(overtaken):
            message = f"Another tab wrote the text above first. Yours is not saved: {plain(typed)}"
            st.warning(message, icon=":material/history:")


def show_switch(question: Question, value: bool, disabled: bool = False) -> None:
    bound = Bound(_name_of(question), value)
    st.checkbox(value=value, disabled=disabled, **_wiring(question, bound))


def show_file(entry: Field) -> None:
    """Show the file that is named, and an uploader while none is here."""
    question = entry.question
    place = _name_of(question)
    if entry.value:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"{question.label}: :material/draft: {plain(entry.value)}", width="stretch")
            removal = (place, actions.remove, question.path, entry.value)
            st.button("Remove", f"{place}/remove", on_click=tab.act, args=removal)
    if not tab.current_workspace().draft.file_at(*question.path):
        show_uploader(question, list(entry.options), actions.upload, question.path)


def show_uploader(
    question: Question, endings: Sequence[str], action: Callable[..., object], *arguments: Any
) -> None:
    """An uploader that hands each file's name and content to `action`, and is then empty again."""
    place = _name_of(question)
    uploads = st.session_state.get(f"{place}/uploads", 0)
    key = f"{place}/upload/{uploads}"

    def take() -> None:
        # The browser may send the file of an uploader that has gone once more.
        is_new = st.session_state.get(f"{place}/uploads", 0) == uploads
        if is_new and (upload := st.session_state.get(key)):
            tab.act(place, action, *arguments, upload.name, upload.getvalue())
            st.session_state[f"{place}/uploads"] = uploads + 1

    st.file_uploader(question.label, endings, key=key, help=question.help, on_change=take)
    tab.show_refusal(place)


def show_grid(
    entry: Field,
    columns: Mapping[str, Any],
    rows_now: Callable[[], Any],
    setting_of: Callable[[str, Any], Any] = lambda _, cell: cell,
    types: Mapping[str, type] | None = None,
) -> None:
    """Draw a table whose cells are answers. `setting_of` turns a column's cell into its answer."""
    question = entry.question
    bound = Bound(f"grid/{question.label}", entry.value)
    start_key = f"grid/{question.label}/start"
    applied_key = f"grid/{question.label}/applied"
    # The editor keeps its edits against the table that it began with, which must stay the same.
    if bound.key not in st.session_state:
        table = pd.DataFrame([dict(row) for row in entry.value], columns=list(columns))
        st.session_state[start_key] = table.astype(types) if types else table
        st.session_state[applied_key] = {}
    start = st.session_state[start_key]
    applied = st.session_state[applied_key]

    def keep() -> None:
        was_in_step = tab.has_seen(tab.current_workspace())
        for index, cells in st.session_state.get(bound.key, {}).get("edited_rows", {}).items():
            for column, cell in cells.items():
                path = (*question.path, start["name"].iloc[int(index)], column)
                if path not in applied or applied[path] != cell:
                    applied[path] = cell
                    cell_question = replace(question, path=path)
                    tab.act(bound.key, actions.answer, cell_question, setting_of(column, cell))
        if was_in_step:
            bound.expect(rows_now())

    st.data_editor(
        start, column_config=columns, hide_index=True, key=bound.key, placeholder="", on_change=keep
    )


def _name_of(question: Question) -> str:
    return f"field/{question.path}/{question.label}"


def _wiring(
    question: Question, bound: Bound, answer_of: Callable[[Any], Any] = frozen
) -> dict[str, Any]:
    """The arguments that label a widget, and send its edits to the draft."""

    def keep(value: Any) -> None:
        tab.act(bound.key, actions.answer, question, value)

    return {
        "label": plain_label(question.label),
        "key": bound.key,
        "help": question.help,
        "on_change": bound.on_change(keep, answer_of),
    }


def _show_one(entry: Field) -> None:
    values = list(entry.options)
    titles = list(entry.options.values())
    bound = Bound(_name_of(entry.question), entry.value, entry.options)
    st.selectbox(
        options=range(len(values)),
        index=values.index(entry.value),
        format_func=titles.__getitem__,
        **_wiring(entry.question, bound, values.__getitem__),
    )


def _show_several(entry: Field) -> None:
    bound = Bound(_name_of(entry.question), entry.value, entry.options)
    st.multiselect(
        options=list(entry.options),
        default=list(entry.value),
        format_func=entry.options.__getitem__,
        **_wiring(entry.question, bound),
    )


def _show_note(entry: Field) -> None:
    st.caption(plain(entry.question.label))


def _show_warning(entry: Field) -> None:
    st.warning(plain(entry.question.label), icon=":material/warning:")


_DRAWERS: dict[str, Callable[[Field], None]] = {
    "one": _show_one,
    "several": _show_several,
    "text": show_text,
    "paragraph": show_text,
    "file": show_file,
    "note": _show_note,
    "warning": _show_warning,
}
