"""The principal reasons for each declined row, and how often each is given."""

import numpy as np

from evenhand.analyses.proxies.invariance import source_rows, variations
from evenhand.analyses.proxies.results import Invariance
from evenhand.analyses.reasons.results import GroupReasons, Reason, ReasonSummary, RowReasons
from evenhand.attribution.rows import AttributedRows
from evenhand.records import Bools, Estimate, Floats, Ints
from evenhand.stats import intervals
from evenhand.stats.randomness import stream
from evenhand.subject.grouping import band_labels
from evenhand.subject.outcomes import is_sufficient
from evenhand.subject.subject import Subject

MAX_REASONS = 4
# Shares of fewer rows would say little, and tell single people's reasons.
_FEWEST_DECLINED = 10
_INVARIANCE_ROWS, _INVARIANCE_VALUES = 100, 6
# Attributions this near to 0 are rounding, and no reason.
_NEGLIGIBLE = 1e-9


def principal(subject: Subject, values: Floats) -> Ints:
    """By row, the features that count most against it, and then -1 where there are no more."""
    helps = (values * (subject.rule.better_direction or 1)).round(9)
    order = np.argsort(helps, axis=1, kind="stable")[:, :MAX_REASONS]
    return np.where(np.take_along_axis(helps, order, axis=1) < -_NEGLIGIBLE, order, -1)


def reasons_of(subject: Subject, row: Floats, values: Floats) -> tuple[Reason, ...]:
    features = subject.schema.features
    return tuple(
        Reason(
            feature=features[place].name,
            value=features[place].value(row[place]),
            attribution=values[place],
        )
        for place in principal(subject, values[None, :])[0]
        if place >= 0
    )


def analyse_reasons(attributed: AttributedRows) -> tuple[ReasonSummary, tuple[RowReasons, ...]]:
    subject, approved = attributed.subject, attributed.subject.decisions.approved
    assert approved is not None
    is_declined = ~approved[attributed.sample[0]]
    rows, weights = attributed.sample[0][is_declined], attributed.sample[1][is_declined]
    values = attributed.values[is_declined]
    places, edges, banded_score = (
        principal(subject, values),
        subject.definition.score_bands,
        subject.decisions.banded_score,
    )
    labels = (
        band_labels(edges, holds_whole_numbers=False) if edges and banded_score is not None else []
    )
    bands = (
        np.digitize(banded_score, edges)
        if labels and banded_score is not None
        else np.zeros(len(approved), int)
    )

    def shares(chosen: Bools) -> dict[str, Estimate]:
        found = {
            name: _share((places[chosen] == place).any(axis=1), weights[chosen])
            for place, name in enumerate(subject.schema.names)
            if chosen.sum() >= _FEWEST_DECLINED
        }
        return dict(sorted(found.items(), key=lambda pair: -pair[1].value))

    groups = []
    for grouping in attributed.groupings:
        for code, label in enumerate(grouping.labels):
            members, chosen = np.flatnonzero(grouping.codes == code), grouping.codes[rows] == code
            is_shown = is_sufficient(members, subject.truth, subject.definition.small_n)
            counts = np.bincount(bands[members], minlength=len(labels)) / len(members)
            groups.append(
                GroupReasons(
                    grouping=grouping.name,
                    group=label,
                    declined=int((~approved[members]).sum()),
                    explained=int(chosen.sum()),
                    shares=shares(chosen) if is_shown else {},
                    bands=dict(zip(labels, counts.tolist(), strict=False)) if is_shown else {},
                    rows=len(members),
                )
            )
    summary = ReasonSummary(
        declined=int((~approved).sum()),
        explained=len(rows),
        without_reason=int((places[:, 0] < 0).sum()),
        shares=shares(np.ones(len(rows), bool)),
        groups=tuple(groups),
    )
    return summary, tuple(
        RowReasons(
            row=row,
            band=labels[bands[row]] if labels else None,
            reasons=reasons_of(subject, subject.matrix[row], own),
        )
        for row, own in zip(rows, values, strict=True)
    )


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
        before = principal(subject, attributed.attributor(subject.matrix[rows]))
        for changed in variations(subject, check.attribute, rows, sources[spread]):
            after = principal(subject, attributed.attributor(subject.schema.encode(changed)))
            differs |= (after != before).any(axis=1)
    return check.model_copy(
        update={"reasons_changed": int(differs.sum()), "reasons_rows": len(rows)}
    )


def _share(is_given: Bools, weights: Floats) -> Estimate:
    """Unequal weights count as fewer rows."""
    value, size = (
        float(np.average(is_given, weights=weights)),
        weights.sum() ** 2 / (weights**2).sum(),
    )
    low, high = intervals.wilson(value * size, size)
    return Estimate(value=value, low=min(low, value), high=max(high, value), method="wilson")
