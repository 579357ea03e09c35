"""The proxies page."""

import streamlit as st

from evenhand.analyses.proxies import section as proxies
from evenhand.result import words_of
from pages.parts.display import show_chart, show_method, show_table
from pages.parts.results import choose, open_page, stop_unless

audit = open_page(
    "Proxies", "Do protected attributes reach the model, even when they are left out?"
)
stop_unless(audit.proxy, audit, "proxy")

if any(proxy.auroc for proxy in audit.proxy):
    show_chart(proxies.proxy_chart(audit))
show_table(proxies.proxy_table(audit))

probed = {proxy.attribute: proxy for proxy in audit.proxy if proxy.features}
if probed:
    st.header("Which inputs reveal it?", anchor=False)
    words = words_of(audit)
    attribute = choose("Attribute", list(probed), "about", words.grouping)
    show_chart(proxies.feature_chart(probed[attribute], words))
if audit.invariance:
    st.header("Does the model use them directly?", anchor=False)
    for table in proxies.direct_use_tables(audit):
        show_table(table)
show_method(audit, "proxy")
