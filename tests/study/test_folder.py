import errno
import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import fit, plant

import tabgauge
from tabgauge import InputError
from tabgauge.core.learner import Learner
from tabgauge.core.stored import find_all
from tabgauge.study import folder
from tabgauge.study.folder import Outcome

FRAME = plant().assign(lot=[f"{row:05}" for row in range(120)])


@pytest.fixture(scope="module")
def old():
    return fit(FRAME, models=["ridge", "lightgbm"], grades=[22])


@pytest.fixture(scope="module")
def new():
    return fit(FRAME.assign(y=FRAME.y + 100))


def contents(path):
    return {file.name: file.is_file() and file.read_bytes() for file in path.iterdir()}


def is_same(run, other):
    return run.result == other.result and run.predict(FRAME).equals(other.predict(FRAME))


def test_a_run_opens_whole_and_holds_no_pickle(old, tmp_path):
    old.save(tmp_path / "품질 모델")
    loaded = tabgauge.load(tmp_path / "품질 모델")
    assert is_same(loaded, old)
    pd.testing.assert_frame_equal(loaded.predictions, old.predictions)
    assert sorted(contents(tmp_path / "품질 모델")) == sorted(folder.FILES)
    with np.load(tmp_path / "품질 모델" / "model.npz", allow_pickle=False) as arrays:
        names = set(arrays) - {folder.EXACT_PREDICTIONS}
        assert all(arrays[name].dtype != object for name in names)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_the_files_for_people_may_be_saved_from_excel_or_deleted(tmp_path, is_deleted):
    days = pd.date_range("2024-01-01", periods=120)
    frame = FRAME.assign(lot=[f"=로트{row}" for row in range(120)], day=days, no=range(120))
    run = fit(frame, time="day", folds=2, out=tmp_path)
    rounded = pd.read_csv(tmp_path / "predictions.csv").round(1)[::-1].assign(메모="확인")
    rounded.to_csv(tmp_path / "predictions.csv", index=False, encoding="cp949", sep=";")
    for name in ("predictions.csv", "report.html", "study.toml") * is_deleted:
        (tmp_path / name).unlink()
    loaded = tabgauge.load(tmp_path)
    assert {"lot", "day"} < set(loaded.predictions)
    pd.testing.assert_frame_equal(loaded.predictions, run.predictions)
    assert loaded.predict(frame).equals(run.predict(frame))


def test_a_file_that_excel_holds_open_is_named_and_loses_no_run(old, new, tmp_path, monkeypatch):
    old.save(tmp_path)
    move = Path.replace

    def locked(source, target):
        if target == tmp_path / "predictions.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match=r"predictions\.csv could not be replaced\. Close it"):
        new.save(tmp_path)
    assert is_same(tabgauge.load(tmp_path), new)


def test_a_saved_model_names_no_training_setting(old):
    assert not list(find_all(old.predictor, Learner))
    assert any(candidate.settings for candidate in old.parts["all"].candidates.values())


def test_a_run_is_saved_again_under_the_current_format(old, tmp_path, monkeypatch):
    old.save(tmp_path / "first")
    monkeypatch.setattr(folder, "FORMAT", 7)
    tabgauge.load(tmp_path / "first").save(tmp_path / "second")
    assert tabgauge.load(tmp_path / "second").result.format == 7


def test_a_score_that_overflowed_does_not_lose_the_run(old, tmp_path):
    part = old.parts["all"]
    part = replace(part, baseline=replace(part.baseline, rmse=np.inf))
    result = replace(old.result, parts={"all": part})
    folder.save_run(Outcome(result, old.predictor, old.predictions), "", tmp_path)
    json.loads((tmp_path / "result.json").read_bytes(), parse_constant=pytest.fail)
    assert tabgauge.load(tmp_path).result == result


def test_infinite_bounds_survive(tmp_path):
    run = fit(FRAME.head(15), coverage=0.95, out=tmp_path)
    pd.testing.assert_frame_equal(tabgauge.load(tmp_path).predictions, run.predictions)
    assert np.isinf(run.predictions.upper).all()


