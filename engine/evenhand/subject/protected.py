"""A protected attribute is every input that its column determines, varied together."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.schema import Schema
from evenhand.definition import Definition
from evenhand.records import Ints
from evenhand.subject.arithmetic import arithmetic_partners
from evenhand.subject.coded_columns import CodedColumns, is_named_for
from evenhand.subject.dependence import UNNAMED, Levels, example_rows
from evenhand.subject.near_copies import is_near_copy
from evenhand.subject.stand_ins import StandIn, StandInFinder


class ProtectedAttributes:
    """Finds the inputs that stand for an attribute, and gives rows other values of it.

    `sent` are the columns that the model is sent, which may be more than it reads.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        schema: Schema,
        definition: Definition | None = None,
        sent: Sequence[str] = (),
    ) -> None:
        self.frame = frame
        self.schema = schema
        read = [column for feature in schema.features for column in feature.dtypes]
        self.inputs = [name for name in dict.fromkeys([*read, *sent]) if name in frame.columns]
        self._coded = CodedColumns(frame, schema, self.inputs)
        self._finder = StandInFinder(self._coded, definition)

    def levels(self, attribute: str) -> Levels:
        """Each row's value of the attribute, as a code."""
        return self._coded.attribute_levels(attribute)

    def edges(self, attribute: str) -> list[float]:
        """The edges of all the bands that the attribute is grouped by."""
        return self._finder.edges(attribute)

    def stand_ins(self, attribute: str) -> list[StandIn]:
        """The other inputs that it determines, alone or crossed with other protected columns."""
        if attribute not in self.frame.columns and self.schema.index_of(attribute) is None:
            return []
        return self._finder.stand_ins(attribute)

    def columns(self, attribute: str) -> list[str]:
        """The inputs that stand for the attribute: its own columns, then those it determines."""
        own_inputs = [name for name in self._coded.own_columns(attribute) if name in self.inputs]
        return own_inputs + [stand_in.column for stand_in in self.stand_ins(attribute)]

    def indices(self, attribute: str) -> tuple[int, ...]:
        """The indices of the features that stand for the attribute."""
        return self._feature_indices(self.columns(attribute))

    def declared_indices(self, attribute: str) -> set[int]:
        """The indices of the features that stand for it openly: their names begin with its own."""
        own_columns = self._coded.own_columns(attribute)
        prefix = re.compile(rf"{re.escape(attribute)}[\W_]", re.IGNORECASE)
        declared = [
            column
            for column in self.columns(attribute)
            if column in own_columns or prefix.match(column)
        ]
        return set(self._feature_indices(declared))

    def given(self, rows: Ints, sources: Mapping[str, int]) -> pd.DataFrame:
        """The rows, with each attribute set to the value that its source row has."""
        cells: dict[str, pd.Series[Any]] = {}
        for attribute in sources:
            for stand_in in self.stand_ins(attribute):
                copied_rows = self._finder.rows_to_copy(stand_in, rows, sources)
                cells[stand_in.column] = self._coded.cells(stand_in.column, copied_rows)
        for attribute, source in sources.items():
            for column in self._coded.own_columns(attribute):
                cells[column] = self._coded.cells(column, np.full(len(rows), source))
        return self.frame.iloc[rows].reset_index(drop=True).assign(**cells)

    def namesakes(self, attribute: str) -> list[str]:
        """The inputs that bear the attribute's name, though it does not determine them."""
        return [name for name in self._other_inputs(attribute) if is_named_for(name, attribute)]

    def finer_inputs(self, attribute: str) -> list[str]:
        """The other inputs that determine the attribute, as `age` does an age band."""
        levels = self.levels(attribute)
        finer = []
        for column in self._other_inputs(attribute):
            key = self._coded.input_levels[column]
            if example_rows(key, levels, UNNAMED, self._coded.distinct_rows) is not None:
                finer.append(column)
        return finer

    def near_copies(self, attribute: str) -> list[str]:
        """The other inputs that all but give away the attribute, or a sizeable group of it.

        These include the finer inputs, and namesakes that are computed from it.
        """
        levels = self.levels(attribute)
        copies = set(self.finer_inputs(attribute))
        namesakes = self.namesakes(attribute)
        if namesakes:
            copies.update(arithmetic_partners(self.frame, attribute, namesakes))
        for column in self._other_inputs(attribute):
            if is_near_copy(self._coded.input_levels[column], levels, self._coded.distinct_rows):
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

        The data cannot tell a product from its factor. Where that other column bears the
        attribute's name, it is taken to be the product, and the input is left out.
        """
        partners_of = arithmetic_partners(self.frame, attribute, self._other_inputs(attribute))
        return [
            column
            for column, partners in partners_of.items()
            if not all(is_named_for(partner, attribute) for partner in partners)
        ]

    def _other_inputs(self, attribute: str) -> list[str]:
        """The inputs that stay as they are when the attribute is varied."""
        varied = self.columns(attribute)
        return [column for column in self.inputs if column not in varied]

    def _feature_indices(self, columns: Iterable[str]) -> tuple[int, ...]:
        """The index of each feature that holds any of the columns."""
        indices = [self.schema.index_of(column) for column in columns]
        return tuple(dict.fromkeys(index for index in indices if index is not None))
