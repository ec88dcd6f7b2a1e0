"""Tasks in worker processes on this machine.

Each worker gets the table once. A task carries only the positions of its rows and columns.
"""

import contextlib
import multiprocessing.resource_tracker
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  Its BLAS must be loaded before threads can be limited.
from joblib.externals.loky import ProcessPoolExecutor, process_executor
from joblib.externals.loky.backend import resource_tracker
from threadpoolctl import threadpool_limits

from tabgauge.core.context import Task
from tabgauge.core.garbage import collect_seldom
from tabgauge.core.inputs import Inputs
from tabgauge.core.stored import dump, restore

IDLE_SECONDS = 60
# glibc would hand each large array back to the system, and fault its pages in again for the next.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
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
        _limit_threads()
        data = self.task.data
        inputs = table.part(data.rows, data.inputs.names)
        return replace(self.task, data=replace(data, inputs=inputs)).attempt(self.seed)


@cache
def _limit_threads() -> None:
    """BLAS results depend on the thread count. A worker keeps the limit for good."""
    threadpool_limits(1)


@contextlib.contextmanager
def local_workers(table: Inputs, jobs: int) -> Iterator[Send]:
    """Workers outlive a run for a minute, so that fits in a loop do not start them anew."""
    with _scratch_folder() as folder:
        file = _share(table, folder)
        pool = _pool(jobs)

        def send(parcel: Parcel) -> Any:
            with _ctrl_c_held():
                return pool.submit(_open_shared, parcel, file)

        try:
            yield send
        except BaseException as error:
            _pool.cache_clear()
            # loky's own kill_workers=True crashes its manager thread if tasks are queued.
            for worker in list(pool._processes.values()):
                worker.terminate()
            pool.shutdown()
            if isinstance(error, BrokenExecutor):
                raise ChildProcessError(
                    "A worker process died, most likely for lack of memory. Try fewer --jobs."
                ) from error
            raise


@contextlib.contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Workers that start meanwhile inherit this, so Ctrl-C cannot break into their imports."""
    if sys.platform == "win32":
        yield
        return
    # loky would start this tracker along with the first worker, and starting it lifts the hold.
    multiprocessing.resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextlib.contextmanager
def _scratch_folder() -> Iterator[Path]:
    """It holds a copy of the table, so loky's tracker deletes it if this process is killed."""
    with tempfile.TemporaryDirectory(prefix="tabgauge-", ignore_cleanup_errors=True) as folder:
        resource_tracker.register(folder, "folder")
        try:
            yield Path(folder)
        finally:
            resource_tracker.unregister(folder, "folder")


@cache
def _pool(jobs: int) -> Any:
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    return ProcessPoolExecutor(
        jobs,
        timeout=IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env=one_thread | KEEP_FREED_MEMORY,
    )


def _start_worker(parent: int) -> None:
    _follow_parent(parent)
    collect_seldom()
    # Every second, loky collects garbage, or restarts a worker that its imports have made large.
    process_executor._MEMORY_LEAK_CHECK_DELAY = float("inf")


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, which ends its workers, and end too if the parent is killed."""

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
