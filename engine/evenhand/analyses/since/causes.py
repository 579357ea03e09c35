"""Splitting a change in a ratio into the model's part and the applicants'."""

from collections.abc import Iterator
from functools import cache

from evenhand.analyses.comparison.paired import ratio_change
from evenhand.analyses.context import AuditContext
from evenhand.analyses.since.earlier import EarlierModel
from evenhand.analyses.since.results import GroupChange, Since, Split
from evenhand.records import Estimate, Floats
from evenhand.stats.probable import Mixture
from evenhand.stats.randomness import stream


def with_splits(since: Since, model: EarlierModel, context: AuditContext) -> Iterator[GroupChange]:
    """Add to each change the part that the two models make on today's rows, and the rest.

    A change in doubt is not split, since its rest need not come from the applicants.
    """
    population = context.population
    approved = context.subject.decisions.approved
    assert approved is not None
    probable = {grouping.name: grouping for grouping in context.probable_groupings}

    @cache
    def fitted_rates(name: str) -> list[Floats]:
        weights = population.everyone.row_weights
        return [
            Mixture(decisions, probable[name].probabilities, weights).fitted_rates
            for decisions in (model.approved, approved)
        ]

    def models_part(change: GroupChange) -> Estimate | None:
        if change.grouping in probable:
            labels = probable[change.grouping].labels
            before, after = fitted_rates(change.grouping)
            indices = labels.index(change.group), labels.index(str(change.reference))
            return _fitted_change(before, after, *indices)
        members = population.members(change.grouping, change.group)
        reference = population.members(change.grouping, change.reference)
        rng = stream(context.definition.seed, "since", change.grouping, change.group)
        return ratio_change(model.approved, approved, members, reference, rng).difference

    for change in since.groups:
        is_clear = not since.doubts_about(change.grouping)
        if is_clear and change.change is not None and (part := models_part(change)) is not None:
            split = Split(model=part, applicants=change.change.value - part.value)
            change = change.model_copy(update={"split": split})
        yield change


def _fitted_change(before: Floats, after: Floats, group: int, reference: int) -> Estimate | None:
    if before[reference] == 0 or after[reference] == 0:
        return None
    value = after[group] / after[reference] - before[group] / before[reference]
    return Estimate(value=float(value), low=None, high=None, method="none")
