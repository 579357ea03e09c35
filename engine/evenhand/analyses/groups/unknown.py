"""How far the rows of unknown group could move an impact ratio."""

from collections.abc import Sequence
from fractions import Fraction

from evenhand.analyses.groups.results import Bounds, Group, has_ratio
from evenhand.settings.people import MISSING


def with_bounds(groups: Sequence[Group], screen: Fraction) -> list[Group]:
    """Give bounds to the ratios of one grouping that the unknown could take across the screen."""
    unknown = next((group for group in groups if group.group == MISSING), None)
    reference = next((group for group in groups if group.verdict == "reference"), None)
    if unknown is None or reference is None:
        return list(groups)
    bounded = []
    for group in groups:
        if has_ratio(group):
            worst = _lowest_rate(group, unknown) / _highest_rate(reference, unknown)
            best = _highest_rate(group, unknown) / _lowest_rate(reference, unknown)
            if worst < screen <= best:
                bounds = Bounds(worst=float(worst), best=float(best))
                group = group.model_copy(update={"bounds": bounds})
        bounded.append(group)
    return bounded


def _lowest_rate(group: Group, unknown: Group) -> Fraction:
    """The group's approval rate, were it to gain every declined unknown row and no other."""
    return _approved(group) / (_size(group) + _size(unknown) - _approved(unknown))


def _highest_rate(group: Group, unknown: Group) -> Fraction:
    """The same with every approved one."""
    return (_approved(group) + _approved(unknown)) / (_size(group) + _approved(unknown))


def _size(group: Group) -> Fraction:
    return Fraction(group.n if group.weight_share is None else group.weight_share)


def _approved(group: Group) -> Fraction:
    return _size(group) * Fraction(group.approvals.exact)
