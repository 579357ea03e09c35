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
    # The audited model's as it stands, where the original is its refit.
    audited: Floats | None = None

    def point(self, trial: int, after: Floats) -> FrontierPoint:
        """Measure the trial that gives these scores."""
        rows = self.rows
        rng = stream(self.evaluator.seed, "confirming")
        old, new = self._approvals(self.before, after)
        ranking = auroc_change(rows.good, self.before, after, rows.weights)
        bad = Members.of(~rows.good, rows.weights)
        return FrontierPoint(
            trial=trial,
            changes=(ranking, *self._ratio_changes(old, new, rng)),
            movements=tuple(self._movements(old, new)),
            wrongly_approved=metric_change(
                "false_negative_rate", Metric(old), Metric(new), bad, rng
            ),
            over_audited=None if self.audited is None else self.target_change(self.audited, after),
        )

    def target_change(self, before: Floats, after: Floats) -> Change:
        """Estimate the change in the target's ratio between any two models' scores."""
        rng = stream(self.evaluator.seed, "confirming", "audited")
        old, new = self._approvals(before, after)
        change = self._ratio_change(self.target, old, new, rng)
        return with_adjustment([change], self._choices)[0]

    def confirms(self, point: FrontierPoint, after: Floats, max_loss: float) -> bool:
        """Whether the point is shown both to be nearer to equal rates and to lose little enough."""
        auroc, ratio, *_ = point.changes
        if auroc.difference is None:
            return False
        most_lost = ONE_SIDED_Z * standard_error(auroc.difference) - auroc.difference.value
        if most_lost > max_loss or not self._is_nearer(ratio, self.before, after):
            return False
        if self.audited is None or point.over_audited is None:
            return True
        return self._is_nearer(point.over_audited, self.audited, after)

    def _is_nearer(self, ratio: Change, before: Floats, after: Floats) -> bool:
        """Whether the change between these two scores is shown to end nearer to 1."""
        if ratio.before is None or ratio.after is None or not ratio.is_shown:
            return False
        # A rise is towards 1 only while the two ratios multiply to less than 1, and a fall only
        # while to more. Without this, a step from one side of 1 to the other could pass.
        approvals = self._approvals(before, after)
        error = error_of_ratios(approvals, (ratio.after, ratio.before), self.rows)
        is_side_shown = abs(ratio.before * ratio.after - 1) > ONE_SIDED_Z * error
        return is_side_shown and parity(ratio.after) > parity(ratio.before)

    def _approvals(self, before: Floats, after: Floats) -> list[Bools]:
        return [self.evaluator.approved(one, self.rows.weights) for one in (before, after)]

    def _members(self, grouping: str, label: str | None) -> Members:
        return self.population.sampled_members(grouping, label, self.positions)

    def _ratio_changes(self, before: Bools, after: Bools, rng: np.random.Generator) -> list[Change]:
        """Estimate the change in the target's ratio and then in every other group's."""
        target = self.target
        others = [one for one in self.analysis.groups if one is not target and has_ratio(one)]
        first, *rest = [self._ratio_change(one, before, after, rng) for one in (target, *others)]
        return [*with_adjustment([first], self._choices), *with_adjustment(rest, len(others))]

    def _ratio_change(
        self, group: Group, before: Bools, after: Bools, rng: np.random.Generator
    ) -> Change:
        members = self._members(group.grouping, group.group)
        reference = self._members(group.grouping, group.compared_with)
        change = ratio_change(before, after, members, reference, rng)
        return change.about(group.grouping, group.group)

    @property
    def _choices(self) -> int:
        """How many groups could have been the target."""
        # A target picked for a gap that may be luck tends to improve under any other model.
        is_established = self.is_target_named or self.target.verdict == "flagged"
        return 1 if is_established else possible_comparisons(self.analysis)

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
