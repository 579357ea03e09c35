"""The keys under `read` in a definition."""

from typing import Annotated, Literal

from pydantic import Field

from evenhand.setting_types import Name, Names, Settings


class ReadOptions(Settings):
    """Settles what a data file leaves ambiguous."""

    sheet: Name | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    header: Annotated[int, Field(ge=0)] | None = None
    decimal: Literal[".", ","] | None = None
    percent: Literal["fraction", "points"] | None = None
    missing: Names = ()
