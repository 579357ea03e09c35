"""The keys under `alternatives` in a definition."""

from typing import Annotated

from pydantic import Field

from evenhand.settings.field_types import Name, Settings


class AlternativeSettings(Settings):
    candidates: Annotated[int, Field(ge=1, le=200)] = 50
    # In AUROC.
    max_loss: Annotated[float, Field(ge=0, le=0.5)] = 0.01
    grouping: Name | None = None
    group: Name | None = None
