"""The search for a less discriminatory model: choose on half the rows, confirm on the rest."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import joblib
import numpy as np

from evenhand.analyses.alternatives.findings import alternative_findings
from evenhand.analyses.alternatives.results import Alternatives, Trial, Variant
from evenhand.analyses.alternatives.settings import AlternativeSettings
from evenhand.analyses.alternatives.trials import FixedRateEvaluator, TrialRows, try_variant
from evenhand.analyses.alternatives.variants import build, propose
from evenhand.analyses.comparison.paired import auroc_change, ratio_change, with_adjustment
from evenhand.analyses.comparison.results import Change
from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import MODEL, OUTCOMES, Analysis, Need, Pace
from evenhand.analyses.groups.analysis import measured_groups
from evenhand.analyses.groups.results import Group, GroupAnalysis, has_ratio, possible_comparisons
from evenhand.analyses.proxies.analysis import features_alone
from evenhand.analyses.stored import AnalysisResults
from evenhand.attribution.rows import AttributedRows
from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, UnavailableError
from evenhand.models.blackbox import ModelError
from evenhand.models.decisions import Decisions
from evenhand.models.refitting import RefitError, fit, training_targets
from evenhand.records import Bools, Ints
from evenhand.stats.evidence import Metric, observe
from evenhand.stats.outcome_table import one_sided_in_words
from evenhand.stats.randomness import stream
from evenhand.subject.grouping import Grouping
from evenhand.subject.labelled_side import labelled_side
from evenhand.subject.subject import Subject

MAX_ROWS = 20_000
_FEWEST_ROWS_A_HALF = 10
_RANKING_ROWS = 250


def search_alternatives(
    attributed: AttributedRows,
    analysis: GroupAnalysis,
    decisions: Decisions,
    settings: AlternativeSettings,
) -> Alternatives:
    """Try variants of the model, and confirm the fairest of those that perform about as well."""
    subject = attributed.subject
    target = _target(analysis, settings)
    _require_both_sides(subject, decisions, target)
    assert decisions.approved is not None
    evaluator = FixedRateEvaluator(
        subject.rule.favourable_mask,
        subject.rule.better_direction,
        observe(Metric(decisions.approved), attributed.population.everyone).value,
        subject.definition.seed,
    )
    search = _Search(attributed, analysis, settings, target, evaluator)
    original, trials = search.try_variants()
    found = Alternatives(
        grouping=target.grouping,
        group=target.group,
        reference=str(target.compared_with),
        approval_rate=evaluator.approval_rate,
        max_loss=settings.max_loss,
        choosing_rows=len(search.choosing),
        confirming_rows=len(search.confirming),
        original=original,
        trials=tuple(trials),
    )
    chosen = _best(original, trials, settings.max_loss)
    if chosen is None:
        return found
    changes = search.confirm(trials[chosen].variant)
    is_confirmed = _is_confirmed(changes[0], changes[1], settings.max_loss)
    return found.model_copy(
        update={"chosen": chosen, "changes": tuple(changes), "is_confirmed": is_confirmed}
    )


def candidate_file(subject: Subject, variant: Variant) -> bytes:
    """Fit the variant on every labelled row, and save it with joblib."""
    assert subject.model is not None
    assert subject.truth is not None
    model = build(subject, variant)
    known = subject.truth.known
    targets = training_targets(subject.model, subject.rule, subject.truth)
    try:
        fit(model.estimator, subject.frame.loc[known, list(model.inputs)], targets[known])
    except RefitError as error:
        raise InputError(f"That candidate cannot be fitted ({error}).") from None
    content = io.BytesIO()
    joblib.dump(model.estimator, content)
    return content.getvalue()


@dataclass(frozen=True)
class _Search:
    """The search on behalf of one group."""

    attributed: AttributedRows
    analysis: GroupAnalysis
    settings: AlternativeSettings
    target: Group
    evaluator: FixedRateEvaluator

    @property
    def subject(self) -> Subject:
        return self.attributed.subject

    @property
    def choosing(self) -> Ints:
        return np.sort(self._dealt_rows[::2])

    @property
    def confirming(self) -> Ints:
        return np.sort(self._dealt_rows[1::2])

    def try_variants(self) -> tuple[Trial, list[Trial]]:
        """Try the original and each variant on the choosing half."""
        subject = self.subject
        executor = self.attributed.executor
        rows = self._all_rows.take(self.choosing)
        try:
            variants = propose(subject, self._drivers(), self._proxies(), self.settings.candidates)
            recipe = build(subject, None)
            tasks = [(build(subject, one), one, self.evaluator, rows) for one in variants]
        except RefitError as error:
            raise UnavailableError(f"the model cannot be refitted ({error})") from None
        original = executor.cached(
            self._key(None), Trial, lambda: try_variant(recipe, Variant(), self.evaluator, rows)
        )
        if original.auroc is None or original.ratio is None:
            problem = original.problem or "no one in the reference group is then approved"
            raise UnavailableError(f"the model cannot be refitted ({problem})")
        keys = [self._key(variant) for variant in variants]
        return original, executor.map("Trying other models", try_variant, tasks, Trial, keys=keys)

    def confirm(self, variant: Variant) -> list[Change]:
        """Measure on the other half the change in AUROC, and then in each impact ratio."""
        self.attributed.executor.progress("Confirming the best of them", 0, 1)
        training = self._all_rows.take(self.choosing)
        unseen = self._all_rows.take(self.confirming)
        try:
            before = self.evaluator.scores(build(self.subject, None), training, unseen.frame)
            after = self.evaluator.scores(build(self.subject, variant), training, unseen.frame)
        except (RefitError, ModelError) as error:
            raise UnavailableError(
                f"a refitted model failed on the confirming rows ({error})"
            ) from None
        approved_before = self.evaluator.approved(before, unseen.weights)
        approved_after = self.evaluator.approved(after, unseen.weights)
        ratio_changes = self._ratio_changes(approved_before, approved_after)
        return [auroc_change(unseen.good, before, after, unseen.weights), *ratio_changes]

    @cached_property
    def _all_rows(self) -> TrialRows:
        subject = self.subject
        assert subject.model is not None
        assert subject.truth is not None
        assert subject.truth.good is not None
        grouping = self.attributed.population.grouping(self.target.grouping)
        return TrialRows(
            frame=subject.frame[list(subject.model.inputs)],
            targets=training_targets(subject.model, subject.rule, subject.truth),
            good=subject.truth.good,
            members=grouping.members(self.target.group),
            reference=grouping.members(self.target.compared_with),
            weights=self.attributed.population.weights,
        )

    @cached_property
    def _dealt_rows(self) -> Ints:
        """The labelled rows, ordered so that every second one is half of each group's outcomes."""
        assert self.subject.truth is not None
        everyone = self._all_rows
        rng = stream(self.subject.definition.seed, "halves")
        rows = rng.permutation(np.flatnonzero(self.subject.truth.known))[:MAX_ROWS]
        sides = (everyone.members, everyone.reference, everyone.good, ~everyone.good)
        if min(side[rows].sum() for side in sides) < 2 * _FEWEST_ROWS_A_HALF:
            raise UnavailableError(
                "there are too few known outcomes to choose on one half and confirm on the other"
            )
        strata = [everyone.good[rows], everyone.members[rows], everyone.reference[rows]]
        return rows[np.lexsort(strata)]

    def _key(self, variant: Variant | None) -> object:
        """All that one trial's result depends on."""
        everyone = self._all_rows
        model = (self.subject.fingerprint, self.subject.permitted_indices, variant)
        rows = (self.choosing, everyone.members, everyone.reference, everyone.targets)
        return model, self.evaluator, rows, everyone.weights

    def _drivers(self) -> list[str]:
        """Rank the permitted features by their part of the gap.

        Only the choosing half is used, so that the other half stays a fair test.
        """
        subject = self.subject
        attributed = self.attributed
        choosing = self.choosing
        rng = stream(subject.definition.seed, "ranking")
        members = rng.permutation(choosing[self._all_rows.members[choosing]])[:_RANKING_ROWS]
        reference = rng.permutation(choosing[self._all_rows.reference[choosing]])[:_RANKING_ROWS]
        rows = subject.matrix[np.concatenate([members, reference])]
        values = attributed.attributor.attribute(rows, attributed.executor).values
        parts = values[: len(members)].mean(axis=0) - values[len(members) :].mean(axis=0)
        parts *= subject.rule.better_direction or 1
        if _ratio_of(self.target) > 1:
            parts = -parts
        ranked = sorted(subject.permitted_indices, key=lambda feature: parts[feature])
        return [subject.schema.names[feature] for feature in ranked]

    def _proxies(self) -> list[str]:
        """Rank the permitted features by how well they tell the group from its reference."""
        everyone = self._all_rows
        choosing = self.choosing
        rows = choosing[(everyone.members | everyone.reference)[choosing]]
        pair = Grouping("", ("reference", "group"), everyone.members[rows].astype(int))
        return [entry.feature for entry in features_alone(self.subject, pair, rows).features]

    def _ratio_changes(self, before: Bools, after: Bools) -> list[Change]:
        """Estimate the change in the target's ratio and then in every other group's."""
        population = self.attributed.population
        target = self.target
        rows = self.confirming
        rng = stream(self.subject.definition.seed, "confirming")
        others = [one for one in self.analysis.groups if one is not target and has_ratio(one)]
        changes = []
        for group in (target, *others):
            members = population.sampled_members(group.grouping, group.group, rows)
            reference = population.sampled_members(group.grouping, group.compared_with, rows)
            change = ratio_change(before, after, members, reference, rng)
            changes.append(change.about(group.grouping, group.group))
        # A target picked for a gap that may be luck tends to improve under any other model.
        is_established = self.settings.group is not None or target.verdict == "flagged"
        choices = 1 if is_established else possible_comparisons(self.analysis)
        return [*with_adjustment(changes[:1], choices), *with_adjustment(changes[1:], len(others))]


