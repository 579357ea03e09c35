"""Solutions in the user's own columns and values."""

from collections.abc import Sequence
from typing import get_args

from evenhand.analyses.counterfactuals.results import Counterfactual, Direction, Status, Step
from evenhand.analyses.counterfactuals.solving import Solution
from evenhand.data.schema import Feature
from evenhand.records import Floats, Scalar
from evenhand.search.goals import Goals, Oracle


def describe(
    oracle: Oracle, origin: Floats, goals: Goals, solutions: Sequence[Solution]
) -> tuple[Counterfactual, ...]:
    """Turn each solution into a counterfactual. `origin` has a row for each goal."""
    features = oracle.schema.features
    outcomes = _outcomes(oracle, origin, solutions)
    entries = []
    for solution, outcome in zip(solutions, outcomes, strict=True):
        steps = []
        changes = {}
        for index, after in solution.moves.items():
            feature = features[index]
            before = origin[solution.goal, index]
            steps.append(
                Step(feature=feature.name, before=feature.value(before), after=feature.value(after))
            )
            changes.update(_changed_cells(feature, before, after))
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


def _changed_cells(feature: Feature, before: float, after: float) -> dict[str, Scalar | None]:
    """The new cell of each column that changes. A one-hot set has several columns."""
    old_cells = feature.cells(before)
    new_cells = feature.cells(after)
    return {column: cell for column, cell in new_cells.items() if cell != old_cells[column]}


def _status(solution: Solution) -> Status:
    if solution.distance is None:
        return "impossible" if solution.lower_bound is None else "not_found"
    return "optimal" if solution.lower_bound == solution.distance else "found"


def _outcomes(oracle: Oracle, origin: Floats, solutions: Sequence[Solution]) -> list[Scalar | None]:
    """The model's class or number for each changed row, if that says more than the direction."""
    rule = oracle.rule
    has_two_sides = rule.cut_off is not None or (len(rule.classes) == 2 and rule.has_approval)
    if not solutions or (has_two_sides and rule.task == "classification"):
        return [None] * len(solutions)
    rows = origin[[solution.goal for solution in solutions]]
    for row, solution in zip(rows, solutions, strict=True):
        row[list(solution.moves)] = list(solution.moves.values())
    reading = oracle.confirm(rows)
    if reading.predicted is not None:
        return [rule.classes[index] if index >= 0 else None for index in reading.predicted]
    assert reading.value is not None
    return list(reading.value.tolist())
