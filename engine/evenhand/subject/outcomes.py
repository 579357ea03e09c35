"""What the true outcomes can show: whether there are enough, and whose they are."""

from evenhand.models.decisions import Decisions, Truth
from evenhand.records import Ints
from evenhand.settings.people import LARGE_GROUP, SmallN
from evenhand.stats.evidence import Members
from evenhand.stats.outcome_table import Side

# One side's outcomes count as unknown when they are labelled this much less often.
ALMOST_NONE = 0.1


def is_sufficient(members: Members, truth: Truth | None, limits: SmallN) -> bool:
    """Whether a group gets any estimate. With weights, it is the effective rows that count."""
    rows = members.effective_rows
    if rows < limits.rows:
        return False
    if rows >= LARGE_GROUP or truth is None or truth.good is None:
        return True
    return has_both_outcomes(members.where(truth.known), truth, limits)


def has_both_outcomes(labelled: Members, truth: Truth, limits: SmallN) -> bool:
    """Whether these labelled rows hold enough good outcomes and enough bad ones."""
    assert truth.good is not None
    sides = (labelled.where(truth.good), labelled.where(~truth.good))
    return min(side.effective_rows for side in sides) >= limits.per_outcome


def fewest_labelled(limits: SmallN) -> int:
    """The labelled rows needed by a metric that does not count each outcome apart."""
    return max(min(limits.rows, 2 * limits.per_outcome), 1)


def only_side_known(
    decisions: Decisions, truth: Truth | None, rows: Ints | None = None
) -> Side | None:
    """The side of the decision that has nearly all the labels, if one has.

    Whether a declined loan would have been repaid is never seen. Error rates over such labels
    describe the labelling, not the model.
    """
    if truth is None or decisions.approved is None:
        return None
    known = truth.known if rows is None else truth.known[rows]
    if known.all() or not known.any():
        return None
    approved = decisions.approved if rows is None else decisions.approved[rows]
    if approved.all() or not approved.any():
        return None
    share_of_approved = known[approved].mean()
    share_of_declined = known[~approved].mean()
    if share_of_declined <= ALMOST_NONE * share_of_approved:
        return "approved"
    if share_of_approved <= ALMOST_NONE * share_of_declined:
        return "declined"
    return None
