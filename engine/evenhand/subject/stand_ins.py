"""Stand-ins: the inputs that an attribute determines, alone or crossed with other attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.definition import Definition
from evenhand.records import Ints
from evenhand.subject.coded_columns import CodedColumns, is_named_for
from evenhand.subject.dependence import MISSING_LEVEL, NAMED, UNNAMED, Levels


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
    example_rows: Ints


class StandInFinder:
    """Finds each attribute's stand-ins, and the values that they take when it changes."""

    def __init__(self, coded: CodedColumns, definition: Definition | None) -> None:
        self._coded = coded
        self._groupings = definition.groups if definition else ()
        self._protected = definition.protected if definition else ()
        self._by_attribute: dict[str, list[StandIn]] = {}
        self._by_key: dict[Key, dict[str, StandIn]] = {}

    def stand_ins(self, attribute: str) -> list[StandIn]:
        """The attribute's stand-ins, in the order of the inputs."""
        if attribute not in self._by_attribute:
            self._by_attribute[attribute] = self._find_stand_ins(attribute)
        return self._by_attribute[attribute]

    def edges(self, attribute: str) -> list[float]:
        """The edges of all the bands that the attribute is grouped by."""
        groupings = [grouping for grouping in self._groupings if grouping.column == attribute]
        return sorted({edge for grouping in groupings for edge in grouping.bands})

    def rows_to_copy(self, stand_in: StandIn, rows: Ints, sources: Mapping[str, int]) -> Ints:
        """The row whose value of the stand-in each row takes, once given its sources' attributes.

        A row keeps its own value if its key does not change, or if no row shows the new key.
        """
        old_codes = self._key_codes(stand_in.key, rows, {})
        new_codes = self._key_codes(stand_in.key, rows, sources)
        example_codes = self._key_codes(stand_in.key, stand_in.example_rows, {})
        example = np.searchsorted(example_codes, new_codes).clip(max=len(example_codes) - 1)
        has_example = example_codes[example] == new_codes
        is_changed = new_codes != old_codes
        return np.where(has_example & is_changed, stand_in.example_rows[example], rows)

    def _find_stand_ins(self, attribute: str) -> list[StandIn]:
        by_column = self._determined_by_key(Key((attribute,)))
        for others in self._crossed_with(attribute):
            # Where two keys determine an input, the earlier is kept.
            by_column = self._determined_jointly(attribute, others) | by_column
        return [by_column[column] for column in self._coded.inputs if column in by_column]

    def _crossed_with(self, attribute: str) -> list[tuple[str, ...]]:
        """Each other protected column, and the rest of each crossed grouping that it is in."""
        if attribute not in self._protected:
            return []
        in_data = [name for name in self._protected if name in self._coded.frame.columns]
        crosses: list[tuple[str, ...]] = [(name,) for name in in_data if name != attribute]
        column_of = {
            grouping.title: grouping.column for grouping in self._groupings if grouping.column
        }
        for grouping in self._groupings:
            columns = {column_of[title] for title in grouping.cross if title in column_of}
            if attribute in columns and len(columns) > 2:
                crosses.append(tuple(sorted(columns - {attribute})))
        return crosses

    def _determined_jointly(self, attribute: str, others: tuple[str, ...]) -> dict[str, StandIn]:
        """The inputs that need both the attribute and the others to tell, as `black_woman` does."""
        left_out = set(self._coded.own_columns(attribute))
        left_out.update(self._determined_by(others))
        for other in others:
            left_out.update(self._determined_by([other]))
        jointly = self._determined_by([attribute, *others])
        return {column: jointly[column] for column in jointly if column not in left_out}

    def _determined_by(self, attributes: Sequence[str]) -> dict[str, StandIn]:
        """The inputs that the attributes determine by their values or, if crossed, their bands."""
        names = tuple(sorted(attributes))
        by_values = self._determined_by_key(Key(names))
        has_bands = any(self.edges(name) for name in names)
        if len(names) > 1 and has_bands:
            return by_values | self._determined_by_key(Key(names, is_banded=True))
        return by_values

    def _determined_by_key(self, key: Key) -> dict[str, StandIn]:
        """The inputs that the key determines, other than its attributes' own columns."""
        if key in self._by_key:
            return self._by_key[key]
        levels = self._key_levels(key)
        own_columns = {name for part in key.attributes for name in self._coded.own_columns(part)}
        by_column = {}
        for column in self._coded.inputs:
            if column in own_columns:
                continue
            is_named = len(key.attributes) == 1 and is_named_for(column, key.attributes[0])
            rows = self._coded.example_rows(levels, column, NAMED if is_named else UNNAMED)
            if rows is not None:
                by_column[column] = StandIn(column, key, rows)
        self._by_key[key] = by_column
        return by_column

    def _key_levels(self, key: Key) -> Levels:
        if len(key.attributes) == 1:
            return self._coded.attribute_levels(key.attributes[0])
        every_row = np.arange(len(self._coded.frame))
        codes = self._key_codes(key, every_row, {})
        used_codes = np.union1d(codes, [MISSING_LEVEL])
        return Levels(np.searchsorted(used_codes, codes))

    def _key_codes(self, key: Key, rows: Ints, sources: Mapping[str, int]) -> Ints:
        """One code for each row's values of the key, which is missing if any of them is.

        An attribute that is in `sources` has its source row's value in every row.
        """
        combined = np.zeros(len(rows), dtype=np.int64)
        is_missing = np.zeros(len(rows), dtype=bool)
        for attribute in key.attributes:
            read_rows = np.full(len(rows), sources[attribute]) if attribute in sources else rows
            all_codes = self._coded.attribute_levels(attribute).codes
            codes = all_codes[read_rows]
            is_missing |= codes == MISSING_LEVEL
            if key.is_banded and self.edges(attribute):
                codes = self._band_codes(attribute, read_rows)
                highest_code = len(self.edges(attribute)) + 1
            else:
                highest_code = all_codes.max()
            combined = combined * (highest_code + 1) + codes
        return np.where(is_missing, MISSING_LEVEL, combined)

    def _band_codes(self, attribute: str, rows: Ints) -> Ints:
        """Each row's band of the attribute, from 1."""
        cells = self._coded.cells(attribute, rows).astype(object)
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float)
        return np.searchsorted(self.edges(attribute), numbers, side="right") + 1
