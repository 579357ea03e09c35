"""What the search for weak spots reports."""

from typing import Literal, TypeAlias

from evenhand.records import Estimate, Record
from evenhand.stats.outcome_table import Side

# Against others with the same scores, a segment has more `wrong` answers, or a risk or an amount
# that is `understated` or `overstated`. Or a group's `gap` is much wider there than overall.
Kind: TypeAlias = Literal["wrong", "understated", "overstated", "gap"]

MOST_SPOTS = 5
MOST_CONDITIONS = 3
SMALLEST_SHARE = 0.02
# An excess counts from this many standard deviations of the outcomes about their curve.
LEAST_EXCESS = 0.15
# A gap is much wider if it is this many times the overall gap, and this much more.
GAP_FACTOR = 2
GAP_MARGIN = 0.1


class Condition(Record):
    """A range of a number or a date, a set of categories, or that the value is missing."""

    feature: str
    # A date is text.
    at_least: float | str | None = None
    below: float | str | None = None
    values: tuple[str, ...] = ()
    # Whether rows with no value meet it.
    missing: bool = False


class FaceValue(Record):
    """The mean predicted risk in a segment, and the predicted and observed risk of the rest."""

    predicted: float
    rest_predicted: float
    rest_observed: float


class WeakSpot(Record):
    """A confirmed segment. Every figure but `n` comes from rows that the search never saw."""

    kind: Kind
    features: tuple[str, ...]
    description: str
    conditions: tuple[Condition, ...]
    # The audit's rows that meet the conditions, and those of them that confirmed it.
    n: int
    confirming_rows: int
    # The rate of wrong answers or of unfavourable outcomes, the mean amount or error, or the gap.
    observed: Estimate
    # The same among everyone with such scores, or the overall gap.
    expected: float
    # Observed less expected.
    excess: Estimate
    p_value: float
    adjusted_p_value: float = 1.0
    # For a gap: `group` is approved less often than `compared_with`.
    grouping: str | None = None
    group: str | None = None
    compared_with: str | None = None
    group_rate: float | None = None
    compared_rate: float | None = None
    # For a risk that is understated or overstated, where the score is a probability.
    face_value: FaceValue | None = None


class Misranking(Record):
    """A range of scores with more unfavourable outcomes than the next worse scores have."""

    # The ends of the range: a score column's own values, or else the predicted risk.
    lowest: float
    highest: float
    # Its rows with an outcome, and those of them that confirmed it and give its rate.
    n: int
    confirming_rows: int
    observed: float
    # The same of the worse scores.
    compared_rows: int
    compared_rate: float
    p_value: float
    # A segment that holds nearly the same rows, if there is one.
    conditions: tuple[Condition, ...] = ()


class Searched(Record):
    """One question that was put to the data: of errors, or of the gap between two groups."""

    grouping: str | None = None
    group: str | None = None
    reference: str | None = None
    searching_rows: int
    confirming_rows: int
    # The segments that the search put forward, and those that held, before any merging.
    candidates: int
    confirmed: int = 0


class BlindSpot(Record):
    """The excess up to which a segment with this share of the rows would often go unseen."""

    share: float
    excess: float


class WeakSpotSearch(Record):
    """What was searched, whether or not anything was found."""

    features: tuple[str, ...]
    # Whether they are the data's other columns, since none were named as inputs.
    uses_other_columns: bool
    # Other columns that were left out, since they all but repeat the outcome.
    outcome_copies: tuple[str, ...] = ()
    is_amount: bool
    outcomes_known_for: Side | None = None
    searches: tuple[Searched, ...]
    blind_spots: tuple[BlindSpot, ...] = ()
    # Why a question was not asked, where it was not.
    why_no_errors: str | None = None
    why_no_gaps: str | None = None
    # The known groups, other than references, whose gaps were not searched.
    groups_left_out: int = 0
    # The distinct confirmed segments beyond those that are reported.
    further_spots: int = 0
    # The rows left out as copies, and the identical rows that were kept though they may be copies.
    copies: int = 0
    repeats_in_doubt: int = 0
    misranking: Misranking | None = None
