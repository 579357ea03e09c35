"""The keys of each entry under `amounts` in a definition."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from evenhand.settings.field_types import Name, Settings, as_list

# Stands for a regression's prediction, where no column has this name.
PREDICTION = "prediction"
# The tolerance where none is given, as a share of the amount's spread.
USUAL_TOLERANCE = 0.2


class AmountSettings(Settings):
    """A number that people are given, such as a rate, a premium, a limit or a salary."""

    column: Name = Field(description="Its column, or 'prediction' for a regression's prediction.")
    better: Literal["lower", "higher"] = Field(description="Which way is better for the person.")
    tolerance: float | None = Field(
        None,
        ge=0,
        description="The largest gap that is not flagged, in the amount's own units. "
        "By default 0.2 standard deviations, measured so that extreme values do not widen it.",
    )


def _require_distinct(amounts: tuple[AmountSettings, ...]) -> tuple[AmountSettings, ...]:
    columns = [amount.column for amount in amounts]
    for column in columns:
        if columns.count(column) > 1:
            raise ValueError(f"'{column}' is listed twice. Remove one.")
    return amounts


Amounts = Annotated[
    tuple[AmountSettings, ...], BeforeValidator(as_list), AfterValidator(_require_distinct)
]
