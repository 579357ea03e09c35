"""Made-up rows on which a lowered form is most likely to differ from the real model."""

from collections.abc import Iterator

import numpy as np

from evenhand.exact.cell_sets import word_count
from evenhand.exact.form import (
    FARTHEST,
    MISSING_CELL,
    NO_LEAF,
    Cells,
    FeatureSum,
    Lowered,
    Trees,
    TreeSum,
)
from evenhand.records import Floats, Ints
from evenhand.stats.randomness import stream

DATA_ROWS = 5000
_MIN_EDGES = 500
_MAX_EDGES = 20_000
_MAX_BRANCHES = 3000
# How far through a test's cells its trial values lie. The second gives way to a missing value.
_SHARES = np.linspace(0, 1, 6)
_MISSING_SHARE = 1
_LEAVES_A_BATCH = 2000
_SUM_ROWS = 500


def trial_rows(lowered: Lowered, rows: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Batches of rows, with their raw scores: from the data, at thresholds, and in every leaf."""
    rng = stream(0, "trial rows")
    data_rows = rows[rng.permutation(len(rows))[:DATA_ROWS]]
    batch = np.vstack([data_rows, _edges(lowered, rows, rng)])
    body = lowered.body
    if isinstance(body, FeatureSum):
        batch = np.vstack([batch, _along_the_link(lowered, body, rows, rng)])
        yield batch, lowered.raw(batch)
        return
    placer = _LeafPlacer(lowered, body, rows, rng)
    # A small model gets many rows in each leaf.
    leaves = np.resize(rng.permutation(len(body.values)), _LEAVES_A_BATCH)
    batch = np.vstack([batch, placer.beside_splits(), placer.in_leaves(leaves)])
    is_reached = np.zeros(len(body.values), dtype=bool)
    while len(batch):
        totals, visits = body.walk(lowered.locate(batch))
        yield batch, lowered.base + totals
        is_reached |= visits > 0
        leaves = rng.permutation(np.flatnonzero(~is_reached))[:_LEAVES_A_BATCH]
        # Each leaf gets one try, so that the batches come to an end.
        is_reached[leaves] = True
        batch = placer.in_leaves(leaves)


def _draw(rows: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Copies of rows that are drawn with replacement."""
    return rows[rng.integers(len(rows), size=count)]


def _edges(lowered: Lowered, rows: Floats, rng: np.random.Generator) -> Floats:
    """Rows of the data with some features moved to the ends of their cells."""
    edges = []
    for cells in lowered.cells:
        values = np.r_[cells.starts, cells.ends]
        # The far ends of an unbounded range overflow, and no threshold stands there.
        values = values[np.abs(values) <= FARTHEST]
        if cells.has_missing:
            values = np.append(values, np.nan)
        edges.append(rng.permutation(values)[:_MAX_EDGES])
    # Each feature is moved in half of the rows.
    placed = _draw(rows, 2 * max(_MIN_EDGES, *map(len, edges)), rng)
    for feature, values in enumerate(edges):
        if len(values):
            chosen = rng.permutation(len(placed))[: len(placed) // 2]
            placed[chosen, feature] = np.resize(values, len(chosen))
    return placed


def _along_the_link(
    lowered: Lowered, body: FeatureSum, rows: Floats, rng: np.random.Generator
) -> Floats:
    """Rows whose scores spread from the data's out to the least and the greatest possible."""
    placed = _draw(rows, _SUM_ROWS, rng)
    # Each row pushes one score, up or down.
    scores = rng.integers(len(lowered.base), size=_SUM_ROWS)
    signs = rng.choice([-1.0, 1.0], _SUM_ROWS)
    # How far each row's numbers go, in units of the score.
    reach = 10 ** rng.uniform(-2, 4, _SUM_ROWS)
    for feature, cells in enumerate(lowered.cells):
        slopes = body.slopes[feature, scores]
        if len(cells.starts) > 1:
            terms = body.tables[feature][1:] + cells.starts[:, None] * body.slopes[feature]
            highest = terms.argmax(axis=0)[scores]
            lowest = terms.argmin(axis=0)[scores]
            extremes = cells.starts[np.where(signs > 0, highest, lowest)]
            placed[:, feature] = np.where(reach > 1, extremes, placed[:, feature])
        elif slopes.all():
            moves = np.round(signs * reach / slopes)
            placed[:, feature] = (placed[:, feature] + moves).clip(cells.starts[0], cells.ends[0])
    return placed


class _LeafPlacer:
    """Moves rows of the data into chosen leaves."""

    def __init__(
        self, lowered: Lowered, body: TreeSum, rows: Floats, rng: np.random.Generator
    ) -> None:
        self._trees = body.trees
        self._rows = rows
        self._rng = rng
        self._values = _values_that_pass(lowered, body.trees)

    def in_leaves(self, leaves: Ints) -> Floats:
        """A row in each leaf."""
        placed = _draw(self._rows, len(leaves), self._rng)
        for feature, tests in enumerate(self._trees.leaf_tests[:, leaves]):
            choices = self._rng.integers(len(_SHARES), size=len(leaves))
            # A feature that the leaf does not test is sometimes moved too, in case it should.
            is_tested = tests != feature
            is_moved = is_tested | (self._rng.random(len(leaves)) < 0.5)
            placed[is_moved, feature] = self._values[tests, choices][is_moved]
        return placed

    def beside_splits(self) -> Floats:
        """Rows that come to a split and take a branch: only just, well inside, or as missing."""
        trees = self._trees
        branches = self._rng.permutation(np.flatnonzero(trees.node_depth > 0))[:_MAX_BRANCHES]
        leaf_nodes = np.flatnonzero(trees.node_leaf != NO_LEAF)
        # In pre-order, the next leaf lies below the branch.
        below = self.in_leaves(np.searchsorted(leaf_nodes, branches))
        tests = trees.node_test[branches]
        placed = np.repeat(below, len(_SHARES), axis=0)
        features = np.repeat(trees.test_feature[tests], len(_SHARES))
        placed[np.arange(len(placed)), features] = self._values[tests].ravel()
        return placed


def _values_that_pass(lowered: Lowered, trees: Trees) -> Floats:
    """Values that pass each test, from least to greatest. One is missing if that passes too."""
    values = np.full((len(trees.test_feature), len(_SHARES)), np.nan)
    by_mask = np.argsort(trees.test_mask, kind="stable").astype(np.int32)
    _, starts = np.unique(trees.test_mask[by_mask], return_index=True)
    for tests in np.split(by_mask, starts[1:]):
        cells = lowered.cells[trees.test_feature[tests[0]]]
        words = trees.mask_words[trees.test_mask[tests[0]] :][: word_count(len(cells))]
        bits = np.unpackbits(words.view(np.uint8), bitorder="little")
        in_mask = np.flatnonzero(bits[MISSING_CELL + 1 :]) + MISSING_CELL + 1
        if len(in_mask):
            first = np.searchsorted(in_mask, trees.test_first[tests])[:, None]
            last = np.searchsorted(in_mask, trees.test_last[tests])[:, None]
            chosen = in_mask[first + np.rint(_SHARES * (last - first)).astype(int)]
            values[tests] = _spread_over(cells, chosen)
        if bits[MISSING_CELL]:
            values[tests, _MISSING_SHARE] = np.nan
    return values


def _spread_over(cells: Cells, chosen: Ints) -> Floats:
    """A value at each share of the way through the chosen cells, which are by test and share."""
    starts = cells.starts[chosen - 1]
    ends = cells.ends[chosen - 1]
    # Whole numbers are values of any feature that was not tried value by value.
    inside = starts if cells.is_grid_only else np.rint(starts + _SHARES * (ends - starts))
    return np.column_stack([starts[:, 0], inside.clip(starts, ends)[:, 1:-1], ends[:, -1]])
