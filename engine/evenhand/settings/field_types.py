"""The types that settings are made of, each taking a value in the ways that people write it."""

import math
import os
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Annotated, Any, get_origin

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from evenhand.errors import InputError
from evenhand.records import Record, Scalar

# The words that turn an analysis on and off.
YES_WORDS = ("true", "yes")
NO_WORDS = ("false", "no")
NUMBER_PATTERN = r"[-+]?([0-9][0-9_]*\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"


def _without_numpy(value: Any) -> Any:
    """Turn a NumPy scalar into Python's own. Anything else stays as it is."""
    return value.item() if isinstance(value, np.generic) else value


def as_text(value: Any) -> Any:
    """Turn a path or a number into text. Anything else is left for pydantic to judge."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(_without_numpy(value), int | float):
        return str(value)
    return value


def _as_value(value: Any) -> Scalar:
    """Return one value of a column in a form that JSON can hold."""
    value = _without_numpy(value)
    # pandas's types are told by name, so that reading a definition does not import it.
    if isinstance(value, date | Decimal) or type(value).__name__ in ("Interval", "Period"):
        # Such a value is found again by its text.
        return str(value)
    is_nan = isinstance(value, float) and math.isnan(value)
    if is_nan or not isinstance(value, Scalar):
        raise ValueError("Expected one value, such as a word or a number.")
    return value


def _is_empty(value: Any) -> bool:
    return isinstance(value, list | tuple | Mapping) and not value


def as_list(value: Any) -> Any:
    """Turn any collection into a list, and a single value into a list of one."""
    if _is_empty(value):
        return []
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return list(value)
    return [value]


def exact(number: float | str) -> Fraction:
    """Return the number as it was typed: 0.8 is 4/5, and `1/6` and `20%` are understood."""
    text = str(number).replace(" ", "")
    digits = text.removesuffix("%")
    try:
        if "/" not in digits:
            # Fraction would spend minutes on an exponent that float refuses at once.
            digits = repr(float(digits))
        fraction = Fraction(digits)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"'{number}' is not a number. Write it as 0.25, 1/4 or 25%.") from None
    return fraction / 100 if text.endswith("%") else fraction


def _as_exact(value: Any) -> float | str:
    """Keep a fraction or a percentage as its text, and make any other number a float."""
    text = str(_without_numpy(value)).strip()
    number = exact(text)
    return text if "/" in text or "%" in text else float(number)


def _require_rising(edges: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise(edges)):
        raise InputError(
            "'bands' must rise, as in [25, 40, 62].",
            in_form="Each band must start above the one before it.",
        )
    return edges


def _require_values(values: tuple[Scalar, ...]) -> tuple[Scalar, ...]:
    if not values:
        raise ValueError("List at least one value.")
    return values


def _as_row_choice(value: Any) -> int | str:
    text = str(value)
    if text in ("all", "declined"):
        return text
    if not text.isdecimal() or int(value) < 1:
        raise ValueError(f"Expected all, declined or a number of rows, not '{value}'.")
    return int(value)


def as_request(value: Any) -> Any:
    """Turn `true` into an analysis's usual settings, and `false` into None, which leaves it out."""
    word = str(value).casefold()
    if word in YES_WORDS:
        return {}
    if word in NO_WORDS:
        return None
    return value


def type_or_text(json_type: str, pattern: str, expected: str) -> dict[str, Any]:
    """Return the JSON Schema of a type, or of text that matches the pattern."""
    return {
        "type": [json_type, "string"],
        "pattern": f"^({pattern})$",
        # Editors show this in place of the pattern.
        "patternErrorMessage": f"Expected {expected}.",
    }


# Pydantic cannot tell what a PlainValidator accepts, so these say it for editors.
_VALUE_SCHEMA = WithJsonSchema({"type": ["string", "number", "boolean"]})
_EXACT_SCHEMA = WithJsonSchema(
    type_or_text("number", f"{NUMBER_PATTERN} *(/ *[0-9]+)? *%?", "a number, as 0.25, 1/4 or 25%")
)
_SAMPLE_SIZE = type_or_text("integer", "[0-9]+", "a number of rows") | {"minimum": 1}
_ROW_CHOICE_SCHEMA = WithJsonSchema({"anyOf": [{"enum": ["all", "declined"]}, _SAMPLE_SIZE]})

# The name of a column or a file, or any other text.
Name = Annotated[str, BeforeValidator(as_text)]
Names = Annotated[tuple[Name, ...], BeforeValidator(as_list)]
# A value that a column may hold.
Value = Annotated[Scalar, PlainValidator(_as_value), _VALUE_SCHEMA]
Values = Annotated[tuple[Value, ...], BeforeValidator(as_list)]
SomeValues = Annotated[Values, AfterValidator(_require_values)]
# A number that may be written as 0.25, 1/4 or 25%. `exact` gives its value.
Exact = Annotated[float | str, PlainValidator(_as_exact), _EXACT_SCHEMA]
# Where each band of a number starts.
Bands = Annotated[tuple[float, ...], BeforeValidator(as_list), AfterValidator(_require_rising)]
# `all`, `declined`, or the size of a sample.
RowChoice = Annotated[int | str, PlainValidator(_as_row_choice), _ROW_CHOICE_SCHEMA]


class Settings(Record):
    """Keys that a user writes. One that is left empty takes its default."""

    @model_validator(mode="before")
    @classmethod
    def _empty_keys_take_defaults(cls, content: Any) -> Any:
        if _is_empty(content):
            return {}
        if not isinstance(content, Mapping):
            return content
        return {key: value for key, value in content.items() if not cls._is_unset(key, value)}

    @classmethod
    def _is_unset(cls, key: Any, value: Any) -> bool:
        """Whether a known key has no value, or an empty list where keys with values belong."""
        if key not in cls.model_fields:
            return False
        holds_keys = get_origin(cls.model_fields[key].annotation) is dict
        return value is None or (holds_keys and _is_empty(value))
