"""Sets of one feature's cells, with a bit for each cell.

Python holds a set as one integer, and the kernels hold it as an array of 64-bit words.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from evenhand.records import Bools
from evenhand.runtime.kernels import inner

Words: TypeAlias = NDArray[np.uint64]
WORD_BITS = 64
WORD_BYTES = 8
NO_CELL = -1
_ONE = np.uint64(1)
_EMPTY_WORD = np.uint64(0)
_FULL_WORD = ~_EMPTY_WORD


def word_count(cell_count: int) -> int:
    return (cell_count + WORD_BITS - 1) // WORD_BITS


def as_set(is_member: Bools) -> int:
    return int.from_bytes(np.packbits(is_member, bitorder="little").tobytes(), "little")


def as_words(cell_set: int, cell_count: int) -> Words:
    content = cell_set.to_bytes(WORD_BYTES * word_count(cell_count), "little")
    return np.frombuffer(content, dtype="<u8")


@inner
def word_of(cell: int) -> int:
    """The index of the word that holds the cell's bit."""
    return cell >> 6


@inner
def bit_of(cell: int) -> np.uint64:
    """The cell's word, with no other bit set."""
    return _ONE << np.uint64(cell & 63)


@inner
def cells_from(cell: int, word: int) -> np.uint64:
    """One word of the set that holds `cell` and every later cell."""
    if word == word_of(cell):
        return ~(bit_of(cell) - _ONE)
    return _FULL_WORD if word > word_of(cell) else _EMPTY_WORD


@inner
def first_shared(first: Words, second: Words, low: int, high: int) -> int:
    """The first cell in both sets from `low` to `high`, or NO_CELL."""
    for word in range(word_of(low), word_of(high) + 1):
        shared = first[word] & second[word] & cells_from(low, word)
        if shared:
            lowest_bit = shared & ~(shared - _ONE)
            cell = WORD_BITS * word + _top_bit_index(lowest_bit)
            return cell if cell <= high else NO_CELL
    return NO_CELL


@inner
def last_shared(first: Words, second: Words, low: int, high: int) -> int:
    """The last cell in both sets from `low` to `high`, or NO_CELL."""
    for word in range(word_of(high), word_of(low) - 1, -1):
        shared = first[word] & second[word] & ~cells_from(high + 1, word)
        if shared:
            cell = WORD_BITS * word + _top_bit_index(shared)
            return cell if cell >= low else NO_CELL
    return NO_CELL


@inner
def _top_bit_index(bits: np.uint64) -> int:
    index = 0
    for shift in (32, 16, 8, 4, 2, 1):
        if bits >> np.uint64(shift):
            bits >>= np.uint64(shift)
            index += shift
    return index
