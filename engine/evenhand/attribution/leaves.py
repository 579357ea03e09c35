"""Exact Shapley values of single leaves, from the patterns of their tests that rows pass.

A leaf tests some features, and a row's pattern has a bit for each test that it passes. A mix of the
row and a background row reaches the leaf if it takes from the row every feature that the background
row fails, and none that the row fails. So only patterns matter, and the background's are counted
once for all rows (Nadel and Wettenstein's Woodelf).
"""

from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

from evenhand.exact.cell_sets import WORD_BITS
from evenhand.exact.form import Indices, Trees, passes
from evenhand.records import Floats
from evenhand.runtime.kernels import kernel

Patterns: TypeAlias = NDArray[np.uint64]
MOST_TESTS = WORD_BITS - 1
_BITS_AT_ONCE = 4
_PAIRS_AT_ONCE = 100_000


class Leaves(NamedTuple):
    """Leaves that each test the same number of features."""

    # By leaf and bit of the pattern.
    tests: Indices
    features: Indices
    values: Floats


def patterns_of(trees: Trees, leaves: Leaves, cells: Indices) -> Patterns:
    """The pattern by leaf and row. `cells` are by feature and row."""
    patterns = np.zeros((len(leaves.values), cells.shape[1]), dtype=np.uint64)
    _set_passed_bits(trees, leaves.tests, cells, patterns)
    return patterns


@kernel
def _set_passed_bits(trees: Trees, tests: Indices, cells: Indices, patterns: Patterns) -> None:
    for leaf in range(tests.shape[0]):
        for bit in range(tests.shape[1]):
            test = tests[leaf, bit]
            feature = trees.test_feature[test]
            for row in range(cells.shape[1]):
                is_passed = passes(trees, test, cells[feature, row])
                patterns[leaf, row] |= np.uint64(is_passed) << np.uint64(bit)


def add_by_tables(leaves: Leaves, rows: Patterns, background: Patterns, parts: Floats) -> None:
    """Add the leaves' Shapley values to `parts`, by feature and row, from tables of all patterns.

    A set of features that the row passes is worth the leaf's value times the share of the
    background that fails no test outside it. Any other set is worth nothing. So a feature's value
    is what all features get alike, less a weighted sum over the passed sets that lack the feature.
    """
    leaf_count, depth = leaves.tests.shape
    all_passed = (1 << depth) - 1
    offsets = (all_passed + 1) * np.arange(leaf_count)[:, None]
    failures = (all_passed + offsets) - background.view(np.int64)
    counts = np.zeros((leaf_count, all_passed + 1))
    np.add.at(counts.ravel(), failures.ravel(), 1.0)
    table = _weighted_sums(counts, depth)
    table *= leaves.values[:, None] / background.shape[1]

    share_in_leaf = counts[:, :1] / background.shape[1]
    totals = leaves.values[:, None] * ((rows == all_passed) - share_in_leaf)
    _add_from_table(leaves.features, rows, table, totals, parts)


@kernel
def _add_from_table(
    features: Indices, patterns: Patterns, table: Floats, totals: Floats, parts: Floats
) -> None:
    """Take each feature's own sum away, and give all alike what makes them add up to `totals`."""
    depth = features.shape[1]
    for leaf in range(features.shape[0]):
        for bit in range(depth):
            feature = features[leaf, bit]
            others = ~(np.uint64(1) << np.uint64(bit))
            for row in range(patterns.shape[1]):
                without_feature = table[leaf, patterns[leaf, row] & others]
                parts[feature, row] -= without_feature
                totals[leaf, row] += without_feature
        share = 1 / depth
        for bit in range(depth):
            feature = features[leaf, bit]
            for row in range(patterns.shape[1]):
                parts[feature, row] += share * totals[leaf, row]


