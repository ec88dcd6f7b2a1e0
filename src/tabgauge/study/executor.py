"""The one executor: it reuses finished work, sends the rest to workers, and reports progress."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from tabgauge.core.context import Context, Failure, Task
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Inputs
from tabgauge.study.checkpoints import Checkpoints, Opaque, fingerprint
from tabgauge.study.options import Study
from tabgauge.study.workers import Parcel, Send, local_workers

Progress = Callable[[float], None]
XGBOOST = "xgboost" if sys.platform == "darwin" else "xgboost-cpu"
# Work that was done under other versions of these may come out differently, so it is not reused.
LIBRARIES = (
    "tabgauge",
    "numpy",
    "scipy",
    "scikit-learn",
    "lightgbm",
    XGBOOST,
    "catboost",
    "jax",
    "optax",
)


class Dispatcher:
    def __init__(
        self,
        table: Inputs,
        send: Send | None,
        checkpoints: Checkpoints | None,
        progress: Progress | None,
    ) -> None:
        self.parallel = send is not None
        self._send, self._checkpoints, self._progress = send, checkpoints, progress
        self._origin = fingerprint(([*map(version, LIBRARIES)], table)) if checkpoints else None
        self._lock, self._done, self._total = threading.Lock(), 0.0, 1.0

    def submit(self, task: Task[Any], seed: int, share: float) -> Future[Any]:
        parcel = Parcel.of(task, seed)
        key = self._key(parcel)
        answer: Future[Any] = Future()

        def finish(result: Any, is_new: bool = True) -> None:
            if is_new and key and self._checkpoints and not isinstance(result, Failure):
                self._checkpoints.put(key, result)
            with self._lock:
                self._done += share
                if self._progress:
                    self._progress(min(self._done / self._total, 1.0))
            answer.set_result(result)

        def receive(sent: Future[Any]) -> None:
            try:
                finish(sent.result())
            except BaseException as error:
                answer.set_exception(error)

        if key and self._checkpoints and (found := self._checkpoints.get(key)):
            finish(found[0], is_new=False)
        elif self._send is None:
            finish(task.attempt(seed))
        else:
            self._send(parcel).add_done_callback(receive)
        return answer

    def expect(self, share: float) -> None:
        with self._lock:
            self._total += share

    def _key(self, parcel: Parcel) -> str | None:
        with contextlib.suppress(Opaque):
            return self._origin and fingerprint((self._origin, parcel))
        return None


@contextlib.contextmanager
def open_context(
    study: Study,
    table: Inputs,
    checkpoints: Checkpoints | None = None,
    progress: Progress | None = None,
) -> Iterator[Context]:
    # joblib's count follows a container's quota and the process's affinity.
    jobs = study.jobs or joblib.cpu_count()
    workers: contextlib.AbstractContextManager[Send | None] = contextlib.nullcontext()
    if study.scheduler:
        if find_spec("distributed") is None:
            raise InputError("--scheduler needs Dask. Install tabgauge with its cluster extra.")
        from tabgauge.study.cluster import cluster_workers

        workers = cluster_workers(table, study.scheduler)
    elif jobs > 1:
        workers = local_workers(table, jobs)
    with threadpool_limits(1), workers as send:
        yield Context(study.seed, Dispatcher(table, send, checkpoints, progress))
