"""Veritas and a plain z3 encoding. Each returns a function that gives a rule's verdict."""

import math
from collections import deque

import z3

from benchmarks.rules import Between
from benchmarks.setups import whole_number_trees

SECONDS_A_RULE = 30
# Veritas accepts a sum that equals its bound, and a forest whose votes tie at 0 declines.
LEAST_APPROVAL = 1e-6


class PlainModel:
    """Trees over whole numbers and then one-hot columns, whose sum is above 0 for an approval."""

    def __init__(self, setup):
        self.trees = list(whole_number_trees(setup))
        for tree in self.trees:
            tree["score"] = [good - bad for [(bad, good)] in tree["value"]]
        self.numeric = setup.numeric
        self.low = setup.low.tolist()
        self.span = setup.span.tolist()
        # By category, the column of each of its values.
        self.one_hot = {}
        self.column_count = len(self.numeric)
        for name, values in setup.categories.items():
            columns = enumerate(values, start=self.column_count)
            self.one_hot[name] = {value: column for column, value in columns}
            self.column_count += len(values)

    def limits(self, rule):
        """The least and greatest value of each column under the rule's conditions."""
        box = [(0, span) for span in self.span]
        box += [(0, 1)] * (self.column_count - len(self.numeric))
        for condition in rule:
            if isinstance(condition, Between):
                column = self.numeric.index(condition.name)
                box[column] = (condition.low - self.low[column], condition.high - self.low[column])
            else:
                for value, column in self.one_hot[condition.name].items():
                    if value not in condition.values:
                        box[column] = (0, 0)
        return box


def veritas_prover(setup):
    import veritas

    model = PlainModel(setup)
    ensemble = veritas.AddTree(1, veritas.AddTreeType.REGR)
    for columns in model.one_hot.values():
        _penalise_all_but_one(ensemble.add_tree(), list(columns.values()))
    for tree in model.trees:
        _copy_tree(tree, ensemble.add_tree())

    def verdict(rule):
        config = veritas.Config(veritas.HeuristicType.MAX_OUTPUT)
        config.ignore_state_when_worse_than = LEAST_APPROVAL
        config.stop_when_atleast_bound_better_than = LEAST_APPROVAL
        # Any violation will do, and a wide focus finds one far sooner than the default.
        config.focal_eps = 0.1
        config.max_focal_size = 10_000
        config.max_memory = 4 * 10**9
        box = [
            (column, veritas.Interval(least - 0.25, greatest + 0.25))
            for column, (least, greatest) in enumerate(model.limits(rule))
        ]
        search = config.get_search(ensemble, box)
        while True:
            reason = search.steps(100)
            if search.num_solutions():
                return "violated"
            if reason == veritas.StopReason.NO_MORE_OPEN:
                return "proved"
            if reason != veritas.StopReason.NONE or search.time_since_start() > SECONDS_A_RULE:
                return "unknown"

    return verdict


def _copy_tree(source, target):
    """Build one of a plain model's trees in an empty Veritas tree."""
    waiting = deque([(0, target.root())])
    while waiting:
        node, copy = waiting.popleft()
        if source["feature"][node] < 0:
            target.set_leaf_value(copy, 0, source["score"][node])
        else:
            target.split(copy, source["feature"][node], source["threshold"][node])
            waiting.append((source["children_left"][node], target.left(copy)))
            waiting.append((source["children_right"][node], target.right(copy)))


def _penalise_all_but_one(tree, columns):
    """Build a tree that sinks every row without exactly one 1 in these columns.

    Veritas has no one-hot constraint.
    """
    waiting = deque([(tree.root(), 0, 0)])
    while waiting:
        node, depth, ones = waiting.popleft()
        if depth == len(columns) or ones > 1:
            tree.set_leaf_value(node, 0, 0 if ones == 1 else -1e6)
        else:
            tree.split(node, columns[depth], 0.5)
            waiting.append((tree.left(node), depth + 1, ones))
            waiting.append((tree.right(node), depth + 1, ones + 1))


def z3_prover(setup):
    model = PlainModel(setup)
    numbers = z3.IntVector("x", len(model.numeric))
    flags = z3.BoolVector("b", model.column_count - len(numbers))
    variables = [*numbers, *flags]

    def score(tree, node):
        column = tree["feature"][node]
        if column < 0:
            return z3.RealVal(f"{tree['score'][node]:.9f}")
        if column < len(numbers):
            goes_left = variables[column] <= math.floor(tree["threshold"][node])
        else:
            goes_left = z3.Not(variables[column])
        left = score(tree, tree["children_left"][node])
        right = score(tree, tree["children_right"][node])
        return z3.If(goes_left, left, right)

    is_approved = z3.Sum([score(tree, 0) for tree in model.trees]) > 0
    facts = [is_approved]
    for columns in model.one_hot.values():
        weighted_flags = [(variables[column], 1) for column in columns.values()]
        facts.append(z3.PbEq(weighted_flags, 1))

    def verdict(rule):
        solver = z3.Solver()
        solver.set(timeout=1000 * SECONDS_A_RULE)
        solver.add(*facts)
        for variable, (least, greatest) in zip(variables, model.limits(rule), strict=True):
            if z3.is_int(variable):
                solver.add(z3.And(least <= variable, variable <= greatest))
            elif greatest == 0:
                solver.add(z3.Not(variable))
        return {"sat": "violated", "unsat": "proved"}.get(str(solver.check()), "unknown")

    return verdict
