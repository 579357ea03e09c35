"""Another model on the same data and settings, beside the audited one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from evenhand.analyses.comparison.findings import comparison_findings
from evenhand.analyses.comparison.paired import (
    auroc_change,
    metric_change,
    ratio_change,
    with_adjustment,
)
from evenhand.analyses.comparison.results import Change, Comparison, Movement
from evenhand.analyses.comparison.rivals import Rival, prepare_rival
from evenhand.analyses.comparison.searches import burden_change, score_changes
from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.contract import Analysis, Pace
from evenhand.analyses.counterfactuals.analysis import (
    CounterfactualAnalysis,
    analyse_counterfactuals,
    searched_counterfactuals,
)
from evenhand.analyses.groups.analysis import measured_groups
from evenhand.analyses.groups.metrics import GroupMetric, group_metrics
from evenhand.analyses.groups.results import Group, GroupAnalysis, has_ratio, possible_comparisons
from evenhand.analyses.stored import AnalysisResults
from evenhand.models.blackbox import describe
from evenhand.models.decisions import Decisions
from evenhand.settings.model_options import without_secrets
from evenhand.stats.evidence import Members
from evenhand.stats.outcome_table import one_sided_in_words
from evenhand.stats.randomness import stream
from evenhand.subject.labelled_side import LabelledSide, labelled_side
from evenhand.subject.population import Population
from evenhand.subject.subject import Subject, group_decisions
from evenhand.text.wording import series


@dataclass(frozen=True)
class Contender:
    """One of the two models of a comparison."""

    subject: Subject
    # The decisions behind the group metrics, which may be out of fold.
    decisions: Decisions
    search: CounterfactualAnalysis | None

    @cached_property
    def metrics(self) -> dict[str, GroupMetric]:
        subject = self.subject
        found = group_metrics(subject.rule, self.decisions, subject.truth, subject.definition.costs)
        return {metric.name: metric for metric in found}


def compare_models(
    name: str, first: Contender, second: Contender, population: Population, analysis: GroupAnalysis
) -> Comparison:
    """Estimate how each figure changes from the first model to the second."""
    definition = first.subject.definition
    pair = _Pair(first, second, population, stream(definition.seed, "comparison", name))
    labelled = labelled_side(first.subject, first.decisions)
    changes = pair.overall_changes(labelled)
    lacking = []
    for group in analysis.groups:
        group_changes, is_lacking = pair.group_changes(group, labelled)
        changes += [change.about(group.grouping, group.group) for change in group_changes]
        if is_lacking:
            lacking.append(f"{group.grouping}: {group.group}")
    assert second.subject.model is not None
    family = possible_comparisons(analysis) * len(set(definition.compare))
    return Comparison(
        model=name,
        description=describe(second.subject.model.estimator),
        changes=tuple(with_adjustment(changes, family)),
        movements=tuple(pair.movements(analysis.groups)),
        withheld=tuple(_withheld(labelled, lacking)),
        protected_inputs=tuple(
            name
            for name in definition.protected
            if name not in definition.lawful_inputs and second.subject.indices_of(name)
        ),
        folds=definition.out_of_fold,
    )


@dataclass(frozen=True)
class _Pair:
    first: Contender
    second: Contender
    population: Population
    rng: np.random.Generator

    def overall_changes(self, labelled: LabelledSide | None) -> list[Change]:
        changes = self._metric_changes(self.population.everyone, labelled)
        if labelled is None:
            changes += self._ranking_change()
        if self.first.search and self.second.search:
            changes += score_changes(self.first.search, self.second.search, self.rng)
        return changes

    def group_changes(
        self, group: Group, labelled: LabelledSide | None
    ) -> tuple[list[Change], bool]:
        """Return a group's changes, and whether its own lack of outcomes withholds any."""
        if not group.is_sufficient:
            return [], False
        members = self.population.members(group.grouping, group.group)
        before = self.first.decisions.approved
        after = self.second.decisions.approved
        changes = []
        if has_ratio(group) and before is not None and after is not None:
            reference = self.population.members(group.grouping, group.compared_with)
            changes.append(ratio_change(before, after, members, reference, self.rng))

        side = labelled or self._labelled_side_in(group)
        measured = self._metric_changes(members, side)
        supported = [change for change in measured if self._is_supported(change, group)]
        changes += supported
        first_search = self.first.search
        second_search = self.second.search
        if first_search and second_search and first_search.summary.burdens:
            changes.append(
                burden_change(first_search, second_search, self.population, group, self.rng)
            )
        return changes, labelled is None and (side is not None or supported != measured)

    def movements(self, groups: Sequence[Group]) -> Iterator[Movement]:
        """Count who gains and who loses approval in each group."""
        before = self.first.decisions.approved
        after = self.second.decisions.approved
        if before is None or after is None:
            return
        for group in groups:
            members = self.population.members(group.grouping, group.group)
            yield Movement(
                grouping=group.grouping,
                group=group.group,
                n=group.n,
                gain=len(members.where(after & ~before)),
                lose=len(members.where(before & ~after)),
            )

    def _metric_changes(self, members: Members, labelled: LabelledSide | None) -> list[Change]:
        """Estimate each group metric's change. Outcomes count only on a `labelled` side."""
        changes = []
        for name, before in self.first.metrics.items():
            after = self.second.metrics.get(name)
            if after is None or not _can_pair(before, after):
                continue
            counted = members
            if labelled is not None and before.needs == "both sides":
                continue
            if labelled is not None and before.needs == "either side":
                counted = members.where(labelled.rows)
            changes.append(metric_change(name, before.by_row, after.by_row, counted, self.rng))
        return changes

    def _ranking_change(self) -> list[Change]:
        truth = self.population.truth
        before = self.first.decisions.banded_score
        after = self.second.decisions.banded_score
        if truth is None or truth.good is None or before is None or after is None:
            return []
        sign = self.first.subject.rule.better_direction or 1
        known = truth.known
        weights = self.population.everyone.where(known).weights
        return [auroc_change(truth.good[known], sign * before[known], sign * after[known], weights)]

    def _is_supported(self, change: Change, group: Group) -> bool:
        """Whether the group's own metrics give the figure, if it is one that needs outcomes."""
        if self.first.metrics[change.measure].needs == "no outcomes":
            return True
        if change.measure == "error_rate" and group.metrics.expected_cost is not None:
            # Recorded decisions have no classes, though the models' answers do.
            return True
        return getattr(group.metrics, change.measure) is not None

    def _labelled_side_in(self, group: Group) -> LabelledSide | None:
        """Find the only side with outcomes, where that is so of this group alone."""
        side = group.outcomes_known_for
        if side is None:
            return None
        decisions = (self.first.subject.record or self.first).decisions
        return LabelledSide(side, np.asarray(decisions.approved == (side == "approved")))


