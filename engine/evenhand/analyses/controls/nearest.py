"""For each query, the nearest point that is no higher in any coordinate, by a k-d tree."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evenhand.records import Floats, Ints
from evenhand.runtime.kernels import inner, kernel

_LEAF_POINTS = 24
_MAX_DEPTH = 64


class _Waiting(NamedTuple):
    """A stack of the nodes still to visit, each with its least distance from the query."""

    nodes: Ints
    distances: Floats


def nearest_below(points: Floats, queries: Floats) -> Ints:
    """Give each query the position of its point, or -1 where it has none."""
    if len(points) == 0:
        return np.full(len(queries), -1)
    order, edges = _halved(points)
    points = np.ascontiguousarray(points[order])
    lows = _bounds(points, edges, np.minimum)
    highs = _bounds(points, edges, np.maximum)
    # Queries that lie together visit the same nodes, which then stay in the processor's cache.
    turns, _ = _halved(queries)
    stack = _Waiting(np.empty(_MAX_DEPTH, dtype=np.int64), np.empty(_MAX_DEPTH))
    found_in_turn = np.full(len(queries), -1)
    _search(points, edges, lows, highs, np.ascontiguousarray(queries[turns]), stack, found_in_turn)
    found = np.empty_like(found_in_turn)
    found[turns] = found_in_turn
    return np.where(found < 0, -1, order[found])


def _halved(points: Floats) -> tuple[Ints, Ints]:
    """Order the points by halving them again and again. Also gives where each leaf starts."""
    order = np.arange(len(points))
    edges = [0, len(points)]
    for _ in range(math.ceil(math.log2(max(len(points) / _LEAF_POINTS, 1)))):
        middles = []
        for start, end in pairwise(edges):
            part = points[order[start:end]]
            half = len(part) // 2
            widest = part[:, part.var(axis=0).argmax()]
            order[start:end] = order[start:end][np.argsort(widest, kind="stable")]
            middles.append(start + half)
        edges = sorted(edges + middles)
    return order, np.array(edges)


def _bounds(points: Floats, edges: Ints, extreme: np.ufunc) -> Floats:
    """One corner of each node's box. Node 1 is the root, and node n has 2n and 2n + 1 below it."""
    levels = [extreme.reduceat(points, edges[:-1])]
    while len(levels[0]) > 1:
        levels.insert(0, extreme(levels[0][::2], levels[0][1::2]))
    return np.vstack([levels[0], *levels])


@inner
def _distance(query: Floats, lows: Floats, highs: Floats, at: int) -> float:
    """The least squared distance to the part of a box that is no higher than the query."""
    total = 0.0
    is_above = False
    for axis in range(len(query)):
        is_above |= lows[at, axis] > query[axis]
        total += max(query[axis] - highs[at, axis], 0.0) ** 2
    return np.inf if is_above else total


@kernel
def _search(
    points: Floats,
    edges: Ints,
    lows: Floats,
    highs: Floats,
    queries: Floats,
    stack: _Waiting,
    found: Ints,
) -> None:
    """Write to `found` the point of each query that has one."""
    leaves = len(edges) - 1
    nodes, distances = stack
    for position in range(len(queries)):
        query = queries[position]
        best = np.inf
        nodes[0] = 1
        distances[0] = 0.0
        waiting = 1
        while waiting:
            waiting -= 1
            node = nodes[waiting]
            if distances[waiting] >= best:
                continue
            if node >= leaves:
                for point in range(edges[node - leaves], edges[node - leaves + 1]):
                    distance = _distance(query, points, points, point)
                    if distance < best:
                        best = distance
                        found[position] = point
                continue
            left = _distance(query, lows, highs, 2 * node)
            right = _distance(query, lows, highs, 2 * node + 1)
            # The nearer child goes on top.
            nodes[waiting] = 2 * node + (left <= right)
            nodes[waiting + 1] = 2 * node + (left > right)
            distances[waiting] = max(left, right)
            distances[waiting + 1] = min(left, right)
            waiting += 2
