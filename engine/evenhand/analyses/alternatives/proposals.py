"""The variants that a search opens with: a few of each kind of change."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, product, zip_longest
from typing import Any

from evenhand.analyses.alternatives.results import Family, Variant
from evenhand.analyses.alternatives.training import takes_penalty, takes_weights
from evenhand.analyses.alternatives.variants import BLUNTINGS
from evenhand.models.blackbox import Model
from evenhand.models.refitting import unfitted_copy
from evenhand.subject.subject import Subject

# From a setting's present value to others worth trying, mostly with more regularisation.
_SETTINGS: dict[str, Callable[[Any], Sequence[int | float]]] = {
    "C": lambda c: [c / 10, c / 100, c * 10] if math.isfinite(c) else [1.0, 0.1],
    "alpha": lambda alpha: [10 * alpha or 1.0, 100 * alpha or 10.0],
    "max_depth": lambda depth: [max(depth // 2, 1)] if depth and depth > 0 else [6, 3],
    "min_samples_leaf": lambda size: [5 * max(int(size), 4)],
    "min_child_samples": lambda size: [5 * size],
    "num_leaves": lambda count: [max(count // 2, 2), 2 * count],
    "max_leaf_nodes": lambda count: [max(count // 2, 2), 2 * count],
    "learning_rate": lambda rate: [rate / 2],
    "n_neighbors": lambda count: [3 * count],
    "reg_lambda": lambda size: [10 * (size or 1.0)],
    "l2_regularization": lambda size: [10 * (size or 1.0)],
}
_SIMPLER_FAMILIES: tuple[Family, ...] = ("logistic", "boosted", "tree")
_REWEIGHTINGS = (1.0, 2.0, 0.5, 3.0)
_PENALTIES = (0.8, 1.6, 0.4, 3.2)


def propose(
    subject: Subject,
    drivers: Sequence[str],
    proxies: Sequence[str],
    *,
    can_refit: bool = True,
    train_with_groups: bool = False,
) -> list[Variant]:
    """Variants to try, taking one of each kind in turn.

    Both `drivers` and `proxies` list the permitted features: the first by their part of the gap,
    and the second by how much they give away.
    """
    family: Family = "same" if can_refit else "challenger"
    kinds = _variants_by_kind(subject, family, drivers, proxies)
    if train_with_groups:
        kinds = _variants_with_groups(subject, family) + kinds
    distinct = {}
    for turn in zip_longest(*kinds):
        for variant in turn:
            if variant is not None and len(variant.dropped) < len(drivers):
                distinct[identity(variant)] = variant
    protected = tuple(subject.schema.names[index] for index in sorted(subject.protected_indices))
    return [
        variant.model_copy(update={"dropped": protected + variant.dropped})
        for variant in distinct.values()
    ]


def identity(variant: Variant) -> tuple[object, ...]:
    """A key that is equal for variants which make the same model."""
    features = [frozenset(getattr(variant, way)) for way in ("dropped", *BLUNTINGS)]
    settings = frozenset(variant.settings.items())
    return variant.family, *features, settings, variant.reweighting, variant.penalty


def _variants_with_groups(subject: Subject, family: Family) -> list[list[Variant]]:
    """A list of strengths for each way to train with the groups that the model allows."""
    assert subject.model is not None
    kinds = []
    if family == "same":
        estimator = unfitted_copy(subject.model)
        if takes_penalty(estimator) and len(subject.rule.classes) == 2:
            kinds.append([Variant(penalty=strength) for strength in _PENALTIES])
        if not takes_weights(estimator):
            family = "challenger"
    kinds.append([Variant(family=family, reweighting=strength) for strength in _REWEIGHTINGS])
    return kinds


def _variants_by_kind(
    subject: Subject, family: Family, drivers: Sequence[str], proxies: Sequence[str]
) -> list[list[Variant]]:
    """A list of variants for each kind of change, the most promising first."""
    assert subject.model is not None
    # No driver, the first, the first two, and so on.
    leading = [tuple(drivers[:size]) for size in range(min(len(drivers), 7))]
    other_settings = _other_settings(subject.model) if family == "same" else []

    without_one = [Variant(family=family, dropped=(name,)) for name in drivers[:12]]
    is_plain_copy_new = family != "same" or subject.protected_indices
    without_leading = [
        Variant(family=family, dropped=names) for names in leading if names or is_plain_copy_new
    ]
    # Once a driver is gone, a refitted model tends to lean on a proxy in its place.
    without_proxies = []
    for driver_count, proxy_count in product((1, 2), (1, 2, 3)):
        with_repeats = [*drivers[:driver_count], *proxies[:proxy_count]]
        without_proxies.append(Variant(family=family, dropped=tuple(dict.fromkeys(with_repeats))))
    blunted = [
        Variant.model_validate({"family": family, way: (name,)})
        for name, (way, step_for) in product(drivers[:10], BLUNTINGS.items())
        if step_for(subject, name) is not None
    ]
    coarsened = [variant for variant in blunted if variant.coarsened]
    capped_or_banded = [variant for variant in blunted if not variant.coarsened]
    retuned = [
        Variant(dropped=names, settings=settings)
        for names, settings in product(leading[:4], other_settings)
    ]
    simpler = [
        Variant(family=other, dropped=names)
        for names, other in product(leading[:4], _SIMPLER_FAMILIES)
    ]
    without_several = [
        Variant(family=family, dropped=names)
        for size in (2, 3)
        for names in combinations(drivers[:8], size)
    ]
    return [
        without_one,
        without_leading,
        without_proxies,
        coarsened,
        retuned,
        capped_or_banded,
        simpler,
        without_several,
    ]


def _other_settings(model: Model) -> list[dict[str, int | float]]:
    """Changes to the model's parameters that are worth trying, each to one parameter."""
    changes = []
    for key, value in unfitted_copy(model).get_params().items():
        name = key.split("__")[-1]
        if name not in _SETTINGS:
            continue
        may_be_unset = name.endswith(("depth", "lambda"))
        if isinstance(value, int | float) or (value is None and may_be_unset):
            changes += [{key: other} for other in _SETTINGS[name](value)]
    return changes
