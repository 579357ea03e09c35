"""Settings for Evenhand's own processes, which a program that imports Evenhand never gets."""

import atexit
import gc
import os

# Just under the most that glibc will take for a usual size.
_LARGE_BLOCK_BYTES = 30_000_000
_NEW_OBJECTS_A_COLLECTION = 20_000


def tune_process() -> None:
    """Spare this process costs that are not work. Call it before numpy is imported."""
    # OpenBLAS's idle threads would otherwise spin, on the core that other work needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Higher levels take a fifth longer to compile the kernels, and make them hardly quicker.
    os.environ.setdefault("NUMBA_OPT", "1")
    # Once glibc has freed a large block it keeps smaller ones for use again. Until then, every
    # array's memory is handed back, and the next one's is fetched anew page by page.
    bytes(_LARGE_BLOCK_BYTES)
    gc.set_threshold(_NEW_OBJECTS_A_COLLECTION)
    # Python would otherwise search every object for garbage on its way out.
    atexit.register(gc.freeze)
