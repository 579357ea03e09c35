"""Limits on the scores that the counterfactual search gives."""

import numpy as np
from pydantic import Field

from evenhand.analyses.context import AuditContext
from evenhand.analyses.counterfactuals.analysis import (
    CounterfactualAnalysis,
    searched_counterfactuals,
)
from evenhand.analyses.counterfactuals.results import Burden
from evenhand.analyses.counterfactuals.scores import fairness
from evenhand.analyses.policy.answers import NotEvaluableError
from evenhand.analyses.policy.audit_limits import AuditTest
from evenhand.analyses.policy.base import Judgement
from evenhand.analyses.policy.context import PolicyContext
from evenhand.analyses.policy.limits import MinScore
from evenhand.errors import listing
from evenhand.records import Estimate
from evenhand.settings.people import MISSING
from evenhand.stats.estimator import p_value
from evenhand.stats.evidence import Metric, Share, observe
from evenhand.stats.significance import SIGNIFICANCE
from evenhand.subject.population import Population
from evenhand.text.wording import count


class _ScoreTest(AuditTest):
    uses_weights = True

    min_score: MinScore = Field(title="Lowest score allowed", description="From 0 to 100.")

    def hold(self, judgement: Judgement, name: str, score: Estimate | None) -> None:
        """Hold a score against `min_score`."""
        if score is None:
            judgement.cannot_tell(f"{name} is undefined")
            return
        failure = f"{name} = {score.value:.2f} < min_score {self.min_score}"
        judgement.at_least(name, score.value, self.min_score, failure)

    def search(
        self, context: PolicyContext, judgement: Judgement, needs_approval: bool = False
    ) -> tuple[AuditContext, CounterfactualAnalysis]:
        """Search for counterfactuals, and note what the search left out."""
        audit = self.audit(context, judgement, needs_approval)
        if audit.subject.model is None:
            raise NotEvaluableError("it needs a model to ask")
        analysis = searched_counterfactuals(audit)
        search = analysis.summary
        if search.scope != "all":
            which = "the declined rows" if search.scope == "declined" else "a sample"
            judgement.notes.append(
                f"Only {which} were searched: {search.rows:,} of "
                f"{count(audit.population.size, 'row')}."
            )
        if stuck := search.rows_without_counterfactual:
            judgement.notes.append(
                f"No change that alters the result was found for {count(stuck, 'row')}."
            )
        return audit, analysis


class RobustnessScoreTest(_ScoreTest):
    """The robustness score, from 0 to 100, reaches the limit."""

    title = "Robustness score"

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        _, analysis = self.search(context, judgement)
        self.hold(judgement, "robustness", analysis.scores.robustness)


class ExplainabilityScoreTest(_ScoreTest):
    """The explainability score, from 0 to 100, reaches the limit."""

    title = "Explainability score"

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        _, analysis = self.search(context, judgement)
        search = analysis.summary
        score = analysis.scores.explainability
        self.hold(judgement, "explainability", score)
        if score is None or score.value < self.min_score:
            return
        explained = search.rows - search.rows_without_counterfactual
        is_explained = ~np.isnan(analysis.by_row.points)
        share = explained / search.rows
        if context.audit.weights is not None:
            share = float(np.average(is_explained, weights=analysis.weights))
        lowest = score.value * share
        if lowest < self.min_score:
            judgement.cannot_tell(
                f"the score rests on {explained:,} of {count(search.rows, 'row')}, and would be "
                f"{lowest:.1f} if those with no change found scored 0"
            )


class BurdenFairnessTest(_ScoreTest):
    """The fairness score of burden, from 0 to 100, reaches the limit."""

    title = "Equal burden"

    def judge(self, context: PolicyContext, judgement: Judgement) -> None:
        audit, analysis = self.search(context, judgement, needs_approval=True)
        for name in self.chosen_known_groupings(context, judgement, analysis.scores.fairness):
            score = analysis.scores.fairness[name]
            self.hold(judgement, f"burden fairness by {name}", score)
            burdens = [entry for entry in analysis.summary.burdens if entry.grouping == name]
            if small := [entry.group for entry in burdens if not entry.is_sufficient]:
                judgement.notes.append(f"Left out for insufficient n: {listing(small)}.")
            if score is not None and score.value >= self.min_score:
                self._check_left_out(audit.population, analysis, burdens, judgement)
                _check_sample(burdens, judgement)
                _check_ways_out(burdens, judgement)

    def _check_left_out(
        self,
        population: Population,
        analysis: CounterfactualAnalysis,
        burdens: list[Burden],
        judgement: Judgement,
    ) -> None:
        """Bar a pass that the groups outside the score could overturn."""
        grouping = burdens[0].grouping
        scored = {entry.group: entry.burden.value for entry in burdens if entry.burden}
        if len(scored.keys() - {MISSING}) < 2:
            judgement.cannot_tell(f"in {grouping}, fewer than two known groups have a burden")
        heavier = {}
        for entry in burdens:
            if entry.burden or not entry.declined:
                continue
            burden = _rough_burden(population, analysis, entry)
            if burden is None:
                judgement.cannot_tell(
                    f"in {grouping}, no declined row of '{entry.group}' was searched"
                )
            elif burden > max(scored.values()):
                heavier[entry.group] = burden
        all_burdens = np.array([*scored.values(), *heavier.values()])
        score_with_heavier = float(fairness(all_burdens))
        if heavier and score_with_heavier < self.min_score:
            judgement.cannot_tell(
                f"in {grouping}, the heaviest burden is on too few rows to score "
                f"({listing(heavier)}), and with them the score would be {score_with_heavier:.1f}"
            )


def _check_sample(burdens: list[Burden], judgement: Judgement) -> None:
    """Bar a pass that rests on a handful of a group's declined rows."""
    for entry in burdens:
        if entry.burden and entry.is_rough and entry.searched < entry.declined:
            judgement.cannot_tell(
                f"in {entry.grouping}, only {entry.searched:,} of the {entry.declined:,} declined "
                f"rows of '{entry.group}' were searched"
            )


def _check_ways_out(burdens: list[Burden], judgement: Judgement) -> None:
    """Bar a pass where one group has no way out significantly more often than the rest.

    The score counts such a row at the largest distance found, which may be no distance at all.
    """
    all_stuck = sum(entry.without_counterfactual for entry in burdens)
    all_searched = sum(entry.searched for entry in burdens)
    for entry in burdens:
        stuck = entry.without_counterfactual
        rest_stuck = all_stuck - stuck
        rest_searched = all_searched - entry.searched
        # Cross-multiplied, since either side may have no searched rows.
        is_stuck_more_often = stuck * rest_searched > rest_stuck * entry.searched
        if not is_stuck_more_often:
            continue
        unadjusted = p_value(Share(stuck, entry.searched), Share(rest_stuck, rest_searched))
        if unadjusted * len(burdens) < SIGNIFICANCE:
            judgement.cannot_tell(
                f"in {entry.grouping}, {stuck:,} of {entry.searched:,} searched rows of "
                f"'{entry.group}' have no way out, against {rest_stuck:,} of {rest_searched:,} "
                "others, which the score understates"
            )


def _rough_burden(
    population: Population, analysis: CounterfactualAnalysis, entry: Burden
) -> float | None:
    """Work out the burden of a group too small to be given one. None if it was not searched."""
    distances = analysis.by_row.declined_distances
    searched = distances.searched(population, entry.grouping, entry.group)
    if len(searched) == 0:
        return None
    mean_distance = observe(Metric(distances.distance), searched).value
    return entry.declined_share * mean_distance
