"""The search for a less discriminatory model: choose on half the rows, confirm on the rest."""

import io
from typing import cast

import joblib
import numpy as np

from evenhand.analyses.alternatives.results import Alternatives, Trial, Variant
from evenhand.analyses.alternatives.trials import FixedRateEvaluator, TrialRows, try_variant
from evenhand.analyses.alternatives.variants import build, propose
from evenhand.analyses.comparison.evidence import (
    is_shown,
    one_sided_in_words,
    possible_comparisons,
    with_adjustment,
)
from evenhand.analyses.comparison.paired import auroc_change, ratio_change
from evenhand.analyses.comparison.results import Change
from evenhand.analyses.groups.results import Group, GroupAnalysis, has_ratio
from evenhand.analyses.proxies.analysis import features_alone
from evenhand.attribution.rows import AttributedRows
from evenhand.attribution.shapley import attribute
from evenhand.data.values import Vocabulary
from evenhand.errors import InputError
from evenhand.models.blackbox import ModelError
from evenhand.models.decisions import Decisions
from evenhand.models.refitting import RefitError, fit, own_targets
from evenhand.records import Bools, Estimate, Ints
from evenhand.stats.randomness import stream
from evenhand.subject.grouping import Grouping
from evenhand.subject.labelled_side import labelled_side
from evenhand.subject.subject import Subject

MAX_ROWS = 20_000
_FEWEST_ROWS = 10


class UnavailableError(Exception):
    """The inputs do not allow the analysis. The message says what is missing."""


def search_alternatives(
    attributed: AttributedRows, analysis: GroupAnalysis, decisions: Decisions
) -> Alternatives:
    subject, executor = attributed.subject, attributed.executor
    settings, seed = subject.definition.alternatives, subject.definition.seed
    assert settings is not None
    group = _target(subject, analysis)
    if labelled := labelled_side(subject, decisions):
        raise UnavailableError(
            f"{one_sided_in_words(labelled.side)}, so no model can be judged for everyone"
        )
    if group.outcomes_known_for:
        raise UnavailableError(
            f"in '{group.group}', {one_sided_in_words(group.outcomes_known_for)}"
        )
    everyone = _all_rows(attributed, group)
    choosing, confirming = _halves(everyone, subject, seed)
    assert decisions.approved is not None
    judge = FixedRateEvaluator(
        subject.rule.favourable_mask,
        subject.rule.better_direction,
        float(decisions.approved.mean()),
        seed,
    )
    try:
        variants = propose(
            subject,
            _drivers(attributed, everyone, choosing, group),
            _proxies(subject, everyone, choosing),
            settings.candidates,
        )
        tasks = [
            (build(subject, one), one or Variant(), judge, everyone.take(choosing))
            for one in [None, *variants]
        ]
    except RefitError as error:
        raise UnavailableError(f"the model cannot be refitted ({error})") from None
    keys = [
        (
            subject.fingerprint,
            subject.permitted_indices,
            at == 0,
            task[1:3],
            choosing,
            group.grouping,
            group.group,
            everyone.reference,
            everyone.members,
            everyone.targets,
        )
        for at, task in enumerate(tasks)
    ]
    original = executor.cached(keys[0], Trial, lambda: try_variant(*tasks[0]))
    if original.auroc is None or original.ratio is None:
        raise UnavailableError(
            "the model cannot be refitted "
            f"({original.problem or 'no one in the reference group is then approved'})"
        )
    trials = executor.map("Trying other models", try_variant, tasks[1:], Trial, keys=keys[1:])
    found = Alternatives(
        grouping=group.grouping,
        group=group.group,
        reference=str(group.compared_with),
        approval_rate=judge.approval_rate,
        max_loss=settings.max_loss,
        choosing_rows=len(choosing),
        confirming_rows=len(confirming),
        original=original,
        trials=tuple(trials),
    )
    qualified = [
        at
        for at, trial in enumerate(trials)
        if trial.auroc is not None
        and original.auroc - trial.auroc <= settings.max_loss
        and _parity(trial.ratio) > _parity(original.ratio)
    ]
    if not qualified:
        return found
    chosen = max(qualified, key=lambda at: (_parity(trials[at].ratio), trials[at].auroc))
    executor.progress("Confirming the best of them", 0, 1)
    try:
        before, after = (
            judge.scores(tasks[at][0], everyone.take(choosing), everyone.take(confirming).frame)
            for at in (0, chosen + 1)
        )
    except (RefitError, ModelError) as error:
        raise UnavailableError(
            f"a refitted model failed on the confirming rows ({error})"
        ) from None
    changes = [
        auroc_change(everyone.good[confirming], before, after),
        *_ratio_changes(
            attributed, analysis, group, confirming, judge.approved(before), judge.approved(after)
        ),
    ]
    loss, gain = changes[0].difference, changes[1].difference
    is_confirmed = bool(
        loss
        and gain
        and -loss.value <= settings.max_loss
        and is_shown(gain, changes[1].adjusted_p_value)
        and _parity(changes[1].after) > _parity(changes[1].before)
    )
    return found.model_copy(
        update={"chosen": chosen, "changes": tuple(changes), "is_confirmed": is_confirmed}
    )


