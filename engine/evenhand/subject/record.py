"""Decisions or scores recorded beside a model, and the model's settings that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.data.values import Vocabulary
from evenhand.definition import Definition
from evenhand.errors import InputError, listing, refusal_at
from evenhand.models.blackbox import Model
from evenhand.models.decisions import Decisions
from evenhand.models.recorded import distinct_classes, recorded_decisions
from evenhand.models.rule import CutOff, DecisionRule, class_rule, cut_off_of, names_a_direction
from evenhand.records import Floats, Scalar
from evenhand.settings.subject import CUT_OFF_KEYS
from evenhand.subject.recorded_scores import ScoredRows, are_equal_when_rounded
from evenhand.subject.results import Relation, ScoreCheck
from evenhand.text.wording import spell

_NO_CUT_OFF = dict.fromkeys(CUT_OFF_KEYS)
# Scores this strongly opposed to the model's output were read the wrong way round.
_OPPOSED = -0.5


@dataclass(frozen=True)
class RecordedColumn:
    """A column of decisions or scores, read as it would be with no model."""

    definition: Definition
    rule: DecisionRule
    decisions: Decisions
    # How a column of scores relates to the model's output.
    scores: ScoreCheck | None = None

    @property
    def name(self) -> str:
        return str(self.definition.decision or self.definition.score)

    def in_place_of(self, decisions: Decisions) -> Decisions:
        """A model's decisions, with its approvals replaced by the recorded ones."""
        return replace(decisions, approved=self.decisions.approved, predicted=None)


def read_record(
    definition: Definition, frame: pd.DataFrame, model: Model
) -> tuple[RecordedColumn, Definition]:
    """The recorded column, and the definition of the same audit for the model alone."""
    if definition.out_of_fold:
        raise InputError(
            "out_of_fold refits the model for the group metrics, and these use the recorded "
            f"column '{definition.decision or definition.score}'. Remove one of the two.",
            setting=("out_of_fold",),
            in_form="Groups are judged on what was recorded, so there is no use in refitting the "
            "model. Use it as it is, or turn the check against the record off.",
        )
    if definition.decision:
        return _beside_decisions(definition, frame, model)
    return _beside_scores(definition, frame, model)


def _read(definition: Definition, frame: pd.DataFrame, **changes: object) -> RecordedColumn:
    """Read the column under the definition with these changes, and without the labels."""
    for_record = definition.model_copy(update={"label": None, "favourable_label": (), **changes})
    rule, decisions, _ = recorded_decisions(for_record, frame)
    return RecordedColumn(for_record, rule, decisions)


def _for_the_model(definition: Definition, favourable: tuple[Scalar, ...]) -> Definition:
    """The definition without the recorded column, and with the model's own good classes."""
    changes = {"decision": None, "score": None, "favourable_label": (), "favourable": favourable}
    return definition.model_copy(update=changes)


def _beside_decisions(
    definition: Definition, frame: pd.DataFrame, model: Model
) -> tuple[RecordedColumn, Definition]:
    """Read a column of decisions, and share out `favourable` between it and the model."""
    recorded_values = distinct_classes(frame[str(definition.decision)])
    named = definition.favourable or definition.order[-1:]
    good_decisions = _among(named, recorded_values)
    if not good_decisions and len(recorded_values) > 1:
        described = f"column '{definition.decision}' ({listing(map(spell, recorded_values))})"
        raise InputError(
            f"'favourable' must name the good value of {described}. Where the model's good class "
            "has another name, give that as 'favourable_label'.",
            setting=("favourable",),
            in_form=f"Choose the good value of {described}.",
        )
    record = _read(definition, frame, favourable=good_decisions or named, order=(), **_NO_CUT_OFF)
    return record, _for_the_model(definition, _good_classes(definition, model, good_decisions))


def _good_classes(
    definition: Definition, model: Model, good_decisions: tuple[Scalar, ...]
) -> tuple[Scalar, ...]:
    """The model's `favourable`, where the definition's also names the good recorded decisions."""
    if definition.favourable_label:
        return definition.favourable_label
    if not definition.favourable:
        return ()
    not_decisions = tuple(value for value in definition.favourable if value not in good_decisions)
    if model.is_regressor:
        return not_decisions
    if not model.classes:
        return not_decisions or good_decisions
    shared = _among(good_decisions, model.classes)
    if not shared and not not_decisions:
        raise InputError(
            f"'favourable' names the good decision. Name the model's good class too, as "
            f"'favourable_label'. Choose from {listing(map(spell, model.classes))}.",
            setting=("favourable_label",),
            in_form="Choose the model's favourable outcome, as well as the favourable decision.",
        )
    return (*shared, *not_decisions)


def _among(values: Sequence[Scalar], known: Sequence[Scalar]) -> tuple[Scalar, ...]:
    """The values that are a spelling of one in `known`."""
    vocabulary = Vocabulary(known)
    return tuple(value for value in values if vocabulary.find(value) is not None)


