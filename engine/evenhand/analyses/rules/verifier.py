"""Giving each rule its verdict."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from evenhand.analyses.rules import caveats
from evenhand.analyses.rules.bound_rules import (
    BoundOutcomeRule,
    BoundPairRule,
    BoundRule,
    budget_for,
)
from evenhand.analyses.rules.budget import OutOfTimeError
from evenhand.analyses.rules.caveats import ResultFields
from evenhand.analyses.rules.falsifier import falsify
from evenhand.analyses.rules.in_trees import compile_search
from evenhand.analyses.rules.lone_trees import trees_keeping
from evenhand.analyses.rules.proof_context import ProofContext
from evenhand.analyses.rules.prover import counterexample
from evenhand.analyses.rules.realism import made_realistic
from evenhand.analyses.rules.results import RuleResult, SecondRow, Verification
from evenhand.analyses.rules.rule_files import write_specs
from evenhand.analyses.rules.rule_text import rule_in_words
from evenhand.data.values import plain
from evenhand.exact.form import Lowered, TreeSum, UnsupportedError
from evenhand.models.blackbox import ModelError
from evenhand.records import Floats, Scalar
from evenhand.runtime.execution import Executor
from evenhand.search.space import changed
from evenhand.stats.randomness import stream
from evenhand.text.wording import series

DEFAULT_SECONDS = 60.0


def verify(
    bound_rules: Sequence[BoundRule], executor: Executor, seconds: float = DEFAULT_SECONDS
) -> Verification:
    """Give a verdict on each rule, allowing `seconds` for each."""
    results = []
    for done, bound in enumerate(bound_rules):
        executor.progress("Proving rules", done, len(bound_rules))
        decide = partial(decide_rule, bound, seconds)
        results.append(executor.cached(_cache_key(bound), RuleResult, decide, _is_final))
    context = bound_rules[0].context
    ranges = {axis.feature.name: axis.in_words() for axis in context.proved_axes}
    return Verification(results=tuple(results), domain=_domain_in_words(context), ranges=ranges)


def _cache_key(bound: BoundRule) -> object:
    subject = bound.context.subject
    followers = bound.followers if isinstance(bound, BoundPairRule) else ()
    rule = (write_specs([bound.rule]), followers)
    return (subject.fingerprint, subject.definition.seed, repr(bound.context.axes), rule)


def _is_final(result: RuleResult) -> bool:
    """Whether more time would tell no more, so that the result is worth keeping."""
    return not result.is_timed_out


def decide_rule(bound: BoundRule, seconds: float) -> RuleResult:
    """One rule's verdict. A counterexample from the data is preferred to a made-up one."""
    lowered = bound.context.lowered
    fields: ResultFields = {"name": bound.rule.name, "rule": rule_in_words(bound.rule)}
    if isinstance(bound, BoundPairRule) and bound.is_true_by_construction:
        return RuleResult(**fields, **caveats.unread_feature(bound))
    if bound.context.has_data:
        fields |= _check_data(bound)
    if isinstance(lowered, Lowered) and isinstance(lowered.body, TreeSum):
        compile_search()
    if fields.get("verdict") != "violated":
        row, search_fields = _search(bound, seconds)
        fields |= search_fields
        if row is not None:
            fields |= _violation(bound, *made_realistic(bound, row))
    if isinstance(bound, BoundOutcomeRule) and isinstance(lowered, Lowered):
        fields |= _count_lone_trees(bound, lowered, seconds / 4)
    return RuleResult(**fields)


def _check_data(bound: BoundRule) -> ResultFields:
    """How many evaluation rows break the rule, and the violation if any does."""
    positions, counterexamples, rows_checked = bound.breaches_in_data()
    fields: ResultFields = {"rows_breaking": len(positions), "rows_checked": rows_checked}
    if len(positions):
        fields |= _violation(bound, counterexamples[0], int(positions[0]))
    return fields


def _search(bound: BoundRule, seconds: float) -> tuple[Floats | None, ResultFields]:
    """A counterexample if one is found in the domain, and otherwise the verdict with its reason."""
    domain_fields = caveats.domain_alone(bound, seconds / 4)
    if domain_fields.get("is_true_of_domain"):
        return None, domain_fields
    lowered = bound.context.lowered
    try:
        if isinstance(lowered, str):
            raise UnsupportedError(lowered)
        budget = budget_for(bound, seconds)
        row = counterexample(bound, lowered, budget)
        if row is not None:
            return row, {}
        reason = budget.doubt or caveats.left_uncovered(bound, lowered)
        if reason is None:
            weakness = caveats.weakness(bound, lowered, seconds)
            return None, {"verdict": "proved"} | domain_fields | weakness
    except OutOfTimeError:
        reason = f"it was not decided within {seconds:g} seconds"
        return None, {"verdict": "unknown", "reason": reason, "is_timed_out": True}
    except UnsupportedError as error:
        reason = f"no proof can be attempted, because {error}"
    except ModelError as error:
        reason = f"the model refused a row that may break it ({error})"
    return _search_at_random(bound, seconds, reason)


