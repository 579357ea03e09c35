"""What a search that found no counterexample has not shown, and when its proof says little."""

import contextlib
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from evenhand.analyses.rules.bound_rules import Claim, OutcomeClaim, PairClaim, hunt_for
from evenhand.analyses.rules.budget import OutOfTimeError
from evenhand.analyses.rules.formulas import Spec
from evenhand.analyses.rules.prover import counterexample
from evenhand.analyses.rules.regions import Region, cut_up, regions_where, whole
from evenhand.analyses.rules.solver import Solver
from evenhand.exact.form import Lowered, TreeSum
from evenhand.models.blackbox import ModelError
from evenhand.text.wording import count, series

# Fields of a RuleResult.
Facts: TypeAlias = dict[str, Any]


def domain_alone(spec: Spec, claim: Claim, seconds: float) -> Facts:
    """A proof that needs no model, if nothing in the domain could break the rule.

    If time runs out first, what any other proof must then disclose.
    """
    setting = claim.setting
    places = {setting.schema.index_of(name) for name in spec.names}
    axes = [axis for place, axis in enumerate(setting.proved_axes) if place in places]
    try:
        if any(axis.infinities for axis in axes) or _could_be_broken(claim, seconds):
            return {}
    except OutOfTimeError:
        reason = "time ran out before it was known whether the domain alone makes it true"
        return {"reason": reason, "is_timed_out": True}
    ranges = "; ".join(f"{axis.feature.name}: {axis.in_words()}" for axis in axes)
    shown = f" ({ranges})" if ranges else ""
    is_unread = all(setting.subject.schema.index_of(name) is None for name in spec.names)
    what = "it is true of the domain alone"
    if isinstance(claim, PairClaim):
        what = "the domain holds no such change, so it is true of the domain alone"
    return {
        "verdict": "proved",
        "reason": f"{what}{shown}. Any model would keep it there, and nothing is shown about "
        "other values",
        "is_true_of_domain": True,
        "is_vacuous": is_unread or isinstance(claim, PairClaim),
    }


def _could_be_broken(claim: Claim, seconds: float) -> bool:
    if isinstance(claim, PairClaim):
        axis = claim.axes[claim.place]
        if axis.low == axis.high and not axis.has_missing:
            return False
    hunt = hunt_for(claim, seconds)
    pieces = cut_up(claim.axes, None, claim.logic)

    def is_open(region: Region) -> bool:
        hunt.seconds_left()
        return not region.relations or Solver(pieces, region, hunt).is_possible()

    regions = regions_where(claim.logic, pieces, whole(pieces), is_open)
    return any(map(is_open, regions)) or hunt.doubt is not None


def left_uncovered(spec: Spec, claim: Claim, lowered: Lowered) -> str | None:
    """Why a search of the whole domain is still no proof of what the rule says."""
    if isinstance(claim, PairClaim) and claim.followers:
        return (
            f"it holds when {claim.spec.feature} changes alone, but the model also reads "
            f"{series(claim.followers)}, which would change with it"
        )
    named = {claim.setting.schema.index_of(name) for name in spec.names}
    infinite = [
        axis.feature.name
        for place, axis in enumerate(claim.setting.axes)
        if axis.infinities and (place in named or _tells_infinity_apart(claim, lowered, place))
    ]
    if infinite:
        return (
            f"it holds for finite values, but the data has infinite ones in {series(infinite)}, "
            "which the proof does not cover"
        )
    return None


def _tells_infinity_apart(claim: Claim, lowered: Lowered, place: int) -> bool:
    """Whether the model may treat an infinite value otherwise than the nearest finite one."""
    if not isinstance(lowered.body, TreeSum):
        return True
    axis = claim.setting.axes[place]
    stand_ins = np.array(axis.infinities)
    cells = lowered.cells[place]
    return bool(
        (cells.locate(stand_ins) != cells.locate(stand_ins.clip(axis.low, axis.high))).any()
    )


def weakness(claim: Claim, lowered: Lowered, seconds: float) -> Facts:
    """Why a proof says less than it seems to, if it does."""
    if isinstance(claim, OutcomeClaim):
        return _unreached_outcome(claim, lowered, seconds)
    if not claim.is_of_an_input:
        return unread_feature(claim)
    reasons = []
    if held := _tied_inputs_in_words(claim):
        reasons.append(f"it holds when {claim.spec.feature} changes alone, but {held}")
    if rows := claim.rows_broken_by_a_gap():
        reasons.append(
            f"it holds between values of {claim.spec.feature}, but a change to or from a missing "
            f"value, which it does not cover, has that effect on {count(rows, 'row')}"
        )
    return {"reason": "; and ".join(reasons)} if reasons else {}


def unread_feature(claim: PairClaim) -> Facts:
    """The proof of a rule about a column that never reaches the model's answer."""
    reason = (
        f"the model does not read {claim.spec.feature}, so this holds by construction and is no "
        "evidence of fairness"
    )
    if held := _tied_inputs_in_words(claim):
        reason = f"it holds only because {claim.spec.feature} itself is no input: {held}"
    return {"verdict": "proved", "reason": reason, "is_vacuous": True}


def _tied_inputs_in_words(claim: PairClaim) -> str | None:
    """A clause on the inputs that the rule holds fixed, though they go with its feature."""
    if not claim.setting.has_data:
        return None
    subject = claim.setting.subject
    tied = subject.attributes.tied_inputs(claim.spec.feature)
    read = [column for column in tied if subject.schema.index_of(column) is not None]
    if not read:
        return None
    return (
        f"the model reads {series(read, 20)}, which the rule holds fixed and which may be made "
        f"from {claim.spec.feature} or all but give it away"
    )


def _unreached_outcome(claim: OutcomeClaim, lowered: Lowered, seconds: float) -> Facts:
    if claim.is_outcome(claim.setting.readings, len(claim.setting.matrix)).any():
        return {}
    anywhere = replace(claim, logic=True)
    hunt = hunt_for(anywhere, seconds)
    with contextlib.suppress(OutOfTimeError, ModelError):
        if counterexample(anywhere, lowered, hunt) is not None:
            return {}
        if hunt.doubt is None:
            reason = "the model never gives this outcome in the domain, so the proof is vacuous"
            return {"reason": reason, "is_vacuous": True}
    reason = "no input with this outcome was found, so the proof may be vacuous"
    return {"reason": reason, "is_timed_out": hunt.is_over}
