"""The dashboard. Start it with `streamlit run app.py` or `evenhand app`."""

import streamlit as st

# An App, because beside a pages/ folder a plain script is skipped when a deep link comes first.
app = st.App("pages/router.py")
