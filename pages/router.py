"""Runs before every page: finds the visitor's workspace, and shows navigation and progress."""

from pathlib import Path

import streamlit as st

from pages.parts.progress import show_progress
from pages.parts.visitors import current_workspace

# Our own icon: Streamlit fetches a Material one from the internet.
icon = (Path(__file__).parent / "parts" / "icon.svg").read_text()
st.set_page_config(page_title="Evenhand", page_icon=icon, layout="wide")

page = st.navigation(
    {
        "Start": [st.Page("setup.py", title="Set up", icon=":material/tune:", default=True)],
        "Read": [st.Page("findings.py", title="Findings", icon=":material/flag:")],
        "Investigate": [
            st.Page("groups.py", title="Groups", icon=":material/groups:"),
            st.Page("proxies.py", title="Proxies", icon=":material/link:"),
            st.Page("counterfactuals.py", title="Counterfactuals", icon=":material/alt_route:"),
            st.Page("case.py", title="One case", icon=":material/person_search:"),
        ],
        "Check": [
            st.Page("policy.py", title="Policy tests", icon=":material/checklist:"),
            st.Page("rules.py", title="Rules", icon=":material/gavel:"),
        ],
        "Share": [st.Page("report.py", title="Report", icon=":material/description:")],
    },
    expanded=True,
)
st.html("<style>.stMainBlockContainer {max-width: 1150px; padding: 3.5rem 3rem 4rem}</style>")

workspace = current_workspace()
workspace.absorb()
with st.sidebar:
    show_progress(workspace)
    st.caption("Evenhand measures and discloses. It does not certify.")
page.run()