def _beside_scores(
    definition: Definition, frame: pd.DataFrame, model: Model
) -> tuple[RecordedColumn, Definition]:
    """Read a column of scores, and find the model's cut-off that matches the one on the scores."""
    record = _read(definition, frame, favourable=(), order=())
    favourable = definition.favourable_label or definition.favourable
    for_model = _for_the_model(definition, favourable).model_copy(update=_NO_CUT_OFF)
    predicts_a_number = model.is_regressor or names_a_direction(for_model)
    if not predicts_a_number and not model.has_probabilities:
        return replace(record, scores=ScoreCheck(relation="unchecked")), for_model

    cut_off = cut_off_of(definition)
    scores = record.decisions.value
    assert cut_off is not None
    assert scores is not None
    rising_scores = cut_off.better_direction * scores
    if predicts_a_number:
        outputs = model.numbers(frame)
        direction = _better_direction(for_model, rising_scores, outputs)
    else:
        outputs = _probability(for_model, frame, model, cut_off)
        direction = cut_off.better_direction
    rows = ScoredRows(rising_scores, direction * outputs, are_probabilities=not predicts_a_number)
    check = _check(rows, are_equal_when_rounded(scores, outputs))
    _require_same_direction(check, record, cut_off)

    setting = _model_cut_off(record, cut_off, rows, outputs, direction, check.relation)
    points = model.points(frame) if check.differing else None
    if points is not None:
        # Rounding each characteristic's points reorders rows whose outputs are close.
        by_points = _check_points(scores, rows, points)
        check = min(check, by_points, key=lambda one: one.differing)
    return replace(record, scores=check), for_model.model_copy(update=setting)


def _better_direction(definition: Definition, scores: Floats, predictions: Floats) -> int:
    """Which way a prediction is better: as named, or else the way in which the scores improve."""
    if names_a_direction(definition):
        return 1 if Vocabulary(definition.favourable).find("higher") is not None else -1
    correlation = ScoredRows(scores, predictions, are_probabilities=False).rank_correlation()
    return -1 if correlation is not None and correlation < 0 else 1


def _probability(
    definition: Definition, frame: pd.DataFrame, model: Model, cut_off: CutOff
) -> Floats:
    """The model's probability that a cut-off of this kind is compared with."""
    rule = class_rule(definition, model.classes, has_probabilities=True)
    if not rule.favourable:
        raise InputError(
            "A score beside the model needs 'favourable'. "
            f"Choose from {listing(map(spell, model.classes))}.",
            setting=("favourable",),
            in_form="To check the model against recorded scores, choose its favourable outcome.",
        )
    return replace(rule, cut_off=cut_off).cut_off_probability(model.probabilities(frame))


def _check(rows: ScoredRows, are_equal: bool) -> ScoreCheck:
    """How the scores relate to the model's outputs."""
    differing = rows.rows_off_the_curve()
    relation: Relation = "equal" if are_equal else "monotone"
    if differing:
        relation = "unrelated"
    return ScoreCheck(
        relation=relation, differing=differing, rank_correlation=rows.rank_correlation()
    )


def _check_points(scores: Floats, rows: ScoredRows, points: Floats) -> ScoreCheck:
    """How the scores relate to a scorecard's points, whichever way its scale runs."""
    correlation = replace(rows, scores=points).rank_correlation()
    rising_points = -points if correlation is not None and correlation < 0 else points
    by_points = ScoredRows(rows.scores, rising_points, are_probabilities=False)
    check = _check(by_points, are_equal_when_rounded(scores, points))
    return check.model_copy(update={"is_against_points": True})


def _require_same_direction(check: ScoreCheck, record: RecordedColumn, cut_off: CutOff) -> None:
    if check.rank_correlation is None or check.rank_correlation > _OPPOSED:
        return
    meant = "better" if cut_off.key == "approve_from" else "worse"
    fact = (
        f"says that a higher '{record.name}' is {meant}, and the model says the opposite "
        f"(rank correlation {check.rank_correlation:.2f})."
    )
    raise InputError(
        f"'{cut_off.setting}' {fact} Use '{cut_off.opposite_key}', or check that 'favourable' "
        "names the model's good outcome.",
        setting=(cut_off.setting,),
        in_form=f"This cut-off {fact} Choose '{cut_off.opposite_in_form}', or check the "
        "favourable outcome.",
    )


def _model_cut_off(
    record: RecordedColumn,
    cut_off: CutOff,
    rows: ScoredRows,
    outputs: Floats,
    direction: int,
    relation: Relation,
) -> dict[str, object]:
    """The model's cut-off, as a key of the definition and its value."""
    approved = record.decisions.approved
    assert approved is not None
    if relation == "equal" and np.array_equal(cut_off.approves(outputs), approved):
        return {cut_off.setting: getattr(record.definition, cut_off.setting)}
    if approved.all() or not approved.any():
        verb = "approves" if approved.any() else "declines"
        raise refusal_at(
            (cut_off.setting,),
            f"{cut_off.text} {verb} every row, so the model's own cut-off cannot be found from it. "
            f"The cut-off is on '{record.name}', which runs from {_range_of(record)}.",
        )
    score_threshold = cut_off.better_direction * cut_off.threshold
    threshold = rows.matching_threshold(score_threshold, int(approved.sum()))
    key = "approve_from" if direction == 1 else "decline_above"
    return {key: direction * threshold}


def _range_of(record: RecordedColumn) -> str:
    scores = record.decisions.value
    assert scores is not None
    return f"{spell(scores.min())} to {spell(scores.max())}"
