"""The principal reasons for each declined row, and how often each is given."""

from collections.abc import Sequence

import numpy as np

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import APPROVAL, MODEL, Analysis, Need
from evenhand.analyses.proxies.invariance import source_rows, variations
from evenhand.analyses.proxies.results import Invariance
from evenhand.analyses.reasons.candidates import candidates_of, contributions
from evenhand.analyses.reasons.results import GroupReasons, Reason, ReasonSummary, RowReasons
from evenhand.analyses.stored import AnalysisResults
from evenhand.attribution.rows import AttributedRows
from evenhand.records import Estimate, Floats, Ints
from evenhand.stats.estimator import wilson_estimate
from evenhand.stats.evidence import Members, Metric, observe
from evenhand.stats.randomness import stream
from evenhand.subject.grouping import band_labels
from evenhand.subject.subject import Subject

MAX_REASONS = 4
# Shares of fewer rows would say little, and tell single people's reasons.
_FEWEST_DECLINED = 10
_INVARIANCE_ROWS = 100
_INVARIANCE_VALUES = 6
# Attributions this near to 0 are rounding, and no reason.
_NEGLIGIBLE = 1e-9


def principal_reasons(subject: Subject, attributions: Floats) -> Ints:
    """Rank by row the candidates that count most against it, with -1 where there are no more."""
    summed = contributions(candidates_of(subject), attributions)
    helpfulness = (summed * (subject.rule.better_direction or 1)).round(9)
    order = np.argsort(helpfulness, axis=1, kind="stable")[:, :MAX_REASONS]
    counts_against = np.take_along_axis(helpfulness, order, axis=1) < -_NEGLIGIBLE
    return np.where(counts_against, order, -1)


def reasons_of(subject: Subject, row: Floats, attributions: Floats) -> tuple[Reason, ...]:
    """Give one row's principal reasons, the weightiest first."""
    candidates = candidates_of(subject)
    ranked = principal_reasons(subject, attributions[None, :])[0]
    reasons = []
    for place in ranked[ranked >= 0]:
        candidate = candidates[place]
        first, *others = candidate.indices
        reasons.append(
            Reason(
                feature=candidate.name,
                value=None if others else subject.schema.features[first].value(row[first]),
                attribution=attributions[list(candidate.indices)].sum(),
            )
        )
    return tuple(reasons)


def analyse_reasons(attributed: AttributedRows) -> tuple[ReasonSummary, tuple[RowReasons, ...]]:
    """Give each sampled declined row its reasons, and count how often each is given."""
    subject = attributed.subject
    population = attributed.population
    assert subject.decisions.approved is not None
    declined = ~subject.decisions.approved
    is_explained = declined[attributed.rows]
    explained = Members.of(is_explained, attributed.weights)
    reasons = principal_reasons(subject, attributed.values)
    labels, bands = _score_bands(subject)

    groups = []
    for grouping in population.groupings:
        for label in grouping.labels:
            members = population.members(grouping.name, label)
            own_explained = attributed.members(grouping.name, label).where(is_explained)
            is_shown = population.is_sufficient(members)
            groups.append(
                GroupReasons(
                    grouping=grouping.name,
                    group=label,
                    declined=len(members.where(declined)),
                    explained=len(own_explained),
                    shares=_shares(subject, reasons, own_explained) if is_shown else {},
                    bands=_band_shares(labels, bands, members) if is_shown else {},
                    rows=len(members),
                )
            )
    summary = ReasonSummary(
        declined=int(declined.sum()),
        explained=len(explained),
        without_reason=len(explained.where(reasons[:, 0] < 0)),
        shares=_shares(subject, reasons, explained),
        groups=tuple(groups),
    )
    rows = attributed.rows[is_explained]
    by_row = tuple(
        RowReasons(
            **subject.located(row),
            band=labels[bands[row]] if labels else None,
            reasons=reasons_of(subject, subject.matrix[row], attributions),
        )
        for row, attributions in zip(rows, attributed.values[is_explained], strict=True)
    )
    return summary, by_row


def _score_bands(subject: Subject) -> tuple[list[str], Ints]:
    """Return the bands' labels, if there are bands, and each row's position among them."""
    edges = subject.definition.score_bands
    scores = subject.decisions.banded_score
    if not edges or scores is None:
        return [], np.zeros(len(subject.frame), dtype=int)
    return band_labels(edges, holds_whole_numbers=False), np.digitize(scores, edges)


def _band_shares(labels: Sequence[str], bands: Ints, members: Members) -> dict[str, float]:
    return {
        label: observe(Metric(bands == index), members).value for index, label in enumerate(labels)
    }


def _shares(subject: Subject, reasons: Ints, explained: Members) -> dict[str, Estimate]:
    """Estimate by reason the share of these rows that are given it, the highest first."""
    if len(explained) < _FEWEST_DECLINED:
        return {}
    shares = {}
    for index, candidate in enumerate(candidates_of(subject)):
        is_given = np.asarray((reasons == index).any(axis=1))
        shares[candidate.name] = wilson_estimate(observe(Metric(is_given), explained))
    return dict(sorted(shares.items(), key=lambda pair: -pair[1].value))


def with_reasons(check: Invariance, attributed: AttributedRows) -> Invariance:
    """Add how many declined rows get other reasons for another value of the attribute."""
    subject = attributed.subject
    assert subject.decisions.approved is not None
    if check.is_unread_by_trial:
        # Attributions vary only what the model is seen to read, so they could show nothing here.
        return check
    rng = stream(subject.definition.seed, "invariance of reasons")
    rows = rng.permutation(np.flatnonzero(~subject.decisions.approved))[:_INVARIANCE_ROWS]
    differs = np.zeros(len(rows), dtype=bool)
    if subject.indices_of(check.attribute):
        sources = source_rows(subject, check.attribute)
        spread = np.unique(np.linspace(0, len(sources) - 1, _INVARIANCE_VALUES).round().astype(int))
        before = principal_reasons(subject, attributed.attributor(subject.matrix[rows]))
        for changed in variations(subject, check.attribute, rows, sources[spread]):
            after = principal_reasons(
                subject, attributed.attributor(subject.schema.encode(changed))
            )
            differs |= (after != before).any(axis=1)
    return check.model_copy(
        update={"reasons_changed": int(differs.sum()), "reasons_rows": len(rows)}
    )


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    summary, reasons = analyse_reasons(context.attributed)
    checks = tuple(with_reasons(check, context.attributed) for check in earlier.invariance)
    return AnalysisResults(reason_summary=summary, reasons=reasons, invariance=checks)


def _has_declines(context: AuditContext) -> bool:
    approved = context.subject.decisions.approved
    return approved is not None and not approved.all()


REASONS = Analysis(
    name="reasons",
    title="The reasons for a decline",
    run=_run,
    needs=(MODEL, APPROVAL, Need(_has_declines, "no one is declined")),
    after=("proxy",),
)
