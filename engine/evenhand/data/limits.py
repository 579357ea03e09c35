"""How large a table may be once it is unpacked."""

from dataclasses import dataclass

from evenhand.errors import InputError
from evenhand.storage.files import MAX_BYTES

MAX_COLUMNS = 2000
BYTES_PER_CELL = 8
# Real data packs to between a half and a fiftieth. A small file may hold this much in any case.
MAX_EXPANSION = 200
ALWAYS_ALLOWED = 400_000_000


def require_few_columns(count: int, name: str) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"{name} has too many columns; the limit is {MAX_COLUMNS:,}. Leave out those that "
            "the audit does not need."
        )


@dataclass(frozen=True)
class SizeLimit:
    """The bytes of memory that a packed file may turn into."""

    name: str
    file_bytes: int

    @property
    def allowed(self) -> int:
        return min(max(MAX_EXPANSION * self.file_bytes, ALWAYS_ALLOWED), MAX_BYTES)

    def require(self, size: int, content: str) -> None:
        """Refuse a size in bytes that is over the limit. `content` says what has that size."""
        if size > self.allowed:
            raise InputError(
                f"{self.name} is too large once unpacked: {content} would take over "
                f"{self.allowed / 10**6:,.0f} MB, the limit for a file of its size. Leave out "
                "columns that the audit does not need, or take a sample of the rows."
            )

    def require_cells(self, rows: int, columns: int) -> None:
        self.require(rows * columns * BYTES_PER_CELL, f"its {rows:,} rows by {columns:,} columns")
