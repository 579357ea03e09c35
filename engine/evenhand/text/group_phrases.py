"""A group's label as a phrase for its people, such as `Black women aged under 25`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from evenhand.text.wording import series

# What joins the parts of a crossed group's label.
CROSS_MARK = ", "
# The name of a grouping by probabilities that was given none.
PROBABLE_GROUP = "probable group"
# Labels by which data sets say that they do not know. The numbers are those of HMDA.
_UNKNOWN = re.compile(
    r"\(missing\)|8888|9999|\?|n/?a|missing|free form text only|unspecified|undisclosed"
    r"|.*\b(unknown|not (available|provided|applicable|known|stated|disclosed|reported)"
    r"|(prefer not|declined?) to)\b.*",
    re.IGNORECASE,
)
_WOMEN = ("female", "woman", "women")
_MEN = ("male", "man", "men")
_YES = ("yes", "true")
_NO = ("no", "false")
_ORIGINS = {"race", "ethnicity", "ethnic"}
# Values of race and ethnicity that can stand before a noun.
_ADJECTIVE = re.compile(
    r"(non-)?(white|black|asian|hispanic|latin[oax]|caucasian|african|amer|native|indigenous)\b.*"
    r"|american\b.*",
    re.IGNORECASE,
)
# A column such as `foreign worker`, whose values may be `foreign` and `not foreign`.
_STATUS = re.compile(r"(\w+) (worker|citizen|resident|national)")
_RANGE = re.compile(r"(\d+)-(\d+)")


@dataclass(frozen=True)
class Division:
    """One way to divide people."""

    column: str
    has_bands: bool = False


def is_unknown(label: str) -> bool:
    """Whether a label says only that the group is not known."""
    return _UNKNOWN.fullmatch(label.replace("_", " ")) is not None


def split_label(label: str, parts: int) -> list[str]:
    """The label of each part of a crossed group. Empty where it cannot be told."""
    labels = label.split(CROSS_MARK) if parts > 1 else [label]
    return labels if len(labels) == parts else []


def describe_group(
    people: str, divisions: Sequence[Division], names: Sequence[str], label: str
) -> str:
    """Describe the `people` with this label. `names` are the divisions' printed names."""
    if label == "(missing)":
        return f"{people} whose {series(names, conjunction='or')} is not known"
    values = [value.replace("_", " ") for value in split_label(label, len(divisions))]
    if not values:
        return f"{people} in the group {label.replace('_', ' ')}"
    adjectives = []
    noun = people
    clauses = []
    for division, name, value in zip(divisions, names, values, strict=True):
        topics = set(re.findall(r"[a-z]+", f"{division.column} {name}".lower()))
        sex = _sex_noun(value, topics)
        if is_unknown(value):
            clauses.append(_unknown_clause(name, value))
        elif sex and noun == people:
            noun = sex
        elif topics & _ORIGINS and value.lower().startswith("not "):
            clauses.append(f"who are not {value[len('not ') :]}")
        elif topics & _ORIGINS and _ADJECTIVE.fullmatch(value):
            adjectives.append(value)
        else:
            clauses.append(_clause(division, name, value, topics))
    return " ".join([*adjectives, noun, " and ".join(clauses)]).strip()


def _sex_noun(value: str, topics: set[str]) -> str:
    """`women` or `men`, where the column is one of sex and the value says which. Else empty."""
    if not topics & {"sex", "gender"}:
        return ""
    if value.lower() in (*_WOMEN, "f"):
        return "women"
    return "men" if value.lower() in (*_MEN, "m") else ""


def _unknown_clause(name: str, value: str) -> str:
    """The value stays, since one column may have several that mean unknown."""
    is_plain = value.lower().endswith(("unknown", "not available", "not known", "(missing)"))
    return f"whose {name} is not known" if is_plain else f"whose {name} is not known ({value})"


def _clause(division: Division, name: str, value: str, topics: set[str]) -> str:
    quality = name.removeprefix("is ")
    # Elsewhere 1 and 0 may be codes for anything.
    is_flag = quality != name or name.lower() in (*_WOMEN, *_MEN)
    if status := _STATUS.fullmatch(name):
        value = {status[1]: "yes", f"not {status[1]}": "no"}.get(value.lower(), value)
    if value.lower() in _YES or (is_flag and value == "1"):
        return f"recorded as {quality}"
    if value.lower() in _NO or (is_flag and value == "0"):
        return f"not recorded as {quality}"
    is_range = division.has_bands or re.fullmatch(r"\d+-\d+|[<>]\d+|\d+\+", value)
    if not is_range:
        return f"whose {name} is {value.strip() or 'blank'}"
    band = _band_in_words(value)
    is_own_age = "age" in topics and topics <= {"age", "applicant", "band", "group", "years", "in"}
    return f"aged {band}" if is_own_age else f"whose {name} is {band}"


def _band_in_words(band: str) -> str:
    if band.endswith("+"):
        return f"{band[:-1]} or over"
    if limits := _RANGE.fullmatch(band):
        return f"{limits[1]} to {limits[2]}"
    return band.replace("<", "under ").replace(">", "over ")
