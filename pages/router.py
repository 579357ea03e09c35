"""Runs before every page: finds the visitor's workspace, and shows navigation and progress."""

import contextlib
from pathlib import Path

import streamlit as st

from evenhand.report.views import VIEWS
from pages.parts import tab
from pages.parts.downloads import send_downloads
from pages.parts.progress import show_progress
from pages.parts.toolbar import show_toolbar

# Our own icon: Streamlit fetches a Material one from the internet.
icon = (Path(__file__).parent / "parts" / "icon.svg").read_text()
st.set_page_config(page_title="Evenhand", page_icon=icon, layout="wide")

ICONS = {
    "setup": "tune",
    "findings": "flag",
    "groups": "groups",
    "proxies": "link",
    "counterfactuals": "alt_route",
    "drivers": "bar_chart",
    "cut_offs": "show_chart",
    "reasons": "format_list_numbered",
    "case": "person_search",
    "policy": "checklist",
    "rules": "gavel",
    "alternatives": "lightbulb",
    "comparison": "compare_arrows",
    "report": "description",
}
# Every other analysis's page stands under Investigate.
IMPROVING = ("policy", "rules", "alternatives", "comparison")


def page_for(name: str, title: str) -> st.Page:
    icon = f":material/{ICONS.get(name, 'analytics')}:"
    return st.Page(f"{name}.py", title=title, icon=icon, default=name == "setup")


analyses = {view.page: page_for(view.page, view.title) for view in VIEWS}
investigating = [page for name, page in analyses.items() if name not in IMPROVING]
menu = {
    "": [page_for("setup", "Set up"), page_for("findings", "Findings")],
    "Investigate": [*investigating, page_for("case", "One case")],
    "Test and improve": [analyses[name] for name in IMPROVING],
    "Hand over": [page_for("report", "Report")],
}
page = st.navigation(menu, expanded=True)
st.html(Path(__file__).parent / "parts" / "style.css")

workspace = tab.current_workspace()
tab.leave_if_asked()
# Counted first, so that whatever arrives while the page is drawn draws it again.
news = workspace.jobs.news
workspace.refresh()
st.sidebar.caption("Evenhand measures and discloses. It does not certify.")
show_toolbar(workspace)
with contextlib.suppress(tab.PageEnded):
    page.run()
tab.drop_clicks()
tab.mark_seen(workspace)
send_downloads()
tab.leave_if_asked()
show_progress(workspace, news)
