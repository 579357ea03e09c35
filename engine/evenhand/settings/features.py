"""The keys of one feature under `features` in a definition."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from evenhand.settings.field_types import Exact, Settings, Values, exact

Kind = Literal["category", "integer", "number", "date"]


def _as_share(value: float | str) -> float | str:
    if exact(value) < 0 or (exact(value) > 1 and not str(value).endswith("%")):
        raise ValueError(f"Write a share with its sign, such as 20%, not '{value}'.")
    return value


class FeatureSettings(Settings):
    kind: Kind | None = None
    change: Literal["never", "up", "down", "any"] | None = None
    min: float | None = None
    max: float | None = None
    within: Annotated[Exact, AfterValidator(_as_share)] | None = None
    values: Values | None = None
    order: Values = ()
