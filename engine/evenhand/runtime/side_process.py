"""A process that starts with the command, and so is ready when the command has work for it."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from evenhand.runtime import watchdog
from evenhand.runtime.garbage import importing

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class SideProcess:
    """Does a stage's work ahead of its turn. Work that fails there is only done again."""

    def __init__(self, pool: Executor) -> None:
        self._pool = pool
        self._begun: dict[str, Future[None]] = {}

    def begin(self, stage: str, work: Callable[..., None], *arguments: Any) -> bool:
        """Start the work, unless the process has other work or has been lost."""
        if not all(begun.done() for begun in self._begun.values()):
            return False
        try:
            self._begun[stage] = self._pool.submit(work, *arguments)
        except RuntimeError:
            return False
        return True

    def wait_for(self, stage: str) -> None:
        if stage in self._begun:
            wait([self._begun[stage]])


@contextmanager
def side_process(module: str, jobs: int | None) -> Iterator[SideProcess | None]:
    """Start a process that imports `module` at once.

    There is none without a core to spare, or inside another program.
    """
    # Imported here, so that the side process can limit its threads before it loads numpy.
    from joblib import cpu_count

    if (jobs or cpu_count()) == 1 or not watchdog.is_armed():
        yield None
        return
    # joblib's own pool would start a third process, which takes a core while it imports numpy.
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawning, _prepare, (os.getpid(), module)) as pool:
        others = set(multiprocessing.active_children())
        # The first task starts the process.
        pool.submit(os.getpid)
        own = set(multiprocessing.active_children()) - others
        try:
            yield SideProcess(pool)
        finally:
            # The pool would wait for work that nobody needs any more.
            for process in own:
                process.kill()


def _prepare(parent: int, module: str) -> None:
    os.environ.update(_ONE_THREAD)
    watchdog.prepare_helper(parent)
    with importing():
        import_module(module)
