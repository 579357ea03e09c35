"""Small histograms of the score and the features, by group, from which no row can be read."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.since.results import COUNT_STEP, Histogram
from evenhand.data.inference import infer_schema
from evenhand.data.schema import Feature
from evenhand.records import Floats, Ints
from evenhand.settings.people import MISSING
from evenhand.stats.evidence import Members
from evenhand.stats.randomness import stream
from evenhand.text.wording import spell

# Fewer rows than this have no histogram.
LEAST_ROWS = 100
MOST_GROUPS = 24
MOST_FEATURES = 40
_MOST_ROWS = 100_000
_MOST_BINS = 10
# The fewest rows that a bin is planned for, or that a category needs to be named.
_LEAST_IN_BIN = 20


@dataclass(frozen=True)
class Column:
    """A feature, or with no name the score, on the sampled rows."""

    name: str | None
    # For a category, positions in `levels`.
    values: Floats
    levels: tuple[str, ...] | None = None

    def bins_in(self, histogram: Histogram) -> Ints:
        """Find each row's bin, in a histogram of this audit or of another."""
        is_missing = np.isnan(self.values)
        if self.levels is None:
            bins = np.searchsorted(histogram.edges, self.values)
        else:
            named = {level: index for index, level in enumerate(histogram.levels)}
            by_code = np.array([*(named.get(level, len(named)) for level in self.levels), 0])
            bins = by_code[np.where(is_missing, -1, self.values).astype(int)]
        return np.where(is_missing, histogram.bins - 1, bins)


@dataclass(frozen=True)
class SampledRows:
    columns: Sequence[Column]
    everyone: Members
    # By grouping and label.
    groups: dict[tuple[str, str], Members]


@once_per_audit
def sampled_rows(context: AuditContext) -> SampledRows:
    """The columns and the groups that get histograms."""
    population = context.population
    rows = np.arange(population.size)
    if population.size > _MOST_ROWS:
        rng = stream(context.definition.seed, "histograms")
        rows = np.sort(rng.choice(population.size, _MOST_ROWS, replace=False))
    weights = None if population.weights is None else population.weights[rows]
    everyone = Members.of(np.ones(len(rows), dtype=bool), weights)
    groups = {}
    for name in context.definition.plain_groupings:
        for label in population.grouping(name).labels:
            members = population.sampled_members(name, label, rows)
            if label != MISSING and members.effective_rows >= LEAST_ROWS:
                groups[name, label] = members
    largest = sorted(groups, key=lambda key: -len(groups[key]))[:MOST_GROUPS]
    columns = list(_columns(context, rows)) if everyone.effective_rows >= LEAST_ROWS else []
    return SampledRows(columns, everyone, {key: groups[key] for key in groups if key in largest})


def watched_features(context: AuditContext) -> list[Feature]:
    """The features and the controls, but for dates, which always move."""
    subject = context.subject
    definition = context.definition
    controls = [name for name in definition.controls if subject.schema.index_of(name) is None]
    further = infer_schema(subject.frame, controls, {}, definition.features)
    features = (*subject.schema.features, *further.features)
    return [feature for feature in features if feature.timeline is None]


def _columns(context: AuditContext, rows: Ints) -> Iterator[Column]:
    scores = context.decisions.banded_score
    if scores is not None:
        yield Column(None, scores[rows])
    for feature in watched_features(context)[:MOST_FEATURES]:
        values = feature.encode(context.subject.frame[list(feature.dtypes)].iloc[rows])
        levels = tuple(map(spell, feature.categories)) if feature.is_category else None
        yield Column(feature.name, values, levels)


def histogram_of(column: Column, sample: SampledRows) -> Histogram:
    """Choose a column's bins, and count everyone and each group in them."""
    present = column.values[np.isfinite(column.values)]
    if column.levels is None:
        empty = Histogram(feature=column.name, edges=_edges(present), counts=())
    else:
        levels = _common_levels(present.astype(int), column.levels)
        empty = Histogram(feature=column.name, is_category=True, levels=levels, counts=())
    bins = column.bins_in(empty)
    counts = [
        " ".join(map(str, rounded_counts(bins, empty.bins, members)))
        for members in (sample.everyone, *sample.groups.values())
    ]
    return empty.model_copy(update={"counts": tuple(counts)})


def rounded_counts(bins: Ints, length: int, members: Members) -> Ints:
    """Count the members in each bin. With weights, the counts add up to the effective rows."""
    totals = np.bincount(bins[members.rows], members.weights, minlength=length)
    counts = totals * (members.effective_rows / members.total_weight)
    return np.asarray(np.rint(counts / COUNT_STEP), dtype=np.int64) * COUNT_STEP


def _edges(values: Floats) -> tuple[float, ...]:
    """Rounded quantiles, none of which is near the lowest or the highest few rows."""
    bins = min(_MOST_BINS, len(values) // _LEAST_IN_BIN)
    if bins < 2:
        return ()
    edges = np.quantile(values, np.arange(1, bins) / bins, method="lower")
    # Where one value fills the lowest bins, the rows below it would be hidden among its own.
    below = values[values < edges[0]]
    if edges[0] == edges[bins // 2 - 1] and len(below) >= _LEAST_IN_BIN:
        edges = np.append(edges, np.median(below))
    scale = float(np.ptp(edges) or abs(edges[0]) or 1)
    decimals = 1 - math.floor(math.log10(scale))
    return tuple(sorted({round(edge, decimals) for edge in edges.tolist()}))


def _common_levels(codes: Ints, levels: Sequence[str]) -> tuple[str, ...]:
    counts = np.bincount(codes, minlength=len(levels))
    common = np.flatnonzero(counts >= _LEAST_IN_BIN).tolist()
    commonest = sorted(common, key=lambda code: (-counts[code], levels[code]))[:_MOST_BINS]
    return tuple(sorted({levels[code] for code in commonest}))
