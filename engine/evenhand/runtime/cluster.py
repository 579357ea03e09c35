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
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._distributed = import_module("distributed")

    def run(self, calls: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
        """Each call is a function and its arguments. Results come as they are ready."""
        is_shared = [
            all(part is other[place] for other in calls) for place, part in enumerate(calls[0])
        ]
        try:
            package = cloudpickle.dumps(
                {place: part for place, part in enumerate(calls[0]) if is_shared[place]}
            )
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(
                f"The model cannot be sent to a cluster ({cause(error)}). Run without one."
            ) from None
        with self._explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A task's result, unlike scattered data, is made again when its worker is lost. Each
            # worker fetches it once.
            shared = self._client.submit(bytes, package, key=f"evenhand-shared-{sha256(package)}")
            waiting = {
                self._client.submit(
                    _run_remotely,
                    shared.key,
                    shared,
                    cloudpickle.dumps(
                        [None if same else part for part, same in zip(call, is_shared, strict=True)]
                    ),
                    key=f"evenhand-chunk-{secrets.token_hex(8)}",
                    workers=[worker],
                    allow_other_workers=True,
                )
                for call, worker in zip(calls, cycle(self._workers(_EMPTY_SECONDS)))
            }
        finished: SimpleQueue[Any] = SimpleQueue()
        for future in waiting:
            future.add_done_callback(finished.put)
        for _ in waiting:
            with self._explained():
                result = self._next(finished).result()
            yield result

    def check_workers(self) -> None:
        def installed(names: Sequence[str]) -> dict[str, str]:
            """Nested, so that it travels whole to a worker that lacks Evenhand."""
            from importlib import metadata, util

            present = [
                name for name in names if util.find_spec(name.replace("scikit-learn", "sklearn"))
            ]
            return {name: metadata.version(name) for name in present}

        ours = installed(_PACKAGES)
        with self._explained():
            self._workers(_CONNECT_SECONDS)
            self._check_pythons()
            reports = self._client.run(installed, _PACKAGES)
        for worker, theirs in reports.items():
            for name in (name for name in ours if theirs.get(name) != ours[name]):
                has = f"has {name} {theirs[name]}" if name in theirs else f"does not have {name}"
                raise InputError(
                    f"The Dask worker at {worker} {has}. Install {name} {ours[name]} on every "
                    "worker."
                )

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

    def _next(self, finished: "SimpleQueue[Any]") -> Any:
        while True:
            with contextlib.suppress(Empty):
                return finished.get(timeout=2)
            self._workers(_EMPTY_SECONDS)

    def _workers(self, patience: float) -> list[str]:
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
    def _explained(self) -> Iterator[None]:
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


def _run_remotely(key: str, package: bytes, own: bytes) -> Any:
    """Each thread unpacks a copy of its own, since a model need not be safe to share."""
    if getattr(_unpacked, "key", None) != key:
        _unpacked.key, _unpacked.parts = None, pickle.loads(package)
        _unpacked.key = key
    function, *arguments = (
        _unpacked.parts.get(place, part) for place, part in enumerate(pickle.loads(own))
    )
    with threadpool_limits(1):
        return function(*arguments)