def _require_both_sides(subject: Subject, decisions: Decisions, target: Group) -> None:
    if labelled := labelled_side(subject, decisions):
        lack = one_sided_in_words(labelled.side)
        raise UnavailableError(f"{lack}, so no model can be judged for everyone")
    if target.outcomes_known_for:
        lack = one_sided_in_words(target.outcomes_known_for)
        raise UnavailableError(f"in the group '{target.group}', {lack}")


def _target(analysis: GroupAnalysis, settings: AlternativeSettings) -> Group:
    """Pick the group to improve: the named one, or a flagged one, or the furthest from parity."""
    candidates = [group for group in analysis.groups if has_ratio(group)]
    if not candidates:
        raise UnavailableError("no known group has a ratio of approval rates to improve")
    for key in ("grouping", "group"):
        wanted = getattr(settings, key)
        if wanted is None:
            continue
        names = list(dict.fromkeys(getattr(group, key) for group in candidates))
        index = Vocabulary(names).require(
            wanted, ("alternatives", key), "those with an impact ratio"
        )
        candidates = [group for group in candidates if getattr(group, key) == names[index]]
    flagged = [group for group in candidates if group.verdict == "flagged"]
    return min(flagged or candidates, key=lambda group: _parity(_ratio_of(group)))


def _best(original: Trial, trials: Sequence[Trial], max_loss: float) -> int | None:
    """Find the trial nearest to parity, of those that beat the original within the allowed loss."""
    assert original.auroc is not None
    qualified = {
        index: (_parity(trial.ratio), trial.auroc)
        for index, trial in enumerate(trials)
        if trial.auroc is not None and original.auroc - trial.auroc <= max_loss
        if _parity(trial.ratio) > _parity(original.ratio)
    }
    return max(qualified, key=lambda index: qualified[index], default=None)


