"""How well the permitted features predict an attribute that the model is not meant to use."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
from sklearn.model_selection import StratifiedKFold

from evenhand.analyses.proxies import learners
from evenhand.analyses.proxies.results import NOTABLE_AUROC, Exposure, FeatureAuroc, Proxy
from evenhand.data.schema import Feature
from evenhand.records import Estimate, Floats, Ints, Record
from evenhand.settings.people import MISSING
from evenhand.stats.auroc import auroc, auroc_estimate, simultaneous_low
from evenhand.stats.randomness import stream
from evenhand.stats.sampling import stratified_sample
from evenhand.subject.grouping import Grouping

FOLDS = 5
SAMPLE_ROWS = 10_000
# The budget of one attribute's probes, in rows times features times the classes that get trees.
MAX_WORK = 20_000_000
FEWEST_ROWS = 2000
# The logistic probe and the boosted one.
_PROBES = 2
_BINS = 20
# A group with fewer rows than this is small.
_SMALL_GROUP_ROWS = 30


@dataclass(frozen=True)
class ProbeRows:
    """The rows that one attribute is probed on."""

    # What is known before any probing, or why there can be none.
    proxy: Proxy
    labels: tuple[str, ...]
    # By row, the index of its label.
    classes: Ints
    matrix: Floats
    weights: Floats
    seed: int

    @property
    def folds(self) -> list[tuple[Ints, Ints]]:
        """Each fold's training rows and test rows."""
        splitter = StratifiedKFold(FOLDS, shuffle=True, random_state=self.seed)
        return list(splitter.split(self.matrix, self.classes))


class FoldScores(Record):
    """Each probe's probabilities for one fold's test rows, by row and class."""

    logistic: list[list[float]]
    boosted: list[list[float]]


def scored_classes(class_count: int) -> int:
    """The classes that each get their own trees. Of two, one will do."""
    return class_count if class_count > 2 else 1


