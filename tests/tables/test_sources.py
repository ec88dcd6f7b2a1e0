import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from tabgauge.core.errors import InputError
from tabgauge.tables import Reading, read_table

DATA = [["x", "y"], [1, 2], [3, 4]]


def test_the_only_sheet_with_the_target_is_used(workbook):
    path = workbook(notes=[["about", "this"], ["a", "b"]], empty=[], data=DATA)
    table = read_table(path, wanted=["Y"])
    assert table.frame["y"].tolist() == [2, 4]
    assert "'data'" in table.findings[0].message
    with pytest.raises(InputError, match="none with 'z': 'notes', 'data'"):
        read_table(path, wanted=["z"])


def test_several_fitting_sheets_are_listed_and_one_can_be_named(workbook):
    path = workbook(**{"1월": DATA, "line #2": DATA[:2]})
    with pytest.raises(InputError, match=r"'1월', 'line #2'.*book.xlsx#1월"):
        read_table(path, wanted=["y"])
    assert len(read_table(f"{path}#line #2").frame) == 1
    with pytest.raises(InputError, match="no sheet 'other'"):
        read_table(f"{path}#other")


def test_a_laid_out_sheet(workbook):
    rows = [
        [None, "Recipes"],
        [],
        [None, "id", "Made", None, "Result", None],
        [None, None, "day", "time", "amount", "ok"],
        [None, "007", date(2024, 1, 2), time(9, 30), 1.234, True],
        [None, None, date(2024, 1, 3), time(0, 0), "2,5", False],
        [None, 12, datetime(2024, 1, 4), time(1, 0), "#DIV/0!", None],
        [None, "Total", None, None, 3.734],
    ]
    path = workbook(sheet=rows, merge=["B1:F1", "B3:B4", "C3:D3", "E3:F3", "B5:B6"])
    table = read_table(path)
    expected = {
        "id": ["007", "007", "12"],
        "day": pd.to_datetime(["2024-01-02 09:30", "2024-01-03 00:00", "2024-01-04 01:00"]),
        "amount": [1.234, 2.5, np.nan],
        "ok": ["True", "False", None],
    }
    assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert table.lines.tolist() == [5, 6, 7]
    assert "#DIV/0!" in table.findings[-1].message


def test_blank_rows_among_mixed_cells(workbook):
    table = read_table(workbook(sheet=[["x", "y"], [1, 2], [" "], ["n/a", 3], [], [4, 5]]))
    assert table.lines.tolist() == [2, 4, 6]


def test_content_decides_the_format(workbook, save):
    assert len(read_table(save(workbook(data=DATA).read_bytes(), "book.csv")).frame) == 2
    assert len(read_table(save("x\ty\n1\t2\n", "export.xls")).frame) == 1


def test_opendocument(tmp_path):
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = row(*map(text.format, "xy")) + row(*map(number.format, (1, 2.5)))
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="s">{rows}</table:table>')
    assert read_table(tmp_path / "book.ods").frame.to_dict("list") == {"x": [1], "y": [2.5]}


def test_every_pandas_type_becomes_one_of_three():
    frame = pd.DataFrame(
        {
            " int ": pd.array([1, None], "Int64"),
            "float": np.array([0.5, np.inf], "float32"),
            "flag": pd.array([True, None], "boolean"),
            "kind": pd.Categorical(["a ", None]),
            "id": [2**53 + 1, 1],
            "stamp": pd.to_datetime(["2024-01-01 09:00+09:00", None]),
            "day": [date(2024, 1, 2), None],
            "span": pd.to_timedelta(["90s", None]),
            "decimal": [Decimal("1.5"), None],
            7: [1.5, "n/a"],
        }
    ).set_axis([5, 3])
    expected = {
        "int": [1, np.nan],
        "float": [0.5, np.nan],
        "flag": ["True", None],
        "kind": ["a", None],
        "id": ["9007199254740993", "1"],
        "stamp": [datetime(2024, 1, 1), None],
        "day": [datetime(2024, 1, 2), None],
        "span": [90, np.nan],
        "decimal": [1.5, np.nan],
        "7": [1.5, np.nan],
    }
    table = read_table(frame)
    assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert table.lines.tolist() == [1, 2]


def test_polars_and_parquet_read_like_pandas(tmp_path):
    values = {"x": [1, None], "kind": ["a", None], "ok": [True, None], "day": [date.min, None]}
    values["day"][0] = date(2024, 1, 2)
    frame = pl.DataFrame(values, schema_overrides={"kind": pl.Categorical})
    frame.write_parquet(tmp_path / "t.parquet")
    expected = read_table(pd.DataFrame(values)).frame
    assert len(expected) == 2
    assert_frame_equal(read_table(frame).frame, expected)
    assert_frame_equal(read_table(tmp_path / "t.parquet").frame, expected)


def test_a_truncated_parquet_file(tmp_path, save):
    pd.DataFrame({"x": range(100)}).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match="could not be read as Parquet"):
        read_table(save((tmp_path / "t.parquet").read_bytes()[:-20], "cut.parquet"))


def test_arrays():
    values = np.arange(6).reshape(3, 2)
    frame = read_table(values).frame
    assert list(frame) == ["x0", "x1"]
    assert_array_equal(frame, values)
    with pytest.raises(InputError, match="shape"):
        read_table(np.arange(3))


def test_an_index_is_a_column_only_when_asked_for():
    frame = pd.DataFrame({"lot": ["a", "b"], "y": [1, 2]}).set_index("lot")
    assert list(read_table(frame).frame) == ["y"]
    assert list(read_table(frame, kinds={"lot": "category"}).frame) == ["lot", "y"]


@pytest.mark.parametrize(
    "option",
    [
        {"encoding": "klingon"},
        {"delimiter": ";;"},
        {"decimal": ";"},
        {"dates": "x"},
        {"header_row": 0},
    ],
)
def test_bad_options_are_named(option):
    with pytest.raises(InputError, match="--" + next(iter(option)).replace("_", "-")):
        Reading(**option)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"line": pd.Categorical([1, 2, None]), "y": 1}),
        pd.DataFrame({"line": pd.Categorical([1.0, 2.0, np.nan]), "y": 1}),
        pl.DataFrame({"line": pl.Series(["1", "2", None], dtype=pl.Categorical), "y": 1}),
        pl.DataFrame({"line": pl.Series(["1", "2", None], dtype=pl.Enum(["1", "2"])), "y": 1}),
    ],
)
def test_declared_categories_of_numbers_stay_categories(frame):
    assert read_table(frame).frame.line.fillna("").tolist() == ["1", "2", ""]
    assert read_table(frame, kinds={"line": "number"}).frame.line.sum() == 3


def test_declared_categories_of_dates_stay_dates():
    frame = pd.DataFrame({"day": pd.Categorical(["2024-01-05", "2024-01-06"])})
    assert read_table(frame).frame.day.dtype.kind == "M"
