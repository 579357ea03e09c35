"""Sending chunks to a Dask cluster."""

import contextlib
import logging
import pickle
import secrets
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from itertools import cycle
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from evenhand.errors import InputError, cause, optional_library
from evenhand.storage.files import sha256

_CONNECT_SECONDS = 5
# How long a cluster that has lost every worker may take to get one back.
_EMPTY_SECONDS = 30
_PACKAGES = ("evenhand", "scikit-learn", "numpy", "pandas")
_unpacked = threading.local()


class Cluster:
    """A connection to a Dask scheduler, whose failures are raised as InputError."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._distributed = import_module("distributed")

    def run(self, calls: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
        """Run each call, a function and its arguments, and yield the results as they are ready."""
        futures = self._submit(calls)
        finished: SimpleQueue[Any] = SimpleQueue()
        for future in futures:
            future.add_done_callback(finished.put)
        for _ in futures:
            with self._failures_explained():
                result = self._next_finished(finished).result()
            yield result

    def check_workers(self) -> None:
        """Raise InputError unless there are workers, with the same Python and libraries as here."""

        # Nested, so that it travels whole to a worker that lacks Evenhand.
        def installed_versions(names: Sequence[str]) -> dict[str, str]:
            from importlib import metadata, util

            versions = {}
            for name in names:
                module = name.replace("scikit-learn", "sklearn")
                if util.find_spec(module):
                    versions[name] = metadata.version(name)
            return versions

        ours = installed_versions(_PACKAGES)
        with self._failures_explained():
            self._wait_for_workers(_CONNECT_SECONDS)
            self._check_pythons()
            reports = self._client.run(installed_versions, _PACKAGES)
        for worker, theirs in reports.items():
            for name, version in ours.items():
                if theirs.get(name) == version:
                    continue
                has = f"has {name} {theirs[name]}" if name in theirs else f"does not have {name}"
                raise InputError(
                    f"The Dask worker at {worker} {has}. Install {name} {version} on every worker."
                )

    def _submit(self, calls: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Deal the calls out to the workers, and return their futures.

        What the calls have in common, such as the model, is sent only once.
        """
        shared_parts = _shared_parts(calls)
        try:
            package = cloudpickle.dumps(shared_parts)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(
                f"The model cannot be sent to a cluster ({cause(error)}). Run without one."
            ) from None
        futures = []
        with self._failures_explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A task's result, unlike scattered data, is made again when its worker is lost. Each
            # worker fetches it once.
            shared = self._client.submit(bytes, package, key=f"evenhand-shared-{sha256(package)}")
            workers = self._wait_for_workers(_EMPTY_SECONDS)
            for call, worker in zip(calls, cycle(workers)):
                rest = [None if index in shared_parts else part for index, part in enumerate(call)]
                future = self._client.submit(
                    _run_remotely,
                    shared.key,
                    shared,
                    cloudpickle.dumps(rest),
                    key=f"evenhand-chunk-{secrets.token_hex(8)}",
                    workers=[worker],
                    allow_other_workers=True,
                )
                futures.append(future)
        return futures

    def _check_pythons(self) -> None:
        """Refuse another Python before any code is sent, since code travels as bytecode."""
        versions = self._client.get_versions()
        machines = {f"scheduler at {self._address}": versions["scheduler"]}
        for address, report in versions["workers"].items():
            machines[f"worker at {address}"] = report
        ours = _python_of(versions["client"])
        for machine, report in machines.items():
            if _python_of(report) != ours:
                raise InputError(
                    f"The Dask {machine} runs Python {_python_of(report)}, and Evenhand runs on "
                    f"{ours}. Use Python {ours} on every machine of the cluster."
                )

    def _next_finished(self, finished: "SimpleQueue[Any]") -> Any:
        """Wait for the next finished future, for as long as the cluster has workers."""
        while True:
            with contextlib.suppress(Empty):
                return finished.get(timeout=2)
            self._wait_for_workers(_EMPTY_SECONDS)

    def _wait_for_workers(self, patience: float) -> list[str]:
        """Return the workers' addresses, waiting up to `patience` seconds for the first."""
        deadline = time.monotonic() + patience
        while not (workers := sorted(self._client.nthreads())):
            if time.monotonic() > deadline:
                raise InputError(
                    f"The Dask scheduler at {self._address} has no workers. Start some with `dask "
                    f"worker {self._address}`."
                )
            time.sleep(0.2)
        return workers

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        try:
            yield
        except self._distributed.KilledWorker:
            raise InputError(
                "Several Dask workers died on the same chunk: the model may crash them, or they "
                "lack memory."
            ) from None
        except ImportError as error:
            raise InputError(
                f"A Dask worker lacks code that the audit needs ({cause(error)}). Install it there."
            ) from None
        except SystemError as error:
            raise InputError(
                f"A Dask worker cannot run the code that it was sent ({cause(error)}). Check that "
                "every worker has the same Python."
            ) from None
        except (OSError, CancelledError) as error:
            raise InputError(
                f"The Dask cluster at {self._address} was lost ({cause(error)}). Run again to "
                "resume."
            ) from None


@contextmanager
def connected(address: str | None) -> Iterator[Cluster | None]:
    """Connect to the scheduler at `address` and check its workers. No address gives None."""
    if not address:
        yield None
        return
    distributed = optional_library("distributed", "A scheduler")
    # It logs a traceback for each lost connection, which the messages here explain.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    logging.getLogger("tornado.application").setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({cause(error)}). Check the address that "
            "`dask scheduler` printed."
        ) from None
    try:
        cluster = Cluster(client, address)
        cluster.check_workers()
        yield cluster
    finally:
        with contextlib.suppress(OSError):
            client.close(timeout=_CONNECT_SECONDS)


def _python_of(report: Any) -> str:
    """The version, such as `3.11`, in Dask's report on one machine."""
    return ".".join(report["host"]["python"].split(".")[:2])


def _shared_parts(calls: Sequence[tuple[Any, ...]]) -> dict[int, Any]:
    """The parts that are the very same object in every call, by their index in a call."""
    return {
        index: part
        for index, part in enumerate(calls[0])
        if all(call[index] is part for call in calls)
    }


def _run_remotely(key: str, package: bytes, rest: bytes) -> Any:
    """Put a call together from its shared parts and the rest, and run it on a worker.

    Each thread unpacks the shared parts for itself, since a model need not be safe to share.
    """
    if getattr(_unpacked, "key", None) != key:
        _unpacked.parts = pickle.loads(package)
        _unpacked.key = key
    call = pickle.loads(rest)
    for index, part in _unpacked.parts.items():
        call[index] = part
    function, *arguments = call
    with threadpool_limits(1):
        return function(*arguments)
