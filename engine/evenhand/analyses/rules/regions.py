"""Cutting the domain into boxes in which a formula is true, whatever the model does there."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from evenhand.analyses.rules.axes import Axis
from evenhand.analyses.rules.logic import (
    Atom,
    Gate,
    GateKind,
    Logic,
    Relation,
    Test,
    atoms,
    negation,
)
from evenhand.exact.form import Cells
from evenhand.records import Bools, Floats, Ints

# For each feature, which of its pieces are in the box. Those are called live.
Box: TypeAlias = tuple[Bools, ...]


@dataclass(frozen=True)
class Pieces:
    """A feature's values in runs that the model and every test treat alike.

    A missing value is the first piece, and its ends are NaN.
    """

    axis: Axis
    lows: Floats
    highs: Floats
    # The model's cell for each.
    cells: Ints

    def nearest(self, live: Bools, targets: Floats) -> Floats:
        """The value in the live pieces that is nearest to each target."""
        is_number = live & ~np.isnan(self.lows)
        if not is_number.any():
            return np.full(len(targets), np.nan)
        lows = self.lows[is_number]
        highs = self.highs[is_number]
        targets = self.axis.round_up(np.where(np.isnan(targets), self.axis.typical, targets))
        upper_piece = np.searchsorted(highs, targets).clip(max=len(lows) - 1)
        lower_piece = (upper_piece - 1).clip(0)
        upper = targets.clip(lows[upper_piece], highs[upper_piece])
        lower = targets.clip(lows[lower_piece], highs[lower_piece])
        return np.where(np.abs(upper - targets) <= np.abs(lower - targets), upper, lower)


@dataclass(frozen=True)
class Region:
    """The rows in a box at which each relation has the given answer."""

    box: Box
    relations: Mapping[Relation, bool] = field(default_factory=dict)

    def within(self, index: int, live: Bools) -> "Region":
        """The part of the region in which a feature lies in these pieces."""
        box = list(self.box)
        box[index] = box[index] & live
        return Region(tuple(box), self.relations)

    @property
    def is_box_empty(self) -> bool:
        return not all(live.any() for live in self.box)

    @property
    def related_indices(self) -> set[int]:
        """The indices of the features that the relations read."""
        return {
            variable.index
            for relation in self.relations
            for variable in relation.variables.values()
        }


def cut_up(axes: Sequence[Axis], cells: Sequence[Cells] | None, logic: Logic) -> list[Pieces]:
    """Each axis in pieces: cut wherever a test's answer or the model's cell may change."""
    tests = [atom for atom in atoms(logic) if isinstance(atom, Test)]
    pieces = []
    for index, axis in enumerate(axes):
        cuts = [cut for test in tests if test.index == index for cut in test.cuts]
        pieces.append(_cut_axis(axis, cells[index] if cells else None, cuts))
    return pieces


def _cut_axis(axis: Axis, cells: Cells | None, cuts: Sequence[float]) -> Pieces:
    if axis.feature.is_category:
        lows = highs = np.arange(len(axis.feature.categories), dtype=float)
    else:
        cell_starts = cells.starts[1:] if cells else np.empty(0)
        lows, highs = _ends_of_pieces(axis, np.r_[cuts, cell_starts])
    if axis.has_missing:
        lows = np.r_[np.nan, lows]
        highs = np.r_[np.nan, highs]
    located = cells.locate(lows) if cells else np.zeros(len(lows), int)
    return Pieces(axis, lows, highs, located)


def _ends_of_pieces(axis: Axis, cuts: Floats) -> tuple[Floats, Floats]:
    """The first and last value of each piece between cuts that holds any value of the axis."""
    starts = np.unique(np.r_[axis.low, cuts])
    starts = starts[(axis.low <= starts) & (starts <= axis.high)]
    ends = np.r_[np.nextafter(starts[1:], -np.inf), axis.high]
    lows = axis.round_up(starts)
    highs = axis.round_down(ends)
    has_values = lows <= highs
    return lows[has_values], highs[has_values]


def whole_domain(pieces: Sequence[Pieces]) -> Region:
    return Region(tuple(np.ones(len(one.lows), dtype=bool) for one in pieces))


def typical_row(pieces: Sequence[Pieces], box: Box) -> Floats:
    """The row of the box that is nearest to each feature's typical value."""
    values = [
        feature_pieces.nearest(live, np.array([feature_pieces.axis.typical]))
        for feature_pieces, live in zip(pieces, box, strict=True)
    ]
    return np.concatenate(values)