def test_result_json_has_the_documented_shape(old, tmp_path):
    old.save(tmp_path)
    saved = json.loads((tmp_path / "result.json").read_bytes(), parse_constant=pytest.fail)
    part = saved["parts"]["all"]
    assert (saved["format"], part["rows"]) == (1, 120)
    assert {"code", "columns", "message"} <= saved["findings"][0].keys()
    assert {"rmse", "mae", "r2", "coverage", "width", "macro_f1", "accuracy"} == part[
        "metrics"
    ].keys()
    assert part["candidates"]["lightgbm"]["rmse"] > part["candidates"]["ridge"]["rmse"]
    assert next(iter(part["importance"])) == "heat" in part["features"]


def test_the_saved_study_repeats_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("t.csv", index=False)
    run = fit("t.csv", drop=["hum"], seed=3, settings={"ridge": {"penalty": 2.0}}, out="runs/first")
    monkeypatch.chdir("runs")
    assert is_same(tabgauge.fit(study="first/study.toml", jobs=1), run)
    assert tabgauge.fit(study="first/study.toml", jobs=1, seed=4).result != run.result


def test_a_new_run_replaces_an_old_one_and_leaves_other_files(old, new, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    old.save(tmp_path)
    new.save(tmp_path)
    assert is_same(tabgauge.load(tmp_path), new)
    assert sorted(contents(tmp_path)) == sorted([*folder.FILES, "notes.txt"])


@pytest.mark.parametrize("name", ["report.html", "result.json"])
def test_a_users_file_with_one_of_our_names_is_not_replaced(name, tmp_path):
    (tmp_path / name).write_text("[1]")
    with pytest.raises(InputError, match=f"holds {name}, but no earlier run"):
        fit(FRAME, out=tmp_path)
    assert contents(tmp_path) == {name: b"[1]"}


def test_the_table_is_not_overwritten_by_its_own_run(old, tmp_path):
    old.save(tmp_path)
    with pytest.raises(InputError, match="would overwrite"):
        fit(tmp_path / "predictions.csv", "actual", out=tmp_path)


def test_a_full_disk_damages_no_earlier_run(old, new, tmp_path, monkeypatch):
    old.save(tmp_path)
    before = contents(tmp_path)

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OSError, match="No space"):
        new.save(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("moved", range(len(folder.FILES)))
def test_a_kill_while_moving_files_in_leaves_one_whole_run(old, new, tmp_path, monkeypatch, moved):
    old.save(tmp_path)
    move = Path.replace

    def dies(source, target):
        if target == tmp_path / folder.FILES[moved]:
            raise KeyboardInterrupt
        return move(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", dies)
        new.save(tmp_path)
    assert is_same(tabgauge.load(tmp_path), new)
    old.save(tmp_path)
    assert is_same(tabgauge.load(tmp_path), old)


@pytest.mark.parametrize("name", ["model.npz", "result.json"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_file_gets_one_clear_error(old, tmp_path, name, kept):
    old.save(tmp_path)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(kept * len(data))])
    with pytest.raises(InputError, match="is damaged"):
        tabgauge.load(tmp_path)


def test_a_model_file_cannot_name_code_to_run(old, tmp_path):
    old.save(tmp_path)
    structure = json.dumps({"class": "Popen", "fields": {"args": "true"}}).encode()
    np.savez(tmp_path / "model.npz", structure=np.frombuffer(structure, np.uint8))
    assert zipfile.is_zipfile(tmp_path / "model.npz")
    with pytest.raises(InputError, match="is damaged"):
        tabgauge.load(tmp_path)


def test_a_newer_format_or_no_run_is_named(old, tmp_path):
    with pytest.raises(InputError, match="not a run folder"):
        tabgauge.load(tmp_path)
    old.save(tmp_path)
    saved = json.loads((tmp_path / "result.json").read_bytes())
    (tmp_path / "result.json").write_text(json.dumps(saved | {"format": 99}))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        tabgauge.load(tmp_path)


def test_the_loader_alone_knows_every_stored_class():
    script = """
import tabgauge.study.folder
from tabgauge.core.stored import Stored
known = set(Stored._classes)
import tabgauge.api.fitting
assert known == set(Stored._classes), set(Stored._classes) - known
"""
    subprocess.run([sys.executable, "-c", script], check=True)
