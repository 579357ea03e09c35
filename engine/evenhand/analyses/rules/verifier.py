"""Giving each rule its verdict."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from evenhand.analyses.rules import caveats
from evenhand.analyses.rules.bound_rules import Claim, OutcomeClaim, PairClaim, hunt_for
from evenhand.analyses.rules.budget import OutOfTimeError
from evenhand.analyses.rules.caveats import Facts
from evenhand.analyses.rules.falsifier import falsify
from evenhand.analyses.rules.formulas import Spec
from evenhand.analyses.rules.in_trees import compile_search
from evenhand.analyses.rules.lone_trees import trees_keeping
from evenhand.analyses.rules.proof_context import ProofContext
from evenhand.analyses.rules.prover import counterexample
from evenhand.analyses.rules.realism import made_realistic
from evenhand.analyses.rules.results import RuleResult, SecondRow, Verification
from evenhand.analyses.rules.rule_files import write_specs
from evenhand.analyses.rules.words import rule_in_words
from evenhand.data.values import plain
from evenhand.exact.form import Lowered, TreeSum, UnsupportedError
from evenhand.models.blackbox import ModelError
from evenhand.records import Floats
from evenhand.runtime.execution import Executor
from evenhand.search.space import changed
from evenhand.stats.randomness import stream
from evenhand.text.wording import series

DEFAULT_SECONDS = 60.0


def verify(
    claims: Sequence[tuple[Spec, Claim]], executor: Executor, seconds: float = DEFAULT_SECONDS
) -> Verification:
    """`seconds` is the time allowed for each rule."""
    setting = claims[0][1].setting
    subject = setting.subject
    results = []
    for done, (spec, claim) in enumerate(claims):
        executor.progress("Proving rules", done, len(claims))
        followers = claim.followers if isinstance(claim, PairClaim) else ()
        rule = (write_specs([spec]), followers)
        key = (subject.fingerprint, subject.definition.seed, repr(setting.axes), rule)
        decide = partial(decide_rule, spec, claim, seconds)
        results.append(executor.cached(key, RuleResult, decide, lambda one: not one.is_timed_out))
    ranges = {axis.feature.name: axis.in_words() for axis in setting.proved_axes}
    return Verification(results=tuple(results), domain=_domain_in_words(setting), ranges=ranges)


def decide_rule(spec: Spec, claim: Claim, seconds: float) -> RuleResult:
    setting = claim.setting
    lowered = setting.lowered
    facts: Facts = {"name": spec.name, "rule": rule_in_words(spec)}
    if isinstance(claim, PairClaim) and claim.is_true_by_construction:
        return RuleResult(**facts, **caveats.unread_feature(claim))
    found = None
    if setting.has_data:
        places, rows, checked = claim.in_data()
        facts |= {"rows_breaking": len(places), "rows_checked": checked}
        if len(places):
            found = rows[0]
            facts |= _shown(claim, found, int(places[0]))
    if isinstance(lowered, Lowered) and isinstance(lowered.body, TreeSum):
        compile_search()
    if found is None:
        found, more = _search(spec, claim, seconds)
        facts |= more | ({} if found is None else _shown(claim, *made_realistic(claim, found)))
    if isinstance(claim, OutcomeClaim) and isinstance(lowered, Lowered):
        try:
            if counts := trees_keeping(claim, lowered, hunt_for(claim, seconds / 4)):
                facts |= {"trees_keeping": counts[0], "trees": counts[1]}
        except OutOfTimeError:
            facts["is_timed_out"] = True
    return RuleResult(**facts | ({} if found is None else {"verdict": "violated", "reason": None}))


def _search(spec: Spec, claim: Claim, seconds: float) -> tuple[Floats | None, Facts]:
    """A counterexample if there is one, and otherwise the verdict with its reason."""
    lowered = claim.setting.lowered
    if_proved = caveats.domain_alone(spec, claim, seconds / 4)
    if if_proved.get("is_true_of_domain"):
        return None, if_proved
    try:
        if isinstance(lowered, str):
            raise UnsupportedError(lowered)
        hunt = hunt_for(claim, seconds)
        row = counterexample(claim, lowered, hunt)
        if row is not None:
            return row, {}
        reason = hunt.doubt or caveats.left_uncovered(spec, claim, lowered)
        if reason is None:
            return None, {"verdict": "proved"} | if_proved | caveats.weakness(
                claim, lowered, seconds
            )
    except OutOfTimeError:
        reason = f"it was not decided within {seconds:g} seconds"
        return None, {"verdict": "unknown", "reason": reason, "is_timed_out": True}
    except UnsupportedError as error:
        reason = f"no proof can be attempted, because {error}"
    except ModelError as error:
        reason = f"the model refused a row that may break it ({error})"

    hunt = hunt_for(claim, seconds)
    rng = stream(claim.setting.subject.definition.seed, "falsify", spec.name)
    try:
        row, tries = falsify(claim, hunt, rng)
    except ModelError as error:
        reason = f"the model refused some inputs in the domain ({error})"
        return None, {"verdict": "unknown", "reason": reason}
    facts = {"verdict": "unknown", "reason": reason, "tries": tries, "is_timed_out": hunt.is_over}
    return row, facts


def _shown(claim: Claim, row: Floats, near: int | None) -> dict[str, Any]:
    """The counterexample in the data's own columns."""
    setting, features = claim.setting, claim.setting.schema.features
    frame, facts = setting.subject.frame, dict[str, Any]()
    unread = {name: frame[name].iloc[near or 0] for name in setting.oracle.model.placeholders}
    cells = {name: None if pd.isna(value) else plain(value) for name, value in unread.items()}
    for feature, value in zip(features, row, strict=False):
        cells |= feature.cells(value)
    if near is not None:
        facts = {
            "row": near,
            "features_changed": int(changed(setting.matrix[near], row[: len(features)]).sum()),
        }
    if isinstance(claim, PairClaim):
        before, after = (float(claim.level(rows)[0]) for rows in claim.both(row[None, :]))
        scores = None if claim.spec.never == "changes_decision" else (before, after)
        facts["second_row"] = SecondRow(changes=features[claim.place].cells(row[-1]), scores=scores)
    order = [name for name in setting.oracle.model.inputs if name in cells]
    return facts | {"counterexample": dict.fromkeys(order) | cells}


def _domain_in_words(setting: ProofContext) -> str:
    source = (
        "the ranges and decimals of the evaluation data, and the categories in it or known to "
        "the model"
    )
    if not setting.has_data:
        is_open = any(axis.is_unbounded for axis in setting.axes)
        numbers = "all finite numbers that it takes" if is_open else "the bounds that it states"
        source = f"the categories that the model knows, and {numbers}"
    gaps = [axis.feature.name for axis in setting.axes if axis.has_missing]
    missing = (
        f"Missing values are covered in {series(gaps)} only, and not in the feature that a rule "
        "changes."
        if gaps
        else "Missing values are not covered."
    )
    stepped = [
        one.feature.name
        for one, other in zip(setting.proved_axes, setting.axes, strict=True)
        if one.decimals != other.decimals
    ]
    steps = f" Behind a curved step, {series(stepped)} is covered only in the steps listed." * bool(
        stepped
    )
    return f"A proof holds for every combination of {source}. {missing}{steps}"
