"""The proxy audit and the invariance check over every protected attribute."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from evenhand.execution import Executor
from evenhand.groups.grouping import MAX_GROUPS, Grouping, needs_bands, partition, propose_bands
from evenhand.proxy.invariance import check_invariance
from evenhand.proxy.probes import SAMPLE_ROWS, feature_aurocs, probe, probe_rows
from evenhand.proxy.results import Invariance, Proxy
from evenhand.randomness import stream
from evenhand.records import Ints
from evenhand.subject import Subject

INVARIANCE_ROWS = 50_000
SPREAD_FROM_ROWS = 1000


def analyse_proxies(
    subject: Subject, groupings: Sequence[Grouping], executor: Executor
) -> tuple[Proxy, ...]:
    definition = subject.definition
    names = [grouping.name for grouping in groupings]
    grouped = {*names, *(grouping.column for grouping in definition.groups)}
    names += [column for column in dict.fromkeys(definition.excluded) if column not in grouped]
    permitted = subject.permitted_places
    if not permitted:
        reason = "there are no permitted features"
        if subject.model is None and not definition.inputs:
            reason = "no columns were named as the decision's inputs"
        return tuple(Proxy(attribute=name, not_evaluable=reason) for name in names)

    attributes = {grouping.name: replace(grouping, reference=None) for grouping in groupings}
    for name in names[len(groupings) :]:
        column = _column(subject, name)
        if needs_bands(column) or column.nunique() < MAX_GROUPS:
            bands = propose_bands(column) if needs_bands(column) else ()
            attributes[name] = partition(column, name, bands)

    features = [subject.schema.features[place] for place in permitted]
    matrix = subject.matrix[:, permitted]
    tasks = [
        (probe_rows(attribute, matrix, _max_rows(subject), definition.seed), features)
        for attribute in attributes.values()
    ]
    is_long = len(matrix) >= SPREAD_FROM_ROWS
    probed = executor.map("Looking for proxies", probe, tasks, Proxy, spread=is_long)
    found = {proxy.attribute: proxy for proxy in probed}
    too_many = f"it has {MAX_GROUPS} or more different values"
    return tuple(found.get(name) or Proxy(attribute=name, not_evaluable=too_many) for name in names)


def own_aurocs(subject: Subject, attribute: Grouping, rows: Ints) -> dict[str, float]:
    """Of each permitted feature alone. `attribute` has a code for each of `rows`."""
    places = subject.permitted_places
    sample = probe_rows(
        attribute,
        subject.matrix[np.ix_(rows, np.array(places, dtype=int))],
        _max_rows(subject),
        subject.definition.seed,
    )
    return {
        one.feature: one.auroc
        for one in feature_aurocs(sample, [subject.schema.features[at] for at in places])
    }


def _max_rows(subject: Subject) -> int:
    is_all = subject.definition.counterfactuals.rows == "all"
    return len(subject.frame) if is_all else min(SAMPLE_ROWS, len(subject.frame))


def analyse_invariance(
    subject: Subject, executor: Executor, attributes: Sequence[str]
) -> tuple[Invariance, ...]:
    if subject.model is None:
        return ()
    definition, rows = subject.definition, np.arange(len(subject.frame))
    if len(rows) > INVARIANCE_ROWS and definition.counterfactuals.rows != "all":
        rows = np.sort(stream(definition.seed, "invariance").permutation(rows)[:INVARIANCE_ROWS])
    results = []
    for done, attribute in enumerate(attributes):
        executor.progress("Changing protected attributes", done, len(attributes))
        edges = [group.bands for group in definition.groups if group.column == attribute]
        key = (subject.fingerprint, attribute, edges, rows, definition.score_bands)
        results.append(
            executor.cached(key, Invariance, partial(check_invariance, subject, attribute, rows))
        )
    return tuple(results)


def _column(subject: Subject, name: str) -> "pd.Series[float]":
    """An excluded column, or the levels of an excluded one-hot set."""
    if name in subject.frame.columns:
        return subject.frame[name]
    place = subject.schema.names.index(name)
    levels = pd.Index(subject.schema.features[place].categories)
    return pd.Series(levels[subject.matrix[:, place].astype(int)], name=name)
