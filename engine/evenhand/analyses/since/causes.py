"""Splitting a change in a ratio into the model's part and the applicants'."""

from collections.abc import Sequence
from functools import cache

from evenhand.analyses.comparison.paired import ratio_change, with_adjustment
from evenhand.analyses.comparison.results import Change
from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.since.comparing import compared_groups
from evenhand.analyses.since.earlier import earlier_model
from evenhand.analyses.since.results import GroupChange, Split
from evenhand.records import Estimate, Floats
from evenhand.stats.probable import Mixture
from evenhand.stats.randomness import stream


@once_per_audit
def split_changes(context: AuditContext) -> Sequence[GroupChange]:
    """Add to each change the part that the two models make on today's rows, and the rest.

    A change in doubt is not split, since its rest need not come from the applicants.
    """
    compared = compared_groups(context)
    model = earlier_model(context)
    if model is None:
        return compared.groups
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

    def models_part(change: GroupChange) -> Change:
        if change.grouping in probable:
            labels = probable[change.grouping].labels
            before, after = fitted_rates(change.grouping)
            indices = labels.index(change.group), labels.index(str(change.reference))
            difference = _fitted_change(before, after, *indices)
            rows = population.size
            return Change(
                measure="impact_ratio", before=None, after=None, difference=difference, rows=rows
            )
        members = population.members(change.grouping, change.group)
        reference = population.members(change.grouping, change.reference)
        rng = stream(context.definition.seed, "since", change.grouping, change.group)
        return ratio_change(model.approved, approved, members, reference, rng)

    clear = [
        index
        for index, change in enumerate(compared.groups)
        if change.change and not any(doubt.bears_on(change.grouping) for doubt in compared.doubts)
    ]
    parts = with_adjustment([models_part(compared.groups[index]) for index in clear], len(clear))
    changes = list(compared.groups)
    for index, part in zip(clear, parts, strict=True):
        changes[index] = _with_split(changes[index], part)
    return changes


def _with_split(change: GroupChange, part: Change) -> GroupChange:
    if change.change is None or part.difference is None:
        return change
    split = Split(
        model=part.difference,
        applicants=change.change.value - part.difference.value,
        adjusted_p_value=part.adjusted_p_value,
    )
    return change.model_copy(update={"split": split})


def _fitted_change(before: Floats, after: Floats, group: int, reference: int) -> Estimate | None:
    if before[reference] == 0 or after[reference] == 0:
        return None
    value = after[group] / after[reference] - before[group] / before[reference]
    return Estimate(value=float(value), low=None, high=None, method="none")
