"""`tabgauge fit` and `tabgauge check`."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from samples import plant

import tabgauge
from tabgauge.core.context import Task
from tabgauge.models import CATALOGUE
from tabgauge.study.folder import default_folder

CHEAP = ("--models", "ridge", "--effort", "quick", "--jobs", "1")


def listed():
    return sorted(str(path) for path in Path().rglob("*"))


def saved(folder):
    return json.loads(Path(folder, "result.json").read_bytes())


def test_fit_writes_a_run_and_keeps_progress_off_standard_output(cli, table):
    status, output, errors = cli("fit", table, "--target", "y", *CHEAP)
    assert status == 0
    assert f"{saved('plant_run')['parts']['all']['metrics']['rmse']:.4g}" in output
    assert str(Path("plant_run/report.html")) in output
    assert "Fitting" in errors
    assert "Fitting" not in output
    assert sorted(path.name for path in Path("plant_run").iterdir()) == [
        *("model.npz", "predictions.csv", "report.html", "result.json", "study.toml")
    ]


def test_a_korean_run_ends_in_korean(cli, table):
    output = cli("fit", table, "--target", "y", "--lang", "ko", *CHEAP)[1]
    assert output.splitlines()[-1] == f"보고서: {Path('plant_run/report.html')}"


def test_the_default_folder_spares_the_run_of_another_target_or_sheet(cli):
    with pd.ExcelWriter("book.xlsx") as book:
        plant().to_excel(book, sheet_name="May", index=False)
        plant(seed=1).to_excel(book, sheet_name="June", index=False)
    for sheet, target in [("May", "y"), ("May", "Y"), ("May", "speed"), ("June", "y")]:
        assert cli("fit", f"book.xlsx#{sheet}", "--target", target, *CHEAP)[0] == 0
    assert {run.name: saved(run)["target"] for run in Path().glob("*_run")} == {
        "book_May_run": "y",
        "book_May_speed_run": "speed",
        "book_June_run": "y",
    }


def test_options_override_a_study_file_whose_paths_start_at_the_file(cli, table):
    Path("studies").mkdir()
    Path("studies/a.toml").write_text(
        'table = "../plant.csv"\ntarget = "y"\nout = "a"\nseed = 1\ncoverage = 0.8\nselect = true'
    )
    changes = "--seed 2 --no-select --drop hum,night --drop l* --set ridge.penalty=2"
    assert cli("fit", "--study", "studies/a.toml", *changes.split(), *CHEAP)[0] == 0
    study = tomllib.loads(Path("studies/a/study.toml").read_text("utf-8"))
    assert (study["seed"], study["coverage"], study["settings"]) == (
        2,
        0.8,
        {"ridge": {"penalty": 2}},
    )
    assert saved("studies/a")["parts"]["all"]["features"] == ["heat", "speed"]


@pytest.mark.parametrize("command", ["fit", "check"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plant.csv", "--target"),
        ("--target y", "Give a table"),
        ("absent.csv --target y", "There is no file absent.csv"),
        (". --target y", "not a regular file"),
        ("empty.csv --target y", "empty.csv is empty"),
        ("few.csv --target y", "At least 10 rows"),
        ("constant.csv --target y", "in every row"),
        ("plant.csv --target line", "must hold numbers"),
        ("plant.csv --target sped", "closest names are 'speed'"),
        ("plant.csv --target y --drop X_*", "matches no column"),
        ("plant.csv --target y --models rigde", "Did you mean ridge"),
        ("plant.csv --target y --folds many", "--folds"),
        ("plant.csv --target y --jobs 0", "--jobs"),
        ("plant.csv --target y --set ridge.alpha=1", "no setting 'alpha'"),
        ("plant.csv --target y --set ridge", "MODEL.KEY=VALUE"),
        ("plant.csv --target y --encoding korean-ish", "--encoding"),
        ("plant.csv --target y --efort quick", "--effort"),
        ("--study absent.toml", "study file absent.toml"),
        ("--study plant.csv", "TOML"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(cli, table, command, arguments, message):
    Path("empty.csv").touch()
    plant(5).to_csv("few.csv", index=False)
    plant().assign(y=1).to_csv("constant.csv", index=False)
    before = listed()
    status, output, errors = cli(command, *arguments.split(), "--out", "runs/new")
    assert (status, output, errors.count("Error:")) == (2, "", 1)
    assert message in errors
    assert listed() == before


def test_a_refusal_that_comes_after_some_work_leaves_nothing(cli, table, monkeypatch):
    def refuse(*_):
        assert list(Path("runs/new").rglob("*.npz"))
        raise tabgauge.InputError("Too late.")

    monkeypatch.setattr("tabgauge.study.run.Predictor", refuse)
    assert cli("fit", table, "--target", "y", "--out", "runs/new", *CHEAP)[0] == 2
    assert listed() == [table]


def test_a_failed_fit_leaves_the_earlier_run(cli, table):
    cli("fit", table, "--target", "y", "--out", "run", *CHEAP)
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    assert cli("fit", table, "--target", "line", "--out", "run")[0] == 2
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before


def test_out_cannot_be_a_file(cli, table):
    status, _, errors = cli("fit", table, "--target", "y", "--out", f"{table}/run")
    assert status == 2
    assert "is a file" in errors


def test_check_shows_the_reading_roles_findings_and_work_but_fits_nothing(cli, monkeypatch):
    frame = plant().assign(lot=range(120), double=lambda f: 2 * f.y, site="A")
    frame.to_csv("t.csv", sep=";", decimal=",", index=False)
    monkeypatch.delattr(Task, "attempt")
    status, output, _ = cli("check", "t.csv", "--target", "y", "--models", "ridge,gp", "--folds", 4)
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert (status, listed()) == (0, ["t.csv"])
    assert lines[0].startswith("t.csv: 120 rows, 9 columns")
    assert "--delimiter ';' --decimal ','" in lines[0]
    assert {
        "target: y",
        f"input, number: heat, speed, hum ({frame.hum.isna().sum()} empty)",
        "left out: an identifier: lot",
        "left out: constant: site",
    } <= {*lines}
    assert "looks computed from the target: double" in output
    assert "120 rows by 5 inputs, on 4 folds, shuffled" in output
    assert "candidates: ridge" in output
    assert "목표값: y" in cli("check", "t.csv", "--target", "y", "--lang", "ko")[1]


def test_check_counts_the_fits_that_fit_makes(table, monkeypatch):
    kind = CATALOGUE["svr"]
    fits, learn = [], kind.learn
    monkeypatch.setattr(kind, "learn", lambda *given: fits.append(1) or learn(*given))
    options = {"models": "svr", "trials": 2, "jobs": 1, "drop": "heat", "split": "shuffle"}
    tabgauge.fit(table, "hum", **options)
    promised = tabgauge.check(table, "hum", **options).preview.parts["all"].fits
    assert len(fits) == pytest.approx(promised, rel=0.35)


def test_names_cannot_drive_the_terminal(cli):
    plant().rename(columns={"heat": "\x1b[2J[red]heat"}).to_csv("t.csv", index=False)
    for arguments in ("check", "--target", "y"), ("fit", "--target", "y"), ("fit", "--target", "z"):
        said = "".join(cli(*arguments, "t.csv", *CHEAP)[1:])
        assert "\\x1b[2J[red]heat" in said
        assert "\x1b" not in said


def test_help_loads_no_heavy_library():
    script = "import sys, tabgauge.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pandas", "scipy", "sklearn", "jax", "numba", "fastapi"} & set(loaded)


def test_monthly_sheets_get_a_default_folder_each():
    Path("검사.v2.xlsx").touch()
    folders = [default_folder(f"검사.v2.xlsx#2024.0{month}", "y").name for month in (1, 2)]
    assert folders == ["검사.v2_2024.01_run", "검사.v2_2024.02_run"]


def test_a_name_may_start_with_a_tilde(cli, table):
    Path(table).rename("~3월.csv")
    Path("~s.toml").write_text('table = "~3월.csv"\ntarget = "y"\nmodels = "ridge"', "utf-8")
    assert cli("fit", "--study", "~s.toml", "--effort", "quick", "--folds", 2, "--jobs", 1)[0] == 0
    assert cli("predict", "~3월_run", "~3월.csv", "--out", "~예측.csv")[0] == 0
    assert Path("~예측.csv").is_file()


def test_malformed_settings_in_a_study_file_are_refused_beside_set(cli, table):
    Path("s.toml").write_text("[settings]\nridge = 1")
    status, _, said = cli(
        "check", table, "--target", "y", "--study", "s.toml", "--set", "ridge.a=1"
    )
    assert (status, "--settings" in said) == (2, True)
