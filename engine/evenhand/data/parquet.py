"""A Parquet file as a data frame, with the types that it was saved with."""

import io
from collections import Counter
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from evenhand.data.limits import BYTES_PER_CELL, SizeLimit, require_few_columns
from evenhand.data.table import Expectations
from evenhand.errors import InputError, cause

# What a value takes when pandas has to keep it as a Python object.
_BYTES_PER_OBJECT = 100
_OBJECT_TYPES = ("DECIMAL", "DATE", "TIME")
_BATCH_BYTES = 200_000_000
_BATCH_ROWS = 1_000_000


def read_parquet(content: bytes, limit: SizeLimit, expected: Expectations) -> pd.DataFrame:
    try:
        file = ParquetFile(pa.BufferReader(content))
        require_few_columns(file.metadata.num_columns, limit.name)
        _require_distinct_names(file, limit.name)
        _require_room(content, file.metadata, limit)
        frame = pd.read_parquet(io.BytesIO(content), engine="pyarrow")
    except InputError:
        raise
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{limit.name} is a damaged Parquet file ({cause(error)}).") from None

    stored_index = [name for name in frame.index.names if name is not None and name not in frame]
    if stored_index:
        frame = frame.reset_index(stored_index)
    for field in file.schema_arrow:
        if pa.types.is_nested(field.type) and field.name in frame:
            if field.name in expected.model_inputs - expected.dropped:
                raise InputError(
                    f"Column '{field.name}' holds lists or records, which Evenhand cannot vary. "
                    "Audit the model's recorded decisions instead."
                )
            frame[field.name] = frame[field.name].map(str, na_action="ignore")
    return frame


def _require_distinct_names(file: ParquetFile, name: str) -> None:
    for column, count in Counter(file.schema_arrow.names).items():
        if count > 1:
            raise InputError(f"{name} has {count} columns called '{column}'. Rename all but one.")


def _require_room(content: bytes, metadata: Any, limit: SizeLimit) -> None:
    """Refuse by decoded size. The sizes that a file states count a repeated value only once."""
    limit.require_cells(metadata.num_rows, metadata.num_columns)
    size = 0
    stated_size = 0
    for group in range(metadata.num_row_groups):
        for index in range(metadata.num_columns):
            column = metadata.schema.column(index)
            chunk = metadata.row_group(group).column(index)
            culprit = f"the columns up to '{column.path}'"
            stated_size += chunk.total_uncompressed_size
            size += chunk.num_values * _bytes_per_value(column)
            limit.require(max(size, stated_size), culprit)
            if column.physical_type == "BYTE_ARRAY":
                size += _text_bytes(content, metadata, group, chunk, limit.allowed - size)
                limit.require(size, culprit)


def _bytes_per_value(column: Any) -> int:
    """The memory that one of the column's values takes in pandas, apart from its text."""
    if column.path != column.name:
        # Part of a list or a record, which is written out as text with the names of its fields.
        return _BYTES_PER_OBJECT + len(column.path) + int(column.length)
    if column.logical_type.type in _OBJECT_TYPES or column.physical_type == "FIXED_LEN_BYTE_ARRAY":
        # pandas shares equal dates and times, and no other objects.
        is_shared = column.logical_type.type in ("DATE", "TIME")
        return BYTES_PER_CELL if is_shared else _BYTES_PER_OBJECT + int(column.length)
    return BYTES_PER_CELL


def _text_bytes(content: bytes, metadata: Any, group: int, chunk: Any, room: int) -> int:
    """The length of all of a chunk's values. Counting stops once it is over `room`."""
    path = chunk.path_in_schema
    if "DELTA_BYTE_ARRAY" in chunk.encodings:
        # Each value may repeat the one before, but none is longer than the chunk.
        rows = max(_BATCH_BYTES // max(chunk.total_uncompressed_size, 1), 1)
        file = ParquetFile(pa.BufferReader(content), metadata=metadata)
    elif chunk.has_dictionary_page:
        rows = _BATCH_ROWS
        file = ParquetFile(pa.BufferReader(content), metadata=metadata, read_dictionary=[path])
    else:
        return int(chunk.total_uncompressed_size)
    size = 0
    for batch in file.iter_batches(rows, row_groups=[group], columns=[path], use_threads=False):
        size += sum(map(_decoded_bytes, batch.columns))
        if size > room:
            break
    return size


def _decoded_bytes(values: Any) -> int:
    """The size of an Arrow array once each repeated value is written out."""
    if isinstance(values, pa.ExtensionArray):
        return _decoded_bytes(values.storage)
    if isinstance(values, pa.StructArray):
        return sum(map(_decoded_bytes, values.flatten()))
    if pa.types.is_nested(values.type):
        return _decoded_bytes(values.values)
    if isinstance(values, pa.DictionaryArray):
        lengths = pc.binary_length(values.dictionary).take(values.indices)
        return int(pc.sum(lengths).as_py() or 0)
    return int(values.nbytes)
