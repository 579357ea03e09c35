"""A group's size and rate in words, which say so where counts do not give the rate."""

from evenhand.analyses.groups.results import Group
from evenhand.settings.people import MISSING
from evenhand.stats.evidence import KnownRate, Share
from evenhand.text.wording import percent


def size_in_words(group: Group) -> str:
    """The number in a group, which for a probable one is only expected."""
    is_expected = group.is_probable and group.group != MISSING
    return f"about {group.n:,}" if is_expected else f"{group.n:,}"


def effective_size_in_words(group: Group) -> str:
    """What a group is worth, as in `120, worth 25`, where its rows count unequally."""
    if group.effective_n is None or group.effective_n == group.n:
        return size_in_words(group)
    why = "of known group" if group.is_probable else "of equal weight"
    return f"{size_in_words(group)}, worth {int(group.effective_n):,} {why}"


def rate_in_words(group: Group, rate: Share | KnownRate) -> str:
    """A group's rate, as in `43.0%`, `a weighted 43.0%` or `an estimated 43.0%`."""
    if isinstance(rate, Share):
        return percent(rate.value)
    return f"{'an estimated' if group.is_probable else 'a weighted'} {percent(rate.value)}"


def in_counts(group: Group, rate: Share | KnownRate) -> str:
    """The same with the group's size, as in `43 of 100` or `a weighted 43.0% of 100`."""
    if isinstance(rate, Share):
        return f"{rate.events:,} of {rate.rows:,}"
    return f"{rate_in_words(group, rate)} of {size_in_words(group)}"
