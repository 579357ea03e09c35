"""The proxy audit and the invariance check over every protected attribute."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from evenhand.analyses.context import AuditContext, once_per_audit
from evenhand.analyses.contract import Analysis
from evenhand.analyses.groups.analysis import measured_groups
from evenhand.analyses.groups.results import GroupingSummary
from evenhand.analyses.proxies.direct_use import direct_effects
from evenhand.analyses.proxies.findings import proxy_findings, proxy_gaps
from evenhand.analyses.proxies.invariance import check_invariance
from evenhand.analyses.proxies.probes import (
    FOLDS,
    SAMPLE_ROWS,
    FoldScores,
    ProbeRows,
    affordable_rows,
    feature_aurocs,
    judge_probes,
    probe,
    probe_rows,
    score_fold,
)
from evenhand.analyses.proxies.results import DirectEffect, Invariance, Proxy
from evenhand.analyses.stored import AnalysisResults
from evenhand.data.schema import Feature
from evenhand.records import Ints
from evenhand.runtime.execution import Executor
from evenhand.settings.people import MISSING
from evenhand.stats.estimator import choose_reference
from evenhand.stats.evidence import Share
from evenhand.stats.randomness import stream
from evenhand.subject.grouping import MAX_GROUPS, Grouping, needs_bands, partition, propose_bands
from evenhand.subject.recoding import without_unknown
from evenhand.subject.subject import Subject

INVARIANCE_ROWS = 50_000
# With fewer rows, the probes end before a helper process has started.
SPREAD_FROM_ROWS = 3000
_SPREAD_FROM_VALUES = 150_000
_PROBING = "Looking for proxies"


def analyse_proxies(context: AuditContext) -> tuple[Proxy, ...]:
    subject = context.subject
    names = _attribute_names(context)
    if not _probed_indices(subject):
        reason = "there are no permitted features"
        if subject.model is None and not subject.definition.inputs:
            reason = "no columns were named as the decision's inputs"
        return tuple(Proxy(attribute=name, not_evaluable=reason) for name in names)

    tasks = _probe_tasks(context)
    if _is_long(subject):
        probed = _probe_fold_by_fold(tasks, context.executor)
    else:
        probed = context.executor.map(_PROBING, probe, tasks, Proxy, spread=False)
    found = {proxy.attribute: proxy for proxy in probed}
    too_many = f"it has {MAX_GROUPS} or more different values"
    return tuple(found.get(name) or Proxy(attribute=name, not_evaluable=too_many) for name in names)


def _probe_fold_by_fold(
    tasks: Sequence[tuple[ProbeRows, list[Feature]]], executor: Executor
) -> list[Proxy]:
    """Give what `probe` gives, in steps so small that the cores share them and progress moves."""
    settled = [rows.proxy for rows, _ in tasks if rows.proxy.not_evaluable]
    waiting = [(rows, features) for rows, features in tasks if not rows.proxy.not_evaluable]
    # Attributes take turns, so that the first steps tell how long the rest will take.
    fits = [(*task, fold) for fold in range(FOLDS) for task in waiting]
    scores = executor.map(_PROBING, score_fold, fits, FoldScores)
    scored = [(*task, scores[index :: len(waiting)]) for index, task in enumerate(waiting)]
    return settled + executor.map("Measuring each proxy", judge_probes, scored, Proxy)


def _begin_probes(context: AuditContext) -> bool:
    """Give the side process those probes that are too short to be spread over helpers."""
    subject = context.subject
    if context.executor.side is None or _is_long(subject) or not _probed_indices(subject):
        return False
    return context.executor.begin(_PROBING, probe, _probe_tasks(context), Proxy)


def _is_long(subject: Subject) -> bool:
    return len(subject.frame) >= SPREAD_FROM_ROWS or subject.matrix.size >= _SPREAD_FROM_VALUES


def _attribute_names(context: AuditContext) -> list[str]:
    """The groupings, and after them the excluded columns that none of them covers."""
    definition = context.subject.definition
    names = [grouping.name for grouping in context.population.groupings]
    grouped = {*names, *(column for one in definition.groups for column in one.columns)}
    excluded = [column for column in dict.fromkeys(definition.excluded) if column not in grouped]
    return [*names, *excluded]


@once_per_audit
def _probe_tasks(context: AuditContext) -> list[tuple[ProbeRows, list[Feature]]]:
    """The arguments of `probe` for each attribute that has few enough values."""
    subject = context.subject
    groupings = context.population.groupings
    attributes = {grouping.name: replace(grouping, reference=None) for grouping in groupings}
    for name in _attribute_names(context)[len(groupings) :]:
        if (grouping := _own_grouping(subject, name)) is not None:
            attributes[name] = grouping

    permitted = _probed_indices(subject)
    features = [subject.schema.features[index] for index in permitted]
    matrix = subject.matrix[:, permitted]
    seed = subject.definition.seed
    return [
        (probe_rows(attribute, matrix, _max_rows(subject, attribute), seed), features)
        for attribute in attributes.values()
    ]


def features_alone(subject: Subject, attribute: Grouping, rows: Ints) -> Proxy:
    """Give each permitted feature its own AUROC. `attribute` has a code for each of `rows`."""
    indices = _probed_indices(subject)
    sample = probe_rows(
        attribute,
        subject.matrix[np.ix_(rows, np.array(indices, dtype=int))],
        _max_rows(subject, attribute),
        subject.definition.seed,
    )
    features = feature_aurocs(sample, [subject.schema.features[index] for index in indices])
    return sample.proxy.model_copy(update={"features": tuple(features)})


def _probed_indices(subject: Subject) -> list[int]:
    """List every feature but those that bear a protected column's name.

    A copy under another name is the strongest proxy of all, so the probes must see it.
    """
    declared = [subject.attributes.declared_indices(name) for name in subject.definition.protected]
    return sorted(set(range(len(subject.schema.features))).difference(*declared))


def _max_rows(subject: Subject, attribute: Grouping) -> int:
    if subject.definition.counterfactuals.rows == "all":
        return len(subject.frame)
    affordable = affordable_rows(len(subject.schema.features), len(attribute.labels))
    return min(SAMPLE_ROWS, affordable, len(subject.frame))


def analyse_invariance(
    subject: Subject, executor: Executor, attributes: Sequence[str]
) -> tuple[Invariance, ...]:
    if subject.model is None:
        return ()
    definition = subject.definition
    rows = _invariance_rows(subject)
    # Other protected columns decide which crossed inputs stand for each one. References do not.
    groupings = [one.model_dump(exclude={"reference"}) for one in definition.groups]
    settings = (groupings, definition.excluded, definition.score_bands)
    results = []
    for done, attribute in enumerate(attributes):
        executor.progress("Changing protected attributes", done, len(attributes))
        key = (subject.fingerprint, attribute, rows, repr(settings))
        results.append(
            executor.cached(key, Invariance, partial(check_invariance, subject, attribute, rows))
        )
    return tuple(results)


def with_effects(
    check: Invariance,
    subject: Subject,
    groupings: Sequence[Grouping],
    summaries: Sequence[GroupingSummary],
) -> Invariance:
    """Add the direction and size of the change, for each grouping by the attribute."""
    if not check.has_effect:
        return check
    titles = [one.title for one in subject.definition.groups if one.column == check.attribute]
    own = [grouping for grouping in groupings if grouping.name in titles]
    if not own and (grouping := _own_grouping(subject, check.attribute)) is not None:
        own = [grouping]
    references = {
        summary.name: summary.reference for summary in summaries if summary.name in titles
    }
    rows = _invariance_rows(subject)
    effects: list[DirectEffect] = []
    for grouping in own:
        reference = references.get(grouping.name) or _largest_group(grouping)
        if reference is not None:
            effects += direct_effects(subject, check.attribute, grouping, reference, rows)
    return check.model_copy(update={"effects": tuple(effects)})


def _invariance_rows(subject: Subject) -> Ints:
    definition = subject.definition
    rows = np.arange(len(subject.frame))
    if len(rows) <= INVARIANCE_ROWS or definition.counterfactuals.rows == "all":
        return rows
    return np.sort(stream(definition.seed, "invariance").permutation(rows)[:INVARIANCE_ROWS])


def _largest_group(grouping: Grouping) -> str | None:
    known = [label for label in grouping.labels if label != MISSING]
    sizes = {label: Share(0, int(grouping.members(label).sum())) for label in known}
    return choose_reference(sizes, better_direction=0)


def _own_grouping(subject: Subject, name: str) -> Grouping | None:
    """Group a column that no grouping has to itself. Returns None if it has too many values."""
    combining = [one for one in subject.definition.groups if name in one.columns]
    unknown = [code for grouping in combining for code in grouping.unknown]
    column = without_unknown(_column(subject, name), unknown)
    if needs_bands(column):
        return partition(column, name, propose_bands(column))
    return partition(column, name) if column.nunique() < MAX_GROUPS else None


def _column(subject: Subject, name: str) -> "pd.Series[float]":
    """An excluded column, or the levels of an excluded one-hot set."""
    if name in subject.frame.columns:
        return subject.frame[name]
    index = subject.schema.names.index(name)
    levels = pd.Index(subject.schema.features[index].categories)
    return pd.Series(levels[subject.matrix[:, index].astype(int)], name=name)


@once_per_audit
def probed_proxies(context: AuditContext) -> tuple[Proxy, ...]:
    """Probe how well the permitted features give each protected attribute away."""
    return analyse_proxies(context)


@once_per_audit
def checked_invariance(context: AuditContext) -> tuple[Invariance, ...]:
    """Check what changes when each protected attribute does."""
    return analyse_invariance(context.subject, context.executor, context.definition.protected)


def _run(context: AuditContext, earlier: AnalysisResults) -> AnalysisResults:
    proxies = probed_proxies(context)
    checks = checked_invariance(context)
    if any(check.has_effect for check in checks):
        groupings = context.population.groupings
        summaries = measured_groups(context).groupings
        checks = tuple(with_effects(one, context.subject, groupings, summaries) for one in checks)
    return AnalysisResults(proxy=proxies, invariance=checks)


PROXIES = Analysis(
    name="proxy",
    title="Whether protected columns reach the model",
    run=_run,
    begin=_begin_probes,
    findings=proxy_findings,
    not_assessed=proxy_gaps,
)
