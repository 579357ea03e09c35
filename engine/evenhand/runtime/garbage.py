"""Keeping the garbage collector out of steps that make many objects and drop few."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collections() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def importing() -> Iterator[None]:
    """Collect nothing in the block, and never look again at the modules that it loads."""
    loaded = len(sys.modules)
    with without_collections():
        yield
        if len(sys.modules) > loaded:
            gc.freeze()
