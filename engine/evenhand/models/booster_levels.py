"""Which columns a booster was given as pandas categories, and with which levels.

A booster sees only each level's position, so levels in the wrong order change its answers with
no error. Where the model and the data leave a doubt, the user is asked.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, listing, refusal_at, with_remedy
from evenhand.text.wording import spell

Levels: TypeAlias = Sequence[Any]
# For each stored list of levels, the position of its column.
Placement: TypeAlias = tuple[int, ...]

_COMPARED_VALUES = 1000
_IN_THE_DASHBOARD = "In the dashboard, that is under Model options."
_IN_ORDER = (
    "in the order of the column's `cat.categories` in training. If the column holds those "
    "positions already, list 0, 1, 2 and so on."
)


@dataclass(frozen=True)
class LevelEvidence:
    """The data as it reads without the model's help, and the definition's `categories`."""

    frame: pd.DataFrame
    given: Mapping[str, Levels]

    def levels_of(self, column: str) -> Levels:
        """The levels of a column for which the model stores none."""
        cells = self.frame[column]
        if column in self.given:
            vocabulary = Vocabulary(self.given[column])
            absent = [value for value in cells.dropna().unique() if vocabulary.find(value) is None]
            if absent:
                raise refusal_at(
                    ("categories", column),
                    f"the data also holds {listing(map(spell, absent))}. "
                    "List every level, in the order that the column had in training.",
                )
            return self.given[column]
        if isinstance(cells.dtype, pd.CategoricalDtype):
            return list(cells.cat.categories)
        raise with_remedy(
            f"The model takes '{column}' as a category, and knows its levels only by their "
            "positions.",
            f"List them under 'categories', as {column}: [first, second, ...], {_IN_ORDER} "
            + _IN_THE_DASHBOARD,
            in_form=f"List them under 'Model options', as {column}: first, second, ..., "
            + _IN_ORDER,
            setting=("categories", column),
        )


def xgboost_levels(booster: Any) -> dict[int, Levels | None]:
    """Each categorical column's levels, by position. XGBoost stores none before version 3.1."""
    stored = booster.get_categories(export_to_arrow=True)
    columns = [] if stored.empty() else stored.to_arrow()
    levels = {
        position: array.to_pylist()
        for position, (_, array) in enumerate(columns)
        if array is not None
    }
    if booster.feature_names is None:
        # An array holds the positions themselves.
        return dict(levels)
    return {
        position: levels.get(position) or None
        for position, kind in enumerate(booster.feature_types or ())
        if kind == "c"
    }


