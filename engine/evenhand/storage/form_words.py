"""Pydantic's errors as sentences that can stand beside a form's field."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import ErrorDetails

from evenhand.errors import InputError
from evenhand.text.group_phrases import PROBABLE_GROUP
from evenhand.text.safe_text import shortened
from evenhand.text.wording import spell

# By pydantic's type of error. `typed` is the value, and other names are those of its context.
_SENTENCES = {
    "missing": "Fill this in.",
    "float_parsing": "'{typed}' is not a number.",
    "float_type": "Enter a number.",
    "finite_number": "'{typed}' is not a finite number.",
    "int_parsing": "'{typed}' is not a whole number.",
    "int_from_float": "'{typed}' is not a whole number.",
    "int_type": "Enter a whole number.",
    "greater_than": "Enter a number above {gt}.",
    "greater_than_equal": "Enter {ge} or more.",
    "less_than": "Enter a number below {lt}.",
    "less_than_equal": "Enter {le} or less.",
    "literal_error": "'{typed}' is not one of the choices.",
}


def sentence_for(problem: ErrorDetails) -> str:
    """Say what is wrong with a value, without naming its key."""
    context = problem.get("ctx", {})
    if problem["type"] == "value_error":
        error = context["error"]
        return error.in_form if isinstance(error, InputError) else str(error)
    sentence = _SENTENCES.get(problem["type"], "This value cannot be used here.")
    limits = {name: spell(value) for name, value in context.items()}
    return sentence.format(typed=shortened(str(problem["input"])), **limits)


def setting_of(problem: ErrorDetails, content: object) -> list[str]:
    """The path of the key at fault, with a list entry's title in place of its position."""
    location = problem["loc"]
    path = [part for part in location if isinstance(part, str) and part != "[key]"]
    match location, content:
        case ("groups", int(position), *_), {"groups": groups}:
            is_listed = isinstance(groups, Sequence) and not isinstance(groups, str)
            path.insert(1, _title(groups[position] if is_listed else groups))
        case ("amounts", int(position), *_), {"amounts": [*amounts]}:
            path.insert(1, _title(amounts[position]))
    # A check of several keys together names the one to change.
    error = problem.get("ctx", {}).get("error")
    return [*path, *error.setting] if isinstance(error, InputError) else path


def _title(grouping: Any) -> str:
    """What `GroupingSettings.title` would be, for an entry that is too faulty to be built."""
    if not isinstance(grouping, Mapping):
        return str(grouping)
    if grouping.get("probabilities"):
        return str(grouping.get("name") or PROBABLE_GROUP)
    cross = grouping.get("cross") or ""
    if isinstance(cross, list | tuple):
        cross = " by ".join(map(str, cross))
    entries = grouping.get("first_of")
    entries = entries if isinstance(entries, list | tuple) else [entries]
    sources = [one for one in entries if isinstance(one, Mapping)]
    combined = " and ".join(dict.fromkeys(str(source.get("column")) for source in sources))
    return str(grouping.get("name") or grouping.get("column") or combined or cross)
