"""A Parquet file as a data frame, with the types that it was saved with."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from evenhand.data.header import MAX_COLUMNS
from evenhand.errors import InputError, cause
from evenhand.files import MAX_BYTES

MAX_CELLS = 500_000_000


def read_parquet(content: bytes, name: str) -> pd.DataFrame:
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        facts = file.metadata
        size = sum(facts.row_group(place).total_byte_size for place in range(facts.num_row_groups))
        if (
            facts.num_columns > MAX_COLUMNS
            or size > MAX_BYTES
            or facts.num_rows * facts.num_columns > MAX_CELLS
        ):
            raise InputError(
                f"{name} is over the limit of {MAX_COLUMNS:,} columns, {MAX_CELLS:,} cells or "
                f"{MAX_BYTES // 10**9} GB unpacked."
            )
        table = file.read()
        columns = {
            title: _plain(column)
            for title, column in zip(table.column_names, table.columns, strict=True)
            if not title.startswith("__index_level_")
        }
        return pd.DataFrame(pa.table(columns).to_pandas())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file ({cause(error)}).") from None


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        return pa.chunked_array(
            [[None if cell is None else str(cell) for cell in column.to_pylist()]], pa.string()
        )
    return (
        column.cast(pa.string()).cast(pa.float64()) if pa.types.is_decimal(column.type) else column
    )
