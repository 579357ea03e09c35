"""The search for a less discriminatory model: choose on half the rows, confirm on the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.analyses.alternatives.confirming import Confirmation
from evenhand.analyses.alternatives.findings import alternative_findings
from evenhand.analyses.alternatives.frontier import choose, explore, points_to_show
from evenhand.analyses.alternatives.proposals import propose
from evenhand.analyses.alternatives.results import Aim, Alternatives, Trial, Variant, parity
from evenhand.analyses.alternatives.settings import AlternativeSettings
from evenhand.analyses.alternatives.training import TrialRows
from evenhand.analyses.alternatives.trials import (
    FixedRateEvaluator,
    Scores,
    evaluator_for,
    measure,
    measure_against,
    rows_of,
    scores_out_of_fold,
    scores_unseen,
    try_variant,
)
from evenhand.analyses.alternatives.variants import build
from evenhand.analyses.comparison.results import Change
from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import MODEL, OUTCOMES, Analysis, Need, Pace
from evenhand.analyses.groups.analysis import measured_groups
from evenhand.analyses.groups.results import Group, GroupAnalysis, has_ratio
from evenhand.analyses.proxies.analysis import features_alone
from evenhand.analyses.stored import AnalysisResults
from evenhand.attribution.rows import AttributedRows
from evenhand.data.values import Vocabulary
from evenhand.errors import UnavailableError
from evenhand.models.decisions import Decisions
from evenhand.models.refitting import BARE_BOOSTER, RefitError
from evenhand.records import Floats, Ints
from evenhand.stats.evidence import Metric, observe
from evenhand.stats.outcome_table import one_sided_in_words
from evenhand.stats.randomness import stream
from evenhand.stats.significance import is_shown
from evenhand.subject.grouping import Grouping
from evenhand.subject.labelled_side import labelled_side
from evenhand.subject.repeated_rows import RepeatedRows, repeated_rows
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
    target = _target(analysis, settings)
    _require_both_sides(attributed.subject, decisions, target)
    assert decisions.approved is not None
    aim = Aim(
        grouping=target.grouping,
        group=target.group,
        reference=str(target.compared_with),
        approval_rate=observe(Metric(decisions.approved), attributed.population.everyone).value,
    )
    search = _Search(attributed, analysis, settings, target, aim)
    original, trials = search.try_variants()
    chosen = choose(search.to_beat(original), trials, settings.max_loss)
    shown = points_to_show(original, trials, chosen, settings.max_loss)
    confirmation = search.confirmation()
    scores = search.confirming_scores({index: trials[index].variant for index in shown}, chosen)
    points = {index: confirmation.point(index, after) for index, after in scores.items()}
    found = Alternatives(
        **aim.model_dump(),
        max_loss=settings.max_loss,
        choosing_rows=len(search.choosing),
        confirming_rows=len(search.confirming),
        original=original,
        trials=tuple(trials),
        train_with_groups=settings.train_with_groups,
        refit_problem=search.refit_problem,
        frontier=tuple(points.values()),
        is_refit_a_trial=search.is_refit_a_trial,
        refit_change=search.refit_change(confirmation),
        copies=int(search.repeats.is_copy.sum()),
        repeats_in_doubt=search.repeats.in_doubt,
    )
    if chosen is None:
        return found
    is_confirmed = confirmation.confirms(points[chosen], scores[chosen], settings.max_loss)
    return found.model_copy(
        update={"chosen": chosen, "changes": points[chosen].changes, "is_confirmed": is_confirmed}
    )


@dataclass(frozen=True)
class _Search:
    """The search on behalf of one group."""

    attributed: AttributedRows
    analysis: GroupAnalysis
    settings: AlternativeSettings
    target: Group
    aim: Aim

    @property
    def subject(self) -> Subject:
        return self.attributed.subject

    @property
    def choosing(self) -> Ints:
        return np.sort(self._dealt_rows[::2])

    @property
    def confirming(self) -> Ints:
        return np.sort(self._dealt_rows[1::2])

    @property
    def refit_problem(self) -> str | None:
        return self._refitted.problem

    @cached_property
    def repeats(self) -> RepeatedRows:
        return repeated_rows(self.subject)

    @cached_property
    def is_refit_a_trial(self) -> bool:
        """Whether a plain refit is clearly fairer than the audited model, and about as accurate."""
        refit = self._refit_against_audited
        if refit is None or refit.auroc_change is None or not is_shown(refit.ratio_change, None):
            return False
        is_fairer = parity(refit.ratio) > parity(self._audited.ratio)
        return is_fairer and -refit.auroc_change.value <= self.settings.max_loss

    def to_beat(self, original: Trial) -> Trial:
        """The original, or the audited model where that is clearly the fairer."""
        refit = self._refit_against_audited
        if refit is None or not is_shown(refit.ratio_change, None):
            return original
        return max(original, self._audited, key=lambda trial: parity(trial.ratio))

    def refit_change(self, confirmation: Confirmation) -> Change | None:
        """Set the plain refit against the audited model on the confirming half."""
        if self.refit_problem is not None:
            return None
        return confirmation.target_change(self._own_scores[self.confirming], self._confirming_refit)

    def try_variants(self) -> tuple[Trial, list[Trial]]:
        """Try the original and its variants on the choosing half."""
        settings = self.settings
        rows = self._all_rows.take(self.choosing)
        can_refit = self.refit_problem is None
        before = self._own_scores[self.choosing]
        if self._is_original_refitted:
            before = np.array(self._refitted.values)
        original = measure(Variant(), before, self._evaluator, rows)
        if original.ratio is None:
            raise UnavailableError("no one in the reference group is approved on the choosing half")

        def try_all(variants: list[Variant]) -> list[Trial]:
            tasks = [
                (build(self.subject, one), one, self._evaluator, rows, before) for one in variants
            ]
            keys = [(self._key(variant), before) for variant in variants]
            executor = self.attributed.executor
            return executor.map("Trying other models", try_variant, tasks, Trial, keys=keys)

        openings = propose(
            self.subject,
            self._drivers(),
            self._proxies(),
            can_refit=can_refit,
            train_with_groups=settings.train_with_groups,
        )
        # With protected inputs, the refit without them is among the openings already.
        if self.is_refit_a_trial and not self.subject.protected_indices:
            openings.insert(0, Variant())
        trials = explore(openings, try_all, original, settings.candidates, settings.max_loss)
        if trials and all(trial.problem for trial in trials):
            raise UnavailableError(f"no other model could be fitted ({trials[0].problem})")
        return original, trials

    def confirmation(self) -> Confirmation:
        """Score the confirming half by the audited model, and by its refit if that is the base."""
        audited = self._own_scores[self.confirming]
        return Confirmation(
            population=self.attributed.population,
            analysis=self.analysis,
            target=self.target,
            is_target_named=self.settings.group is not None,
            evaluator=self._evaluator,
            positions=self.confirming,
            rows=self._all_rows.take(self.confirming),
            before=self._confirming_refit if self._is_original_refitted else audited,
            audited=audited if self._is_original_refitted else None,
        )

    def confirming_scores(
        self, variants: dict[int, Variant], chosen: int | None
    ) -> dict[int, Floats]:
        """Score the confirming half by each variant. One that fails is left out, unless chosen."""
        training = self._all_rows.take(self.choosing)
        unseen = self._all_rows.frame.iloc[self.confirming]
        tasks = [
            (build(self.subject, one), one, self._evaluator, training, unseen)
            for one in variants.values()
        ]
        keys = [(self._key(variant), self.confirming) for variant in variants.values()]
        executor = self.attributed.executor
        results = executor.map(
            "Confirming the best of them", scores_unseen, tasks, Scores, keys=keys
        )
        return {
            index: _required(scores)
            for index, scores in zip(variants, results, strict=True)
            if scores.problem is None or index == chosen
        }

    @property
    def _is_original_refitted(self) -> bool:
        return self.refit_problem is None and not self.is_refit_a_trial

    @cached_property
    def _audited(self) -> Trial:
        """The model as it stands, on the choosing half."""
        rows = self._all_rows.take(self.choosing)
        return measure(Variant(), self._own_scores[self.choosing], self._evaluator, rows)

    @cached_property
    def _refit_against_audited(self) -> Trial | None:
        """The plain refit on the choosing half, if there is one."""
        if self.refit_problem is not None:
            return None
        rows = self._all_rows.take(self.choosing)
        refitted = np.array(self._refitted.values)
        audited = self._own_scores[self.choosing]
        return measure_against(Variant(), refitted, self._evaluator, rows, audited)

    @cached_property
    def _confirming_refit(self) -> Floats:
        """The confirming half's scores from a plain refit on the other half."""
        training = self._all_rows.take(self.choosing)
        unseen = self._all_rows.frame.iloc[self.confirming]
        recipe = build(self.subject, None)
        return _required(scores_unseen(recipe, Variant(), self._evaluator, training, unseen))

    @cached_property
    def _refitted(self) -> Scores:
        """The original's scores of the choosing half, out of fold."""
        assert self.subject.model is not None
        rows = self._all_rows.take(self.choosing)
        if self.subject.model.is_bare_xgboost:
            return Scores(problem=BARE_BOOSTER)
        try:
            recipe = build(self.subject, None)
        except RefitError as error:
            return Scores(problem=str(error))
        return self.attributed.executor.cached(
            self._key(None),
            Scores,
            lambda: scores_out_of_fold(recipe, Variant(), self._evaluator, rows),
        )

    @cached_property
    def _own_scores(self) -> Floats:
        """Every row's score from the model as it stands."""
        subject = self.subject
        assert subject.model is not None
        if subject.decisions.banded_score is None:
            return self._evaluator.scores(subject.model, subject.frame)
        return (subject.rule.better_direction or 1) * subject.decisions.banded_score

    @cached_property
    def _evaluator(self) -> FixedRateEvaluator:
        return evaluator_for(self.subject, self.aim)

    @cached_property
    def _all_rows(self) -> TrialRows:
        return rows_of(self.subject, self.attributed.population, self.aim)

    @cached_property
    def _dealt_rows(self) -> Ints:
        """The labelled rows, ordered so that every second one is half of each group's outcomes."""
        assert self.subject.truth is not None
        everyone = self._all_rows
        rng = stream(self.subject.definition.seed, "halves")
        # A copy in one half would confirm its twin in the other.
        is_usable = self.subject.truth.known & ~self.repeats.is_copy
        rows = rng.permutation(np.flatnonzero(is_usable))[:MAX_ROWS]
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
        return model, self._evaluator, rows, everyone.weights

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


def _required(scores: Scores) -> Floats:
    if scores.problem is not None:
        raise UnavailableError(f"a refitted model failed on the confirming rows ({scores.problem})")
    return np.array(scores.values)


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
    return min(flagged or candidates, key=lambda group: parity(_ratio_of(group)))


def _ratio_of(group: Group) -> float:
    assert group.metrics.impact_ratio is not None
    return group.metrics.impact_ratio.value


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
