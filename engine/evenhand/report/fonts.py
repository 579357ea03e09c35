"""The fonts that Typst draws with, and what stands in for the letters that they lack."""

import json
import os
import re
from collections.abc import Callable
from typing import Any, TypeVar

import typst

from evenhand.text.safe_text import Shortener, code_point

Result = TypeVar("Result")

_REFUSED = re.compile(r'error: [^\n]*?(?:the text|codepoint) `"(.*?)"`')
# Letters up to the end of Latin Extended-A are taken to be in the fonts.
_LAST_SURE_LETTER = "\u017f"


def font_folders() -> list[str]:
    """The folders in which the user keeps further fonts."""
    return [path for path in os.environ.get("EVENHAND_FONTS", "").split(os.pathsep) if path]


def with_printable_letters(
    document: dict[str, Any], typeset: Callable[[str, bool], Result]
) -> Result:
    """Typeset a document, with each letter that the fonts lack written as its Unicode number.

    `typeset` gets the document as JSON, and whether any letter is so written. It must compile a
    PDF/A, since that standard forbids a missing glyph.
    """
    # Only the compiler knows which glyphs are missing. So each failure adds to the letters that
    # are spelt out in the next try.
    unprintable: set[str] = set()
    while True:
        content = json.dumps(_spelt_out(document, unprintable), allow_nan=False)
        try:
            return typeset(content, bool(unprintable))
        except typst.TypstError as error:
            suspects = _refused_letters(error) - unprintable
            if not suspects:
                suspects = unusual_letters(document) - unprintable
            if not suspects:
                raise
            unprintable |= suspects


def _refused_letters(error: typst.TypstError) -> set[str]:
    """The letters beyond ASCII that Typst's error quotes, as they are or as escapes."""
    texts = "".join(_REFUSED.findall(error.diagnostic))
    escaped = {chr(int(number, 16)) for number in re.findall(r"\\u\{(\w+)\}", texts)}
    return {letter for letter in {*texts, *escaped} if not letter.isascii()}


def unusual_letters(document: dict[str, Any]) -> set[str]:
    """Every letter in the document that the fonts might lack."""
    text = json.dumps(document, ensure_ascii=False)
    return {letter for letter in text if letter > _LAST_SURE_LETTER}


def _spelt_out(content: Any, unprintable: set[str]) -> Any:
    """The document with each unprintable letter written as its Unicode number."""
    if isinstance(content, str):
        if unprintable.isdisjoint(content):
            return content
        spelt = (code_point(letter) if letter in unprintable else letter for letter in content)
        # A name is eight times as long once it is spelt out.
        return Shortener().paragraph("".join(spelt))
    if isinstance(content, dict):
        return {key: _spelt_out(value, unprintable) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [_spelt_out(value, unprintable) for value in content]
    return content
