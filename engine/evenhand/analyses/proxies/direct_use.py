"""The direction and size of a protected attribute's direct use."""

from collections.abc import Iterator

import numpy as np

from evenhand.analyses.proxies.results import DirectEffect
from evenhand.models.decisions import Decisions, decide
from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.settings.people import MISSING
from evenhand.stats import intervals
from evenhand.stats.randomness import stream
from evenhand.subject.grouping import Grouping
from evenhand.subject.subject import Subject
from evenhand.text.wording import spell


def direct_effects(
    subject: Subject, attribute: str, grouping: Grouping, reference: str, rows: Ints
) -> Iterator[DirectEffect]:
    """Give the rows the reference's value of the attribute, and sum up each group's change."""
    assert subject.model is not None
    typical_row = _typical_row(subject, attribute, grouping.members(reference))
    value = reference
    if attribute in subject.frame.columns and subject.attributes.levels(attribute).is_ordered:
        value = spell(subject.frame[attribute].iloc[typical_row])
    before = decide(subject.model, subject.rule, subject.attributes.given(rows, {}))
    after = decide(
        subject.model, subject.rule, subject.attributes.given(rows, {attribute: typical_row})
    )
    for label in grouping.labels:
        members = grouping.members(label)[rows]
        if label in (reference, MISSING) or not members.any():
            continue
        mean_score, score_change = _score_change(
            subject, before.banded_score, after.banded_score, members
        )
        yield DirectEffect(
            grouping=grouping.name,
            group=label,
            reference=reference,
            value=value,
            rows=int(members.sum()),
            score="probability of approval" if before.value is None else "prediction",
            mean_score=mean_score,
            score_change=score_change,
            gained=_newly_approved(before, after, members),
            lost=_newly_approved(after, before, members),
        )


def _typical_row(subject: Subject, attribute: str, members: Bools) -> int:
    """The member with the median value of a number, or with the commonest spelling of a name."""
    levels = subject.attributes.levels(attribute)
    rows = levels.order[members[levels.order]]
    if levels.is_ordered:
        return int(rows[(len(rows) - 1) // 2])
    codes = levels.codes[rows]
    commonest = np.bincount(codes).argmax()
    return int(rows[codes == commonest][0])


def _score_change(
    subject: Subject, before: Floats | None, after: Floats | None, members: Bools
) -> tuple[float | None, Estimate | None]:
    """The members' mean score and its mean change, unless they are too few."""
    if before is None or after is None or members.sum() < subject.definition.small_n.rows:
        return None, None
    # Sorted, so that the interval does not depend on the order of the rows.
    changes = np.sort(after[members] - before[members])
    rng = stream(subject.definition.seed, "direct use")
    return float(before[members].mean()), intervals.mean(changes, rng)


def _newly_approved(before: Decisions, after: Decisions, members: Bools) -> int | None:
    if before.approved is None or after.approved is None:
        return None
    return int((after.approved & ~before.approved & members).sum())
