"""The keys under `drivers` in a definition."""

from typing import Annotated

from pydantic import AfterValidator, PlainValidator

from evenhand.settings.field_types import (
    Settings,
    as_rows,
)


def _not_declined(value: int | str) -> int | str:
    if value == "declined":
        raise ValueError("Expected all or a number of rows: drivers need approved rows too.")
    return value


class DriverSettings(Settings):
    rows: Annotated[int | str, PlainValidator(as_rows), AfterValidator(_not_declined)] | None = None
