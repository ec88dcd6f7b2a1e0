import csv
import errno
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tabgauge.core.errors import InputError
from tabgauge.tables import read_table, write_table, writing

SUFFIXES = [".csv", ".tsv", ".xlsx", ".parquet"]
FRAME = pd.DataFrame(
    {
        "=cmd()": ["=1+1", "@x", "'=quoted", "-5", "+a", 'a,"b"\nc'],
        "점도": [0.1 + 0.2, -1e-300, np.nan, 1e22, 1.234, 5],
        "id": ["00123", "123", "9007199254740993", "NA", None, "한글"],
        "markup": ["<r>a&b</r>", "_x0041_", "<script>", "{=1}", "mailto:x", "a\r\nb"],
        "when": pd.to_datetime(["2024-01-02 03:04:05"] * 5 + [None]),
    }
)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_frames_written_in_parts_read_back(tmp_path, suffix):
    path = tmp_path / "품질 모델" / f"out{suffix}"
    write_table(iter([FRAME[:2], FRAME[2:]]), path)
    assert_frame_equal(read_table(path).frame, FRAME, check_exact=True)
    assert list(path.parent.iterdir()) == [path]


def test_spreadsheets_see_text_and_never_a_formula(tmp_path):
    write_table(FRAME, tmp_path / "out.csv")
    text = (tmp_path / "out.csv").read_text("utf-8")
    assert text.startswith("\ufeff")
    first = [row[0] for row in csv.reader(text[1:].splitlines(keepends=True))]
    assert first[:6] == ["'=cmd()", "'=1+1", "'@x", "''=quoted", "-5", "'+a"]
    write_table(FRAME, tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert {cell.data_type for cell in cells} == {"s"}


def test_standard_output(capsys):
    write_table(pd.DataFrame({"id": [20240101001.0], "name": ["한글"], "upper": [np.inf]}), None)
    assert capsys.readouterr().out == "id,name,upper\n20240101001,한글,inf\n"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_infinite_bounds_survive(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write_table(pd.DataFrame({"bound": [-np.inf, 1.5, np.inf]}), path)
    read_excel = partial(pd.read_excel, engine="openpyxl")
    load = {".csv": pd.read_csv, ".xlsx": read_excel, ".parquet": pd.read_parquet}[suffix]
    assert load(path)["bound"].tolist() == [-np.inf, 1.5, np.inf]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_earlier_file_whole(tmp_path, suffix):
    def failing():
        yield FRAME
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / f"out{suffix}"
    path.write_text("earlier")
    with pytest.raises(InputError, match="No space left"):
        write_table(failing(), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])


def test_more_rows_than_excel_holds(tmp_path):
    with pytest.raises(InputError, match=r"1,048,576 rows.*\.csv"):
        write_table(pd.DataFrame({"x": np.zeros(writing.EXCEL_ROWS)}), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_an_unknown_ending(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.tsv, \.xlsx or \.parquet"):
        write_table(FRAME, tmp_path / "out.xls")
