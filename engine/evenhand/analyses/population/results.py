"""What the analysis of the population and the data's quality reports."""

from evenhand.records import Record


class GroupSize(Record):
    grouping: str
    group: str
    n: int
    # None where no column says what really happened.
    labelled: int | None
    # Whether its label says only that the group is not known.
    is_unknown: bool
    is_sufficient: bool


class UnevenGap(Record):
    """A group in which a feature is missing much more often than for everyone else."""

    grouping: str
    group: str
    share: float
    share_of_others: float
    adjusted_p_value: float


class MissingValues(Record):
    feature: str
    missing: int
    uneven: tuple[UnevenGap, ...] = ()


class PopulationSummary(Record):
    # Of the groupings that are not crosses.
    groups: tuple[GroupSize, ...]
    # An entry for each feature, complete or not.
    features: tuple[MissingValues, ...]
    # The rows that repeat an earlier row in every column.
    duplicates: int
