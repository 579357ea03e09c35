"""The principal reasons for each declined row, and how often each is given."""

from collections.abc import Sequence

import numpy as np

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import APPROVAL, MODEL, Analysis, Need
from evenhand.analyses.proxies.invariance import source_rows, variations
from evenhand.analyses.proxies.results import Invariance
from evenhand.analyses.reasons.results import GroupReasons, Reason, ReasonSummary, RowReasons
from evenhand.analyses.stored import AnalysisResults
from evenhand.attribution.ranking import NO_REASON, Ranking, ranking_of
from evenhand.attribution.rows import AttributedRows
from evenhand.records import Estimate, Floats, Ints
from evenhand.stats.estimator import wilson_estimate
from evenhand.stats.evidence import Members, Metric, observe
from evenhand.stats.randomness import stream
from evenhand.subject.grouping import band_labels
from evenhand.subject.subject import Subject

# Unless rows are asked for, the audit lists no more than this, which keeps its file near 25 MB.
MOST_LISTED = 30_000
# Shares of fewer rows would say little, and tell single people's reasons.
_FEWEST_DECLINED = 10
_INVARIANCE_ROWS = 100
_INVARIANCE_VALUES = 6


def reasons_of(subject: Subject, rows: Floats, attributions: Floats) -> list[tuple[Reason, ...]]:
    """Give each row's principal reasons, the weightiest first."""
    ranking = ranking_of(subject)
    ranked = ranking.principal_reasons(attributions)
    contributions = ranking.contributions(attributions)

    def reason(row: int, place: int) -> Reason:
        candidate = ranking.candidates[place]
        first, *others = candidate.indices
        return Reason(
            feature=candidate.name,
            value=None if others else subject.schema.features[first].value(rows[row, first]),
            attribution=contributions[row, place],
        )

    return [
        tuple(reason(row, place) for place in places if place != NO_REASON)
        for row, places in enumerate(ranked.tolist())
    ]


def analyse_reasons(attributed: AttributedRows) -> tuple[ReasonSummary, tuple[RowReasons, ...]]:
    """Give each attributed declined row its reasons, and count how often each is given."""
    subject = attributed.subject
    population = attributed.population
    assert subject.decisions.approved is not None
    declined = ~subject.decisions.approved
    is_explained = declined[attributed.rows]
    explained = Members.of(is_explained, attributed.weights)
    _, values, is_settled = attributed.attributions
    ranking = ranking_of(subject)
    ranked = ranking.principal_reasons(values)
    reasons = np.full((len(is_explained), ranked.shape[1]), NO_REASON)
    reasons[is_explained] = ranked
    listed = np.arange(len(values))
    if not subject.definition.drivers.rows:
        listed = listed[:MOST_LISTED]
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
                    shares=_shares(ranking, reasons, own_explained) if is_shown else {},
                    bands=_band_shares(labels, bands, members) if is_shown else {},
                    rows=len(members),
                )
            )
    summary = ReasonSummary(
        declined=int(declined.sum()),
        explained=len(explained),
        without_reason=len(explained.where(reasons[:, 0] < 0)),
        shares=_shares(ranking, reasons, explained),
        groups=tuple(groups),
        unsettled=int((~is_settled).sum()),
        listed=len(listed) if len(listed) < len(values) else None,
        method=attributed.attributor.method,
    )
    rows = attributed.rows[is_explained][listed]
    own_reasons = reasons_of(subject, subject.matrix[rows], values[listed])
    by_row = tuple(
        RowReasons(
            **subject.located(row),
            band=labels[bands[row]] if labels else None,
            reasons=row_reasons,
            is_settled=is_row_settled,
        )
        for row, row_reasons, is_row_settled in zip(
            rows, own_reasons, is_settled[listed].tolist(), strict=True
        )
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


def _shares(ranking: Ranking, reasons: Ints, explained: Members) -> dict[str, Estimate]:
    """Estimate by reason the share of these rows that are given it, the highest first."""
    if len(explained) < _FEWEST_DECLINED:
        return {}
    shares = {}
    for index, candidate in enumerate(ranking.candidates):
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
        changed = variations(subject, check.attribute, rows, sources[spread])
        versions = [subject.matrix[rows], *map(subject.schema.encode, changed)]
        # All at once, since most of an exact attribution's work is the same for any rows.
        values = attributed.attributor.attribute(np.vstack(versions), attributed.executor).values
        before, *after = np.split(ranking_of(subject).principal_reasons(values), len(versions))
        for reasons in after:
            differs |= (reasons != before).any(axis=1)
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