def halves(pieces: Sequence[Pieces], region: Region, indices: Iterable[int]) -> list[Region]:
    """Split whichever of the features spans the most cells. Empty if each spans only one."""
    spans = {index: np.unique(pieces[index].cells[region.box[index]]) for index in sorted(indices)}
    widest = max(spans, key=lambda index: len(spans[index]), default=None)
    if widest is None or len(spans[widest]) < 2:
        return []
    span = spans[widest]
    is_low = pieces[widest].cells < span[len(span) // 2]
    return [region.within(widest, is_low), region.within(widest, ~is_low)]


def regions_where(
    logic: Logic, pieces: Sequence[Pieces], start: Region, is_open: Callable[[Region], bool]
) -> Iterator[Region]:
    """Disjoint regions that cover the part of `start` where `logic` is true.

    It splits on one atom at a time, and drops a region that `is_open` says is not worth splitting.
    """
    tests = [atom for atom in atoms(logic) if isinstance(atom, Test)]
    answers_by_piece = {test: test.passes(pieces[test.index].lows) for test in tests}

    def assume(region: Region, atom: Atom, answer: bool) -> Region:
        if isinstance(atom, Test):
            return region.within(atom.index, answers_by_piece[atom] == answer)
        # A contradiction keeps the first answer, and so makes the formula false.
        return Region(region.box, {atom: answer, **region.relations})

    waiting = [(logic, start)]
    while waiting:
        unsettled, region = waiting.pop()
        if region.is_box_empty:
            continue
        unsettled = _simplified(unsettled, region, answers_by_piece)
        if unsettled is False:
            continue
        if unsettled is True:
            yield region
        elif forced := list(_forced(unsettled, True)):
            for atom, answer in forced:
                region = assume(region, atom, answer)
            waiting.append((unsettled, region))
        elif is_open(region):
            atom = next(atoms(unsettled))
            waiting.append((unsettled, assume(region, atom, False)))
            waiting.append((unsettled, assume(region, atom, True)))


def _simplified(logic: Logic, region: Region, answers_by_piece: Mapping[Test, Bools]) -> Logic:
    """What is left of the logic once each atom that the region settles is put in."""
    if isinstance(logic, Test):
        answers = answers_by_piece[logic][region.box[logic.index]]
        if answers.all():
            return True
        return logic if answers.any() else False
    if isinstance(logic, Relation):
        return region.relations.get(logic, logic)
    if isinstance(logic, Gate):
        parts = [_simplified(part, region, answers_by_piece) for part in logic.parts]
        return _gate_without_constants(logic.kind, parts)
    return logic


def _gate_without_constants(kind: GateKind, parts: Sequence[Logic]) -> Logic:
    constants = [part for part in parts if isinstance(part, bool)]
    others = tuple(part for part in parts if not isinstance(part, bool))
    if kind == "not":
        return negation(others[0]) if others else not constants[0]
    if kind == "and":
        if False in constants:
            return False
        return _joined(kind, others) if others else True
    if kind == "or":
        if True in constants:
            return True
        return _joined(kind, others) if others else False
    is_flipped = constants.count(True) % 2 == 1
    if not others:
        return is_flipped
    return negation(_joined(kind, others)) if is_flipped else _joined(kind, others)


def _joined(kind: GateKind, parts: tuple[Logic, ...]) -> Logic:
    return parts[0] if len(parts) == 1 else Gate(kind, parts)


def _forced(logic: Logic, answer: bool) -> Iterator[tuple[Atom, bool]]:
    """The atoms whose answers follow from that of the whole."""
    if isinstance(logic, bool):
        return
    if not isinstance(logic, Gate):
        yield logic, answer
    elif logic.kind == "not":
        yield from _forced(logic.parts[0], not answer)
    elif (logic.kind == "and" and answer) or (logic.kind == "or" and not answer):
        for part in logic.parts:
            yield from _forced(part, answer)
