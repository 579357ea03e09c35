"""The keys under `read` in a definition."""

from typing import Annotated, Literal

from pydantic import Field

from evenhand.settings.field_types import Name, Names, Settings

Source = Literal["text table", "workbook", "Parquet file", "data frame"]
CellStyle = Literal["tidied", "as_written", "as_pandas"]

_KEYS_FOR_EVERY_SOURCE = ("decimal", "percent", "missing", "dates")
_FURTHER_KEYS = {
    "text table": ("encoding", "separator", "header", "cells"),
    "workbook": ("sheet", "header", "cells"),
}


def keys_for(source: Source) -> tuple[str, ...]:
    """Return the keys that apply to a source. Any other is refused."""
    return (*_FURTHER_KEYS.get(source, ()), *_KEYS_FOR_EVERY_SOURCE)


class ReadOptions(Settings):
    """Settles what a data file leaves ambiguous."""

    sheet: Name | None = Field(None, description="The workbook's sheet that holds the data.")
    encoding: str | None = Field(None, description="A text file's code page, such as cp1251.")
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = Field(
        None, description="The character between a text table's cells."
    )
    header: Annotated[int, Field(ge=0)] | None = Field(
        None, description="The row of the columns' names, counted from 1; 0 for none."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    percent: Literal["fraction", "points"] | None = Field(
        None, description="Whether 12% is read as the fraction 0.12, or as 12 points."
    )
    missing: Names = Field((), description="Further values that mean missing, such as -999.")
    dates: Literal["text", "year_first", "day_first", "month_first"] | None = Field(
        None, description="The order in which dates are written, or text to leave them as text."
    )
    cells: CellStyle | None = Field(
        None, description="The spelling in which the model is given the cells."
    )
