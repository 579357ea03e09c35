"""The rows and the columns of a regression on the groups and the controls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.analyses.controls.columns import Categories, Control, Quantity
from evenhand.analyses.controls.factors import Compared
from evenhand.analyses.controls.results import Cause, Obstacle, Unused
from evenhand.records import Bools, Floats, Ints

# A fit holds several copies of its matrix, so this many cells take about 3 GB.
_MOST_CELLS = 60_000_000
_MOST_COLUMNS = 600
# A column is dependent where the earlier ones leave less than this share of its sum of squares.
_DEPENDENT = 1e-10


class NoFitError(Exception):
    """The data allows no fit."""

    def __init__(self, cause: Cause, columns: Sequence[str] = ()) -> None:
        self.obstacle = Obstacle(cause=cause, columns=tuple(dict.fromkeys(columns)))


class Selection:
    """The rows that a fit can use, and why it cannot use the others."""

    def __init__(self, compared: Compared, outcome: Quantity, controls: Sequence[Control]) -> None:
        self.used = np.ones(len(outcome.numbers), dtype=bool)
        self.left_out: list[Unused] = []
        # The groups in which everyone has the same decision.
        self.separated: set[int] = set()
        self._drop(~compared.known, Unused(cause="no_group", rows=0))
        self._drop(~outcome.known, Unused(cause="no_amount", rows=0, words=outcome.words))
        for control in controls:
            why = Unused(cause="no_value", rows=0, column=control.name, words=control.words)
            self._drop(~control.known, why)

    def drop_separated(
        self, compared: Compared, approved: Floats, controls: Sequence[Control]
    ) -> None:
        """Leave out each group and category with one decision, as its odds are not finite.

        Such rows say nothing of any other coefficient. Leaving some out can separate others.
        """
        grouping = compared.grouping
        categorical = [control for control in controls if isinstance(control, Categories)]
        before = None
        while before != len(self.left_out):
            before = len(self.left_out)
            for group in self._uniform(grouping.codes, approved):
                self.separated.add(group)
                why = Unused(cause="separated_group", rows=0, level=grouping.labels[group])
                self._drop(compared.members(group), why)
            for control in categorical:
                for code in self._uniform(control.codes, approved):
                    level = control.levels[code]
                    why = Unused(cause="separated_level", rows=0, column=control.name, level=level)
                    self._drop(control.codes == code, why)

    def _uniform(self, codes: Ints, approved: Floats) -> list[int]:
        rows = np.bincount(codes[self.used])
        approvals = np.bincount(codes[self.used], approved[self.used])
        is_uniform = (rows > 0) & ((approvals == 0) | (approvals == rows))
        return [int(code) for code in np.flatnonzero(is_uniform)]

    def _drop(self, marked: Bools, why: Unused) -> None:
        if rows := int((marked & self.used).sum()):
            self.left_out.append(why.model_copy(update={"rows": rows}))
            self.used &= ~marked


@dataclass(frozen=True)
class Term:
    """One column of the matrix: a control, one of its categories, a group or the intercept."""

    control: Control | None = None
    # The category or the group that it marks, and the category that has no column.
    code: int | None = None
    base: int | None = None
    # What a quantity was divided by.
    deviation: float = 1.0

    @property
    def is_group(self) -> bool:
        return self.control is None and self.code is not None


@dataclass(frozen=True)
class Design:
    """A matrix of independent columns: the intercept, the controls and then the groups."""

    matrix: Floats
    terms: tuple[Term, ...]
    # By group, the controls that cannot be told from it.
    confounded: dict[int, tuple[str, ...]]

    @property
    def group_columns(self) -> dict[int, int]:
        terms = enumerate(self.terms)
        return {term.code: at for at, term in terms if term.is_group and term.code is not None}


def build_design(compared: Compared, controls: Sequence[Control], used: Bools) -> Design:
    codes = compared.grouping.codes[used]
    terms = [Term()]
    for control in controls:
        terms += _terms_of(control, used)
    terms += [Term(code=group) for group in compared.others if (codes == group).any()]
    if len(terms) > _MOST_COLUMNS or len(terms) * len(codes) > _MOST_CELLS:
        raise NoFitError("too_large", [one.name for one in controls if isinstance(one, Categories)])
    matrix = np.empty((len(codes), len(terms)), order="F")
    for position, term in enumerate(terms):
        matrix[:, position] = _column_of(term, used, codes)
    kept, confounded = _independent(matrix.T @ matrix, terms)
    if len(kept) >= len(codes):
        raise NoFitError("fixed", [control.name for control in controls])
    if len(kept) < len(terms):
        matrix = matrix[:, kept]
    return Design(matrix, tuple(terms[position] for position in kept), confounded)


def _terms_of(control: Control, used: Bools) -> Iterator[Term]:
    """A control's columns. A constant has none, and the commonest category is the base."""
    if isinstance(control, Quantity):
        numbers = control.numbers[used]
        if numbers.min() < numbers.max():
            yield Term(control, deviation=float(numbers.std()))
        return
    counts = np.bincount(control.codes[used])
    base = int(counts.argmax())
    for code in np.flatnonzero(counts):
        if code != base:
            yield Term(control, int(code), base)


def _column_of(term: Term, used: Bools, group_codes: Ints) -> Floats | Bools | float:
    if isinstance(term.control, Quantity):
        numbers = term.control.numbers[used]
        return np.asarray((numbers - numbers.mean()) / term.deviation)
    if isinstance(term.control, Categories):
        return np.asarray(term.control.codes[used] == term.code)
    return np.asarray(group_codes == term.code) if term.is_group else 1.0


def _independent(
    gram: Floats, terms: Sequence[Term]
) -> tuple[list[int], dict[int, tuple[str, ...]]]:
    """Keep each column that the earlier ones do not make, and find the groups that they do make."""
    kept = [0]
    confounded = {}
    for position in range(1, len(terms)):
        mixture = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, position])
        remainder = gram[position, position] - gram[position, kept] @ mixture
        if remainder > _DEPENDENT * gram[position, position]:
            kept.append(position)
        elif terms[position].is_group:
            parts = [
                terms[at] for at, share in zip(kept, mixture, strict=True) if abs(share) > 1e-6
            ]
            names = tuple(dict.fromkeys(part.control.name for part in parts if part.control))
            for part in (*parts, terms[position]):
                if part.is_group and part.code is not None:
                    confounded[part.code] = names
    return kept, confounded
