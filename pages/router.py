"""Runs before every page: finds the visitor's workspace, and shows navigation and progress."""

import contextlib
from pathlib import Path

import streamlit as st

from pages.parts import tab
from pages.parts.downloads import send_downloads
from pages.parts.navigation import show_menu, show_siblings
from pages.parts.progress import show_progress
from pages.parts.toolbar import show_toolbar

PARTS = Path(__file__).parent / "parts"
# Our own icon: Streamlit fetches a Material one from the internet.
icon = (PARTS / "icon.svg").read_text()
st.set_page_config(page_title="Evenhand", page_icon=icon, layout="wide")
st.logo((PARTS / "logo.svg").read_text(), size="large", icon_image=icon)
st.html(PARTS / "style.css")

workspace = tab.current_workspace()
# Counted first, so that whatever arrives while the page is drawn draws it again.
news = workspace.jobs.news
with tab.making_steps(workspace):
    workspace.refresh()
draft = workspace.draft
page, entry = show_menu(workspace)
tab.leave_if_asked()
with st.container(horizontal=True, vertical_alignment="center"):
    show_siblings(entry)
    show_toolbar(workspace)
# An empty place is always there, so that the page keeps its own.
with st.empty():
    tab.show_refusal("history")
with contextlib.suppress(tab.PageEnded):
    page.run()
tab.drop_clicks()
tab.mark_drawn(workspace, draft)
send_downloads()
tab.leave_if_asked()
show_progress(workspace, news)
