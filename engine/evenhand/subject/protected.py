"""A protected attribute is every input that its column determines, varied together."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.schema import Feature, Schema
from evenhand.data.values import normalise_text
from evenhand.definition import Definition
from evenhand.records import Bools, Ints
from evenhand.subject.arithmetic import arithmetic_partners
from evenhand.subject.dependence import MISSING_LEVEL, NAMED, UNNAMED, Levels, Standard, examples
from evenhand.subject.near_copies import is_near_copy


@dataclass(frozen=True)
class Key:
    """One attribute, or several crossed."""

    attributes: tuple[str, ...]
    # Whether numbers count by the bands of their groupings.
    is_banded: bool = False


@dataclass(frozen=True)
class StandIn:
    """An input that a key determines."""

    column: str
    key: Key
    # For each level of the key, a row of the data that shows the input's value there.
    examples: Ints


class ProtectedAttributes:
    """Finds the inputs that stand for an attribute, and gives rows other values of it."""

    def __init__(
        self,
        frame: pd.DataFrame,
        schema: Schema,
        definition: Definition | None = None,
        sent: Sequence[str] = (),
    ) -> None:
        """`sent` are the columns that the model is sent, which may be more than it reads."""
        self.frame = frame
        self.schema = schema
        read = [column for feature in schema.features for column in feature.dtypes]
        self.inputs = [name for name in dict.fromkeys([*read, *sent]) if name in frame.columns]
        self._groups = definition.groups if definition else ()
        self._protected = definition.protected if definition else ()
        self._levels: dict[str, Levels] = {}
        self._stand_ins: dict[str, list[StandIn]] = {}
        self._determined: dict[Key, list[StandIn]] = {}

    def columns(self, attribute: str) -> list[str]:
        """The inputs that stand for the attribute: its own columns, then those it determines."""
        own = [column for column in self._own_columns(attribute) if column in self.inputs]
        return [*own, *(stand_in.column for stand_in in self.stand_ins(attribute))]

    def indices(self, attribute: str) -> tuple[int, ...]:
        """The positions of the features that hold those inputs."""
        places = (self.schema.index_of(column) for column in self.columns(attribute))
        return tuple(dict.fromkeys(place for place in places if place is not None))

    def declared_indices(self, attribute: str) -> set[int]:
        """The positions of those features whose names begin with its own, and so hide nothing."""
        own = self._own_columns(attribute)
        prefix = re.compile(rf"{re.escape(attribute)}[\W_]", re.IGNORECASE)
        named = [name for name in self.columns(attribute) if name in own or prefix.match(name)]
        return {place for place in map(self.schema.index_of, named) if place is not None}

    def namesakes(self, attribute: str) -> list[str]:
        """The inputs that bear the attribute's name, though it does not determine them."""
        columns = self.columns(attribute)
        return [c for c in self.inputs if _is_named_for(c, attribute) and c not in columns]

    def finer_inputs(self, attribute: str) -> list[str]:
        """The other inputs that determine the attribute, as `age` does an age band."""
        own = self.levels(attribute)
        columns = self.columns(attribute)
        return [
            column
            for column, key in self._input_levels.items()
            if column not in columns
            and examples(key, own, UNNAMED, lambda: self._is_distinct) is not None
        ]

    def near_copies(self, attribute: str) -> list[str]:
        """The other inputs that all but give away the attribute, or a sizeable group of it.

        These include the finer inputs, and namesakes that are computed from it.
        """
        levels = self.levels(attribute)
        copies = set(self.finer_inputs(attribute))
        if namesakes := self.namesakes(attribute):
            copies.update(arithmetic_partners(self.frame, attribute, namesakes))
        for column in self._other_inputs(attribute):
            if is_near_copy(self._input_levels[column], levels, lambda: self._is_distinct):
                copies.add(column)
        return [column for column in self.inputs if column in copies]

    def tied_inputs(self, attribute: str) -> list[str]:
        """The other inputs that may change with it: namesakes, near-copies and computed ones."""
        tied = {
            *self.namesakes(attribute),
            *self.near_copies(attribute),
            *self._computed_inputs(attribute),
        }
        return [column for column in self.inputs if column in tied]

    def _computed_inputs(self, attribute: str) -> list[str]:
        """The other inputs that are arithmetic on the attribute and one more column.

        The data cannot tell a product from its factor. Where only the other column bears the
        attribute's name, that one is taken to be the product.
        """
        partners = arithmetic_partners(self.frame, attribute, self._other_inputs(attribute))
        return [
            column
            for column, names in partners.items()
            if _is_named_for(column, attribute)
            or not all(_is_named_for(name, attribute) for name in names)
        ]

    def _other_inputs(self, attribute: str) -> list[str]:
        """The inputs that stay as they are when the attribute is varied."""
        varied = self.columns(attribute)
        return [column for column in self.inputs if column not in varied]

    def levels(self, attribute: str) -> Levels:
        """Each row's value of the attribute, as a code."""
        if attribute not in self._levels:
            one_hot = self._one_hot_set(attribute)
            if one_hot is None:
                self._levels[attribute] = Levels.of(self.frame[attribute])
            else:
                self._levels[attribute] = Levels(one_hot.encode(self.frame).astype(np.int64) + 1)
        return self._levels[attribute]

    def edges(self, attribute: str) -> list[float]:
        """The edges of all the bands that the attribute is grouped by."""
        groups = [group for group in self._groups if group.column == attribute]
        return sorted({edge for group in groups for edge in group.bands})

    def stand_ins(self, attribute: str) -> list[StandIn]:
        """The other inputs that it determines, alone or crossed with other protected columns."""
        if attribute not in self.frame.columns and self.schema.index_of(attribute) is None:
            return []
        if attribute not in self._stand_ins:
            found = {one.column: one for one in self._determined_by(Key((attribute,)))}
            for others in self._crossed_with(attribute):
                found = self._determined_jointly(attribute, others) | found
            self._stand_ins[attribute] = [found[name] for name in self.inputs if name in found]
        return self._stand_ins[attribute]

    def given(self, rows: Ints, sources: Mapping[str, int]) -> pd.DataFrame:
        """The rows, with each attribute set to the value that its source row has."""
        cells: dict[str, pd.Series[Any]] = {}
        for attribute in sources:
            for stand_in in self.stand_ins(attribute):
                shown_by = self._rows_that_show(stand_in, rows, sources)
                cells[stand_in.column] = self._take(stand_in.column, shown_by)
        for attribute, source in sources.items():
            for column in self._own_columns(attribute):
                cells[column] = self._take(column, np.full(len(rows), source))
        return self.frame.iloc[rows].reset_index(drop=True).assign(**cells)

    def _take(self, column: str, rows: Ints) -> "pd.Series[Any]":
        return self.frame[column].iloc[rows].reset_index(drop=True)

    def _rows_that_show(self, stand_in: StandIn, rows: Ints, sources: Mapping[str, int]) -> Ints:
        """For each row, one with the key that it is given; itself, if the data has none."""
        known = self._codes(stand_in.key, stand_in.examples, {})
        wanted = self._codes(stand_in.key, rows, sources)
        found = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        is_moved = (known[found] == wanted) & (wanted != self._codes(stand_in.key, rows, {}))
        return np.where(is_moved, stand_in.examples[found], rows)

    def _codes(self, key: Key, rows: Ints, sources: Mapping[str, int]) -> Ints:
        """The rows' levels of a key, in which any missing part makes the whole missing."""
        combined = np.zeros(len(rows), dtype=np.int64)
        is_missing = np.zeros(len(rows), dtype=bool)
        for attribute in key.attributes:
            codes = self.levels(attribute).codes
            own = np.full(len(rows), sources[attribute]) if attribute in sources else rows
            part = codes[own]
            is_missing |= part == MISSING_LEVEL
            if key.is_banded and (edges := self.edges(attribute)):
                numbers = pd.to_numeric(self._take(attribute, own).astype(object), errors="coerce")
                part = np.searchsorted(edges, numbers.to_numpy(float), side="right") + 1
                combined = combined * (len(edges) + 2) + part
            else:
                combined = combined * (codes.max() + 1) + part
        return np.where(is_missing, MISSING_LEVEL, combined)

    def _determined_by(self, key: Key) -> list[StandIn]:
        if key in self._determined:
            return self._determined[key]
        first, *others = key.attributes
        levels = self.levels(first)
        if others:
            codes = self._codes(key, np.arange(len(self.frame)), {})
            levels = Levels(np.searchsorted(np.union1d(codes, [MISSING_LEVEL]), codes))
        own = {column for attribute in key.attributes for column in self._own_columns(attribute)}
        found = []
        for column in (column for column in self.inputs if column not in own):
            standard = NAMED if not others and _is_named_for(column, first) else UNNAMED
            rows = self._examples(levels, column, standard)
            if rows is not None:
                found.append(StandIn(column, key, rows))
        self._determined[key] = found
        return found

    def _determined_jointly(self, attribute: str, others: tuple[str, ...]) -> dict[str, StandIn]:
        """The inputs that need both the attribute and the others to tell, as `black_woman` does."""

        def determined(attributes: Sequence[str]) -> dict[str, StandIn]:
            names = tuple(sorted(attributes))
            keys = [Key(names)]
            if len(names) > 1 and any(map(self.edges, names)):
                keys.append(Key(names, is_banded=True))
            return {one.column: one for key in keys for one in self._determined_by(key)}

        without = {*determined(others), *self._own_columns(attribute)}
        without.update(column for other in others for column in determined([other]))
        jointly = determined([attribute, *others])
        return {column: one for column, one in jointly.items() if column not in without}

    def _crossed_with(self, attribute: str) -> list[tuple[str, ...]]:
        """Each other protected column, and the rest of each crossed grouping that it is in."""
        if attribute not in self._protected:
            return []
        present = [name for name in self._protected if name in self.frame.columns]
        crosses: list[tuple[str, ...]] = [(name,) for name in present if name != attribute]
        column_of = {group.title: group.column for group in self._groups if group.column}
        for group in self._groups:
            columns = {column_of[name] for name in group.cross if name in column_of}
            if attribute in columns and len(columns) > 2:
                crosses.append(tuple(sorted(columns - {attribute})))
        return crosses

    def _own_columns(self, attribute: str) -> list[str]:
        one_hot = self._one_hot_set(attribute)
        return [attribute] if one_hot is None else list(one_hot.dtypes)

    def _one_hot_set(self, attribute: str) -> Feature | None:
        """The set that the attribute is, or is a column of."""
        place = self.schema.index_of(attribute)
        if place is None or not self.schema.features[place].hot_columns:
            return None
        feature = self.schema.features[place]
        if attribute in feature.dtypes or attribute not in self.frame.columns:
            return feature
        return feature if attribute in self._contradicted else None

    @cached_property
    def _contradicted(self) -> set[str]:
        """The columns that disagree with a one-hot set of their own name and values.

        Such a set is another record of the same attribute, so it is varied by its own levels.
        """
        found = set()
        for feature in self.schema.features:
            if not feature.hot_columns or feature.name not in self.frame.columns:
                continue
            key = Levels.of(self.frame[feature.name])
            values = set(map(normalise_text, self.frame[feature.name].dropna().unique()))
            for level, column in zip(feature.categories, feature.hot_columns, strict=True):
                if column is None or normalise_text(level) not in values:
                    continue
                if self._examples(key, column, NAMED) is None:
                    found.add(feature.name)
        return found

    def _examples(self, key: Levels, column: str, standard: Standard) -> Ints | None:
        return examples(key, self._input_levels[column], standard, lambda: self._is_distinct)

    @cached_property
    def _input_levels(self) -> dict[str, Levels]:
        return {column: Levels.of(self.frame[column]) for column in self.inputs}

    @cached_property
    def _is_distinct(self) -> Bools:
        """False for a row that repeats an earlier one in all but its identifiers."""
        shared = [name for name in self.frame.columns if not self.frame[name].is_unique]
        if len(shared) == 0:
            return np.ones(len(self.frame), dtype=bool)
        return ~self.frame.duplicated(shared).to_numpy()


def _is_named_for(column: str, attribute: str) -> bool:
    """Whether the attribute's name is a word of the column's, as in `sex_male` or `log_age`."""
    word = rf"(?<![^\W_]){re.escape(attribute)}(?![^\W_])"
    return re.search(word, column, re.IGNORECASE) is not None