def _weighted_sums(counts: Floats, depth: int) -> Floats:
    """By leaf and set: the sum over its subsets, weighted, of the counts within each subset.

    Each product sums over the subsets of a few bits, and turns those bits to the other end of the
    table, so that the next few come up.
    """
    steps = [min(_BITS_AT_ONCE, depth - done) for done in range(0, depth, _BITS_AT_ONCE)]
    table = counts
    for bits in steps:
        table = _holds(bits) @ table.reshape(-1, 1 << bits).T
    table = table.reshape(1 << depth, -1)
    table *= _shapley_weights(depth)[:, None]
    for bits in steps:
        table = table.reshape(1 << bits, -1).T @ _holds(bits).T
    return table.reshape(counts.shape)


@lru_cache(maxsize=1)
def _shapley_weights(depth: int) -> Floats:
    """By set, its weight for a feature inside it plus its weight against a feature outside it."""
    by_size = 1 / (depth * special.comb(depth - 1, np.arange(depth)))
    inside = np.r_[0, by_size]
    outside = np.r_[by_size, 0]
    return np.asarray((inside + outside)[_set_sizes(depth)])


def _set_sizes(depth: int) -> NDArray[np.uint8]:
    """The number of bits in each pattern."""
    if depth == 0:
        return np.zeros(1, dtype=np.uint8)
    without_top_bit = _set_sizes(depth - 1)
    return np.concatenate([without_top_bit, without_top_bit + 1])


@cache
def _holds(bits: int) -> Floats:
    """By two sets, 1 if the first holds all of the second."""
    sets = np.arange(1 << bits)
    return np.asarray(sets[:, None] & sets == sets, dtype=float)


def add_by_pairs(leaves: Leaves, rows: Patterns, background: Patterns, parts: Floats) -> None:
    """Add the same values from the pairs of patterns that occur, which are fewer in a deep leaf."""
    depth = leaves.tests.shape[1]
    for leaf, value in enumerate(leaves.values):
        distinct, place_of_row = np.unique(rows[leaf], return_inverse=True)
        by_pattern = value * _parts_of_patterns(distinct, background[leaf], depth)
        for feature, feature_parts in zip(leaves.features[leaf], by_pattern.T, strict=True):
            parts[feature] += feature_parts[place_of_row]


def _parts_of_patterns(patterns: Patterns, background: Patterns, depth: int) -> Floats:
    """The Shapley values, by pattern and bit, of a leaf whose value is 1.

    A pair counts if no test is failed by both. Then the leaf is reached in those orders that bring
    all of the background's failures before any of the row's. The former share the gain equally,
    and the latter the loss.
    """
    others, counts = np.unique(background, return_counts=True)
    shares = counts / len(background)
    own_failures = _failures(patterns, depth)
    other_failures = _failures(others, depth)
    own_sizes = own_failures.sum(axis=1)
    other_sizes = other_failures.sum(axis=1)
    gain_shares = other_failures * (shares / other_sizes.clip(min=1))[:, None]
    loss_shares = own_failures / own_sizes.clip(min=1)[:, None]
    chance_by_own_size = _chances_of_order(depth)[:, other_sizes]

    all_passed = np.uint64((1 << depth) - 1)
    parts = np.empty(own_failures.shape)
    step = max(_PAIRS_AT_ONCE // len(others), 1)
    for start in range(0, len(patterns), step):
        some = slice(start, start + step)
        chances = chance_by_own_size[own_sizes[some]]
        chances *= (patterns[some, None] | others) == all_passed
        parts[some] = chances @ gain_shares - (chances @ shares)[:, None] * loss_shares[some]
    return parts


def _failures(patterns: Patterns, depth: int) -> NDArray[np.bool_]:
    """By pattern and bit, whether the test is failed."""
    bits = np.uint64(1) << np.arange(depth, dtype=np.uint64)
    return np.asarray(patterns[:, None] & bits == 0)


@cache
def _chances_of_order(depth: int) -> Floats:
    """By the sizes of two sets, the chance that a random order has all of one before the other."""
    sizes = np.arange(depth + 1)
    return np.asarray(1 / special.comb(sizes[:, None] + sizes, sizes))
