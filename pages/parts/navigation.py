"""Drawing the menu in the sidebar, and the links between the pages of one entry."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from pages.parts import tab
from pages.parts.results import can_edit
from pages.work.menu import PAGES, Entry, Page, menu_for
from pages.work.workspace import Workspace

_CURRENT = "current page"


def show_menu(workspace: Workspace) -> tuple[StreamlitPage, Entry]:
    """Draw the menu, and return the page to run with the entry that holds it."""
    kept = workspace.shown
    expected = st.session_state.get(_CURRENT, PAGES[0].name)
    audit = None if kept is None else kept.audit
    is_editable = kept is not None and can_edit(workspace, kept)
    menu = menu_for(audit, is_editable, expected)
    sections: dict[str, list[StreamlitPage]] = {"": []}
    listed: dict[str, Entry] = {}
    for question, entries in menu.items():
        for entry in entries:
            page = next((page for page in entry.pages if page.name == expected), entry.pages[0])
            listed[page.name] = entry
            sections.setdefault(question, []).append(_as_link(page, entry))
    # A link to any other page works too.
    sections[""] += [_as_hidden(page) for page in PAGES if page.name not in listed]
    chosen = st.navigation(sections, expanded=True)
    name = chosen.url_path or PAGES[0].name
    if name != expected:
        tab.forget_known_audit()
    st.session_state[_CURRENT] = name
    if name not in listed or menu_for(audit, is_editable, name) != menu:
        # Only now is the page known, and the menu must be drawn again to mark it.
        st.rerun()
    st.sidebar.caption("Evenhand measures and discloses. It does not certify.")
    return chosen, listed[name]


def _as_link(page: Page, entry: Entry) -> StreamlitPage:
    icon = f":material/{entry.icon}:"
    return st.Page(page.file, title=entry.title, icon=icon, default=page is PAGES[0])


def _as_hidden(page: Page) -> StreamlitPage:
    return st.Page(page.file, title=page.title, visibility="hidden")


def show_siblings(entry: Entry) -> None:
    # Always there, so that the rest of the page keeps its place.
    with st.container(horizontal=True, key="siblings", gap="xsmall"):
        if len(entry.pages) > 1:
            for page in entry.pages:
                st.page_link(page.file, label=page.title)
