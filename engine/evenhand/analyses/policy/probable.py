"""What policy tests say of groups that are known only by their probabilities."""

from collections.abc import Sequence

from evenhand.analyses.groups.probable import probable_approvals
from evenhand.analyses.groups.results import Group
from evenhand.analyses.policy.base import Judgement
from evenhand.analyses.policy.context import PolicyContext
from evenhand.errors import listing
from evenhand.records import Bools
from evenhand.settings.people import MISSING, SmallN
from evenhand.stats.evidence import Evidence
from evenhand.subject.population import Population
from evenhand.text.wording import count


def needs_known_groups(grouping: str) -> str:
    return f"it needs known groups, and {grouping} has only probabilities"


def estimated_rates(
    context: PolicyContext, name: str, selected: Bools, min_n: int, judgement: Judgement
) -> dict[str, Evidence]:
    """Estimate the share selected in each probable group. One with no estimate bars a pass."""
    audit = context.audit
    grouping = next(one for one in audit.probable_groupings if one.name == name)
    population = Population(len(selected), (), None, audit.definition.small_n, audit.weights)
    found = probable_approvals(grouping, selected, population, audit.definition.seed)
    judgement.notes.append(_estimated(name))
    rates = {}
    for group, rate in zip(found.groups, found.fitted.evidence, strict=True):
        if group.group == MISSING:
            judgement.notes.append(f"Left out for want of probabilities: {count(group.n, 'row')}.")
        elif group.n < min_n:
            judgement.notes.append(f"Left out by min_n: '{group.group}'.")
        elif group.is_sufficient:
            rates[group.group] = rate
        else:
            judgement.cannot_tell(_too_little(name, [group.group]))
    return rates


def doubt_probable_groups(groups: Sequence[Group], small_n: SmallN, judgement: Judgement) -> None:
    """Bar a pass where a group has rows enough, but the probabilities do not single it out."""
    grouping = groups[0].grouping
    judgement.notes.append(_estimated(grouping))
    blurred = [one.group for one in groups if one.n >= small_n.rows and not one.is_sufficient]
    if blurred:
        judgement.cannot_tell(_too_little(grouping, blurred))


def _estimated(grouping: str) -> str:
    return f"The rates by {grouping} rest on probabilities, whose own error is not covered."


def _too_little(grouping: str, labels: Sequence[str]) -> str:
    return f"in {grouping}, the probabilities say too little of {listing(labels)}"
