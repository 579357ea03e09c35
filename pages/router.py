"""Runs before every page: finds the visitor's workspace, and shows navigation and progress."""

from pathlib import Path

import streamlit as st

from evenhand.report.views import VIEWS
from pages.parts.progress import show_progress
from pages.parts.visitors import current_workspace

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

workspace = current_workspace()
workspace.poll_worker()
st.sidebar.caption("Evenhand measures and discloses. It does not certify.")
show_progress(workspace)
page.run()
