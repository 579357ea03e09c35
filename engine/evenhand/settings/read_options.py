"""The keys under `read` in a definition."""

from typing import Annotated, Literal

from pydantic import Field

from evenhand.settings.field_types import Name, Names, Settings

Source = Literal["text table", "workbook", "Parquet file", "data frame"]
CellStyle = Literal["tidied", "as_written", "as_pandas"]


def keys_for(source: Source) -> tuple[str, ...]:
    """The keys that apply to a source. Any other is refused."""
    particular = {
        "text table": ("encoding", "separator", "header", "cells"),
        "workbook": ("sheet", "header", "cells"),
    }
    return (*particular.get(source, ()), "decimal", "percent", "missing", "dates")


class ReadOptions(Settings):
    """Settles what a data file leaves ambiguous."""

    sheet: Name | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    header: Annotated[int, Field(ge=0)] | None = None
    decimal: Literal[".", ","] | None = None
    percent: Literal["fraction", "points"] | None = None
    missing: Names = ()
    dates: Literal["text", "year_first", "day_first", "month_first"] | None = None
    cells: CellStyle | None = None
