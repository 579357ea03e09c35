"""What counts as approval: the favourable classes, their order, and any cut-off."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from evenhand.data.values import Vocabulary, normalise_text
from evenhand.definition import Definition
from evenhand.errors import InputError, listing
from evenhand.records import Bools, Floats, Scalar
from evenhand.settings.field_types import exact
from evenhand.text.wording import spell

Task: TypeAlias = Literal["classification", "regression"]


@dataclass(frozen=True)
class CutOff:
    key: Literal["decline_above", "approve_from"]
    threshold: float
    # As the user wrote it, such as 1/6.
    text: str

    def approves(self, values: Floats) -> Bools:
        if self.key == "decline_above":
            return values <= self.threshold
        return values >= self.threshold


@dataclass(frozen=True)
class DecisionRule:
    task: Task
    classes: tuple[Scalar, ...] = ()
    # Positions in `classes`; `order` runs from worst to best.
    favourable: tuple[int, ...] = ()
    order: tuple[int, ...] = ()
    cut_off: CutOff | None = None
    # For regression: 1 where higher is better, -1 where lower is, 0 where neither is.
    better_direction: int = 0

    @property
    def has_approval(self) -> bool:
        return bool(self.favourable) or self.cut_off is not None

    @property
    def favourable_mask(self) -> Bools:
        return np.isin(np.arange(len(self.classes)), self.favourable)

    def compared(self, probabilities: Floats) -> Floats:
        """The probability that the cut-off speaks of."""
        assert self.cut_off is not None
        wanted = self.favourable_mask == (self.cut_off.key == "approve_from")
        return np.asarray(probabilities[:, wanted].sum(axis=1))


def cut_off_of(definition: Definition) -> CutOff | None:
    if definition.decline_above is not None:
        typed = definition.decline_above
        return CutOff("decline_above", float(exact(typed)), spell(typed))
    if definition.approve_from is not None:
        typed = definition.approve_from
        return CutOff("approve_from", float(exact(typed)), spell(typed))
    return None


def names_a_direction(definition: Definition) -> bool:
    return [normalise_text(value) for value in definition.favourable] in (["higher"], ["lower"])


def regression_rule(definition: Definition) -> DecisionRule:
    cut_off = cut_off_of(definition)
    if definition.order or (definition.favourable and not names_a_direction(definition)):
        raise InputError(
            "The model predicts a number, so 'favourable' is 'higher' or 'lower', and 'order' "
            "does not apply."
        )
    better_direction = {"higher": 1, "lower": -1, "": 0}[
        "".join(map(normalise_text, definition.favourable))
    ]
    if cut_off is not None:
        implied = 1 if cut_off.key == "approve_from" else -1
        if better_direction == -implied:
            other = "decline_above" if implied == 1 else "approve_from"
            raise InputError(
                f"'{cut_off.key}' contradicts 'favourable: {definition.favourable[0]}'. "
                f"Use '{other}', or change 'favourable'."
            )
        better_direction = implied
    return DecisionRule("regression", cut_off=cut_off, better_direction=better_direction)


def class_rule(
    definition: Definition, classes: Sequence[Scalar], has_probabilities: bool
) -> DecisionRule:
    vocabulary, owner = Vocabulary(classes), "the model's classes"
    favourable = {vocabulary.require(value, "favourable", owner) for value in definition.favourable}
    order = tuple(vocabulary.require(value, "order", owner) for value in definition.order)
    names = listing(map(spell, classes))
    if order:
        if sorted(order) != list(range(len(classes))):
            raise InputError(f"order must list each of the classes {names} once, worst first.")
        favourable = favourable or {order[-1]}
        if favourable != set(order[-len(favourable) :]):
            raise InputError("favourable must name the best classes of 'order', which come last.")
    if len(favourable) == len(classes) > 1:
        raise InputError("favourable names every class. Leave out the adverse ones.")

    cut_off = cut_off_of(definition)
    if cut_off is not None:
        if not favourable:
            raise InputError(f"'{cut_off.key}' needs 'favourable'. Choose from {names}.")
        if not has_probabilities:
            raise InputError(
                f"'{cut_off.key}' needs probabilities, and this model gives none. "
                "Remove the cut-off to audit the model's own decisions."
            )
        if not 0 <= cut_off.threshold <= 1:
            raise InputError(f"{cut_off.key}: {cut_off.text} is not a probability between 0 and 1.")
    return DecisionRule("classification", tuple(classes), tuple(sorted(favourable)), order, cut_off)