def _search_at_random(
    bound: BoundRule, seconds: float, reason: str
) -> tuple[Floats | None, ResultFields]:
    """A counterexample if one turns up, for a rule that could not be proved for this reason."""
    budget = budget_for(bound, seconds)
    rng = stream(bound.context.subject.definition.seed, "falsify", bound.rule.name)
    try:
        row, tries = falsify(bound, budget, rng)
    except ModelError as error:
        reason = f"the model refused some inputs in the domain ({error})"
        return None, {"verdict": "unknown", "reason": reason}
    return row, {
        "verdict": "unknown",
        "reason": reason,
        "tries": tries,
        "is_timed_out": budget.is_over,
    }


def _count_lone_trees(bound: BoundOutcomeRule, lowered: Lowered, seconds: float) -> ResultFields:
    try:
        counts = trees_keeping(bound, lowered, budget_for(bound, seconds))
    except OutOfTimeError:
        return {"is_timed_out": True}
    if counts is None:
        return {}
    keeping, total = counts
    return {"trees_keeping": keeping, "trees": total}


def _violation(bound: BoundRule, row: Floats, position: int | None) -> ResultFields:
    """The verdict on a counterexample, which is or is near the data's row at `position`."""
    context = bound.context
    first_row = row[: len(context.schema.features)]
    fields: ResultFields = {
        "verdict": "violated",
        "reason": None,
        "counterexample": _as_cells(first_row, position, context),
    }
    if position is not None:
        fields |= context.subject.located(position)
        fields["features_changed"] = int(changed(context.matrix[position], first_row).sum())
    if isinstance(bound, BoundPairRule):
        fields["second_row"] = _second_row(bound, row)
    return fields


def _as_cells(row: Floats, position: int | None, context: ProofContext) -> dict[str, Scalar | None]:
    """A row in the data's own columns, with the model's inputs first and in their order."""
    cells: dict[str, Scalar | None] = {}
    # The model wants these columns but does not read them, so any row's values will do.
    for name in context.model.placeholders:
        value = context.subject.frame[name].iloc[position or 0]
        cells[name] = None if pd.isna(value) else plain(value)
    for feature, entry in zip(context.schema.features, row, strict=True):
        cells |= feature.cells(entry)
    inputs = {name: cells[name] for name in context.model.inputs if name in cells}
    return inputs | cells


def _second_row(bound: BoundPairRule, pair: Floats) -> SecondRow:
    changes = bound.context.schema.features[bound.index].cells(pair[-1])
    before, after = bound.before_and_after(pair[None, :])
    answers = (float(bound.answers(before)[0]), float(bound.answers(after)[0]))
    scores = None if bound.rule.never == "changes_decision" else answers
    return SecondRow(changes=changes, scores=scores)


def _domain_in_words(context: ProofContext) -> str:
    sentences = [f"A proof holds for every combination of {_source_in_words(context)}."]
    if unlisted := context.subject.unlisted_categories:
        sentences.append(
            f"For {series(unlisted, limit=len(unlisted))}, only the data's categories are covered: "
            "the model may know others, and a rule may fail there."
        )
    with_gaps = [axis.feature.name for axis in context.axes if axis.has_missing]
    if with_gaps:
        sentences.append(
            f"Missing values are covered in {series(with_gaps)} only, and not in the feature that "
            "a rule changes."
        )
    else:
        sentences.append("Missing values are not covered.")
    on_grid_only = [
        axis.feature.name
        for axis, proved_axis in zip(context.axes, context.proved_axes, strict=True)
        if proved_axis.decimals != axis.decimals
    ]
    if on_grid_only:
        sentences.append(
            f"Behind a curved step, {series(on_grid_only)} is covered only in the steps listed."
        )
    return " ".join(sentences)


def _source_in_words(context: ProofContext) -> str:
    """Where the domain comes from."""
    if context.has_data:
        source = "listed by" if context.subject.unlisted_categories else "known to"
        return (
            "the ranges and decimals of the evaluation data, and the categories in it or "
            f"{source} the model"
        )
    is_unbounded = any(axis.is_unbounded for axis in context.axes)
    numbers = "all finite numbers that it takes" if is_unbounded else "the bounds that it states"
    return f"the categories that the model knows, and {numbers}"
