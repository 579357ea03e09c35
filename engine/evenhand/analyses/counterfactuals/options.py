"""Several options for one goal, each the nearest that leaves out part of every earlier one.

An option that only added a change to an earlier one would be no real alternative. So once a set of
features is used, the search splits into one branch for each of them, with that feature frozen.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from evenhand.analyses.counterfactuals.exact import Incumbents
from evenhand.records import Floats, Ints
from evenhand.search.space import Rows, changed

# Rounds of searches for each option. More are needed only when branches keep reusing earlier sets.
_ROUNDS = 3


@dataclass(frozen=True)
class Option:
    """A row that meets a goal, and the features that moved. The cost is infinite if none does."""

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
            reused = self._reused_features(nearest)
            if reused is None:
                bound = min(branch.lower_bound for branch in self.branches.values())
                self.options.append(replace(nearest, lower_bound=bound))
                continue
            del self.branches[frozen]
            narrower = [frozen | {feature} for feature in sorted(reused)]
            untried = [branch for branch in narrower if branch not in self.tried]
            self.tried.update(untried)
            if untried:
                return untried
        return []

    def _reused_features(self, candidate: Option) -> frozenset[int] | None:
        """The features of the first option whose every feature the candidate moves too."""
        for option in self.options:
            if option.moved <= candidate.moved:
                return option.moved
        return None

    def in_order(self) -> list[Option]:
        """The options, nearest first.

        A later option can beat an unproved one. Then only the first option's bound holds for all,
        and an option that merely adds changes to a nearer one is dropped.
        """
        ordered = sorted(self.options, key=lambda option: option.cost)
        is_proved = all(option.lower_bound == option.cost for option in ordered)
        was_in_order = all(earlier.cost <= later.cost for earlier, later in pairwise(self.options))
        if is_proved or was_in_order:
            return ordered
        kept: list[Option] = []
        for option in ordered:
            if not any(earlier.moved <= option.moved for earlier in kept):
                kept.append(replace(option, lower_bound=self.options[0].lower_bound))
        return kept


def find_options(
    rows: Rows, count: int, search: Callable[[Rows, Ints], Incumbents]
) -> list[list[Option]]:
    """Find up to `count` options for each goal. One with no way out gets one of infinite cost.

    `search` takes rows and the goal of each.
    """
    choices = [_Choices() for _ in rows.origin]
    # The branches to search, each as its goal and the features that it freezes.
    pending = [(goal, frozenset[int]()) for goal in range(len(choices))]
    for _ in range(_ROUNDS * count):
        goals = np.array([goal for goal, _ in pending], dtype=np.int64)
        limited = rows.take(goals)
        for branch, (_, frozen) in enumerate(pending):
            if frozen:
                limited.low[branch, list(frozen)] = np.inf
                limited.high[branch, list(frozen)] = -np.inf

        nearest = search(limited, goals)
        is_moved = changed(limited.origin, nearest.best)
        for branch, (goal, frozen) in enumerate(pending):
            choices[goal].branches[frozen] = Option(
                row=nearest.best[branch],
                cost=float(nearest.cost[branch]),
                lower_bound=float(nearest.lower_bound[branch]),
                moved=frozenset(np.flatnonzero(is_moved[branch]).tolist()),
            )

        searched = dict.fromkeys(goals.tolist())
        pending = [(goal, frozen) for goal in searched for frozen in choices[goal].advance(count)]
        if not pending:
            break
    return [of_goal.in_order() for of_goal in choices]
