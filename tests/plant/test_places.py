"""Odd folders, locales, containers and scripts."""

import asyncio
import builtins
import functools
import io
import itertools
import os
import subprocess
import sys
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor

import pytest
from samples import command, fit, plant

import tabgauge
from tabgauge.core.context import Task
from tabgauge.study import workers
from tabgauge.study.executor import open_context
from tabgauge.study.options import Study

CHEAP = ("--models", "ridge", "--effort", "quick", "--jobs", 1)
ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
UNGUARDED = """
import pickle, random, sys
import numpy as np
import tabgauge

print("started")
states = pickle.dumps((random.getstate(), np.random.get_state()))
tabgauge.fit(sys.argv[1], "y", models="ridge,lightgbm,gp", effort="quick", folds=2, jobs=2, out="run")
assert states == pickle.dumps((random.getstate(), np.random.get_state()))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a locale that cannot spell Korean")
def test_korean_paths_and_names_from_a_read_only_folder_under_an_ascii_locale(tmp_path):
    table, run, here = tmp_path / "품질.csv", tmp_path / "품질 모델", tmp_path / "read-only"
    frame = plant().rename(columns={"heat": "온도", "y": "점도"})
    frame.assign(로트=[f"가{row}" for row in range(120)]).to_csv(
        table, index=False, encoding="cp949"
    )
    here.mkdir(0o555)
    place = {"cwd": here, "env": os.environ | ASCII}
    fitted = command(
        "fit", table, "--target", "점도", "--lang", "ko", "--out", run, *CHEAP, **place
    )
    assert fitted.returncode == 0, fitted.stderr
    assert (tabgauge.load(run).result.table, tabgauge.load(run).result.target) == (
        "품질.csv",
        "점도",
    )
    assert command("predict", run, table, **place).stdout.startswith("로트,prediction")
    assert not list(here.iterdir())


def test_catboost_leaves_nothing_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit(plant(40), models="catboost", folds=1, settings={"catboost": {"most_rounds": 5}})
    assert not list(tmp_path.iterdir())


def test_a_read_only_run_folder_is_refused_before_training(table, tmp_path, monkeypatch):
    # Permissions do not bind root, so the system's answer is given here.
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK and access(path, mode))
    with pytest.raises(tabgauge.InputError, match=r"is read-only.*--out"):
        fit(table, out=tmp_path / "run")


def test_a_tilde_means_the_home_folder(table, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    run = fit("~/plant.csv", out="~/run")
    assert tabgauge.load("~/run").result == tabgauge.load(tmp_path / "run").result == run.result


@pytest.mark.skipif(sys.platform != "linux", reason="quotas are Linux's")
@pytest.mark.parametrize(("quota", "pools"), [("100000", []), ("300000", [3]), ("max", [16])])
def test_workers_follow_a_containers_quota(monkeypatch, quota, pools):
    limit, opened, exists, started = "/sys/fs/cgroup/cpu.max", open, os.path.exists, []

    def quota_or_file(path, *rest, **named):
        return io.StringIO(f"{quota} 100000") if path == limit else opened(path, *rest, **named)

    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)))
    monkeypatch.setattr(os.path, "exists", lambda path: path == limit or exists(path))
    monkeypatch.setattr(builtins, "open", quota_or_file)
    monkeypatch.setattr(
        "tabgauge.study.executor.local_workers",
        lambda _, jobs: started.append(jobs) or io.StringIO(),
    )
    with open_context(Study(target="y"), None):
        assert started == pools


def test_a_slow_machine_gives_the_same_result(table, monkeypatch):
    options = {"models": "ridge,lightgbm", "effort": "standard", "folds": 1}
    expected, hours = fit(table, **options).result, itertools.count(1.7e9, 3600.0)
    own = threading.get_ident()

    def racing(real):
        # Other tests' servers live on in threads, and would set their timers years ahead.
        return lambda: next(hours) if threading.get_ident() == own else real()

    for clock in ("time", "monotonic", "perf_counter", "process_time"):
        monkeypatch.setattr(time, clock, racing(getattr(time, clock)))
    assert fit(table, **options).result == expected


def test_an_unguarded_script_runs_in_parallel_to_the_result_of_one_job(table, tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    line = [sys.executable, "script.py", table]
    ended = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "started\n", "")
    parallel, serial = (
        tabgauge.load(tmp_path / "run"),
        fit(table, models="ridge,lightgbm,gp", folds=2),
    )
    assert parallel.result == serial.result
    assert parallel.predict(table).equals(serial.predict(table))


def test_it_runs_in_parallel_in_a_notebooks_conditions(table, monkeypatch):
    """A main module with no file, a running event loop, and streams with no descriptor."""
    serial = fit(table, folds=2)
    monkeypatch.setitem(sys.modules, "__main__", types.ModuleType("__main__"))
    monkeypatch.setattr(sys, "stdout", io.StringIO())
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    monkeypatch.setattr(workers, "_pool", functools.cache(workers._pool.__wrapped__))
    monkeypatch.delattr(Task, "attempt")

    async def cell():
        return fit(table, folds=2, jobs=2)

    # In a thread of its own, since the page tests may have left a loop running in this one.
    with ThreadPoolExecutor() as kernel:
        assert kernel.submit(asyncio.run, cell()).result().result == serial.result
    workers._pool(2).shutdown()
