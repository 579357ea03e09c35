"""One spelling for values that people type in several ways."""

import re
import unicodedata

from evenhand.text.wording import spell

# A whole number written as a decimal. Three zeros may be a thousand.
_WHOLE = re.compile(r"(-?\d+)[.,](0{1,2}|0{4,})")


def normalise_text(value: object) -> str:
    """The text without differences of case, spacing, width or a full stop. `1.0` is `1`."""
    text = " ".join(unicodedata.normalize("NFKC", spell(value)).split()).casefold()
    if text.endswith(".") and text[-2:-1].isalpha():
        text = text[:-1]
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text
