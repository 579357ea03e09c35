"""Several options for one goal, each the nearest that leaves out part of every earlier one.

An option that only added a change to an earlier one would be no real alternative. So once a set of
features is used, the search splits into one branch for each of them, with that feature frozen.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from evenhand.analyses.counterfactuals.exact import Incumbents
from evenhand.records import Floats, Ints
from evenhand.search.space import Rows, changed

# Rounds of searches for each option. More are needed only when branches keep reusing earlier sets.
_ROUNDS = 3


@dataclass(frozen=True)
class Option:
    row: Floats
    cost: float
    lower_bound: float
    moved: frozenset[int]


@dataclass
class _Choices:
    """One goal's options so far, and its branches by the features that they freeze."""

    options: list[Option] = field(default_factory=list)
    branches: dict[frozenset[int], Option] = field(default_factory=dict)
    tried: set[frozenset[int]] = field(default_factory=set)

    def advance(self, count: int) -> list[frozenset[int]]:
        """Take options until some branches have to be searched, and return those."""
        while len(self.options) < count and self.branches:
            frozen = min(self.branches, key=lambda key: self.branches[key].cost)
            nearest = self.branches[frozen]
            if nearest.cost == math.inf and self.options:
                break
            used = next((o.moved for o in self.options if o.moved <= nearest.moved), None)
            if used is None:
                bound = min(branch.lower_bound for branch in self.branches.values())
                self.options.append(replace(nearest, lower_bound=bound))
                continue
            del self.branches[frozen]
            fresh = [frozen | {feature} for feature in sorted(used)]
            fresh = [branch for branch in fresh if branch not in self.tried]
            self.tried.update(fresh)
            if fresh:
                return fresh
        return []

    def in_order(self) -> list[Option]:
        """An unproved option can be beaten by a later one, which then leads."""
        ordered = sorted(self.options, key=lambda option: option.cost)
        is_proved = all(option.lower_bound == option.cost for option in ordered)
        if is_proved or all(one is other for one, other in zip(ordered, self.options, strict=True)):
            return ordered
        kept: list[Option] = []
        for option in ordered:
            if not any(earlier.moved <= option.moved for earlier in kept):
                kept.append(replace(option, lower_bound=self.options[0].lower_bound))
        return kept


def find_options(
    rows: Rows, count: int, search: Callable[[Rows, Ints], Incumbents]
) -> list[list[Option]]:
    """`search` takes rows and the goal of each. A goal with no way out has one endless option."""
    choices = [_Choices() for _ in rows.origin]
    wanted = [(goal, frozenset[int]()) for goal in range(len(choices))]
    for _ in range(_ROUNDS * count):
        goals = np.array([goal for goal, _ in wanted], dtype=np.int64)
        limited = rows.take(goals)
        for place, (_, frozen) in enumerate(wanted):
            if frozen:
                limited.low[place, list(frozen)], limited.high[place, list(frozen)] = (
                    np.inf,
                    -np.inf,
                )
        found = search(limited, goals)
        for place, moved in enumerate(changed(limited.origin, found.best)):
            goal, frozen = wanted[place]
            features = frozenset(np.flatnonzero(moved).tolist())
            figures = float(found.cost[place]), float(found.lower_bound[place])
            choices[goal].branches[frozen] = Option(found.best[place], *figures, features)
        waiting = dict.fromkeys(goals.tolist())
        wanted = [(goal, frozen) for goal in waiting for frozen in choices[goal].advance(count)]
        if not wanted:
            break
    return [one.in_order() for one in choices]
