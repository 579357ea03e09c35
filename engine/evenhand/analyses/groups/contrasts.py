"""Tests of errors, calibration, means and distances against a grouping's reference."""

from collections import Counter
from collections.abc import Mapping, Sequence

from evenhand.analyses.groups.results import Contrast, GroupingSummary
from evenhand.settings.people import MISSING
from evenhand.stats.estimator import p_value
from evenhand.stats.evidence import Evidence
from evenhand.stats.significance import comparisons, holm


def contrast(
    summary: GroupingSummary, metric: str, evidence: Mapping[str, Evidence]
) -> list[Contrast]:
    """Test each known group that has evidence against the reference, with no adjustment yet."""
    if summary.reference is None or summary.reference not in evidence:
        return []
    reference = evidence[summary.reference]
    return [
        Contrast(
            grouping=summary.name,
            group=label,
            reference=summary.reference,
            metric=metric,
            difference=group.value - reference.value,
            rows=group.rows,
            reference_rows=reference.rows,
            p_value=p_value(group, reference),
        )
        for label, group in evidence.items()
        if label not in (summary.reference, MISSING)
    ]


def adjust(
    contrasts: Sequence[Contrast], groupings: Sequence[GroupingSummary]
) -> tuple[Contrast, ...]:
    """Apply Holm's adjustment over all the contrasts of an audit."""
    is_named = {summary.name: summary.reference_named for summary in groupings}
    tested = Counter((one.grouping, one.metric) for one in contrasts)
    size = sum(comparisons(others, is_named[name]) for (name, _), others in tested.items())
    adjusted = holm([one.p_value for one in contrasts], size)
    return tuple(
        one.model_copy(update={"adjusted_p_value": value})
        for one, value in zip(contrasts, adjusted, strict=True)
    )
