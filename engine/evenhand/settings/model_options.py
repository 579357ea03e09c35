"""The keys that say how a model is reached and read."""

import re
from typing import Annotated, Literal

from pydantic import Field

from evenhand.settings.field_types import (
    Settings,
)


class HostedOptions(Settings):
    # From a header's name to the environment variable that holds its value.
    headers: dict[str, str] = Field(default_factory=dict)
    batch: Annotated[int, Field(ge=1)] = 1000
    timeout: Annotated[float, Field(gt=0, le=3600)] = 20
    retries: Annotated[int, Field(ge=0, le=10)] = 3


class BoosterOptions(Settings):
    # Of a booster that was stopped early: the rounds up to its best, or all that it holds.
    rounds: Literal["best", "all"] = "best"
    # The number that stood for a missing value in training, which XGBoost's files do not keep.
    missing: Annotated[float, Field(allow_inf_nan=False)] | None = None


def is_address(model: str) -> bool:
    return model.lower().startswith(("http://", "https://"))


def without_secrets(address: str) -> str:
    """An address without any password or query. A file's name stays as it is."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", address) if is_address(address) else address
