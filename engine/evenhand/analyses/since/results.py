"""What an audit keeps for the next one, and what it says of the last."""

import math
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from evenhand.records import Estimate, Level, Record
from evenhand.stats.significance import SIGNIFICANCE

# A stability index from here on is the usual mark of a shift worth a look.
NOTABLE_DRIFT = 0.1
# Any refit moves a ratio a little, and two models on the same rows show even that clearly.
_NOTABLE_HARM = 0.05
# Saved counts are multiples of this, so that no sum or difference of them shows one row.
COUNT_STEP = 5

# A count for each bin, between spaces. A list would take a line of the file for each.
Counts: TypeAlias = Annotated[str, Field(pattern=r"^[0-9]{1,12}( [0-9]{1,12})*$")]
Digest: TypeAlias = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]


class Histogram(Record):
    """How a feature or the score was spread. The last bin is that of missing values."""

    # None for the score.
    feature: str | None
    is_category: bool = False
    # Where each bin of a number ends, or the categories. One more bin holds all the rest.
    edges: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    # For everyone, and then for each of the snapshot's groups.
    counts: tuple[Counts, ...]

    @property
    def bins(self) -> int:
        return len(self.levels if self.is_category else self.edges) + 2


class RowSketch(Record):
    """Enough to tell whether other data shares many rows, and too little to give back any."""

    columns: tuple[str, ...] = Field(min_length=1)
    # The sum of all rows' hashes.
    digest: Digest
    # For each bucket of rows, two bits of its lowest hash.
    minima: str = Field(pattern=r"^[0-3]+$")


class Snapshot(Record):
    """What the next audit needs of this one's rows."""

    # Each as its grouping and its label.
    groups: tuple[tuple[str, str], ...] = ()
    histograms: tuple[Histogram, ...] = ()
    # None where the rows are too few, or too much alike, to be told from others.
    sketch: RowSketch | None = None
    # Of some of those columns, for rows whose other values get refreshed.
    partial_sketches: tuple[RowSketch, ...] = ()
    # The sum of the rows' hashes with their groups and decisions.
    decided_digest: Digest | None = None

    @model_validator(mode="after")
    def _require_whole_histograms(self) -> Self:
        for histogram in self.histograms:
            lengths = [len(counts.split()) for counts in histogram.counts]
            is_ordered = list(histogram.edges) == sorted(histogram.edges)
            if lengths != [histogram.bins] * (len(self.groups) + 1) or not is_ordered:
                raise ValueError("A histogram does not fit its bins and groups.")
        return self


Status: TypeAlias = Literal["worse", "better", "no_clear_change", "new", "gone"]


class Ratio(Record):
    """A group in one of the two audits."""

    n: int
    rate: float
    reference_rate: float
    ratio: Estimate


class Split(Record):
    """The two parts of a change in a ratio."""

    # With the cut-off: today's model less the earlier one, both on today's rows.
    model: Estimate
    applicants: float
    # Of the model's part. Probable groups have no test.
    adjusted_p_value: float | None = None


class GroupChange(Record):
    grouping: str
    group: str
    status: Status
    # A group that is new or gone has none of the following.
    reference: str | None = None
    before: Ratio | None = None
    after: Ratio | None = None
    change: Estimate | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None
    # The fall that the test would have shown four times in five.
    detectable_fall: float | None = None
    # On shared rows: whether the status turns on which of them were decided otherwise.
    needs_pairing: bool = False
    # Whether `after` is of the rows that were added to the last audit's, and not of all today's.
    is_of_added: bool = False
    split: Split | None = None

    @property
    def is_shown(self) -> bool:
        return self.status in ("worse", "better")

    @property
    def hides_harm_by_model(self) -> bool:
        """Whether the new model clearly lowers the ratio, and the change as a whole does not."""
        if self.split is None or self.split.adjusted_p_value is None or self.status == "worse":
            return False
        return (
            self.split.model.value <= -_NOTABLE_HARM and self.split.adjusted_p_value < SIGNIFICANCE
        )

    @property
    def is_against_own_rate(self) -> bool:
        """Whether the ratio clearly moved one way, and the group's own rate the other."""
        if self.before is None or self.after is None:
            return False
        if self.status == "better":
            return self.after.rate < self.before.rate
        return self.status == "worse" and self.after.rate > self.before.rate

    @property
    def gains_by_references_fall(self) -> bool:
        """Whether the ratio clearly rose, and more by the reference's fall than by its own rise."""
        if self.status != "better" or self.before is None or self.after is None:
            return False
        # The same as comparing the two rates' growth, without dividing by a rate of 0.
        now = self.after.rate * self.after.reference_rate
        return now < self.before.rate * self.before.reference_rate

    @property
    def leaves_reference_behind(self) -> bool:
        """Whether it rose so far past its reference that the gap is wider than it was."""
        if self.status != "better" or self.before is None or self.after is None:
            return False
        before = self.before.ratio.value
        return before > 0 and math.log(self.after.ratio.value) > abs(math.log(before))