def _is_confirmed(auroc: Change, ratio: Change, max_loss: float) -> bool:
    if auroc.difference is None or -auroc.difference.value > max_loss:
        return False
    return ratio.is_shown and _parity(ratio.after) > _parity(ratio.before)


def _ratio_of(group: Group) -> float:
    assert group.metrics.impact_ratio is not None
    return group.metrics.impact_ratio.value


def _parity(ratio: float | None) -> float:
    """Say how near a ratio is to 1, from either side, since overshooting is no improvement."""
    return min(ratio, 1 / ratio) if ratio else 0.0


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    settings = context.definition.alternatives
    assert settings is not None
    analysis = measured_groups(context)
    found = search_alternatives(context.attributed, analysis, context.model_decisions, settings)
    return AnalysisResults(alternatives=found)


def _has_scores(context: AuditContext) -> bool:
    subject = context.subject
    assert subject.model is not None
    is_regression = subject.rule.task == "regression"
    return is_regression or subject.model.has_probabilities or subject.model.has_margins


ALTERNATIVES = Analysis(
    name="alternatives",
    title="Less discriminatory models",
    run=_run,
    findings=alternative_findings,
    needs=(
        Need(MODEL.is_met, "there is no model to refit"),
        OUTCOMES,
        Need(_has_scores, "the model gives no scores, so approval rates cannot be made equal"),
    ),
    pace=Pace.SLOW,
    applies=lambda context: context.definition.alternatives is not None,
)
