"""Figures that no audit can hold, which show that a saved one was damaged or edited."""

from collections import Counter
from collections.abc import Iterator, Sequence

from evenhand.analyses.groups.results import Group
from evenhand.records import Estimate, Record

_ROUNDING = 1e-9
_SHARES = ("approval_rate", "false_positive_rate", "false_negative_rate", "error_rate")


def impossible_values(value: object, path: str = "") -> Iterator[str]:
    """Describe each negative count, p-value outside 0 to 1 and reversed interval in a record."""
    if isinstance(value, Estimate):
        if _is_reversed(value):
            yield f"the interval of {path} runs from {value.low} down to {value.high}"
    elif isinstance(value, Record):
        yield from _impossible_fields(value, path)
    elif isinstance(value, tuple) and value and isinstance(value[0], Record):
        for position, part in enumerate(value, start=1):
            yield from impossible_values(part, f"{path} > {position}")


def _impossible_fields(record: Record, path: str) -> Iterator[str]:
    for name, field in type(record).model_fields.items():
        value = getattr(record, name)
        if value is None:
            continue
        field_path = f"{path} > {name}" if path else name
        is_bad_count = field.annotation in (int, int | None) and value < 0
        is_bad_p_value = name.endswith("p_value") and not _is_share(value)
        if is_bad_count or is_bad_p_value:
            yield f"{field_path} is {value}"
        elif isinstance(value, Record | tuple):
            yield from impossible_values(value, field_path)


def impossible_groups(groups: Sequence[Group], rows: int) -> Iterator[str]:
    """Describe each group's figure that does not fit its counts, or the audit's rows."""
    sizes: Counter[str] = Counter()
    for group in groups:
        name = f"'{group.group}' of {group.grouping}"
        sizes[group.grouping] += group.n
        outcomes = (group.good or 0) + (group.bad or 0)
        if max(group.approved or 0, group.labelled or 0, outcomes) > group.n:
            yield f"{name} has more approvals or outcomes than its {group.n:,} rows"
        rate = group.metrics.approval_rate
        if rate and group.n and abs(rate.value - group.approvals.value) * group.n > 0.5:
            yield f"the approval rate of {name} is not that of its counts"
        for metric in _SHARES:
            share = getattr(group.metrics, metric)
            if share and not _is_share(share.value):
                yield f"{metric} of {name} is {share.value}"
    for grouping, size in sizes.items():
        if size != rows:
            yield f"the groups of {grouping} have {size:,} rows, and the data {rows:,}"


def _is_share(value: float) -> bool:
    return -_ROUNDING <= value <= 1 + _ROUNDING


def _is_reversed(estimate: Estimate) -> bool:
    if estimate.low is None or estimate.high is None:
        return False
    return estimate.low - estimate.high > _ROUNDING * max(abs(estimate.high), 1)
