"""A process that starts with the command, and so is ready when the command has work for it."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from evenhand.runtime import watchdog
from evenhand.runtime.garbage import importing

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class SideProcess:
    """Does a stage's work ahead of its turn. Work that fails there is only done again."""

    def __init__(self, pool: Executor) -> None:
        self._pool = pool
        self._begun: dict[str, Future[None]] = {}

    def begin(self, stage: str, work: Callable[..., None], *arguments: Any) -> bool:
        """Start the work, unless the process has been lost."""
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
    if (jobs or joblib.cpu_count()) == 1 or not watchdog.is_armed():
        yield None
        return
    pool = ProcessPoolExecutor(
        1, initializer=watchdog.prepare_helper, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    try:
        pool.submit(_import, module)
        yield SideProcess(pool)
    finally:
        pool.shutdown(kill_workers=True)


def _import(module: str) -> None:
    with importing():
        import_module(module)