def affordable_rows(feature_count: int, class_count: int) -> int:
    """The rows on which the budget of work lets an attribute be probed."""
    return max(MAX_WORK // (max(feature_count, 1) * scored_classes(class_count)), FEWEST_ROWS)


def probe_rows(attribute: Grouping, matrix: Floats, max_rows: int, seed: int) -> ProbeRows:
    """Sample the rows whose value of the attribute is known, and common enough for every fold."""
    sizes = np.bincount(attribute.codes, minlength=len(attribute.labels))
    is_known = np.array([name != MISSING for name in attribute.labels])
    takes_part = is_known & (sizes >= FOLDS)
    labels = tuple(compress(attribute.labels, takes_part))
    left_out = tuple(compress(attribute.labels, is_known & ~takes_part))
    missing_rows = int(sizes[~is_known].sum())

    usable = np.flatnonzero(takes_part[attribute.codes])
    rng = stream(seed, "proxy rows", attribute.name)
    picked, weights = stratified_sample([attribute.codes[usable]], max_rows, rng)
    sample = usable[picked]
    _, classes = np.unique(attribute.codes[sample], return_inverse=True)
    # Scaled to a mean of 1.
    weights = weights * len(weights) / (weights.sum() or 1)

    if len(labels) < 2:
        proxy = Proxy(
            attribute=attribute.name,
            left_out=left_out,
            missing_rows=missing_rows,
            not_evaluable=f"fewer than two of its values have {FOLDS} rows",
        )
    else:
        proxy = Proxy(
            attribute=attribute.name,
            left_out=left_out,
            rows=len(sample),
            is_sampled=len(sample) < len(usable),
            classes=len(labels),
            missing_rows=missing_rows,
        )
    return ProbeRows(proxy, labels, classes, matrix[sample], weights, seed)


def feature_aurocs(rows: ProbeRows, features: Sequence[Feature]) -> list[FeatureAuroc]:
    """How well each feature tells the attribute by itself, the best first."""
    if rows.proxy.not_evaluable:
        return []
    folds = rows.folds
    entries = []
    for feature, values in zip(features, rows.matrix.T, strict=True):
        scores = _class_shares(values, _bin_edges(feature, values), rows, folds)
        value = auroc(rows.classes, scores, rows.weights)
        entries.append(FeatureAuroc(feature=feature.name, auroc=value))
    return sorted(entries, key=lambda entry: -entry.auroc)


def probe(rows: ProbeRows, features: Sequence[Feature]) -> Proxy:
    """Predict the attribute with a logistic and a boosted model, and report how well they do."""
    if rows.proxy.not_evaluable:
        return rows.proxy
    return _judged(rows, features, *_scores(rows, features, rows.folds))


def score_fold(rows: ProbeRows, features: Sequence[Feature], fold: int) -> FoldScores:
    """Fit both probes to the other folds, and score this one."""
    train, test = rows.folds[fold]
    logistic_scores, boosted_scores = _scores(rows, features, [(train, test)])
    return FoldScores(
        logistic=logistic_scores[test].tolist(), boosted=boosted_scores[test].tolist()
    )


def judge_probes(
    rows: ProbeRows, features: Sequence[Feature], by_fold: Sequence[FoldScores]
) -> Proxy:
    """Give what `probe` gives, from the scores of each fold."""
    in_row_order = np.argsort(np.concatenate([test for _, test in rows.folds]))
    logistic_scores = np.vstack([scores.logistic for scores in by_fold])[in_row_order]
    boosted_scores = np.vstack([scores.boosted for scores in by_fold])[in_row_order]
    return _judged(rows, features, logistic_scores, boosted_scores)


def _scores(
    rows: ProbeRows, features: Sequence[Feature], folds: learners.Folds
) -> tuple[Floats, Floats]:
    """The logistic and the boosted probe's probabilities for these folds' test rows."""
    is_category = np.array([feature.is_category for feature in features])
    given = (rows.matrix, is_category, rows.classes, rows.weights, folds)
    return learners.logistic_scores(*given), learners.boosted_scores(*given, rows.seed)


def _judged(
    rows: ProbeRows, features: Sequence[Feature], logistic_scores: Floats, boosted_scores: Floats
) -> Proxy:
    """Report how well the probes' scores tell the attribute."""
    by_logistic = _exposures(rows, "logistic", logistic_scores)
    by_boosted = _exposures(rows, "boosted", boosted_scores)

    rng = stream(rows.seed, "proxy", rows.proxy.attribute)
    exposed, exposed_auroc = _most_exposed(rows, by_logistic, logistic_scores, rng)
    logistic_auroc = auroc_estimate(rows.classes, logistic_scores, rows.weights, rng)
    boosted_auroc = auroc_estimate(rows.classes, boosted_scores, rows.weights, rng)
    boosted_exposed, boosted_exposed_auroc = _most_exposed(rows, by_boosted, boosted_scores, rng)

    exposures = sorted(by_logistic + by_boosted, key=lambda exposure: -exposure.auroc)
    judged = [rows.labels[target] for target in _judged_alone(rows)]
    singled_out = {exposure.group for exposure in exposures}
    return rows.proxy.model_copy(
        update={
            "auroc": logistic_auroc,
            "most_exposed": exposed,
            "most_exposed_auroc": exposed_auroc,
            "boosted_auroc": boosted_auroc,
            "boosted_most_exposed": boosted_exposed,
            "boosted_most_exposed_auroc": boosted_exposed_auroc,
            "exposures": tuple(exposures),
            "not_singled_out": tuple(name for name in judged if name not in singled_out),
            "features": tuple(feature_aurocs(rows, features)),
        }
    )


def _exposures(
    rows: ProbeRows, name: Literal["logistic", "boosted"], scores: Floats
) -> list[Exposure]:
    """The AUROC of each group against the rest, since a mean can hide one that is given away."""
    sizes = np.bincount(rows.classes)
    family = _PROBES * len(sizes)
    exposures = []
    for target in _judged_alone(rows):
        inside = rows.classes == target
        value = auroc(inside.astype(np.int64), scores[:, [target, target]], rows.weights)
        is_small = sizes[target] < _SMALL_GROUP_ROWS
        # In cross-validation a few rows that are alike by chance vouch for each other.
        inflation = 2 if is_small else 1
        low = simultaneous_low(
            value, rows.weights[inside], rows.weights[~inside], family, inflation
        )
        # A small group's figure is mostly noise, so it is given only where it is beyond doubt.
        if not is_small or low > NOTABLE_AUROC:
            exposures.append(Exposure(group=rows.labels[target], probe=name, auroc=value, low=low))
    return exposures


def _judged_alone(rows: ProbeRows) -> list[int]:
    """The classes that are each tested against the rest.

    With two classes that only repeats the overall figure, so it is done just for a small class,
    for which the bootstrap's interval is too narrow.
    """
    sizes = np.bincount(rows.classes)
    if len(sizes) > 2:
        return list(range(len(sizes)))
    return [int(sizes.argmin())] if sizes.min() < _SMALL_GROUP_ROWS else []


def _most_exposed(
    rows: ProbeRows, exposures: Sequence[Exposure], scores: Floats, rng: np.random.Generator
) -> tuple[str | None, Estimate | None]:
    """The group that one probe tells best from the rest, and how well."""
    if not exposures:
        return None, None
    group = max(exposures, key=lambda exposure: exposure.auroc).group
    target = rows.labels.index(group)
    inside = (rows.classes == target).astype(np.int64)
    return group, auroc_estimate(inside, scores[:, [target, target]], rows.weights, rng)


def _bin_edges(feature: Feature, values: Floats) -> Floats:
    """Where each bin starts: at each distinct value, or at quantiles of a number with many."""
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if feature.is_category or len(distinct) <= _BINS:
        return distinct
    quantiles = np.quantile(known, np.arange(_BINS) / _BINS)
    # The least value gets a bin of its own.
    return np.union1d(quantiles, np.nextafter(quantiles.min(), np.inf))


def _class_shares(
    values: Floats, edges: Floats, rows: ProbeRows, folds: Sequence[tuple[Ints, Ints]]
) -> Floats:
    """Each class's share of the row's bin in the other folds, by row and class."""
    # Bin 0 holds the missing values.
    bins = np.where(np.isnan(values), 0, np.searchsorted(edges, values, side="right"))
    class_count = rows.classes.max() + 1
    scores = np.zeros((len(bins), class_count))
    for train, test in folds:
        counts = np.zeros((len(edges) + 1, class_count))
        np.add.at(counts, (bins[train], rows.classes[train]), rows.weights[train])
        overall = counts.sum(axis=0) / counts.sum()
        # One average row in every bin keeps an empty one from dividing by 0.
        counts += overall
        # Taken relative to the fold's own shares, so that a useless feature ties every row.
        shares = counts / counts.sum(axis=1, keepdims=True) - overall
        scores[test] = shares.round(12)[bins[test]]
    return scores
