"""The data's attributes and the model's inputs as levels, so that they can be compared."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.data.schema import Feature, Schema
from evenhand.records import Bools, Ints
from evenhand.subject.dependence import NAMED, Levels, Standard, example_rows
from evenhand.text.normalising import normalise_text


class CodedColumns:
    """Codes each attribute and input once. An attribute is a column, or a one-hot set."""

    def __init__(self, frame: pd.DataFrame, schema: Schema, inputs: Sequence[str]) -> None:
        self.frame = frame
        self.inputs = inputs
        self._schema = schema
        self._attribute_levels: dict[str, Levels] = {}

    def attribute_levels(self, attribute: str) -> Levels:
        if attribute not in self._attribute_levels:
            self._attribute_levels[attribute] = self._code(attribute)
        return self._attribute_levels[attribute]

    @cached_property
    def input_levels(self) -> dict[str, Levels]:
        return {column: Levels.of(self.frame[column]) for column in self.inputs}

    def own_columns(self, attribute: str) -> list[str]:
        """The attribute's column, or the columns of its one-hot set."""
        one_hot = self._one_hot_set(attribute)
        return [attribute] if one_hot is None else list(one_hot.dtypes)

    def cells(self, column: str, rows: Ints) -> "pd.Series[Any]":
        """The column's values in these rows, indexed from 0."""
        return self.frame[column].iloc[rows].reset_index(drop=True)

    def example_rows(self, key: Levels, column: str, standard: Standard) -> Ints | None:
        """A row that shows the input's value at each level, if the key determines the input."""
        return example_rows(key, self.input_levels[column], standard, self.distinct_rows)

    def distinct_rows(self) -> Bools:
        """A mask of the rows that repeat no earlier one, identifiers aside."""
        return self._distinct_rows

    @cached_property
    def _distinct_rows(self) -> Bools:
        compared = [name for name in self.frame.columns if not self.frame[name].is_unique]
        if not compared:
            return np.ones(len(self.frame), dtype=bool)
        return ~self.frame.duplicated(compared).to_numpy()

    def _code(self, attribute: str) -> Levels:
        one_hot = self._one_hot_set(attribute)
        if one_hot is None:
            return Levels.of(self.frame[attribute])
        return Levels(one_hot.encode(self.frame).astype(np.int64) + 1)

    def _one_hot_set(self, attribute: str) -> Feature | None:
        """The one-hot set that the attribute is, or is a column of."""
        index = self._schema.index_of(attribute)
        if index is None or not self._schema.features[index].hot_columns:
            return None
        feature = self._schema.features[index]
        if attribute in feature.dtypes or attribute not in self.frame.columns:
            return feature
        # A set that disagrees with the column of its name is another record of the attribute,
        # so it is varied by its own levels.
        return feature if attribute in self._contradicted_sets else None

    @cached_property
    def _contradicted_sets(self) -> set[str]:
        """The names of the one-hot sets that disagree with a column of the same name."""
        return {
            feature.name
            for feature in self._schema.features
            if feature.hot_columns
            and feature.name in self.frame.columns
            and self._is_contradicted(feature)
        }

    def _is_contradicted(self, one_hot: Feature) -> bool:
        """Whether the column of the set's name fails to determine a dummy of one of its values."""
        column = self.frame[one_hot.name]
        key = Levels.of(column)
        values = {normalise_text(value) for value in column.dropna().unique()}
        for category, dummy in zip(one_hot.categories, one_hot.hot_columns, strict=True):
            if dummy is None or normalise_text(category) not in values:
                continue
            if self.example_rows(key, dummy, NAMED) is None:
                return True
        return False


def is_named_for(column: str, attribute: str) -> bool:
    """Whether the attribute's name is a word of the column's, as in `sex_male` or `log_age`."""
    letter_or_digit = r"[^\W_]"
    word = rf"(?<!{letter_or_digit}){re.escape(attribute)}(?!{letter_or_digit})"
    return re.search(word, column, re.IGNORECASE) is not None
