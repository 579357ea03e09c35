"""The decisions or scores recorded beside a model, and the model's settings that follow."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.data.values import Vocabulary
from evenhand.definition import Definition
from evenhand.errors import InputError, listing
from evenhand.models.blackbox import Model
from evenhand.models.decisions import Decisions
from evenhand.models.recorded import distinct_classes, recorded_decisions
from evenhand.models.rule import CutOff, DecisionRule, class_rule, cut_off_of, names_a_direction
from evenhand.records import Floats, Scalar
from evenhand.subject.recorded_scores import ScoredRows, are_equal_when_rounded
from evenhand.subject.results import Relation, ScoreCheck
from evenhand.text.wording import spell

_NO_CUT_OFF = {"decline_above": None, "approve_from": None}
# Scores this strongly opposed to the model's output were read the wrong way round.
_OPPOSED = -0.5


@dataclass(frozen=True)
class RecordedColumn:
    """A column of decisions or scores, read as it would be with no model."""

    definition: Definition
    rule: DecisionRule
    decisions: Decisions
    scores: ScoreCheck | None = None

    @property
    def name(self) -> str:
        return str(self.definition.decision or self.definition.score)

    def in_place_of(self, decisions: Decisions) -> Decisions:
        """A model's decisions with the recorded approvals for its own."""
        return replace(decisions, approved=self.decisions.approved, predicted=None)


def read_record(
    definition: Definition, frame: pd.DataFrame, model: Model
) -> tuple[RecordedColumn, Definition]:
    """The recorded column, and the definition of the same audit for the model alone."""
    if definition.out_of_fold:
        raise InputError(
            "out_of_fold refits the model for the group metrics, and these use the recorded "
            f"column '{definition.decision or definition.score}'. Remove one of the two."
        )
    if definition.decision:
        return _beside_decisions(definition, frame, model)
    return _beside_scores(definition, frame, model)


def _read(definition: Definition, frame: pd.DataFrame, **changes: object) -> RecordedColumn:
    alone = definition.model_copy(update={"label": None, "favourable_label": (), **changes})
    rule, decisions, _ = recorded_decisions(alone, frame)
    return RecordedColumn(alone, rule, decisions)


def _for_the_model(definition: Definition, favourable: tuple[Scalar, ...]) -> Definition:
    changes = {"decision": None, "score": None, "favourable_label": (), "favourable": favourable}
    return definition.model_copy(update=changes)


def _beside_decisions(
    definition: Definition, frame: pd.DataFrame, model: Model
) -> tuple[RecordedColumn, Definition]:
    """`favourable` names the good decision, and the model's good class too unless another does."""
    words = distinct_classes(frame[str(definition.decision)])
    named = definition.favourable or definition.order[-1:]
    good_decisions = tuple(one for one in named if Vocabulary(words).find(one) is not None)
    others = tuple(one for one in named if one not in good_decisions)
    if not good_decisions and len(words) > 1:
        raise InputError(
            f"'favourable' must name the good value of column '{definition.decision}' "
            f"({listing(map(spell, words))}). Where the model's good class has another name, give "
            "that as 'favourable_label'."
        )
    record = _read(definition, frame, favourable=good_decisions or named, order=(), **_NO_CUT_OFF)

    if definition.favourable_label:
        return record, _for_the_model(definition, definition.favourable_label)
    if model.is_regressor or not definition.favourable:
        return record, _for_the_model(definition, others if definition.favourable else ())
    if not model.classes:
        return record, _for_the_model(definition, others or good_decisions)
    shared = tuple(one for one in good_decisions if Vocabulary(model.classes).find(one) is not None)
    if not shared and not others:
        raise InputError(
            f"'favourable' names the good decision. Name the model's good class too, as "
            f"'favourable_label'. Choose from {listing(map(spell, model.classes))}."
        )
    return record, _for_the_model(definition, (*shared, *others))


