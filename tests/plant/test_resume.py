"""A run that is cut short, and the same command again."""

import contextlib
import os
import signal
import subprocess
import sys

import psutil
import pytest
from samples import fit, plant
from sklearn.linear_model import LinearRegression

import tabgauge
from tabgauge.core.context import Task
from tabgauge.study.checkpoints import Checkpoints
from tabgauge.study.folder import FILES, checkpoints_in

OPTIONS = {"models": "ridge,pls", "effort": "quick"}
FINISHED = 4
# The real command, struck as soon as some tasks are stored.
STRUCK = f"""
import os, signal, sys, psutil
from tabgauge.cli.main import main
from tabgauge.study.checkpoints import Checkpoints

blow, stored, put = sys.argv.pop(1), [], Checkpoints.put

def counted(*given):
    stored.append(put(*given))
    if len(stored) == {FINISHED}:
        children = psutil.Process().children()
        print(*(child.pid for child in children), flush=True)
        if blow == "ctrl-c":
            os.killpg(0, signal.SIGINT)
        elif blow == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        else:
            next(child for child in children if "LokyProcess" in str(child.cmdline())).kill()

Checkpoints.put = counted
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.fixture
def attempts(monkeypatch):
    """The tasks that this process has worked on."""
    tasks, attempt = [], Task.attempt
    monkeypatch.setattr(Task, "attempt", lambda task, seed: tasks.append(1) or attempt(task, seed))
    return tasks


def interrupted(monkeypatch, table, **options):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tabgauge.Run, "save", lambda *_: throw(KeyboardInterrupt))
        fit(table, **options)


def throw(error):
    raise error


def is_running(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def contents(folder):
    return {name: (folder / name).read_bytes() for name in FILES}


@pytest.mark.skipif(os.name != "posix", reason="sends signals to a process group")
@pytest.mark.parametrize(
    ("blow", "status", "message"),
    [("kill", -9, ""), ("ctrl-c", 1, "The same command goes on"), ("worker", 1, "fewer --jobs")],
)
def test_a_struck_run_leaves_no_worker_and_goes_on_to_the_same_result(
    table, tmp_path, attempts, wait_until, blow, status, message
):
    out, scratch = tmp_path / "run", tmp_path / "scratch"
    scratch.mkdir()
    options = [f"--{key}={value}" for key, value in (OPTIONS | {"jobs": 2, "out": out}).items()]
    ended = subprocess.run(
        [sys.executable, "-c", STRUCK, blow, "fit", table, "--target=y", *options],
        capture_output=True,
        text=True,
        start_new_session=True,
        env=os.environ | {"TMPDIR": str(scratch)},
        timeout=600,
    )
    assert ended.returncode == status, ended.stderr
    assert message in ended.stderr
    assert blow == "kill" or "Traceback" not in ended.stderr
    children = list(map(int, ended.stdout.split()))
    assert len(children) >= 2
    wait_until(lambda: not any(map(is_running, children)))
    assert not list(scratch.iterdir())

    stored = len(list(checkpoints_in(out).folder.glob("*.npz")))
    fit(table, **OPTIONS, out=out)
    resumed = len(attempts)
    fit(table, **OPTIONS, out=tmp_path / "unbroken")
    assert len(attempts) - 2 * resumed == stored >= FINISHED
    assert tabgauge.load(out).result == tabgauge.load(tmp_path / "unbroken").result
    assert contents(out)["predictions.csv"] == contents(tmp_path / "unbroken")["predictions.csv"]
    assert names(out) == sorted(FILES)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the workers' memory maps")
def test_ctrl_c_while_the_workers_start_prints_no_traceback(table, tmp_path, wait_until):
    def is_importing(child):
        with contextlib.suppress(psutil.Error):
            return "LokyProcess" in str(child.cmdline()) and "numpy" in str(child.memory_maps())

    line = [sys.executable, "-c", STRUCK, "ctrl-c", "fit", table, "--target=y", "--jobs=2"]
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(line, cwd=tmp_path, start_new_session=True, **piped) as command:
        wait_until(lambda: any(map(is_importing, command.children())))
        os.killpg(command.pid, signal.SIGINT)
        assert command.communicate()[1].strip() == "Stopped. The same command goes on from here."


@pytest.mark.parametrize(
    "options",
    [{"models": "lightgbm,gp", "folds": 2}, {"select": True}, {"grades": [22]}, {"by": "night"}],
    ids=str,
)
def test_every_task_is_stored_and_comes_back_the_same(
    table, tmp_path, monkeypatch, attempts, options
):
    interrupted(monkeypatch, table, out=tmp_path, **options)
    attempts.clear()
    resumed = fit(table, out=tmp_path, **options)
    assert not attempts
    assert resumed.result == fit(table, **options).result


@pytest.mark.parametrize("change", ["heat", "y", "seed"])
def test_nothing_stale_is_reused(table, tmp_path, monkeypatch, change):
    interrupted(monkeypatch, table, out=tmp_path)
    frame, options = plant(), {"seed": 1} if change == "seed" else {}
    if change in frame:
        frame.loc[7, change] += 3
    frame.to_csv(table, index=False)
    assert fit(table, out=tmp_path, **options).result == fit(table, **options).result


def test_damaged_work_is_done_again(table, tmp_path, monkeypatch):
    interrupted(monkeypatch, table, out=tmp_path)
    for number, file in enumerate(sorted(checkpoints_in(tmp_path).folder.iterdir())):
        data = file.read_bytes()
        file.write_bytes([b"", data[: len(data) // 2], bytes(len(data))][number % 3])
    assert fit(table, out=tmp_path).result == fit(table).result


def test_a_mistyped_option_loses_no_finished_work(table, tmp_path, monkeypatch, attempts):
    interrupted(monkeypatch, table, out=tmp_path)
    with pytest.raises(tabgauge.InputError):
        fit(table, out=tmp_path, drop="nothing")
    attempts.clear()
    fit(table, out=tmp_path)
    assert not attempts


@pytest.mark.skipif(os.name != "posix", reason="caps the size of files")
@pytest.mark.parametrize("room", [0, 2_000, 30_000])
def test_a_full_disk_damages_no_earlier_run(table, tmp_path, room):
    import resource

    out, unlimited = tmp_path / "run", resource.getrlimit(resource.RLIMIT_FSIZE)
    fit(table, out=out)
    before, previous = contents(out), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, unlimited[1]))
    try:
        with pytest.raises((OSError, tabgauge.InputError), match="too large"):
            fit(table, out=out, seed=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
        signal.signal(signal.SIGXFSZ, previous)
    assert contents(out) == before
    assert fit(table, out=out, seed=1).result == fit(table, seed=1).result
    assert names(out) == sorted(FILES)


def test_clearing_spares_files_that_are_not_ours(tmp_path):
    (tmp_path / "mine.npz").touch()
    Checkpoints(tmp_path).put("0" * 32, 1.0)
    Checkpoints(tmp_path).clear()
    assert names(tmp_path) == ["mine.npz"]


def test_a_candidate_that_cannot_be_saved_is_refused_before_training(table, tmp_path, attempts):
    with pytest.raises(tabgauge.InputError, match="LinearRegression works in memory"):
        fit(table, models=[LinearRegression()], out=tmp_path / "run")
    assert not attempts
