"""Counts of the people in the data, of missing values and of repeated rows."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import pandas as pd

from evenhand.analyses.context import AuditContext
from evenhand.analyses.contract import Analysis, Pace
from evenhand.analyses.population.results import (
    GroupSize,
    MissingValues,
    PopulationSummary,
    UnevenGap,
)
from evenhand.analyses.stored import AnalysisResults
from evenhand.data.schema import Feature
from evenhand.records import Bools
from evenhand.stats.estimator import p_value
from evenhand.stats.evidence import Share
from evenhand.stats.significance import SIGNIFICANCE
from evenhand.subject.population import Population
from evenhand.text.group_phrases import is_unknown

# A group's values are missing much more often from this far above everyone else's share.
_WIDE_GAP = Fraction(5, 100)


def _group_sizes(population: Population, name: str) -> list[GroupSize]:
    truth = population.truth
    sizes = []
    for label in population.grouping(name).labels:
        members = population.members(name, label)
        size = GroupSize(
            grouping=name,
            group=label,
            n=len(members),
            labelled=None if truth is None else len(members.where(truth.known)),
            is_unknown=is_unknown(label),
            is_sufficient=population.is_sufficient(members),
        )
        sizes.append(size)
    return sizes


def _is_missing(feature: Feature, frame: pd.DataFrame) -> Bools:
    """Mark the rows whose value is empty, or a category such as `Unknown`."""
    is_empty = frame[list(feature.dtypes)].isna().any(axis=1).to_numpy()
    unknown = [code for code, level in enumerate(feature.categories) if is_unknown(str(level))]
    if not unknown:
        return is_empty
    return is_empty | np.isin(feature.encode(frame), unknown)


def _missing_values(context: AuditContext, sizes: Sequence[GroupSize]) -> list[MissingValues]:
    """Count each feature's missing values, and find the groups that have far more than others."""
    frame = context.subject.frame
    features = context.subject.schema.features
    masks = {feature.name: _is_missing(feature, frame) for feature in features}
    tested = [size for size in sizes if size.is_sufficient and not size.is_unknown]
    family = len(tested) * sum(bool(mask.any()) for mask in masks.values())
    return [
        MissingValues(
            feature=name,
            missing=int(mask.sum()),
            uneven=_uneven_gaps(context.population, mask, tested, family),
        )
        for name, mask in masks.items()
    ]


def _uneven_gaps(
    population: Population, is_missing: Bools, tested: Sequence[GroupSize], family: int
) -> tuple[UnevenGap, ...]:
    """Test each group against everyone else, with Bonferroni's adjustment for `family` tests."""
    rows = np.flatnonzero(is_missing)
    gaps = []
    for grouping in population.groupings:
        counts = np.bincount(grouping.codes[rows], minlength=len(grouping.labels))
        for size in tested:
            if size.grouping != grouping.name or size.n == population.size:
                continue
            inside = Share(int(counts[grouping.labels.index(size.group)]), size.n)
            outside = Share(len(rows) - inside.events, population.size - size.n)
            if inside.exact - outside.exact < _WIDE_GAP:
                continue
            gap = UnevenGap(
                grouping=size.grouping,
                group=size.group,
                share=inside.value,
                share_of_others=outside.value,
                adjusted_p_value=min(family * p_value(inside, outside), 1),
            )
            gaps.append(gap)
    return tuple(gap for gap in gaps if gap.adjusted_p_value < SIGNIFICANCE)


def _count_duplicates(frame: pd.DataFrame) -> int:
    """Count the rows that repeat an earlier one in every column."""
    # A row that is alone in the columns so far drops out, so most columns are hardly read.
    rows = np.arange(len(frame))
    kinds = np.zeros(len(frame), dtype=np.int64)
    for name in frame.columns:
        column = frame[name].iloc[rows]
        if column.dtype == object:
            # A column that the audit does not use may hold lists, which have no hash.
            column = column.astype(str)
        codes, values = pd.factorize(column, use_na_sentinel=False)
        kinds, _ = pd.factorize(kinds * len(values) + codes)
        is_repeated = np.bincount(kinds)[kinds] > 1
        rows = rows[is_repeated]
        kinds = kinds[is_repeated]
    return len(rows) - len(np.unique(kinds))


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    plain = context.definition.plain_groupings
    sizes = [size for name in plain for size in _group_sizes(context.population, name)]
    summary = PopulationSummary(
        groups=tuple(sizes),
        features=tuple(_missing_values(context, sizes)),
        duplicates=_count_duplicates(context.subject.frame),
    )
    return AnalysisResults(population=summary)


POPULATION = Analysis(
    name="population",
    title="The population and the data's quality",
    run=_run,
    pace=Pace.QUICK,
    is_missed=False,
)