def _can_pair(before: GroupMetric, after: GroupMetric) -> bool:
    """Whether the metric counts the same rows whatever the model decides."""
    if before.needs == "only approved known":
        return False
    if before.by_row.counted is None or after.by_row.counted is None:
        return True
    return np.array_equal(before.by_row.counted, after.by_row.counted)


def _withheld(labelled: LabelledSide | None, lacking: Sequence[str]) -> Iterator[str]:
    if labelled is not None:
        side = labelled.side
        yield (
            f"Error rates, cost and AUROC are withheld, since {one_sided_in_words(side)}. Any "
            f"other figure that needs outcomes is among the {side}."
        )
    if lacking:
        yield f"Some figures are withheld for want of outcomes in {series(lacking)}."


@once_per_audit
def _rivals(context: AuditContext) -> list[tuple[str, Rival]]:
    """Load each compared model, and name it by its file where that tells them apart."""
    sources = list(dict.fromkeys(context.definition.compare))
    file_names = [Path(without_secrets(source)).name for source in sources]
    rivals = []
    for source, file_name in zip(sources, file_names, strict=True):
        name = file_name if file_names.count(file_name) == 1 else without_secrets(source)
        rivals.append((name, prepare_rival(context.subject, context.inputs, source)))
    return rivals


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    population = context.population
    executor = context.executor
    search = None
    # Two models decline different rows, so searches of those alone cannot be paired.
    if earlier.search is not None and earlier.search.scope != "declined":
        search = searched_counterfactuals(context)
    audited = Contender(context.subject, context.model_decisions, search)
    comparisons = []
    for name, rival in _rivals(context):
        rival_search = None
        if search is not None:
            rival_search = analyse_counterfactuals(rival.subject, population, executor, like=search)
        other = Contender(rival.subject, group_decisions(rival.subject, executor), rival_search)
        comparison = compare_models(name, audited, other, population, measured_groups(context))
        comparisons.append(comparison.model_copy(update={"remarks": rival.remarks}))
    return AnalysisResults(comparisons=tuple(comparisons))


COMPARISON = Analysis(
    name="comparison",
    title="The other models",
    run=_run,
    findings=comparison_findings,
    after=("counterfactuals",),
    pace=Pace.SLOW,
    applies=lambda context: bool(context.definition.compare),
    check=_rivals,
)
