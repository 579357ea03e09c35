"""The keys under `counterfactuals` in a definition."""

from typing import Annotated, Literal

from pydantic import Field

from evenhand.settings.field_types import Name, RowChoice, Settings


class CounterfactualSettings(Settings):
    """The search for the nearest change to a row that alters its decision."""

    method: Literal["auto", "search", "exact"] = Field(
        "auto",
        description="How to search: exact, search (genetic), or auto (exact where it can be).",
    )
    scale: Literal["mad", "range"] = Field(
        "mad", description="What divides a number's change: median absolute deviation, or range."
    )
    sparsity: float = Field(0.1, ge=0, description="The distance added for each feature changed.")
    max_changes: Annotated[int, Field(ge=1)] | None = Field(
        None, description="The most features that one counterfactual may change."
    )
    count: int = Field(1, ge=1, le=10, description="How many options to find for each row.")
    rows: RowChoice | None = Field(
        None, description="The rows to search from: all, declined, or the size of a sample."
    )
    shift: float = Field(
        0.5,
        gt=0,
        description="For a regression with no cut-off: how far the prediction must move, "
        "in standard deviations of the outcome.",
    )
    explain: Name | None = Field(None, description="A file of further rows to explain.")