def _beside_scores(
    definition: Definition, frame: pd.DataFrame, model: Model
) -> tuple[RecordedColumn, Definition]:
    """The cut-off is on the score, and the model gets the one that decides the same rows alike."""
    record = _read(definition, frame, favourable=(), order=())
    favourable = definition.favourable_label or definition.favourable
    alone = _for_the_model(definition, favourable).model_copy(update=_NO_CUT_OFF)
    cut_off = cut_off_of(definition)
    assert cut_off is not None
    assert record.decisions.value is not None
    scores = record.decisions.value
    predicts_a_number = model.is_regressor or names_a_direction(alone)
    if not predicts_a_number and not model.has_probabilities:
        return replace(record, scores=ScoreCheck(relation="unchecked")), alone

    if predicts_a_number:
        outputs = model.numbers(frame)
        direction = _better_direction(alone, _direction(cut_off) * scores, outputs)
    else:
        direction = _direction(cut_off)
        outputs = _probability(alone, frame, model, cut_off)
    rows = ScoredRows(_direction(cut_off) * scores, direction * outputs, not predicts_a_number)
    check = _check(rows, are_equal_when_rounded(scores, outputs))
    _require_same_direction(check, record, cut_off)

    own = _own_cut_off(record, cut_off, rows, outputs, direction, check.relation)
    return replace(record, scores=check), alone.model_copy(update=own)


def _direction(cut_off: CutOff) -> int:
    """1 where higher is better, and -1 where lower is."""
    return 1 if cut_off.key == "approve_from" else -1


def _better_direction(definition: Definition, scores: Floats, predictions: Floats) -> int:
    """Which way a prediction is better: as named, or else the way in which the scores improve."""
    if names_a_direction(definition):
        return 1 if Vocabulary(definition.favourable).find("higher") is not None else -1
    correlation = ScoredRows(scores, predictions, are_probabilities=False).rank_correlation()
    return -1 if correlation is not None and correlation < 0 else 1


def _probability(
    definition: Definition, frame: pd.DataFrame, model: Model, cut_off: CutOff
) -> Floats:
    """The probability that a cut-off of this kind speaks of."""
    rule = class_rule(definition, model.classes, has_probabilities=True)
    if not rule.favourable:
        raise InputError(
            "A score beside the model needs 'favourable'. "
            f"Choose from {listing(map(spell, model.classes))}."
        )
    return replace(rule, cut_off=cut_off).compared(model.probabilities(frame))


def _check(rows: ScoredRows, are_equal: bool) -> ScoreCheck:
    differing = rows.rows_off_the_curve()
    relation: Relation = "equal" if are_equal else "monotone"
    if differing:
        relation = "unrelated"
    return ScoreCheck(
        relation=relation, differing=differing, rank_correlation=rows.rank_correlation()
    )


def _require_same_direction(check: ScoreCheck, record: RecordedColumn, cut_off: CutOff) -> None:
    if check.rank_correlation is None or check.rank_correlation > _OPPOSED:
        return
    meant, other = "better", "decline_above"
    if cut_off.key == "decline_above":
        meant, other = "worse", "approve_from"
    raise InputError(
        f"'{cut_off.key}' says that a higher '{record.name}' is {meant}, and the model says the "
        f"opposite (rank correlation {check.rank_correlation:.2f}). Use '{other}', or check "
        "that 'favourable' names the model's good outcome."
    )


def _own_cut_off(
    record: RecordedColumn,
    cut_off: CutOff,
    rows: ScoredRows,
    outputs: Floats,
    direction: int,
    relation: Relation,
) -> dict[str, object]:
    """The model's cut-off, as a key of the definition."""
    approved = record.decisions.approved
    assert approved is not None
    if relation == "equal" and np.array_equal(cut_off.approves(outputs), approved):
        return {cut_off.key: getattr(record.definition, cut_off.key)}
    if approved.all() or not approved.any():
        raise InputError(
            f"{cut_off.key}: {cut_off.text} {'approves' if approved.any() else 'declines'} every "
            f"row, so the model's own cut-off cannot be found from it. The cut-off is on "
            f"'{record.name}', which runs from {_range_of(record)}."
        )
    threshold = rows.matching_threshold(
        _direction(cut_off) * cut_off.threshold, int(approved.sum())
    )
    key = "approve_from" if direction == 1 else "decline_above"
    return {key: direction * threshold}


def _range_of(record: RecordedColumn) -> str:
    scores = record.decisions.value
    assert scores is not None
    return f"{spell(scores.min())} to {spell(scores.max())}"
