"""Users' text in elements that read Markdown."""

import re

_JOINER = "\N{WORD JOINER}"
# Streamlit turns these into links, emoji and symbols even after Markdown's escapes are applied.
_REWRITTEN = re.compile(r"(?<=[<>~-])(?=[-=>])|(?<=[:@])(?=\S)|(?<=www)(?=\.)", re.IGNORECASE)


def plain(text: str) -> str:
    """Markdown that shows `text` as it is, and fetches nothing."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", _REWRITTEN.sub(_JOINER, " ".join(text.split())))
