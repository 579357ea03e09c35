"""The keys that say how a model is reached and read."""

import re
from typing import Annotated, Literal

from pydantic import Field

from evenhand.settings.field_types import Settings

_PASSWORD_OR_QUERY = re.compile(r"(?<=://)[^/]*@|[?#].*")


class HostedOptions(Settings):
    """How a model at an address is asked."""

    headers: dict[str, str] = Field(
        default_factory=dict,
        description="From a header's name to the environment variable that holds its value.",
    )
    batch: int = Field(1000, ge=1, description="The rows in one request.")
    timeout: float = Field(20, gt=0, le=3600, description="The seconds to wait for an answer.")
    retries: int = Field(3, ge=0, le=10, description="Further tries after a passing failure.")


class BoosterOptions(Settings):
    """How a booster is run, where its file does not say."""

    rounds: Literal["best", "all"] = Field(
        "best",
        description="Of a booster that was stopped early: the rounds up to its best, or all.",
    )
    missing: Annotated[float, Field(allow_inf_nan=False)] | None = Field(
        None, description="The number that stood for a missing value when XGBoost was trained."
    )


def is_address(model: str) -> bool:
    """Whether the key `model` names a hosted model, and not a file."""
    return model.lower().startswith(("http://", "https://"))


def without_secrets(address: str) -> str:
    """Return an address without any password or query. A file's name stays as it is."""
    if not is_address(address):
        return address
    return _PASSWORD_OR_QUERY.sub("", address)
