"""The keys of one feature under `features` in a definition."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from evenhand.settings.field_types import Exact, Settings, Values, exact

Kind = Literal["category", "integer", "number", "date"]


def _require_share(value: float | str) -> float | str:
    """Refuse a negative share, and a bare 20 that was probably meant as 20%."""
    share = exact(value)
    is_percentage = str(value).endswith("%")
    if share < 0 or (share > 1 and not is_percentage):
        raise ValueError(f"Write a share with its sign, such as 20%, not '{value}'.")
    return value


class FeatureSettings(Settings):
    """A feature's kind, and how a counterfactual may change it."""

    kind: Kind | None = Field(None, description="The feature's kind, where the guess is wrong.")
    change: Literal["never", "up", "down", "any"] | None = Field(
        None, description="The direction in which it may change."
    )
    min: float | None = Field(None, description="The lowest number that it may change to.")
    max: float | None = Field(None, description="The highest number that it may change to.")
    within: Annotated[Exact, AfterValidator(_require_share)] | None = Field(
        None,
        description="How far it may move, as a share of the row's own value, such as 20%.",
        json_schema_extra={"minimum": 0, "maximum": 1},
    )
    values: Values | None = Field(None, description="The values that it may take.")
    order: Values = Field((), description="All of a category's values, lowest first.")
