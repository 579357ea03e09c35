"""Measuring the frontier on the rows that played no part in the search."""

from dataclasses import dataclass

import numpy as np

from evenhand.analyses.alternatives.frontier import ONE_SIDED_Z, standard_error
from evenhand.analyses.alternatives.results import FrontierPoint, parity
from evenhand.analyses.alternatives.training import TrialRows
from evenhand.analyses.alternatives.trials import FixedRateEvaluator, error_of_ratios
from evenhand.analyses.comparison.paired import (
    auroc_change,
    metric_change,
    ratio_change,
    with_adjustment,
)
from evenhand.analyses.comparison.results import Change, Movement
from evenhand.analyses.groups.results import Group, GroupAnalysis, has_ratio, possible_comparisons
from evenhand.records import Bools, Floats, Ints
from evenhand.stats.evidence import Members, Metric
from evenhand.stats.randomness import stream
from evenhand.subject.population import Population


@dataclass(frozen=True)
class Confirmation:
    """Sets other models against the original on the confirming rows."""

    population: Population
    analysis: GroupAnalysis
    target: Group
    is_target_named: bool
    evaluator: FixedRateEvaluator
    # The confirming rows, by their positions in the data and as they are judged.
    positions: Ints
    rows: TrialRows
    # The original's scores of them.
    before: Floats

    def point(self, trial: int, after: Floats) -> FrontierPoint:
        """Measure the trial that gives these scores."""
        rows = self.rows
        rng = stream(self.evaluator.seed, "confirming")
        old, new = self._approvals(after)
        ranking = auroc_change(rows.good, self.before, after, rows.weights)
        bad = Members.of(~rows.good, rows.weights)
        return FrontierPoint(
            trial=trial,
            changes=(ranking, *self._ratio_changes(old, new, rng)),
            movements=tuple(self._movements(old, new)),
            wrongly_approved=metric_change(
                "false_negative_rate", Metric(old), Metric(new), bad, rng
            ),
        )

    def confirms(self, point: FrontierPoint, after: Floats, max_loss: float) -> bool:
        """Whether the point is shown both to be nearer to equal rates and to lose little enough."""
        auroc, ratio, *_ = point.changes
        if auroc.difference is None or ratio.before is None or ratio.after is None:
            return False
        most_lost = ONE_SIDED_Z * standard_error(auroc.difference) - auroc.difference.value
        if most_lost > max_loss or not ratio.is_shown:
            return False
        # A rise is towards 1 only while the two ratios multiply to less than 1, and a fall only
        # while to more. Without this, a step from one side of 1 to the other could pass.
        error = error_of_ratios(self._approvals(after), (ratio.after, ratio.before), self.rows)
        is_side_shown = abs(ratio.before * ratio.after - 1) > ONE_SIDED_Z * error
        return is_side_shown and parity(ratio.after) > parity(ratio.before)

    def _approvals(self, after: Floats) -> list[Bools]:
        return [self.evaluator.approved(one, self.rows.weights) for one in (self.before, after)]

    def _members(self, grouping: str, label: str | None) -> Members:
        return self.population.sampled_members(grouping, label, self.positions)

    def _ratio_changes(self, before: Bools, after: Bools, rng: np.random.Generator) -> list[Change]:
        """Estimate the change in the target's ratio and then in every other group's."""
        target = self.target
        others = [one for one in self.analysis.groups if one is not target and has_ratio(one)]
        changes = []
        for group in (target, *others):
            members = self._members(group.grouping, group.group)
            reference = self._members(group.grouping, group.compared_with)
            change = ratio_change(before, after, members, reference, rng)
            changes.append(change.about(group.grouping, group.group))
        # A target picked for a gap that may be luck tends to improve under any other model.
        is_established = self.is_target_named or target.verdict == "flagged"
        choices = 1 if is_established else possible_comparisons(self.analysis)
        return [*with_adjustment(changes[:1], choices), *with_adjustment(changes[1:], len(others))]

    def _movements(self, before: Bools, after: Bools) -> list[Movement]:
        """Count who gains and who loses approval, in each group that is large enough to show."""
        movements = []
        for grouping in self.population.groupings:
            for label in grouping.labels:
                if not self.population.is_sufficient(self.population.members(grouping.name, label)):
                    continue
                members = self._members(grouping.name, label)
                movement = Movement(
                    grouping=grouping.name,
                    group=label,
                    n=len(members),
                    gain=len(members.where(after & ~before)),
                    lose=len(members.where(before & ~after)),
                )
                movements.append(movement)
        return movements
