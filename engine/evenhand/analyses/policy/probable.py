"""What policy tests say of groups that are known only by their probabilities."""

from collections.abc import Sequence

from evenhand.analyses.groups.results import Group
from evenhand.analyses.policy.base import Judgement
from evenhand.errors import listing
from evenhand.settings.people import SmallN


def needs_known_groups(grouping: str) -> str:
    return f"this test needs known groups, and {grouping} has only probabilities"


def doubt_probable_groups(groups: Sequence[Group], small_n: SmallN, judgement: Judgement) -> None:
    """Bar a pass where a group has rows enough, but the probabilities do not single it out."""
    grouping = groups[0].grouping
    judgement.notes.append(
        f"The rates by {grouping} are estimated from probabilities, whose own error is not covered."
    )
    blurred = [one.group for one in groups if one.n >= small_n.rows and not one.is_sufficient]
    if blurred:
        judgement.cannot_tell(
            f"in {grouping}, the probabilities say too little of {listing(blurred)}"
        )
