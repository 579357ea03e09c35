"""The keys under `local_law_144` in a definition."""

import datetime

from pydantic import Field

from evenhand.settings.field_types import Name, Settings


class LocalLawSettings(Settings):
    """The tables of New York City's Local Law 144."""

    sex: Name = Field(description="The name of the grouping by sex.")
    race: Name = Field(description="The name of the grouping by race or ethnicity.")
    auditor: Name = Field("", description="Who carried out the audit.")
    in_use_since: datetime.date | None = Field(
        None, description="The day on which the tool came into use."
    )
    exclude_small: bool = Field(
        False, description="Give no ratio to a category under 2% of the known rows."
    )
