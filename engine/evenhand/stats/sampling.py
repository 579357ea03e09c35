"""Samples of rows that keep small groups' precision and can be weighted back."""

from collections.abc import Sequence

import numpy as np

from evenhand.records import Bools, Floats, Ints


def stratified_sample(
    strata: Sequence[Ints], size: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Pick `size` rows, and give each the inverse of its chance of being picked.

    Each array in `strata` partitions the same rows. A row's chance follows the smallest part
    that it belongs to, so parts get about equal numbers of rows and small ones are taken whole.
    """
    total = len(strata[0])
    if total <= size:
        return np.arange(total), np.ones(total)
    chance, certain = _chances(strata, size)
    # Systematic sampling along the sorted strata gives each its share almost exactly.
    order = np.lexsort([rng.random(total), *strata])
    candidates = order[~certain[order]]
    marks = rng.random() + np.arange(size - certain.sum())
    hits = np.searchsorted(np.cumsum(chance[candidates]), marks, side="right")
    # Rounding can put the last mark past the end.
    drawn = candidates[np.minimum(hits, len(candidates) - 1)]
    rows = np.union1d(np.flatnonzero(certain), drawn)
    weights = np.where(certain, 1.0, 1 / np.maximum(chance, 1e-300))
    return rows, weights[rows]


def _chances(strata: Sequence[Ints], size: int) -> tuple[Floats, Bools]:
    """Each row's chance of being picked, and the rows that are certain to be.

    A row whose chance reaches 1 is certain, and the others share what is left of `size`.
    """
    part_sizes = [np.bincount(parts)[parts] for parts in strata]
    need = 1 / np.min(part_sizes, axis=0)
    certain = np.zeros(len(need), dtype=bool)
    while True:
        chance = need * (size - certain.sum()) / need[~certain].sum()
        newly_certain = ~certain & (chance >= 1)
        if not newly_certain.any():
            return chance, certain
        certain |= newly_certain
