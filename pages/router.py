"""Runs before every page: finds the visitor's workspace, and shows navigation and progress."""

from pathlib import Path

import streamlit as st

from pages.parts.progress import show_progress
from pages.parts.visitors import current_workspace

# Our own icon: Streamlit fetches a Material one from the internet.
icon = (Path(__file__).parent / "parts" / "icon.svg").read_text()
st.set_page_config(page_title="Evenhand", page_icon=icon, layout="wide")

# Under each heading: a page's file, title and icon.
PAGES = {
    "": [("setup", "Set up", "tune"), ("findings", "Findings", "flag")],
    "Investigate": [
        ("groups", "Groups", "groups"),
        ("proxies", "Proxies", "link"),
        ("counterfactuals", "Counterfactuals", "alt_route"),
        ("drivers", "Drivers", "bar_chart"),
        ("cut_offs", "Cut-offs", "show_chart"),
        ("reasons", "Reasons", "format_list_numbered"),
        ("case", "One case", "person_search"),
    ],
    "Test and improve": [
        ("policy", "Policy tests", "checklist"),
        ("rules", "Rules", "gavel"),
        ("alternatives", "Alternatives", "lightbulb"),
        ("comparison", "Comparison", "compare_arrows"),
    ],
    "Hand over": [("report", "Report", "description")],
}


def page_for(name: str, title: str, icon: str) -> st.Page:
    return st.Page(f"{name}.py", title=title, icon=f":material/{icon}:", default=name == "setup")


menu = {heading: [page_for(*entry) for entry in entries] for heading, entries in PAGES.items()}
page = st.navigation(menu, expanded=True)
st.html("<style>.stMainBlockContainer {max-width: 1150px; padding: 3.5rem 3rem 4rem}</style>")

workspace = current_workspace()
workspace.poll_worker()
st.sidebar.caption("Evenhand measures and discloses. It does not certify.")
show_progress(workspace)
page.run()
