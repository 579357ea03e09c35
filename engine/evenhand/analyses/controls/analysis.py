"""Gaps in approvals: raw, after the controls and within strata, with matched pairs."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from evenhand.analyses import contract
from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.contract import Analysis
from evenhand.analyses.controls.adjusting import Adjusted, adjust, adjust_for_both
from evenhand.analyses.controls.columns import Quantity
from evenhand.analyses.controls.factors import (
    Compared,
    check_factors,
    compared_groupings,
    controls_of,
    family_size,
    strata_of,
)
from evenhand.analyses.controls.findings import control_findings, controls_not_assessed
from evenhand.analyses.controls.judging import approval_verdict, judged, leans_against_approval
from evenhand.analyses.controls.pairs import matched_pairs
from evenhand.analyses.controls.rates import evidence_among, odds_ratio, rate_difference
from evenhand.analyses.controls.results import APPROVAL, Disparity, MatchedPair, Obstacle, PairCount
from evenhand.analyses.controls.strata import Stratifier, demographic_disparity
from evenhand.analyses.groups.analysis import measured_groups
from evenhand.analyses.stored import AnalysisResults
from evenhand.records import Bools
from evenhand.settings.field_types import exact


def _approved(context: AuditContext) -> Bools:
    approved = context.decisions.approved
    assert approved is not None
    return approved


def model_inputs_obstacle(context: AuditContext, controls: set[str]) -> Obstacle | None:
    """An obstacle where the controls hold all that the model reads, and so fix its answers."""
    subject = context.subject
    read = {column for feature in subject.schema.features for column in feature.dtypes}
    if subject.model is None or not read or not read <= controls:
        return None
    return Obstacle(cause="model_inputs")


@once_per_audit
def _adjusted(context: AuditContext) -> tuple[Adjusted, ...]:
    """Each grouping's fit, in the order of `compared_groupings`. Empty with no controls."""
    controls = controls_of(context)
    if not controls:
        return ()
    approved = _approved(context)
    obstacle = None
    has_overrides = context.subject.record is not None and not np.array_equal(
        approved, np.asarray(context.model_decisions.approved)
    )
    if not has_overrides:
        obstacle = model_inputs_obstacle(context, set(context.definition.controls))
    outcome = Quantity(APPROVAL, approved.astype(float))
    groupings = compared_groupings(context)
    fits = []
    for done, compared in enumerate(groupings):
        context.executor.progress("Adjusting gaps for the controls", done, len(groupings))
        fits.append(adjust(compared, outcome, controls, "controls", obstacle))
    return tuple(fits)


@once_per_audit
def _gaps_apart(context: AuditContext) -> tuple[Disparity, ...]:
    """The gaps after the controls, and those within strata, with no verdicts yet."""
    groupings = compared_groupings(context)
    screen = exact(context.definition.screen)
    gaps = [gap for adjusted in _adjusted(context) for gap in adjusted.disparities]
    if strata := strata_of(context):
        family = family_size(groupings)
        for compared in groupings:
            stratifier = Stratifier(compared, strata, _approved(context), screen, family)
            gaps += map(stratifier.disparity, compared.others)
    return tuple(gaps)


@once_per_audit
def _adjusted_for_both(context: AuditContext) -> tuple[Adjusted, ...]:
    outcome = Quantity(APPROVAL, _approved(context).astype(float))
    controls, strata = controls_of(context), strata_of(context)
    fits = (
        adjust_for_both(compared, outcome, controls, strata, _gaps_apart(context))
        for compared in compared_groupings(context)
    )
    return tuple(filter(None, fits))


@once_per_audit
def adjusted_gaps(context: AuditContext) -> tuple[Disparity, ...]:
    """The gaps in approvals after the controls, within strata and with both, with verdicts."""
    screen = float(exact(context.definition.screen))
    together = _adjusted_for_both(context)
    gaps = [*_gaps_apart(context), *(gap for fit in together for gap in fit.disparities)]
    without_far = [gap for fit in (*_adjusted(context), *together) for gap in fit.without_far]
    judge = partial(approval_verdict, screen=screen)
    leans_against = partial(leans_against_approval, screen=screen)
    return tuple(judged(gaps, without_far, compared_groupings(context), judge, leans_against))


def _raw_gaps(context: AuditContext, compared: Compared) -> Iterator[Disparity]:
    """The gaps among all rows, with the ratios, tests and verdicts of the section on groups."""
    approved = _approved(context)
    everyone = np.ones_like(approved)
    groups = {(one.grouping, one.group): one for one in measured_groups(context).groups}
    for index in compared.others:
        gap = compared.disparity(index, APPROVAL, "raw", everyone, everyone)
        group = groups[gap.grouping, gap.group]
        gap = gap.model_copy(update={"verdict": group.verdict})
        if gap.obstacle is not None:
            yield gap
            continue
        sides = (compared.members(index), compared.members(compared.reference))
        rates = [evidence_among(approved, side, context.population.weights) for side in sides]
        counts = [rate.effective_counts for rate in rates]
        update = {
            "difference": rate_difference(*counts),
            "ratio": group.metrics.impact_ratio,
            "odds_ratio": odds_ratio(*counts),
            "p_value": group.p_value,
            "adjusted_p_value": group.adjusted_p_value,
        }
        totals = [np.bincount(~approved[side], compared.weights[side], 2) for side in sides]
        own, other = np.array(totals, dtype=float)
        if (own + other).all():
            update["demographic_disparity"] = demographic_disparity(own[:, None], other[:, None])
        yield gap.model_copy(update=update)


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    groupings = compared_groupings(context)
    raw = [gap for compared in groupings for gap in _raw_gaps(context, compared)]
    fits = _adjusted(context)
    counts: list[PairCount] = []
    pairs: list[MatchedPair] = []
    for done, (compared, adjusted) in enumerate(zip(groupings, fits, strict=False)):
        context.executor.progress("Matching pairs", done, len(fits))
        factors = (controls_of(context), strata_of(context))
        found = matched_pairs(context.subject, compared, adjusted, _approved(context), *factors)
        counts += found[0]
        pairs += found[1]
    return AnalysisResults(
        disparities=(*raw, *adjusted_gaps(context)),
        adjustments=tuple(fit.adjustment for fit in (*fits, *_adjusted_for_both(context))),
        pair_counts=tuple(counts),
        matched_pairs=tuple(pairs),
    )


def _applies(context: AuditContext) -> bool:
    """With no approvals to compare, the controls may be there for the amounts alone."""
    definition = context.definition
    is_asked = bool(definition.controls or definition.within)
    return is_asked and (context.subject.rule.has_approval or not definition.amounts)


CONTROLS = Analysis(
    name="controls",
    title="The gaps between like cases",
    run=_run,
    findings=control_findings,
    not_assessed=controls_not_assessed,
    needs=(contract.APPROVAL,),
    applies=_applies,
    check=check_factors,
)
