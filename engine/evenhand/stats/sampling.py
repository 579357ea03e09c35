"""Samples of rows that keep small groups' precision and can be weighted back."""

from collections.abc import Sequence

import numpy as np

from evenhand.records import Floats, Ints


def stratified_sample(
    strata: Sequence[Ints], size: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Pick `size` positions, and give each the inverse of its chance of being picked.

    Each array in `strata` partitions the same rows. A row's chance follows the smallest part
    that it belongs to, so parts get about equal numbers of rows and small ones are taken whole.
    """
    total = len(strata[0])
    if total <= size:
        return np.arange(total), np.ones(total)
    need = np.max([1 / np.bincount(parts)[parts] for parts in strata], axis=0)
    certain = np.zeros(total, dtype=bool)
    while True:
        chance = need * (size - certain.sum()) / need[~certain].sum()
        newly_certain = ~certain & (chance >= 1)
        if not newly_certain.any():
            break
        certain |= newly_certain
    # Systematic sampling along the sorted strata gives each its share almost exactly.
    order = np.lexsort([rng.random(total), *strata])
    order = order[~certain[order]]
    marks = rng.random() + np.arange(size - certain.sum())
    places = np.searchsorted(np.cumsum(chance[order]), marks, side="right")
    drawn = order[np.minimum(places, len(order) - 1)]
    rows = np.union1d(np.flatnonzero(certain), drawn)
    return rows, np.where(certain, 1.0, 1 / np.maximum(chance, 1e-300))[rows]
