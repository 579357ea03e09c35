"""Compilation of the inner loops, cached on disk, with the functions' types kept."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _cache_folder() -> str:
    """Named after all kernels' source, since numba misses a changed callee in another file."""
    package = Path(__file__).parent.parent
    sources = [path.read_bytes() for path in sorted(package.rglob("*.py"))]
    digest = hashlib.sha256(b"".join(source for source in sources if b"kernels" in source))
    base = Path(numba.config.CACHE_DIR or package / "__pycache__")
    return str(base / f"kernels-{digest.hexdigest()[:16]}")


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. It releases the interpreter lock."""
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder()
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = usual


def inner(function: Function) -> Function:
    """A compiled function that only kernels call. It allocates nothing, so counts no references."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


@inner
def mix(state: np.uint64, word: np.uint64) -> np.uint64:
    """One step of a hash. It is never 0, which stands for no hash at all."""
    state = (state + np.uint64(0xD1B54A32D192ED03) ^ word) * np.uint64(0x9E3779B97F4A7C15)
    return max(state ^ (state >> np.uint64(29)), np.uint64(1))


@inner
def top_bit(word: np.uint64) -> int:
    """The position of the highest bit that is set."""
    position = 0
    for shift in (32, 16, 8, 4, 2, 1):
        if word >> np.uint64(shift):
            word >>= np.uint64(shift)
            position += shift
    return position


@inner
def lowest_bit(word: np.uint64) -> int:
    return top_bit(word & (~word + np.uint64(1)))
