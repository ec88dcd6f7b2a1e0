import errno
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import fit, plant

import tabgauge
from tabgauge import InputError
from tabgauge.study import folder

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
        assert all(arrays[name].dtype != object for name in arrays)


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
    replace = Path.replace

    def dies(source, target):
        if target == tmp_path / folder.FILES[moved]:
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", dies)
        new.save(tmp_path)
    assert is_same(tabgauge.load(tmp_path), new)
    old.save(tmp_path)
    assert is_same(tabgauge.load(tmp_path), old)


@pytest.mark.parametrize("name", ["model.npz", "result.json", "predictions.csv"])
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
