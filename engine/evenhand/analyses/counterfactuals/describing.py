"""Solutions in the user's own columns and values."""

from collections.abc import Sequence
from typing import get_args

from evenhand.analyses.counterfactuals.results import Counterfactual, Direction, Status, Step
from evenhand.analyses.counterfactuals.solving import Solution
from evenhand.records import Floats, Scalar
from evenhand.search.goals import Goals, Oracle


def describe(
    oracle: Oracle, origin: Floats, goals: Goals, solutions: Sequence[Solution]
) -> tuple[Counterfactual, ...]:
    features, entries = oracle.schema.features, []
    outcomes = _outcomes(oracle, origin, solutions)
    for solution, outcome in zip(solutions, outcomes, strict=True):
        own, moves = origin[solution.goal], solution.moves.items()
        steps = [
            Step(
                feature=features[place].name,
                before=features[place].value(own[place]),
                after=features[place].value(value),
            )
            for place, value in moves
        ]
        changes = {
            column: cell
            for place, value in moves
            for column, cell in features[place].cells(value).items()
            if cell != features[place].cells(own[place])[column]
        }
        entries.append(
            Counterfactual(
                row=int(goals.row[solution.goal]),
                direction=get_args(Direction)[goals.direction[solution.goal]],
                status=_status(solution),
                option=solution.option,
                distance=solution.distance,
                lower_bound=solution.lower_bound,
                changes=changes,
                steps=tuple(steps),
                outcome=outcome if steps else None,
            )
        )
    return tuple(entries)


def _status(solution: Solution) -> Status:
    if solution.distance is None:
        return "impossible" if solution.lower_bound is None else "not_found"
    return "optimal" if solution.lower_bound == solution.distance else "found"


def _outcomes(oracle: Oracle, origin: Floats, solutions: Sequence[Solution]) -> list[Scalar | None]:
    rule = oracle.rule
    is_plain = rule.cut_off is not None or (len(rule.classes) == 2 and rule.has_approval)
    if not solutions or (is_plain and rule.task == "classification"):
        return [None] * len(solutions)
    rows = origin[[solution.goal for solution in solutions]]
    for row, solution in zip(rows, solutions, strict=True):
        row[list(solution.moves)] = list(solution.moves.values())
    reading = oracle.confirm(rows)
    if reading.predicted is not None:
        return [rule.classes[place] if place >= 0 else None for place in reading.predicted]
    assert reading.value is not None
    return list(reading.value.tolist())
