"""Veritas and a plain z3 encoding. Each returns a function that gives a rule's verdict."""

import math

import z3

from benchmarks.setups import whole_number_trees

SECONDS_A_RULE = 30


def plain_trees(setup):
    """Trees over whole numbers and one-hot columns, whose sum is above 0 for an approval."""
    names = setup.model[0].named_transformers_["remainder"]
    hot = [
        (name, value)
        for name, values in zip(names.feature_names_in_, names.categories_, strict=True)
        for value in values
    ]
    data = setup.frame[setup.numeric]
    low, span = data.min().to_numpy(), (data.max() - data.min()).to_numpy()
    trees = list(whole_number_trees(setup, low, span))
    for tree in trees:
        tree["score"] = [value[0][1] - value[0][0] for value in tree["value"]]
    return trees, hot, low, span


def limits(setup, rule, hot, low, span):
    """By column, its least and greatest value under the rule's conditions."""
    box = [[0, int(size)] for size in span] + [[0, 1] for _ in hot]
    for name, *values in rule:
        if name in setup.numeric:
            place = setup.numeric.index(name)
            box[place] = [int(value - low[place]) for value in values]
        for place, (column, value) in enumerate(hot, start=len(span)):
            if column == name and value not in values[0]:
                box[place] = [0, 0]
    return box


def one_hot_sets(hot, first):
    return [
        [at for at, (column, _) in enumerate(hot, first) if column == name] for name in dict(hot)
    ]


def veritas_prover(setup):
    import veritas

    trees, hot, low, span = plain_trees(setup)
    ensemble = veritas.AddTree(1, veritas.AddTreeType.REGR)
    for columns in one_hot_sets(hot, len(span)):
        _penalise_all_but_one(ensemble.add_tree(), columns)
    for tree in trees:
        built = ensemble.add_tree()
        waiting = [(0, built.root())]
        for ours, theirs in waiting:
            if tree["feature"][ours] < 0:
                built.set_leaf_value(theirs, 0, tree["score"][ours])
            else:
                built.split(theirs, tree["feature"][ours], tree["threshold"][ours])
                waiting += [
                    (tree["children_left"][ours], built.left(theirs)),
                    (tree["children_right"][ours], built.right(theirs)),
                ]

    def verdict(rule):
        config = veritas.Config(veritas.HeuristicType.MAX_OUTPUT)
        config.ignore_state_when_worse_than = config.stop_when_atleast_bound_better_than = 0.0
        # Any violation will do, and a wide focus finds one far sooner than the default.
        config.focal_eps, config.max_focal_size = 0.1, 10_000
        config.max_memory = 4 * 10**9
        box = [
            (at, veritas.Interval(a - 0.25, b + 0.25))
            for at, (a, b) in enumerate(limits(setup, rule, hot, low, span))
        ]
        search = config.get_search(ensemble, box)
        while (
            reason := search.steps(100)
        ) == veritas.StopReason.NONE and not search.num_solutions():
            if search.time_since_start() > SECONDS_A_RULE:
                return "unknown"
        if search.num_solutions():
            return "violated"
        return "proved" if reason == veritas.StopReason.NO_MORE_OPEN else "unknown"

    return verdict


def _penalise_all_but_one(tree, columns):
    """Veritas has no one-hot constraint, so a tree sinks every row without exactly one 1."""
    waiting = [(tree.root(), 0, 0)]
    for node, done, ones in waiting:
        if done == len(columns) or ones > 1:
            tree.set_leaf_value(node, 0, 0 if ones == 1 else -1e6)
        else:
            tree.split(node, columns[done], 0.5)
            waiting += [(tree.left(node), done + 1, ones), (tree.right(node), done + 1, ones + 1)]


def z3_prover(setup):
    trees, hot, low, span = plain_trees(setup)
    numbers, flags = z3.IntVector("x", len(span)), z3.BoolVector("b", len(hot))
    columns = [*numbers, *flags]

    def value(tree, node):
        place = tree["feature"][node]
        if place < 0:
            return z3.RealVal(f"{tree['score'][node]:.9f}")
        is_left = (
            columns[place] <= math.floor(tree["threshold"][node])
            if place < len(span)
            else z3.Not(columns[place])
        )
        return z3.If(
            is_left,
            value(tree, tree["children_left"][node]),
            value(tree, tree["children_right"][node]),
        )

    facts = [z3.Sum([value(tree, 0) for tree in trees]) > 0]
    facts += [
        z3.PbEq([(columns[at], 1) for at in places], 1) for places in one_hot_sets(hot, len(span))
    ]

    def verdict(rule):
        solver, box = z3.Solver(), limits(setup, rule, hot, low, span)
        solver.set(timeout=1000 * SECONDS_A_RULE)
        solver.add(
            *facts, *(z3.And(a <= x, x <= b) for x, (a, b) in zip(numbers, box, strict=False))
        )
        solver.add(
            *(
                z3.Not(flag)
                for flag, (_, most) in zip(flags, box[len(span) :], strict=True)
                if not most
            )
        )
        return {"sat": "violated", "unsat": "proved"}.get(str(solver.check()), "unknown")

    return verdict
