"""The keys under `counterfactuals` in a definition."""

from typing import Annotated, Literal

from pydantic import Field, PlainValidator

from evenhand.settings.field_types import (
    Name,
    Settings,
    as_rows,
)


class CounterfactualSettings(Settings):
    method: Literal["auto", "search", "exact"] = "auto"
    scale: Literal["mad", "range"] = "mad"
    sparsity: Annotated[float, Field(ge=0)] = 0.1
    max_changes: Annotated[int, Field(ge=1)] | None = None
    count: Annotated[int, Field(ge=1, le=10)] = 1
    rows: Annotated[int | str, PlainValidator(as_rows)] | None = None
    shift: Annotated[float, Field(gt=0)] = 0.5
    explain: Name | None = None
