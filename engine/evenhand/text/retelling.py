"""Saved remarks in the reader's words.

Rules, policy tests and searches save their remarks with the data's own names, which the exports
keep for the analyst. The report retells them.
"""

import re
from decimal import Decimal

from evenhand.text.vocabulary import Words

_QUOTED = r"(?<!\w)'(?P<quoted>.*?)'(?!\w)"
# After these, a word such as `score` is the sentence's own and names no column.
_NO_ARTICLE = r"(?<!\b[Tt]he )(?<!\bits )(?<!\bno )"
_OTHER_PARTS = (
    r"(?P<exception>\b\w+(?:Error|Exception): )",
    r"(?P<estimator>\b[A-Z]\w*(?:Classifier|Regressor|Regression|Estimator|Transformer)(?:CV)?\b)",
    r"(?P<scientific>\b\d+(?:\.\d+)?e[-+]\d+\b)",
    r"(?P<key>\b\w+_\w+\b|\binsufficient n\b)",
    r"(?P<article>\b[Aa] row\b)",
    r"(?P<people>\b[Rr]ows?\b)",
    r"(?P<decision>\b(?:approved|declined|approves|declines|approval|decline|selected|selects)\b)",
)
_KEYS = {
    "insufficient n": "their small size",
    "min_n": "the least group size",
    "excluded_no_effect": "the test of excluded columns",
    "data_drift": "the stability index",
    "roc_auc": "AUROC",
}
_SYNONYMS = {"selected": "approved", "selects": "approves"}
# A value with one of these could be read as several.
_JOINED = re.compile(r",|;| and | or ")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def retold(text: str, words: Words) -> str:
    """The text with printed names, and without quotes, code or scientific notation."""
    columns = {*words.features, *words.names, *words.divisions} - {""}
    parts = [_QUOTED]
    if columns:
        # A printed name is matched too, so that a text can be retold twice without harm.
        known = columns | {words.grouping(column) for column in columns}
        # Longest first, since one name may be part of another.
        names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
        parts.append(rf"{_NO_ARTICLE}(?<![\w-])(?P<column>{names})(?![\w-])")
    pattern = "|".join([*parts, *_OTHER_PARTS])
    # In one pass, so that a user's name is never taken for a part of the sentence.
    return re.sub(pattern, lambda part: _retold_part(part, words, columns), text)


def _retold_part(part: re.Match[str], words: Words, columns: set[str]) -> str:
    text = part[part.lastgroup or 0]
    person = words.terms.person
    match part.lastgroup:
        case "quoted" if text not in columns:
            value = words.value(text)
            return f"({value})" if _JOINED.search(value) else value
        case "column" if text not in columns:
            return text
        case "key" if text in _KEYS:
            return _KEYS[text]
        case "quoted" | "column" | "key":
            return words.grouping(text)
        case "exception":
            return ""
        case "estimator":
            return class_in_words(text)
        case "scientific":
            return f"{Decimal(text):f}"
        case "decision":
            return str(getattr(words.terms, _SYNONYMS.get(text, text)))
        case "article":
            return f"{text[0]}{'n' if person[0] in 'aeiou' else ''} {person}"
        case _:
            noun = words.terms.people if text.endswith("s") else person
            return noun.capitalize() if text.istitle() else noun


def class_in_words(name: str) -> str:
    """A class's name as words, such as `MLP classifier` for `MLPClassifier`."""
    parts = _WORD_START.split(name)
    return " ".join(part if part.isupper() else part.lower() for part in parts)
