"""Cutting the domain into boxes in which a formula is true, whatever the model does there."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from evenhand.analyses.rules.axes import Axis
from evenhand.analyses.rules.logic import Gate, Logic, Relation, Test, atoms, negation
from evenhand.exact.form import Cells
from evenhand.records import Bools, Floats, Ints

# For each feature, which of its pieces are in.
Box: TypeAlias = tuple[Bools, ...]


@dataclass(frozen=True)
class Pieces:
    """A feature's values in runs that the model and every test treat alike.

    A missing value is a piece whose ends are NaN.
    """

    axis: Axis
    lows: Floats
    highs: Floats
    # The model's cell for each.
    cells: Ints

    def nearest(self, live: Bools, wishes: Floats) -> Floats:
        """For each wish, the nearest value in the live pieces."""
        is_number = live & ~np.isnan(self.lows)
        if not is_number.any():
            return np.full(len(wishes), np.nan)
        lows, highs = self.lows[is_number], self.highs[is_number]
        wishes = self.axis.at_least(np.where(np.isnan(wishes), self.axis.typical, wishes))
        after = np.searchsorted(highs, wishes).clip(max=len(lows) - 1)
        one, other = (wishes.clip(lows[at], highs[at]) for at in (after, (after - 1).clip(0)))
        return np.where(np.abs(one - wishes) <= np.abs(other - wishes), one, other)


@dataclass(frozen=True)
class Region:
    box: Box
    # Arithmetic that must come out as given.
    relations: Mapping[Relation, bool] = field(default_factory=dict)

    def within(self, place: int, live: Bools) -> "Region":
        box = (*self.box[:place], self.box[place] & live, *self.box[place + 1 :])
        return Region(box, self.relations)

    @property
    def related(self) -> set[int]:
        return {one.place for relation in self.relations for one in relation.variables.values()}


def cut_up(axes: Sequence[Axis], cells: Sequence[Cells] | None, logic: Logic) -> list[Pieces]:
    tests = [atom for atom in atoms(logic) if isinstance(atom, Test)]
    return [
        _pieces(
            axis,
            cells[place] if cells else None,
            [cut for test in tests if test.place == place for cut in test.cuts],
        )
        for place, axis in enumerate(axes)
    ]


def _pieces(axis: Axis, cells: Cells | None, cuts: Sequence[float]) -> Pieces:
    if axis.feature.is_category:
        lows = highs = np.arange(len(axis.feature.categories), dtype=float)
    else:
        starts = np.unique(np.r_[axis.low, cuts, cells.starts[1:] if cells else []])
        starts = starts[(axis.low <= starts) & (starts <= axis.high)]
        lows = axis.at_least(starts)
        highs = axis.at_most(np.r_[np.nextafter(starts[1:], -np.inf), axis.high])
        lows, highs = lows[lows <= highs], highs[lows <= highs]
    lows, highs = (np.r_[[np.nan] * axis.has_missing, ends] for ends in (lows, highs))
    return Pieces(axis, lows, highs, cells.locate(lows) if cells else np.zeros(len(lows), int))


def whole(pieces: Sequence[Pieces]) -> Region:
    return Region(tuple(np.ones(len(one.lows), dtype=bool) for one in pieces))


def typical_row(pieces: Sequence[Pieces], box: Box) -> Floats:
    return np.concatenate(
        [
            one.nearest(live, np.array([one.axis.typical]))
            for one, live in zip(pieces, box, strict=True)
        ]
    )


def halves(pieces: Sequence[Pieces], region: Region, places: Iterable[int]) -> list[Region]:
    """Split whichever of the features spans the most cells. Empty if each spans only one."""
    spans = {place: np.unique(pieces[place].cells[region.box[place]]) for place in sorted(places)}
    place = max(spans, key=lambda place: len(spans[place]), default=None)
    if place is None or len(spans[place]) < 2:
        return []
    is_low = pieces[place].cells < spans[place][len(spans[place]) // 2]
    return [region.within(place, is_low), region.within(place, ~is_low)]


def regions_where(
    logic: Logic, pieces: Sequence[Pieces], start: Region, is_open: Callable[[Region], bool]
) -> Iterator[Region]:
    """Disjoint regions that cover where `logic` is true, but for those that `is_open` rules out."""
    masks = {
        atom: atom.passes(pieces[atom.place].lows)
        for atom in atoms(logic)
        if isinstance(atom, Test)
    }

    def assume(region: Region, atom: Test | Relation, answer: bool) -> Region:
        if isinstance(atom, Test):
            return region.within(atom.place, masks[atom] == answer)
        # A contradiction keeps the first answer, and so makes the formula false.
        return Region(region.box, {atom: answer, **region.relations})

    waiting = [(logic, start)]
    while waiting:
        rest, region = waiting.pop()
        rest = _simplified(rest, region, masks) if all(live.any() for live in region.box) else False
        if rest is True:
            yield region
        elif forced := list(_forced(rest, True)):
            for atom, answer in forced:
                region = assume(region, atom, answer)
            waiting.append((rest, region))
        elif rest is not False and is_open(region):
            atom = next(atoms(rest))
            waiting += [(rest, assume(region, atom, answer)) for answer in (False, True)]


def _simplified(logic: Logic, region: Region, masks: Mapping[Test, Bools]) -> Logic:
    if isinstance(logic, Test):
        answers = masks[logic][region.box[logic.place]]
        return bool(answers[0]) if answers.all() or not answers.any() else logic
    if not isinstance(logic, Gate):
        return region.relations.get(logic, logic) if isinstance(logic, Relation) else logic
    parts = [_simplified(part, region, masks) for part in logic.parts]
    known = [part for part in parts if isinstance(part, bool)]
    rest = tuple(part for part in parts if not isinstance(part, bool))
    if logic.kind == "not":
        return negation(rest[0]) if rest else not known[0]
    if logic.kind != "xor" and (logic.kind == "or") in known:
        return logic.kind == "or"
    is_flipped = logic.kind == "xor" and sum(known) % 2 == 1
    if not rest:
        return logic.kind == "and" or is_flipped
    gate = Gate(logic.kind, rest) if rest[1:] else rest[0]
    return negation(gate) if is_flipped else gate


def _forced(logic: Logic, answer: bool) -> Iterator[tuple[Test | Relation, bool]]:
    """The atoms whose answers follow from that of the whole."""
    if isinstance(logic, Test | Relation):
        yield logic, answer
    elif isinstance(logic, Gate) and logic.kind in ("not", "and" if answer else "or"):
        for part in logic.parts:
            yield from _forced(part, answer != (logic.kind == "not"))
