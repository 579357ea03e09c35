"""Where work runs, what is remembered of it, and who hears of its progress."""

import functools
import os
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import joblib
from pydantic import ValidationError
from threadpoolctl import ThreadpoolController, threadpool_limits

from evenhand.errors import InputError
from evenhand.records import Record
from evenhand.runtime import watchdog
from evenhand.runtime.cluster import Cluster
from evenhand.runtime.side_process import SideProcess
from evenhand.storage.files import write_files

Result = TypeVar("Result", bound=Record)
# Called with a stage's name, the steps done and the steps in all.
Progress: TypeAlias = Callable[[str, int, int], None]


def _silent(stage: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Executor:
    """Runs tasks here, in helper processes or on a cluster, and caches their results."""

    jobs: int | None = None
    # Results are kept here under a hash of their inputs' content.
    cache: Path | None = None
    progress: Progress = _silent
    cluster: Cluster | None = None
    side: SideProcess | None = None

    @property
    def cores(self) -> int:
        return self.jobs or int(joblib.cpu_count())

    @property
    def is_watched(self) -> bool:
        return self.progress is not _silent

    @contextmanager
    def waking_helpers(self, first_call: Callable[[], None] | None) -> Iterator[None]:
        """Start the process pool in the background with this call, since that takes seconds."""
        jobs = self.cores
        calls = []
        if first_call is not None and jobs > 1 and self.cluster is None:
            calls = [(first_call,)] * jobs
        with ThreadPoolExecutor(1) as beside:
            beside.submit(list, self._run(calls, spread=True, threads=False))
            yield

    def cached(
        self,
        key: object,
        kind: type[Result],
        compute: Callable[[], Result],
        keep_if: Callable[[Result], bool] | None = None,
    ) -> Result:
        """Recall the result under `key`, or compute it and keep it unless `keep_if` says no."""
        name = self._name(key, kind)
        if (kept := self._recall(name, kind)) is not None:
            return kept
        result = compute()
        if keep_if is None or keep_if(result):
            self._keep(name, result)
        return result

    def begin(
        self,
        stage: str,
        function: Callable[..., Result],
        tasks: Sequence[tuple[Any, ...]],
        kind: type[Result],
    ) -> bool:
        """Have the side process fill the cache for a later `map`. Return whether it does."""
        if self.side is None or self.cache is None:
            return False
        # Named here, since a copy of a task need not hash as the task does.
        names = [self._name(task, kind) for task in tasks]
        return self.side.begin(stage, _fill_cache, self.cache, function, tasks, kind, names)

    def map(
        self,
        stage: str,
        function: Callable[..., Result],
        tasks: Sequence[tuple[Any, ...]],
        kind: type[Result],
        *,
        spread: bool = True,
        threads: bool = False,
        keys: Sequence[object] | None = None,
    ) -> list[Result]:
        """Apply `function` to each task's arguments, which are also its key unless `keys` says.

        `spread` is whether the work is long enough to repay starting other processes. `threads` is
        whether it mostly runs without the interpreter lock, and so needs none.
        """
        if self.side is not None:
            self.side.wait_for(stage)
        names = [self._name(key, kind) for key in keys or tasks]
        results = [self._recall(name, kind) for name in names]
        missing = [index for index, result in enumerate(results) if result is None]
        calls = [(_call, function, index, *tasks[index]) for index in missing]
        done = len(tasks) - len(calls)
        self.progress(stage, done, len(tasks))
        started = time.monotonic()
        try:
            # One thread a task avoids oversubscription, and gives the same sums for any `jobs`.
            with threadpool_limits(1):
                for index, result in self._run(calls, spread, threads):
                    results[index] = self._keep(names[index], result)
                    done += 1
                    self.progress(stage, done, len(tasks))
        except BrokenExecutor as error:
            if watchdog.has_helper_hung(error, time.monotonic() - started):
                raise InputError(watchdog.why_ended(has_hung=True)) from None
            raise InputError(
                f"{stage} stopped because a helper process ended without warning: the model may "
                "have crashed it or hung, or it ran out of memory."
            ) from None
        return [result for result in results if result is not None]

    def _run(self, calls: Sequence[tuple[Any, ...]], spread: bool, threads: bool) -> Iterator[Any]:
        if calls and spread and self.cluster is not None:
            yield from self.cluster.run(calls)
            return
        jobs = self.cores
        if not (spread and len(calls) > 1 and jobs > 1 and (threads or _can_travel(calls[0]))):
            jobs = 1
        backend: dict[str, Any] = {"backend": "threading"}
        if not threads:
            backend = {
                "backend": "loky",
                "inner_max_num_threads": 1,
                "max_nbytes": None,
                "initializer": watchdog.prepare_helper,
                "initargs": (os.getpid(),),
            }
        with joblib.parallel_config(**backend):
            parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
            yield from parallel(joblib.delayed(function)(*rest) for function, *rest in calls)

    def _name(self, key: object, kind: type[Record]) -> str:
        if self.cache is None:
            return ""
        digest = joblib.hash((_versions(), key), "sha1")
        return f"{kind.__name__}-{digest}.json"

    def _recall(self, name: str, kind: type[Result]) -> Result | None:
        if self.cache is None:
            return None
        try:
            return kind.model_validate_json((self.cache / name).read_bytes())
        except (OSError, ValidationError):
            return None

    def _keep(self, name: str, result: Result) -> Result:
        if self.cache:
            write_files(self.cache, {name: result.model_dump_json().encode()}, is_private=True)
        return result


def _fill_cache(
    cache: Path,
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    kind: type[Result],
    names: Sequence[str],
) -> None:
    executor = Executor(cache=cache)
    with threadpool_limits(1):
        for task, name in zip(tasks, names, strict=True):
            if executor._recall(name, kind) is None:
                executor._keep(name, function(*task))


def _call(function: Callable[..., Result], index: int, *arguments: Any) -> tuple[int, Result]:
    # OpenMP's limit belongs to the thread that sets it.
    with _thread_pools().limit(limits=1, user_api="openmp"):
        return index, function(*arguments)


@functools.cache
def _versions() -> list[str]:
    return [version(name) for name in ("evenhand", "scikit-learn", "numpy")]


@functools.cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _can_travel(task: tuple[Any, ...]) -> bool:
    """Whether a task can go to another process. A notebook's model or a connection cannot."""
    try:
        return b"__main__" not in pickle.dumps(task)
    except (pickle.PicklingError, TypeError, AttributeError):
        return False
