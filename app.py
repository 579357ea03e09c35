"""The dashboard. Start it with `streamlit run app.py` or `evenhand app`."""

import streamlit as st

from pages.parts.server import download_route, lifespan, visitor_cookie

# An App, because beside a pages/ folder a plain script is skipped when a deep link comes first.
app = st.App(
    "pages/router.py", lifespan=lifespan, routes=[download_route()], middleware=[visitor_cookie()]
)