class LightGBMLevels:
    """A LightGBM booster's lists of levels, and the columns that they may belong to.

    LightGBM stores the lists in the order of their columns, but not which columns those are.
    """

    def __init__(self, booster: Any) -> None:
        self.lists: list[Levels] = booster.pandas_categorical or []
        described = booster.dump_model(num_iteration=1)["feature_infos"]
        # By position, what training saw. A column that never varied has no entry.
        self._trained = [described.get(name, {}) for name in booster.feature_name()]
        # The columns that it splits as categories. Ordered ones are not among them.
        self.nominal = self._nominal_positions(booster.params)

    @property
    def likely_placement(self) -> Placement | None:
        """One list for each nominal column, where that fits what training saw."""
        if len(self.nominal) != len(self.lists):
            return None
        return self.nominal if all(map(self._can_hold, self.nominal, self.lists)) else None

    @property
    def possible_positions(self) -> list[int]:
        """The columns whose range in training fits the codes of at least one list."""
        return [
            position
            for position in range(len(self._trained))
            if any(self._can_hold(position, levels) for levels in self.lists)
        ]

    def placement_in(self, names: Sequence[str | None], evidence: LevelEvidence) -> Placement:
        """The one placement that fits the data. `names` holds each position's column."""
        candidates = {}
        for position in self.possible_positions:
            column = self._column(position, names[position], evidence)
            if any(column.may_be_coded(levels) for levels in self.lists):
                candidates[position] = column

        # First by what the data rules out, and then by the ranges that training saw.
        possible = self._placements(candidates, _Column.may_be_coded, _Column.may_be_plain)
        if len(possible) == 1:
            return possible[0]
        agreeing = self._placements(candidates, _Column.agrees_as_coded, _Column.agrees_as_plain)
        if len(agreeing) == 1:
            return agreeing[0]

        # Last, by the columns that the model splits as categories.
        likely = self.likely_placement
        if likely is not None and (not agreeing or self._agrees(likely, candidates)):
            others = [column for position, column in candidates.items() if position not in likely]
            if all(column.may_be_plain() for column in others):
                return likely
        raise self._question([names[position] for position in candidates])

    def _nominal_positions(self, params: Mapping[str, Any]) -> Placement:
        stated = params.get("categorical_column") or params.get("categorical_feature")
        if isinstance(stated, list) and all(isinstance(position, int) for position in stated):
            return tuple(sorted(stated))
        return tuple(position for position, seen in enumerate(self._trained) if seen.get("values"))

    def _can_hold(self, position: int, levels: Levels) -> bool:
        """Whether training saw only codes of `levels` in that column, or -1 for a gap."""
        ends = [self._trained[position].get(key, 0) for key in ("min_value", "max_value")]
        return all(end % 1 == 0 and -1 <= end < len(levels) for end in ends)

    def _column(self, position: int, name: str | None, evidence: LevelEvidence) -> "_Column":
        trained = self._trained[position]
        cells = evidence.frame[name] if name in evidence.frame else pd.Series(dtype=float)
        return _Column(
            values=list(cells.dropna().unique()[:_COMPARED_VALUES]),
            is_numeric=pd.api.types.is_numeric_dtype(cells),
            given=evidence.given.get(name or ""),
            can_hold=lambda levels: self._can_hold(position, levels),
            low=trained.get("min_value", -float("inf")),
            high=trained.get("max_value", float("inf")),
        )

    def _agrees(self, placement: Placement, columns: Mapping[int, "_Column"]) -> bool:
        """Whether each list of levels agrees with the column that `placement` gives it."""
        return all(
            position in columns and columns[position].agrees_as_coded(levels)
            for position, levels in zip(placement, self.lists, strict=True)
        )

    def _placements(
        self,
        columns: Mapping[int, "_Column"],
        fits_coded: Callable[["_Column", Levels], bool],
        fits_plain: Callable[["_Column"], bool],
    ) -> list[Placement]:
        """Up to two placements, which is enough to tell whether there is just one."""
        # By the number of lists that the columns so far have taken, the ways to take them.
        partial: dict[int, list[Placement]] = {0: [()]}
        for position, column in columns.items():
            # The column either takes no list, or takes the next one.
            extended = dict(partial) if fits_plain(column) else {}
            for count, placements in partial.items():
                if count < len(self.lists) and fits_coded(column, self.lists[count]):
                    without_column = extended.get(count + 1, [])
                    with_column = [(*placement, position) for placement in placements]
                    extended[count + 1] = (without_column + with_column)[:2]
            partial = extended
        return partial.get(len(self.lists), [])

    def _question(self, names: Sequence[str | None]) -> InputError:
        lists = "; ".join(f"[{listing(map(spell, levels))}]" for levels in self.lists)
        known = [name for name in names if name is not None]
        choice = f" They may belong to {listing(known)}." if known else ""
        return with_remedy(
            f"The LightGBM model stores the levels of its pandas categories ({lists}) without "
            f"their columns, and the data does not settle which those are.{choice}",
            "List each such column's levels under 'categories'. " + _IN_THE_DASHBOARD,
            in_form="List each such column's levels under 'Model options'.",
            setting=("categories",),
        )


@dataclass(frozen=True)
class _Column:
    """A column of the data, beside the range that training saw at its position.

    A column is coded if the model got it as a pandas category, and plain if as numbers.
    `may_be_...` says that nothing rules a reading out. `agrees_as_...` is stricter: a column that
    could be either must also stay within the range.
    """

    values: list[Any]
    is_numeric: bool
    given: Levels | None
    can_hold: Callable[[Levels], bool]
    low: float
    high: float

    def may_be_plain(self) -> bool:
        return self.is_numeric and self.given is None

    def may_be_coded(self, levels: Levels) -> bool:
        if not self.can_hold(levels):
            return False
        if self.given is not None:
            return len(self.given) == len(levels) and None not in _codes(self.given, levels)
        return not self.values or any(code is not None for code in _codes(self.values, levels))

    def agrees_as_plain(self) -> bool:
        return self.may_be_plain() and all(self.low <= value <= self.high for value in self.values)

    def agrees_as_coded(self, levels: Levels) -> bool:
        if not self.may_be_plain():
            return self.may_be_coded(levels)
        codes = _codes(self.values, levels)
        is_seen = all(code is not None and self.low <= code <= self.high for code in codes)
        return is_seen and self.can_hold(levels)


def _codes(values: Sequence[Any], levels: Levels) -> list[int | None]:
    """Each value's position in `levels`, or None."""
    return list(map(Vocabulary(levels).find, values))
