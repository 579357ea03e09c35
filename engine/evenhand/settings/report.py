"""The keys that say what the report is called, what the analyst adds, and which words it uses."""

import datetime

from pydantic import Field

from evenhand.settings.field_types import Name, Settings
from evenhand.text.vocabulary import Use


class Answered(Settings):
    """When a response was written, and what it answered."""

    date: datetime.date | None = Field(
        None, description="The day on which the response was written."
    )
    finding: Name = Field(description="The matter or finding as it then stood, with its figures.")


class ReportSettings(Settings):
    """The keys that change no figure."""

    title: Name = Field("Model audit", description="The report's title.")
    notes: Name = Field("", description="Text that the report prints under Scope.")
    owner: Name = Field("", description="Who answers for the model.")
    purpose: Name = Field("", description="What the model is used for.")
    data_period: Name = Field("", description="The period that the data covers.")
    conclusion: Name = Field("", description="The analyst's conclusion, printed on page one.")
    responses: dict[Name, Name] = Field(
        default_factory=dict,
        description="The analyst's answers, each under the id of a finding. That of a matter's "
        "first finding answers the matter.",
    )
    answered: dict[Name, Answered] = Field(
        default_factory=dict,
        description="The date of each response and the figures that it answered, by the same id.",
    )
    attach_rows: bool = Field(False, description="Put single rows' values in the report.")
    use: Use = Field("other", description="What the decisions are about. It chooses the words.")
    names: dict[Name, Name] = Field(
        default_factory=dict, description="How each column is printed, such as ltv: Loan to value."
    )
