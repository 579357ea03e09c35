"""The keys under `alternatives` in a definition."""

from pydantic import Field

from evenhand.settings.field_types import Name, Settings


class AlternativeSettings(Settings):
    """The search for a less discriminatory model."""

    candidates: int = Field(50, ge=1, le=200, description="How many variants to try.")
    max_loss: float = Field(0.01, ge=0, le=0.5, description="The AUROC that may be lost.")
    grouping: Name | None = Field(None, description="The grouping that holds the group to help.")
    group: Name | None = Field(
        None, description="The group whose impact ratio to raise; by default the lowest."
    )
    train_with_groups: bool = Field(
        False,
        description="Whether a variant may use the groups in training. None reads them to decide.",
    )
