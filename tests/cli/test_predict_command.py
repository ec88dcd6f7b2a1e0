"""`tabgauge predict` and `tabgauge explain`."""

import io
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from samples import fit, plant
from sklearn.metrics import f1_score

import tabgauge
from tabgauge.tables import delimited, read_chunks, reading

READERS = {
    "csv": pd.read_csv,
    "xlsx": partial(pd.read_excel, engine="openpyxl"),
    "parquet": pd.read_parquet,
}
NEW = plant(250, seed=1).assign(lot=[f"로트 {row:04}" for row in range(250)])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    fit(plant(300).assign(lot=[f"old {row}" for row in range(300)]), grades=[22], out=folder)
    return folder


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    monkeypatch.setattr("tabgauge.study.predictor.read_chunks", partial(read_chunks, rows=100))


@pytest.fixture
def predict(cli, run):
    def predict(frame, *options):
        frame.to_csv("new.csv", index=False)
        return cli("predict", run, "new.csv", *options)

    return predict


@pytest.mark.parametrize("suffix", READERS)
def test_chunks_written_to_a_file_equal_the_whole_table_in_memory(predict, run, suffix):
    options = ("--coverage", 0.8, "--quantiles", "0.1,0.9", "--out", f"out.{suffix}")
    assert predict(NEW, *options)[:2] == (0, "")
    written = READERS[suffix](f"out.{suffix}").astype({"warnings": "str"}).fillna({"warnings": ""})
    expected = tabgauge.load(run).predict(NEW, 0.8, quantiles=[0.1, 0.9])
    pd.testing.assert_frame_equal(written, NEW[["lot"]].join(expected), check_dtype=False)


def test_a_csv_tells_excel_its_encoding_but_standard_output_is_plain(predict):
    predict(NEW, "--out", "out.csv")
    assert Path("out.csv").read_bytes() == b"\xef\xbb\xbf" + predict(NEW)[1].encode()


@pytest.mark.parametrize("source", ["csv", "parquet"])
def test_rows_are_written_before_the_rest_is_read(cli, run, monkeypatch, source):
    long = pd.concat([NEW] * (4 if source == "csv" else 500))
    getattr(long, f"to_{source}")(f"new.{source}", index=False)
    monkeypatch.setattr(delimited, "BLOCK_LENGTH", 10_000)
    read, blocks = [], reading._blocks

    def counted(*given, **named):
        for block in blocks(*given, **named):
            read.append(len(block))
            yield block

    def first_only(frames, _):
        next(iter(frames))

    monkeypatch.setattr(reading, "_blocks", counted)
    monkeypatch.setattr("tabgauge.api.files.write_table", first_only)
    assert cli("predict", run, f"new.{source}")[0] == 0
    assert 0 < sum(read) < 0.85 * len(long)


def test_with_the_target_it_reports_error_coverage_and_grades(predict):
    frame = NEW.assign(y=NEW.y.mask(NEW.index < 10))
    _, output, errors = predict(frame)
    got, actual = pd.read_csv(io.StringIO(output))[10:], frame.y[10:]
    misses = (got.prediction - actual).abs()
    assert f"in 240 rows: RMSE {np.sqrt((misses**2).mean()):.4g}, MAE {misses.mean():.4g}" in errors
    assert f"90% intervals cover {actual.between(got.lower, got.upper).mean():.1%}" in errors
    assert f"Macro-F1 {f1_score(1 * (actual >= 22), got.grade, average='macro'):.3f}" in errors


def test_without_the_target_it_reports_drift(predict):
    steady = NEW.drop(columns="y")
    assert "RMSE" not in predict(steady)[2]
    assert "No column has drifted" in predict(steady)[2]
    errors = predict(steady.assign(heat=steady.heat + 12, line="east"))[2]
    assert set(re.findall(r"(\w+) \(\d+\.\d+\)", errors)) == {"heat", "line"}
    assert "Too few rows to check for drift" in predict(steady.head(5))[2]


def test_cells_that_could_not_be_read_are_reported_from_every_chunk(predict):
    errors = predict(NEW.assign(heat=NEW.heat.astype(object).mask(NEW.index % 200 == 3, "N/A")))[2]
    assert "'heat': 1 cell ('N/A') in row 5. There are more further down." in errors


def test_identifiers_that_training_lacked_are_kept_but_unused_readings_are_not(predict):
    frame = NEW.assign(no=range(1, 251), prediction=NEW.lot + "!", extra=NEW.heat / 7, site="A")
    written = pd.read_csv(io.StringIO(predict(frame)[1]))
    assert list(written)[:4] == ["lot", "no", "prediction (input)", "prediction"]


def test_formulas_stay_text_in_spreadsheets(predict):
    frame = NEW.head(1).assign(lot="=cmd()", line="<script>")
    assert predict(frame)[1].splitlines()[1].startswith("'=cmd(),")
    predict(frame, "--out", "out.xlsx")
    cell = openpyxl.load_workbook("out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=cmd()", "s")


