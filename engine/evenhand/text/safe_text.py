"""Users' text as it is shown: unable to move, hide or reorder what stands beside it."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

LONGEST_NAME = 120
_LEFT_TO_RIGHT = "\N{LEFT-TO-RIGHT MARK}"
# Persian, Indic scripts and emoji are spelt with the first two.
_KEPT = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}\n"
# Controls, formatting characters, surrogates, and separators of lines and paragraphs.
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_ACCENT_CATEGORIES = {"Mn", "Me"}
_NOT_IN_XML = "\ufffe\uffff"
# More accents than this on one letter climb over the lines around it.
_MOST_ACCENTS = 4
# The blocks that Unicode sets aside for scripts written from right to left.
_RTL = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
# Such letters, with the punctuation and short numbers that stand between them.
_RTL_PHRASE = re.compile(rf"{_RTL}(?:(?:[ ,.\u200c\u200d-]{{0,3}}| \d{{1,4}} ){_RTL})*+")
# A word too long for any line. Only in alphabets that put spaces between words.
_ENDLESS_WORD = re.compile(r"[!-\u052f]{300,}")


def safe(text: str) -> str:
    """Spell out each character that acts on others, as in `[U+202E]`. Line breaks stay."""
    if text.isascii() and text.isprintable():
        return text
    text = text.replace("\r\n", "\n").replace("\t", " ").replace(_LEFT_TO_RIGHT, "")
    letters = []
    accents = 0
    for letter in text:
        category = unicodedata.category(letter)
        is_unsafe = category in _UNSAFE_CATEGORIES or letter in _NOT_IN_XML
        if category in _ACCENT_CATEGORIES:
            accents += 1
            is_unsafe = accents > _MOST_ACCENTS
        elif letter not in _KEPT:
            accents = 0
        letters.append(code_point(letter) if is_unsafe and letter not in _KEPT else letter)
    # Without the mark, figures that follow a Hebrew or Arabic name would be drawn before it.
    return _RTL_PHRASE.sub(rf"\g<0>{_LEFT_TO_RIGHT}", "".join(letters))


def one_line(text: str) -> str:
    """The safe text with no line break, by which a name could pass for a line of results."""
    return safe(text).replace("\n", " ")


def code_point(letter: str) -> str:
    return f"[U+{ord(letter):04X}]"


def shortened(name: str, limit: int = LONGEST_NAME) -> str:
    """A name on one line. A long one keeps both ends, and gains a tag that tells it from others."""
    name = one_line(name)
    if len(name) <= limit:
        return name
    tag = hashlib.sha256(name.encode()).hexdigest()[:6]
    room = min(limit, 70) - len(f"… #{tag}")
    tail_length = room // 3
    head = name[: room - tail_length]
    tail = name[-tail_length:]
    return safe(f"{head}…{tail} #{tag}")


class Shortener:
    """Makes sentences safe, and shortens the long names that stand in them."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        long_names = {safe(name) for name in names if len(safe(name)) > LONGEST_NAME}
        # Longest first, since one name may be part of another.
        self._names = sorted(long_names, key=lambda name: (-len(name), name))

    def paragraph(self, text: str) -> str:
        """The safe, shortened text with its line breaks."""
        text = safe(text)
        for name in self._names:
            if name in text:
                text = text.replace(name, shortened(name))
        return _ENDLESS_WORD.sub(lambda word: shortened(word[0]), text)

    def line(self, text: str) -> str:
        """The safe, shortened text on one line."""
        return self.paragraph(text).replace("\n", " ")
