"""Where tasks run: in this process, in local workers, or on a Dask cluster.

Each worker gets the table once. A task carries only the positions of its rows and columns.
"""

import contextlib
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  Its BLAS must be loaded before threads can be limited.
from threadpoolctl import threadpool_limits

from tabgauge.core.context import Task
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Inputs
from tabgauge.core.stored import dump, restore

IDLE_SECONDS = 60
Send = Callable[["Parcel"], Future[Any]]


@dataclass(frozen=True)
class Parcel:
    """A task whose inputs have names but no values."""

    task: Task[Any]
    seed: int

    @classmethod
    def of(cls, task: Task[Any], seed: int) -> "Parcel":
        hollow = replace(task.data.inputs, values=np.empty((0, 0)))
        return cls(replace(task, data=replace(task.data, inputs=hollow)), seed)

    def open(self, table: Inputs) -> Any:
        data = self.task.data
        inputs = table.part(data.rows, data.inputs.names)
        # BLAS results depend on the thread count. A worker keeps the limit for good.
        threadpool_limits(1)
        return replace(self.task, data=replace(data, inputs=inputs)).attempt(self.seed)


@contextlib.contextmanager
def local_workers(table: Inputs, jobs: int) -> Iterator[Send]:
    """Workers outlive a run for a minute, so that fits in a loop do not start them anew."""
    with tempfile.TemporaryDirectory(prefix="tabgauge-", ignore_cleanup_errors=True) as folder:
        file = _share(table, Path(folder))
        pool = _pool(jobs)
        try:
            yield lambda parcel: pool.submit(_open_shared, parcel, file)
        except BaseException:
            _pool.cache_clear()
            pool.shutdown(kill_workers=True)
            raise


@cache
def _pool(jobs: int) -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    return ProcessPoolExecutor(
        jobs,
        timeout=IDLE_SECONDS,
        initializer=_follow_parent,
        initargs=(os.getpid(),),
        env=one_thread,
    )


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, which ends its workers, and end too if the parent is killed."""
    import signal

    def watch() -> None:
        while os.getppid() == parent or os.name == "nt":
            time.sleep(0.3)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _share(table: Inputs, folder: Path) -> Path:
    """Dense values go in a file of their own, which all workers map into the same memory."""
    if isinstance(table.values, np.ndarray):
        np.save(folder / "values.npy", table.values)
        table = replace(table, values=np.empty((0, 0)))
    dump(table, folder / "table.npz", compress=False)
    return folder / "table.npz"


def _open_shared(parcel: Parcel, file: Path) -> Any:
    table, values = restore(file), file.with_name("values.npy")
    if values.exists():
        table = replace(table, values=np.asarray(np.load(values, mmap_mode="r")))
    return parcel.open(table)


@contextlib.contextmanager
def cluster_workers(table: Inputs, address: str) -> Iterator[Send]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install tabgauge with its cluster extra."
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler with a worker answers at {address}: {error}") from None

    def send(parcel: Parcel) -> Future[Any]:
        result: Future[Any] = Future()
        remote = client.submit(Parcel.open, parcel, shared, pure=False, retries=2)

        def forward(_: Any) -> None:
            try:
                result.set_result(remote.result())
            except BaseException as error:
                result.set_exception(error)

        remote.add_done_callback(forward)
        return result

    with client:
        (shared,) = client.scatter([table], broadcast=True, hash=False)
        yield send