def test_a_bad_row_far_down_leaves_the_earlier_output(cli, run, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_LENGTH", 5_000)
    Path("new.csv").write_text(NEW.to_csv(index=False) + "1,2,north,True,3,4,lot,extra\n", "utf-8")
    Path("out.csv").write_text("earlier")
    status, _, errors = cli("predict", run, "new.csv", "--out", "out.csv")
    assert (status, Path("out.csv").read_text()) == (2, "earlier")
    assert "Line 252" in errors
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "out.csv"]


@pytest.mark.parametrize("command", ["predict", "explain"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("RUN", "Give a table"),
        ("nowhere new.csv", "not a run folder"),
        ("new.csv RUN", "not a run folder"),
        ("RUN narrow.csv", "lacks speed"),
        ("RUN new.csv --out new.csv", "would overwrite"),
        ("RUN ~/new.csv --out ~/new.csv", "would overwrite"),
        ("RUN new.csv --out RUN/predictions.csv", "would overwrite"),
        ("RUN new.csv --out out.xls", ".xlsx"),
        ("RUN new.csv --out .", "is a folder"),
        ("RUN new.csv --recipes new.csv", "takes no --recipes"),
        ("RUN new.csv --decimal x", "--decimal"),
    ],
)
def test_bad_input_gets_one_message(cli, run, monkeypatch, tmp_path, command, arguments, message):
    monkeypatch.setenv("HOME", str(tmp_path))
    NEW.to_csv("new.csv", index=False)
    NEW.drop(columns="speed").to_csv("narrow.csv", index=False)
    before = Path("new.csv").read_bytes()
    given = [word.replace("RUN", str(run)) for word in arguments.split()]
    status, output, errors = cli(command, *given)
    assert (status, output, errors.count("Error:")) == (2, "", 1)
    assert message in errors
    assert Path("new.csv").read_bytes() == before


@pytest.mark.parametrize("option", ["--coverage=90", "--quantiles=0.1,x", "--quantiles=1", "--raw"])
def test_bad_levels_are_refused(predict, option):
    assert predict(NEW, option)[:2] == (2, "")


def test_explain_writes_rows_that_sum_to_the_predictions(cli, predict, run):
    predicted = pd.read_csv(io.StringIO(predict(NEW)[1])).prediction
    assert cli("explain", run, "new.csv", "--out", "why.parquet")[0] == 0
    explained = pd.read_parquet("why.parquet")
    assert list(explained) == ["base", "heat", "speed", "line", "night", "hum"]
    assert explained.sum(axis=1).tolist() == pytest.approx(predicted.tolist())
    assert cli("explain", run, "new.csv", "--identifiers", "--out", "named.parquet")[0] == 0
    pd.testing.assert_frame_equal(pd.read_parquet("named.parquet"), NEW[["lot"]].join(explained))


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_rows_left_out_and_cells_not_read_are_named(cli, run, command):
    lines = NEW[:102].astype({"heat": object}).assign(heat=["hot", *NEW.heat[1:102]])
    lines = lines.to_csv(index=False).splitlines()
    lines.insert(101, ",,,,,,")
    lines.insert(3, "")
    Path("new.csv").write_text("\n".join([*lines, ",,,,,,"]), "utf-8")
    said = cli(command, run, "new.csv")[2]
    assert "no line in the output (row 4, 103)" in said
    assert "'heat': 1 cell ('hot') in row 2" in said


def test_a_korean_run_speaks_korean_under_the_same_column_names(cli):
    frame = plant(240)
    fit(frame, by="night", grades=[22], lang="ko", folds=2, out="run")
    new = frame[:100].astype({"night": str, "speed": object})
    new.loc[0, "line"], new.loc[1, "heat"], new.loc[2, "speed"] = "west", 900, "?"
    new.loc[3, "night"] = "dusk"
    new.to_csv("new.csv", index=False)
    _, _, said = cli("predict", "run", "new.csv", "--out", "out.csv")
    assert said.startswith("100개 행을 예측했고")
    assert all(re.search("[가-힣]", line) for line in said.splitlines())
    predicted = pd.read_csv("out.csv")
    assert {"prediction", "lower", "upper", "grade"} < set(predicted)
    assert [text.split("; ")[0] for text in predicted.warnings[:4]] == [
        "line 'west': 학습 때 없던 값",
        "학습 범위를 크게 벗어남: heat",
        "학습 때는 항상 값이 있었으나 비어 있음: speed",
        "night 'dusk': 모델이 없어 여러 제품군의 예측을 합침",
    ]


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_new_rows_load_nothing_that_only_training_needs(run, command):
    NEW[:5].to_csv("new.csv", index=False)
    script = "import sys; from tabgauge.cli.main import tabgauge as t; t(standalone_mode=False)"
    line = [sys.executable, "-c", f"{script}; print(*sys.modules)", command, run, "new.csv"]
    loaded = set(subprocess.check_output([*line, "--out", "out.csv"], text=True).split())
    assert "tabgauge.study.predictor" in loaded
    assert not loaded & {"tabgauge.study.run", "tabgauge.study.prepare", "tabgauge.report"}
    assert not loaded & {"sklearn", "lightgbm", "xgboost", "catboost", "jax", "joblib"}
    assert not loaded & {"scipy.sparse.csgraph", "scipy.special", "pyarrow.parquet"}
