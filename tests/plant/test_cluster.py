"""A real Dask scheduler and two workers, all on loopback."""

import json
import pickle
import socket
import subprocess
import sys
from dataclasses import dataclass

import pytest
from distributed import Client
from samples import dataset, fit, noise_table, plant

from tabgauge import InputError
from tabgauge.core.context import Task
from tabgauge.study import cluster as backend
from tabgauge.study.options import Study
from tabgauge.study.run import run_study
from tabgauge.study.workers import Parcel

FRAME = plant()
OPTIONS = {"models": ["ridge", "pls"], "effort": "quick"}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@dataclass
class Cluster:
    address: str
    client: Client
    processes: dict
    folder: object

    def tables(self):
        """The names of the tables that each worker holds."""
        held = self.client.run(lambda dask_worker: list(dask_worker.plugins))
        return [[name for name in own if name.startswith("tabgauge")] for own in held.values()]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, wait_until):
    """Shared by the tests below, which take it apart in their order."""
    folder, processes = tmp_path_factory.mktemp("cluster"), {}

    def start(name, *arguments):
        with (folder / f"{name}.log").open("w") as log:
            line = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            processes[name] = subprocess.Popen(line, cwd=folder, stdout=log, stderr=log)

    try:
        file = folder / "scheduler.json"
        start("scheduler", "scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for name in ("first", "second"):
            start(name, "worker", address, "--name", name, "--nthreads", "1", "--no-nanny")
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=300)
            yield Cluster(address, client, processes, folder)
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(backend, "CONNECT_SECONDS", 120)


@pytest.fixture(scope="module")
def local():
    return fit(FRAME, **OPTIONS)


def fit_and_strike(cluster, strike):
    struck = []

    def progress(done):
        if done > 0.2 and not struck:
            struck.append(strike())

    study = Study(table=FRAME, target="y", scheduler=cluster.address, **OPTIONS)
    outcome = run_study(study, progress=progress)
    assert struck
    return outcome


def test_the_result_equals_a_local_one_and_the_table_travels_once(
    cluster, local, wait_until, monkeypatch
):
    monkeypatch.delattr(Task, "attempt")
    run = fit(FRAME, **OPTIONS, scheduler=cluster.address)
    assert run.result == local.result
    assert run.predict(FRAME).equals(local.predict(FRAME))
    done = cluster.client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(done.values()) > 10
    for name in ("first", "second"):
        assert (cluster.folder / f"{name}.log").read_text().count("Starting Worker plugin tab") == 1
    wait_until(lambda: cluster.tables() == [[], []])


def test_a_task_carries_none_of_the_table():
    data = dataset(noise_table(1_000, 100))
    assert len(pickle.dumps(Parcel.of(Task(len, data), 0))) < data.inputs.values.nbytes / 10


def test_another_version_on_the_workers_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(backend, "version", lambda _: "0.0.1")
    with pytest.raises(InputError, match=r"need tabgauge 0\.0\.1 too"):
        fit(FRAME, scheduler=cluster.address)


def test_a_worker_killed_midway_changes_nothing(cluster, local):
    outcome = fit_and_strike(cluster, cluster.processes["first"].kill)
    assert outcome.result == local.result
    assert cluster.processes["first"].wait() != 0


def test_a_scheduler_killed_midway_ends_the_run_with_a_message(cluster):
    with pytest.raises(ConnectionError, match="stopped answering"):
        fit_and_strike(cluster, cluster.processes["scheduler"].kill)


def test_an_address_where_nothing_listens_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(backend, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            fit(FRAME, scheduler=address, out=tmp_path / "run")
    assert not list(tmp_path.iterdir())
