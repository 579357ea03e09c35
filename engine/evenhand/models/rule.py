"""What counts as approval: the favourable classes, their order, and any cut-off."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from evenhand.data.values import Vocabulary
from evenhand.definition import Definition
from evenhand.errors import InputError, listing, refusal_at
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
    # Set for `approve_above`, whose threshold is the next number above the one in `text`.
    is_strict: bool = False

    @property
    def setting(self) -> str:
        """The key of the definition that gave it."""
        return "approve_above" if self.is_strict else self.key

    @property
    def better_direction(self) -> int:
        """1 where higher values are better, and -1 where lower ones are."""
        return 1 if self.key == "approve_from" else -1

    @property
    def opposite_key(self) -> str:
        return "decline_above" if self.key == "approve_from" else "approve_from"

    @property
    def opposite_in_form(self) -> str:
        """How a form's name for the other kind of cut-off starts."""
        return "Decline above" if self.key == "approve_from" else "Approve from"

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

    def cut_off_probability(self, probabilities: Floats) -> Floats:
        """The probability that is compared with the cut-off.

        That is the favourable classes' for `approve_from`, and the others' for `decline_above`.
        """
        assert self.cut_off is not None
        is_approving = self.cut_off.key == "approve_from"
        wanted = self.favourable_mask if is_approving else ~self.favourable_mask
        return np.asarray(probabilities[:, wanted].sum(axis=1))


def cut_off_of(definition: Definition) -> CutOff | None:
    if definition.decline_above is not None:
        typed = definition.decline_above
        return CutOff("decline_above", float(exact(typed)), spell(typed))
    if definition.approve_from is not None:
        typed = definition.approve_from
        return CutOff("approve_from", float(exact(typed)), spell(typed))
    if definition.approve_above == "median":
        raise refusal_at(("approve_above",), "the median needs the data's rows.")
    if definition.approve_above is not None:
        typed = definition.approve_above
        threshold = math.nextafter(float(exact(typed)), math.inf)
        return CutOff("approve_from", threshold, spell(typed), is_strict=True)
    return None


def names_a_direction(definition: Definition) -> bool:
    """Whether `favourable` is 'higher' or 'lower', as it is for a model that predicts a number."""
    return definition.named_direction != 0


def regression_rule(definition: Definition) -> DecisionRule:
    """The rule for a model that predicts a number."""
    cut_off = cut_off_of(definition)
    if definition.order or (definition.favourable and not names_a_direction(definition)):
        raise InputError(
            "The model predicts a number, so 'favourable' is 'higher' or 'lower', and 'order' "
            "does not apply.",
            setting=("order" if definition.order else "favourable",),
            in_form="The model predicts a number, so it has no classes. Say whether higher or "
            "lower predictions are better.",
        )
    better_direction = definition.named_direction
    if cut_off is not None:
        if better_direction == -cut_off.better_direction:
            raise InputError(
                f"'{cut_off.setting}' contradicts 'favourable: {definition.favourable[0]}'. "
                f"Use '{cut_off.opposite_key}', or change 'favourable'.",
                setting=(cut_off.setting,),
                in_form=f"This cut-off does not suit {definition.favourable[0]} being better. "
                f"Choose '{cut_off.opposite_in_form}', or change which is better.",
            )
        better_direction = cut_off.better_direction
    return DecisionRule("regression", cut_off=cut_off, better_direction=better_direction)


def class_rule(
    definition: Definition, classes: Sequence[Scalar], has_probabilities: bool
) -> DecisionRule:
    """The rule for a classifier, with the definition checked against its classes."""
    vocabulary = Vocabulary(classes)
    owner = "the model's classes"
    favourable = {
        vocabulary.require(value, ("favourable",), owner) for value in definition.favourable
    }
    order = tuple(vocabulary.require(value, ("order",), owner) for value in definition.order)
    names = listing(map(spell, classes))
    if order:
        if sorted(order) != list(range(len(classes))):
            raise InputError(
                f"order must list each of the classes {names} once, worst first.",
                setting=("order",),
                in_form=f"Pick each of the classes {names} once, worst first.",
            )
        favourable = favourable or {order[-1]}
        if favourable != set(order[-len(favourable) :]):
            raise InputError(
                "favourable must name the best classes of 'order', which come last.",
                setting=("favourable",),
                in_form="The favourable outcomes must be the best classes, which come last in "
                "their order.",
            )
    if len(favourable) == len(classes) > 1:
        raise InputError(
            "favourable names every class. Leave out the adverse ones.",
            setting=("favourable",),
            in_form="Every class is chosen. Leave out the adverse ones.",
        )

    cut_off = cut_off_of(definition)
    if cut_off is not None:
        if not favourable:
            raise InputError(
                f"'{cut_off.setting}' needs 'favourable'. Choose from {names}.",
                setting=("favourable",),
                in_form=f"A cut-off needs a favourable outcome. Choose from {names}.",
            )
        if not has_probabilities:
            raise InputError(
                f"'{cut_off.setting}' needs probabilities, and this model gives none. "
                "Remove the cut-off to audit the model's own decisions.",
                setting=(cut_off.setting,),
                in_form="A cut-off needs probabilities, and this model gives none. Choose "
                "the model's own prediction.",
            )
        if not 0 <= cut_off.threshold <= 1:
            raise refusal_at(
                (cut_off.setting,), f"{cut_off.text} is not a probability between 0 and 1."
            )
    return DecisionRule("classification", tuple(classes), tuple(sorted(favourable)), order, cut_off)
