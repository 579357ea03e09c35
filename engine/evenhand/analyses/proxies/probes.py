"""How well the permitted features predict an attribute that the model is not meant to use."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal

import numpy as np
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from evenhand.analyses.proxies.results import NOTABLE_AUROC, Exposure, FeatureAuroc, Proxy
from evenhand.data.schema import Feature
from evenhand.records import Estimate, Floats, Ints
from evenhand.stats.auroc import auroc, auroc_estimate, simultaneous_low
from evenhand.stats.randomness import stream
from evenhand.stats.sampling import stratified_sample
from evenhand.subject.grouping import MISSING, Grouping

FOLDS = 5
SAMPLE_ROWS = 10_000
_PROBES = 2
_BINS = 20
_EXPOSED_ROWS = 30
_MAX_LEVELS = 100


@dataclass(frozen=True)
class ProbeRows:
    """The rows that one attribute is probed on."""

    # What is known before any probing, or why there can be none.
    proxy: Proxy
    labels: tuple[str, ...]
    classes: Ints
    matrix: Floats
    weights: Floats
    seed: int

    @property
    def folds(self) -> list[tuple[Ints, Ints]]:
        return list(
            StratifiedKFold(FOLDS, shuffle=True, random_state=self.seed).split(
                self.matrix, self.classes
            )
        )


def probe_rows(attribute: Grouping, matrix: Floats, max_rows: int, seed: int) -> ProbeRows:
    sizes = np.bincount(attribute.codes, minlength=len(attribute.labels))
    is_known = np.array([name != MISSING for name in attribute.labels])
    takes_part = is_known & (sizes >= FOLDS)
    labels = tuple(compress(attribute.labels, takes_part))
    left_out = tuple(compress(attribute.labels, is_known & ~takes_part))
    missing_rows = int(sizes[~is_known].sum())
    usable = np.flatnonzero(takes_part[attribute.codes])
    picked, weights = stratified_sample(
        [attribute.codes[usable]], max_rows, stream(seed, "proxy rows", attribute.name)
    )
    classes = np.unique(attribute.codes[usable[picked]], return_inverse=True)[1]
    proxy = Proxy(
        attribute=attribute.name,
        left_out=left_out,
        rows=len(picked),
        is_sampled=len(picked) < len(usable),
        classes=len(labels),
        missing_rows=missing_rows,
    )
    if len(labels) < 2:
        proxy = Proxy(
            attribute=attribute.name,
            left_out=left_out,
            missing_rows=missing_rows,
            not_evaluable=f"fewer than two of its values have {FOLDS} rows",
        )
    return ProbeRows(
        proxy,
        labels,
        classes,
        matrix[usable[picked]],
        weights * len(weights) / (weights.sum() or 1),
        seed,
    )


def feature_aurocs(rows: ProbeRows, features: Sequence[Feature]) -> list[FeatureAuroc]:
    """How well each feature tells the attribute by itself, the best first."""
    if rows.proxy.not_evaluable:
        return []
    folds = rows.folds
    alone = [
        FeatureAuroc(
            feature=feature.name,
            auroc=auroc(
                rows.classes,
                _shares(feature, values, rows.classes, rows.weights, folds),
                rows.weights,
            ),
        )
        for feature, values in zip(features, rows.matrix.T, strict=True)
    ]
    return sorted(alone, key=lambda entry: -entry.auroc)


def probe(rows: ProbeRows, features: Sequence[Feature]) -> Proxy:
    if rows.proxy.not_evaluable:
        return rows.proxy
    matrix, classes, weights, folds = rows.matrix, rows.classes, rows.weights, rows.folds
    rng = stream(rows.seed, "proxy", rows.proxy.attribute)

    def pooled(model: Any) -> Floats:
        scores = np.zeros((len(classes), classes.max() + 1))
        for train, test in folds:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                fitted = clone(model).fit(
                    matrix[train], classes[train], probe__sample_weight=weights[train]
                )
            scores[test] = fitted.predict_proba(matrix[test])
        return scores

    logistic = pooled(_logistic(features))
    boosted = pooled(_boosted(features, rows.seed))
    by_logistic = _exposures(rows, "logistic", logistic)
    by_boosted = _exposures(rows, "boosted", boosted)
    exposed, exposed_auroc = _most_exposed(rows, by_logistic, logistic, rng)
    mean = auroc_estimate(classes, logistic, weights, rng)
    boosted_mean = auroc_estimate(classes, boosted, weights, rng)
    boosted_exposed, boosted_exposed_auroc = _most_exposed(rows, by_boosted, boosted, rng)
    exposures = sorted(by_logistic + by_boosted, key=lambda one: -one.auroc)
    judged = [rows.labels[target] for target in _judged_alone(rows)]
    singled_out = {one.group for one in exposures}
    return rows.proxy.model_copy(
        update={
            "auroc": mean,
            "most_exposed": exposed,
            "most_exposed_auroc": exposed_auroc,
            "boosted_auroc": boosted_mean,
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
    """Each group against the rest, since a mean can hide one that is given away."""
    sizes = np.bincount(rows.classes)
    family = _PROBES * len(sizes)
    found = []
    for target in _judged_alone(rows):
        inside = rows.classes == target
        value = auroc(inside.astype(np.int64), scores[:, [target, target]], rows.weights)
        is_small = sizes[target] < _EXPOSED_ROWS
        # In cross-validation a few rows that are alike by chance vouch for each other.
        inflation = 2 if is_small else 1
        low = simultaneous_low(
            value, rows.weights[inside], rows.weights[~inside], family, inflation
        )
        # A small group's figure is mostly noise, so it is given only where it is beyond doubt.
        if not is_small or low > NOTABLE_AUROC:
            found.append(Exposure(group=rows.labels[target], probe=name, auroc=value, low=low))
    return found


def _judged_alone(rows: ProbeRows) -> list[int]:
    """Every class; but of two, only a small one, for which the bootstrap is too narrow."""
    sizes = np.bincount(rows.classes)
    if len(sizes) > 2:
        return list(range(len(sizes)))
    return [int(sizes.argmin())] if sizes.min() < _EXPOSED_ROWS else []


def _most_exposed(
    rows: ProbeRows, exposures: Sequence[Exposure], scores: Floats, rng: np.random.Generator
) -> tuple[str | None, Estimate | None]:
    """The group that one probe tells best from the rest, and how well."""
    if not exposures:
        return None, None
    group = max(exposures, key=lambda one: one.auroc).group
    target = rows.labels.index(group)
    inside = (rows.classes == target).astype(np.int64)
    return group, auroc_estimate(inside, scores[:, [target, target]], rows.weights, rng)


def _logistic(features: Sequence[Feature]) -> Pipeline:
    is_category = np.array([feature.is_category for feature in features])
    impute = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    prepare = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", max_categories=_MAX_LEVELS), is_category),
        (Pipeline([("impute", impute), ("scale", StandardScaler())]), ~is_category),
    )
    return Pipeline([("prepare", prepare), ("probe", LogisticRegression(max_iter=300))])


def _boosted(features: Sequence[Feature], seed: int) -> Pipeline:
    is_category = np.array([feature.is_category for feature in features])
    levels = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=_MAX_LEVELS
    )
    # Far below every real value, so that one split can set the missing ones apart.
    impute = SimpleImputer(strategy="constant", fill_value=-1e30, keep_empty_features=True)
    trees = HistGradientBoostingClassifier(
        max_iter=40,
        max_depth=4,
        learning_rate=0.15,
        l2_regularization=1.0,
        early_stopping=False,
        categorical_features=np.sort(is_category)[::-1],
        random_state=seed,
    )
    prepare = make_column_transformer((levels, is_category), (impute, ~is_category))
    return Pipeline([("prepare", prepare), ("probe", trees)])


def _shares(
    feature: Feature,
    values: Floats,
    classes: Ints,
    weights: Floats,
    folds: Sequence[tuple[Ints, Ints]],
) -> Floats:
    """Out-of-fold class shares at each of one feature's levels, or bins of its numbers."""
    missing = np.isnan(values)
    levels = np.unique(values[~missing])
    if not feature.is_category and len(levels) > _BINS:
        levels = np.unique(np.quantile(values[~missing], np.arange(_BINS) / _BINS))
        levels = np.union1d(levels, np.nextafter(levels[0], np.inf))
    bins = np.where(missing, 0, np.searchsorted(levels, values, side="right"))
    scores = np.zeros((len(classes), classes.max() + 1))
    for train, test in folds:
        counts = np.zeros((len(levels) + 1, scores.shape[1]))
        np.add.at(counts, (bins[train], classes[train]), weights[train])
        overall = counts.sum(axis=0) / counts.sum()
        counts += overall
        # Taken relative to the fold's own shares, so that a useless feature ties every row.
        shares = counts / counts.sum(axis=1, keepdims=True) - overall
        scores[test] = shares.round(12)[bins[test]]
    return scores
