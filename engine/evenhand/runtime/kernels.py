"""Compilation of the inner loops, cached on disk, with the functions' types kept.

Compiled code counts no references, which makes it quicker to compile and to run. So it cannot
allocate, and its caller passes all the memory that it needs.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
# Indexing by an unsigned number spares the check for a negative one, which slows a tight loop.
unsigned: Any = np.uint64
_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}


@cache
def _cache_folder() -> str:
    """A folder named after the source of every module that mentions kernels.

    Numba's own cache would miss a change to a callee in another file.
    """
    package = Path(__file__).parent.parent
    sources = [path.read_bytes() for path in sorted(package.rglob("*.py"))]
    kernel_sources = [source for source in sources if b"kernels" in source]
    digest = hashlib.sha256(b"".join(kernel_sources))
    base = Path(numba.config.CACHE_DIR or package / "__pycache__")
    return str(base / f"kernels-{digest.hexdigest()[:16]}")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the interpreter lock."""
    compile_cached = numba.njit(cache=True, nogil=True, **_OPTIONS)
    usual_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder()
    try:
        return cast(Function, compile_cached(function))
    finally:
        numba.config.CACHE_DIR = usual_folder


def is_on_disk(compiled: Any) -> bool:
    """Whether some process has compiled this kernel, so that it need only be loaded."""
    module = compiled.__module__.rpartition(".")[2]
    return any(Path(compiled.stats.cache_path).glob(f"{module}.{compiled.__name__}-*.nbi"))


def inner(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Make a function part of the compiled function that calls it.

    This suits a large step with one caller. A call would copy every field of its tuples, and numba
    would optimise the step's own callees once more.
    """
    return cast(Function, numba.njit(inline="always")(function))


@inner
def mix(state: np.uint64, word: np.uint64) -> np.uint64:
    """One step of a hash. It is never 0, which stands for no hash at all."""
    state += np.uint64(0xD1B54A32D192ED03)
    state ^= word
    state *= np.uint64(0x9E3779B97F4A7C15)
    state ^= state >> np.uint64(29)
    return max(state, np.uint64(1))
