"""Everything about one group that needs no other group: its counts and its estimates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.analyses.groups.claims import CLAIMS
from evenhand.analyses.groups.metrics import GroupMetric, group_metrics, reports_classes
from evenhand.analyses.groups.results import Group, GroupMetrics
from evenhand.models.decisions import Decisions
from evenhand.models.rule import DecisionRule
from evenhand.records import Estimate
from evenhand.settings.people import Costs
from evenhand.stats.evidence import Evidence, Members, Metric, observe
from evenhand.stats.joint import GroupEstimator
from evenhand.stats.outcome_table import OutcomeTable, Side
from evenhand.stats.randomness import stream
from evenhand.subject.outcomes import fewest_labelled, has_both_outcomes, only_side_known
from evenhand.subject.population import Population
from evenhand.text.wording import spell


@dataclass(frozen=True)
class Measured:
    group: Group
    members: Members
    # For each metric that is tested against the reference, what its estimate rests on.
    evidence: dict[str, Evidence]


@dataclass(frozen=True)
class Measurer:
    """Measures the groups of a population under one set of decisions."""

    population: Population
    rule: DecisionRule
    decisions: Decisions
    costs: Costs
    seed: int

    def measure(self, grouping: str, label: str) -> Measured:
        members = self.population.members(grouping, label)
        group = self._counted(grouping, label, members)
        group = group.model_copy(update={"rows_behind": self._rows_behind(group, members)})
        if members.weights is not None:
            group = self._with_weighted_rate(group, members)
        if not self.population.is_sufficient(members):
            return Measured(group, members, {})

        estimator = GroupEstimator(members, stream(self.seed, "group", grouping, label))
        # These are drawn first and always, so that withholding one moves no other's interval.
        of_cells = {
            metric.name: estimator.estimate(metric.by_row)
            for metric in self._metrics
            if metric.by_row.table is not None
        }
        estimates = {}
        evidence = {}
        for metric in sorted(self._metrics, key=lambda metric: metric.name not in of_cells):
            by_row = self._on_side(metric, group.outcomes_known_for)
            if by_row is None or not self._has_enough(metric, by_row, members):
                continue
            if metric.name in CLAIMS:
                evidence[metric.name] = observe(by_row, members)
            is_drawn = by_row.table is not None
            estimates[metric.name] = (
                of_cells[metric.name] if is_drawn else estimator.estimate(by_row)
            )
        measured = {
            "verdict": "not_evaluable",
            "metrics": GroupMetrics(**estimates),
            "class_shares": self._class_shares(estimator),
        }
        return Measured(group.model_copy(update=measured), members, evidence)

    @cached_property
    def _metrics(self) -> list[GroupMetric]:
        return group_metrics(self.rule, self.decisions, self.population.truth, self.costs)

    @cached_property
    def _side_known_overall(self) -> Side | None:
        return only_side_known(self.decisions, self.population.truth)

    def _counted(self, grouping: str, label: str, members: Members) -> Group:
        """The group with its counts of rows, approvals and outcomes, and no estimate yet."""
        rows = members.rows
        truth = self.population.truth
        approved = self.decisions.approved
        side_known = self._side_known_overall or only_side_known(self.decisions, truth, rows)
        group = Group(
            grouping=grouping,
            group=label,
            n=len(rows),
            approved=None if approved is None else int(approved[rows].sum()),
            verdict="insufficient_n",
            labelled=None if truth is None else int(truth.known[rows].sum()),
            outcomes_known_for=side_known,
        )
        if approved is None or truth is None or truth.good is None:
            return group
        labelled = members.where(truth.known).rows
        table = OutcomeTable.of(truth.good[labelled], approved[labelled])
        outcomes = {
            "good": table.good_approved + table.good_declined,
            "bad": table.bad_approved + table.bad_declined,
            "false_positives": table.good_declined,
            "false_negatives": table.bad_approved,
        }
        return group.model_copy(update=outcomes)

    def _with_weighted_rate(self, group: Group, members: Members) -> Group:
        approved = self.decisions.approved
        rate = None if approved is None else observe(Metric(approved), members).value
        weighted = {
            "effective_n": members.effective_rows,
            "weight_share": members.total_weight / self.population.everyone.total_weight,
            "rate": rate,
        }
        return group.model_copy(update=weighted)

    def _rows_behind(self, group: Group, members: Members) -> dict[str, int]:
        """Count the rows that each metric rests on, or would if it were not withheld."""
        held = {one.name: self._on_side(one, group.outcomes_known_for) for one in self._metrics}
        return {name: metric.rows_among(members) for name, metric in held.items() if metric}

    def _on_side(self, metric: GroupMetric, side_known: Side | None) -> Metric | None:
        """Hold a metric to the only side that has outcomes. Returns None if it cannot be."""
        by_row = metric.by_row
        if metric.needs == "only approved known":
            return by_row if side_known == "approved" else None
        if metric.needs == "no outcomes" or side_known is None:
            return by_row
        if metric.needs == "both sides":
            return None
        counted = np.asarray(self.decisions.approved == (side_known == "approved"))
        if by_row.counted is not None:
            counted &= by_row.counted
        return Metric(by_row.values, counted)

    def _has_enough(self, metric: GroupMetric, by_row: Metric, members: Members) -> bool:
        truth = self.population.truth
        limits = self.population.small_n
        if by_row.rows_among(members) == 0:
            return False
        if metric.needs == "no outcomes" or truth is None:
            return True
        counted = by_row.among(members)
        if metric.enough == "of each outcome":
            return has_both_outcomes(counted, truth, limits)
        if metric.enough == "of one outcome":
            return counted.effective_rows >= limits.per_outcome
        return counted.effective_rows >= fewest_labelled(limits)

    def _class_shares(self, estimator: GroupEstimator) -> dict[str, Estimate | None]:
        predicted = self.decisions.predicted
        if predicted is None or not reports_classes(self.rule):
            return {}
        return {
            spell(self.rule.classes[index]): estimator.estimate(Metric(predicted == index))
            for index in self.rule.order or range(len(self.rule.classes))
        }
