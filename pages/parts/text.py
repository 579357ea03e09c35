"""Users' text on a page."""

import re

import streamlit as st

from evenhand.report.names import shortener_for
from evenhand.result import Audit
from evenhand.text.safe_text import Shortener

_JOINER = "\N{WORD JOINER}"
# Streamlit turns these into links, emoji and symbols even after Markdown's escapes are applied.
_REWRITTEN = re.compile(r"(?<=[<>~-])(?=[-=>])|(?<=[:@])(?=\S)|(?<=www)(?=\.)", re.IGNORECASE)
_ASCII_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
_WORD = r"[^\W_]+(?:[-_'/][^\W_]+|\.\d+)*[,?%]?"
_ORDINARY_WORDS = re.compile(rf"{_WORD}(?: {_WORD})*")


def learn_names(audit: Audit) -> None:
    """Shorten this audit's long names in whatever the visitor is shown from here on."""
    st.session_state["shortener"] = shortener_for(audit)


def shown(text: str) -> str:
    """One safe line, for an element that reads no markup."""
    names: Shortener = st.session_state.get("shortener", Shortener())
    return names.line(text)


def plain(text: str) -> str:
    """Markdown that shows `text` as it is, and fetches nothing."""
    line = " ".join(shown(text).split())
    line = _REWRITTEN.sub(_JOINER, line)
    return _ASCII_PUNCTUATION.sub(r"\\\1", line)


def plain_label(text: str) -> str:
    """Like `plain`, but ordinary words get no escapes, which a screen reader would read out."""
    line = shown(text)
    return line if _ORDINARY_WORDS.fullmatch(line) else plain(text)
