"""The keys under `drivers` in a definition."""

from typing import Annotated

from pydantic import AfterValidator, Field

from evenhand.settings.field_types import RowChoice, Settings


def _refuse_declined(value: int | str) -> int | str:
    if value == "declined":
        raise ValueError("Expected all or a number of rows: drivers need approved rows too.")
    return value


class DriverSettings(Settings):
    """How the drivers of gaps between groups, and the reasons for declines, are measured."""

    rows: Annotated[RowChoice, AfterValidator(_refuse_declined)] | None = Field(
        None,
        description="The rows to measure on: all, or the size of a sample.",
        json_schema_extra={"not": {"const": "declined"}},
    )