def candidate_file(subject: Subject, variant: Variant) -> bytes:
    """The variant fitted on every labelled row, saved with joblib."""
    assert subject.model is not None
    assert subject.truth is not None
    model, content, known = build(subject, variant), io.BytesIO(), subject.truth.known
    try:
        fit(
            model.estimator,
            subject.frame.loc[known, list(model.inputs)],
            own_targets(subject.model, subject.rule, subject.truth)[known],
        )
    except RefitError as error:
        raise InputError(f"That candidate cannot be fitted ({error}).") from None
    joblib.dump(model.estimator, content)
    return content.getvalue()


def _parity(ratio: float | None) -> float:
    """Overshooting to the group's favour is no improvement."""
    return min(ratio, 1 / ratio) if ratio else 0.0


def _target(subject: Subject, analysis: GroupAnalysis) -> Group:
    settings, model = subject.definition.alternatives, subject.model
    assert settings is not None
    if model is None:
        raise UnavailableError("there is no model to refit")
    if subject.truth is None:
        raise UnavailableError("no column says what really happened")
    if not (model.has_probabilities or model.has_margins or subject.rule.task == "regression"):
        raise UnavailableError("the model gives no scores, so approval rates cannot be made equal")
    compared = [group for group in analysis.groups if has_ratio(group)]
    for key in ("grouping", "group"):
        if (wanted := getattr(settings, key)) is not None and compared:
            names = list(dict.fromkeys(getattr(group, key) for group in compared))
            name = names[
                Vocabulary(names).require(
                    wanted, f"alternatives > {key}", "those with an impact ratio"
                )
            ]
            compared = [group for group in compared if getattr(group, key) == name]
    if not compared:
        raise UnavailableError("no group has an impact ratio to improve")
    return min(
        compared,
        key=lambda group: (
            group.verdict != "flagged",
            _parity(cast(Estimate, group.metrics.impact_ratio).value),
        ),
    )


def _all_rows(attributed: AttributedRows, group: Group) -> TrialRows:
    subject, grouping = (
        attributed.subject,
        next(one for one in attributed.groupings if one.name == group.grouping),
    )
    assert subject.model is not None
    assert subject.truth is not None
    members, reference = (grouping.members(name) for name in (group.group, group.compared_with))
    targets = own_targets(subject.model, subject.rule, subject.truth)
    return TrialRows(
        subject.frame[list(subject.model.inputs)],
        targets,
        cast(Bools, subject.truth.good),
        members,
        reference,
    )


def _halves(everyone: TrialRows, subject: Subject, seed: int) -> tuple[Ints, Ints]:
    """Each half gets half of each group's good and bad rows."""
    assert subject.truth is not None
    rows = stream(seed, "halves").permutation(np.flatnonzero(subject.truth.known))[:MAX_ROWS]
    rows = rows[np.lexsort([everyone.good[rows], everyone.members[rows], everyone.reference[rows]])]
    if (
        min(
            side[rows].sum()
            for side in (everyone.members, everyone.reference, everyone.good, ~everyone.good)
        )
        < 2 * _FEWEST_ROWS
    ):
        raise UnavailableError(
            "there are too few labelled rows to choose on one half and confirm on the other"
        )
    return np.sort(rows[::2]), np.sort(rows[1::2])


def _drivers(
    attributed: AttributedRows, everyone: TrialRows, choosing: Ints, group: Group
) -> list[str]:
    """Ranked on the choosing half alone, so that the other half stays a fair test."""
    subject, rng = attributed.subject, stream(attributed.subject.definition.seed, "ranking")
    sides = [
        rng.permutation(choosing[side[choosing]])[:250]
        for side in (everyone.members, everyone.reference)
    ]
    values = attribute(
        attributed.attributor,
        subject.matrix[np.concatenate(sides)],
        attributed.executor,
        subject.fingerprint,
    )
    parts = (values[: len(sides[0])].mean(axis=0) - values[len(sides[0]) :].mean(axis=0)) * (
        subject.rule.better_direction or 1
    )
    parts *= 1 if cast(Estimate, group.metrics.impact_ratio).value <= 1 else -1
    return [
        subject.schema.names[place]
        for place in sorted(subject.permitted_indices, key=lambda place: parts[place])
    ]


def _proxies(subject: Subject, everyone: TrialRows, choosing: Ints) -> list[str]:
    rows = choosing[(everyone.members | everyone.reference)[choosing]]
    pair = Grouping("", ("reference", "group"), everyone.members[rows] * 1)
    return [one.feature for one in features_alone(subject, pair, rows).features]


def _ratio_changes(
    attributed: AttributedRows,
    analysis: GroupAnalysis,
    target: Group,
    rows: Ints,
    before: Bools,
    after: Bools,
) -> list[Change]:
    """The change in the target's ratio and then in every other group's, with adjusted tests."""
    groupings, rng = (
        {one.name: one for one in attributed.groupings},
        stream(attributed.subject.definition.seed, "confirming"),
    )
    others = [group for group in analysis.groups if group is not target and has_ratio(group)]
    changes = []
    for group in (target, *others):
        grouping = groupings[group.grouping]
        members, reference = (
            grouping.members(name)[rows] for name in (group.group, group.compared_with)
        )
        names = {"grouping": group.grouping, "group": group.group}
        changes.append(ratio_change(before, after, members, reference, rng, **names))
    # A target picked for a gap that may be luck tends to improve under any other model.
    settings = attributed.subject.definition.alternatives
    is_named = settings is not None and settings.group is not None
    choices = 1 if is_named or target.verdict == "flagged" else possible_comparisons(analysis)
    return [*with_adjustment(changes[:1], choices), *with_adjustment(changes[1:], len(others))]
