"""The same tasks on a Dask cluster. Only this module imports Dask."""

import asyncio
import contextlib
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, InvalidStateError
from importlib.metadata import version
from typing import Any

from distributed import Client, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError

from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Inputs
from tabgauge.study.workers import Parcel, Send

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


class SharedTable(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to one that joins later.

    Scattered data would not do: Dask drops its spare copies, and loses the last with its worker.
    """

    def __init__(self, table: Inputs) -> None:
        self.table, self.version = table, version("tabgauge")

    def setup(self, worker: Any) -> None:
        if (own := version("tabgauge")) != self.version:
            raise ImportError(f"a worker has {own}")


class Janitor(SchedulerPlugin):
    """Takes the table off the cluster when its client leaves, even if the client was killed."""

    def __init__(self, client: str, name: str) -> None:
        self.client, self.name = client, name

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            if self.name in scheduler.worker_plugins:
                removal = scheduler.unregister_worker_plugin(None, self.name)
                self.removal = asyncio.ensure_future(removal)


@contextlib.contextmanager
def cluster_workers(table: Inputs, address: str) -> Iterator[Send]:
    name = f"tabgauge-{uuid.uuid4().hex}"
    pending: set[Future[Any]] = set()

    def send(parcel: Parcel) -> Future[Any]:
        if client.status != "running":
            raise ClosedClientError
        result: Future[Any] = Future()
        pending.add(result)
        result.add_done_callback(pending.discard)
        remote = client.submit(_open, parcel, name, pure=False)
        remote.add_done_callback(lambda done: _forward(done, result))
        return result

    try:
        with _connected(address) as client:
            _share(client, table, name)
            yield send
    except KilledWorker:
        raise ChildProcessError(
            "Several Dask workers died on one task, most likely for lack of memory."
        ) from None
    except (CancelledError, ClosedClientError, CommClosedError):
        raise ConnectionError(f"The Dask scheduler at {address} stopped answering.") from None
    finally:
        # Threads that still wait for a result would keep the process from ending.
        for result in list(pending):
            result.cancel()


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with contextlib.closing(client):
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler has no worker. Start one with: dask worker {address}"
            ) from None
        yield client


def _share(client: Client, table: Inputs, name: str) -> None:
    try:
        client.register_plugin(Janitor(client.id, name), name)
        client.register_plugin(SharedTable(table), name)
    except ImportError as error:
        raise InputError(
            f"The Dask scheduler and its workers need tabgauge {version('tabgauge')} too ({error})."
        ) from None


def _open(parcel: Parcel, name: str) -> Any:
    shared = get_worker().plugins[name]
    assert isinstance(shared, SharedTable)
    return parcel.open(shared.table)


def _forward(remote: Any, result: Future[Any]) -> None:
    with contextlib.suppress(InvalidStateError):
        try:
            result.set_result(remote.result())
        except OSError as error:
            # A task's own errors come back as values, so this is the connection.
            result.set_exception(CommClosedError(error))
        except BaseException as error:
            result.set_exception(error)