Obstacle: TypeAlias = Literal[
    "no_approval",
    "other_outcome",
    "no_earlier_groups",
    "new_grouping",
    "dropped_grouping",
    "redefined",
    "no_reference",
    "small_now",
    "small_before",
    "small_in_both",
    "few_added",
]


class Uncompared(Record):
    """What could not be compared: a group, a grouping, or with neither the whole audit."""

    cause: Obstacle
    grouping: str | None = None
    group: str | None = None


class Doubt(Record):
    """A difference between the audits that could make a change in a ratio, or hide one."""

    cause: Literal["setting", "more_unknown", "unknown_fell", "new_flagged", "earlier_rows"]
    # The setting's key, or the new group's label.
    subject: str = ""
    # None where it bears on every grouping.
    grouping: str | None = None

    def bears_on(self, grouping: str | None) -> bool:
        return self.grouping in (None, grouping)


class SettingChange(Record):
    key: str
    # Given where the setting is one number or word.
    before: str | None = None
    after: str | None = None


class FindingChange(Record):
    """A flag or caution of either audit that the other does not have in the same form."""

    id: str
    # `not_rechecked` is no longer found, and `first_checked` newly found, where the other audit
    # could not have found it.
    status: Literal[
        "new", "worse", "better", "gone", "not_clearly_better", "not_rechecked", "first_checked"
    ]
    headline: str
    level_before: Level | None
    level_after: Level | None
    # Whether it is about a group whose ratio did not clearly change.
    is_within_chance: bool = False


class Drift(Record):
    """The stability index of the score or of a feature, for a group or for everyone."""

    feature: str | None
    grouping: str | None
    group: str | None
    index: float
    adjusted_p_value: float
    # Where rows went. For a category, `level` gained most, or with none the rarer ones did.
    direction: Literal["higher", "lower", "spread", "missing", "level"]
    level: str | None = None

    @property
    def is_shown(self) -> bool:
        return self.index >= NOTABLE_DRIFT and self.adjusted_p_value < SIGNIFICANCE


class Overlap(Record):
    kind: Literal["none", "some", "same", "unknown"]
    # For `some` and `is_partly_matched`, about how many of today's rows were in the last audit.
    rows: int | None = None
    # For `some`, whether the longer audit has all the rows of the shorter.
    is_contained: bool = False
    # Whether they are then known to be all there, with the groups and decisions that they had.
    is_intact: bool = False
    # For `none` and `unknown`, whether rows match in their id or in some columns, and not in all.
    is_partly_matched: bool = False
    # For `none` and `unknown`, whether they could be the same people all the same.
    may_be_same: bool = False
    # For `unknown`, whether today's rows could be the last audit's and more, as in a year to date.
    may_be_included: bool = False

    @property
    def is_suspected(self) -> bool:
        """Whether no rows were recognised, and yet there are signs that many are shared."""
        return self.may_be_same or self.may_be_included or self.is_partly_matched


class Since(Record):
    """This audit beside the last one."""

    # Of the last audit.
    date: str
    period: str
    format: int
    rows: int
    decision: str
    # The share of all rows that was approved, where today's differs clearly and by much.
    approval_rates: tuple[float, float] | None = None
    # Whether it no longer matches its report number.
    was_edited: bool = False

    model: Literal["same", "changed", "unknown", "none"]
    is_same_cut_off: bool
    overlap: Overlap
    settings: tuple[SettingChange, ...] = ()
    groups: tuple[GroupChange, ...] = ()
    uncompared: tuple[Uncompared, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    findings: tuple[FindingChange, ...] = ()
    # The flags and cautions that both audits have at the same level.
    standing_findings: int = 0
    has_histograms: bool = False
    drift: tuple[Drift, ...] = ()
    # The features that only one of the audits has a histogram of, or has as another kind.
    unmatched_features: tuple[str, ...] = ()
    # What a reader of the split into the model's part and the applicants' must know.
    split_caveats: tuple[Literal["other_file", "own_decisions", "todays_cut_off"], ...] = ()

    @property
    def compared(self) -> list[GroupChange]:
        return [change for change in self.groups if change.change is not None]

    @property
    def has_unchecked_model(self) -> bool:
        """Whether the model changed, and its own part in the ratios could not be relied on."""
        has_split = any(change.split for change in self.groups)
        return self.model == "changed" and (not has_split or "other_file" in self.split_caveats)

    @property
    def is_of_added(self) -> bool:
        return any(change.is_of_added for change in self.groups)

    def doubts_about(self, grouping: str) -> list[Doubt]:
        return [doubt for doubt in self.doubts if doubt.bears_on(grouping)]
