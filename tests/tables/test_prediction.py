"""New rows must read just as the training table did, however few and in whatever form."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tabgauge.core.errors import InputError
from tabgauge.tables import Reading, delimited, frames, read_chunks, read_table

HEADER = "Date;Time;code;a;b\n"
ROWS = [
    "01/02/2024;08:00:00;123;1,250;-9999\n",
    "13/02/2024;09:30:00;00123;2,5;7\n",
    "14/02/2024;10:00:00;A;-9999;8\n",
    "15/02/2024;11:00:00;A;3,5;9\n",
    "16/02/2024;12:00:00;A;4,5;10\n",
]
KINDS = {"Date": "date", "code": "category", "a": "number", "b": "number"}


@pytest.fixture
def training(read):
    return read(HEADER + "".join(ROWS))


def test_each_row_alone_reads_as_it_did_in_training(read, training):
    trained = Reading(**json.loads(json.dumps(asdict(training.settled))))
    assert trained == training.settled
    rows = [read(HEADER + row, kinds=KINDS, trained=trained).frame[list(KINDS)] for row in ROWS]
    assert_frame_equal(pd.concat(rows, ignore_index=True), training.frame)
    assert training.frame["a"][0] == 1.25


def test_new_rows_may_be_saved_another_way(read, training):
    text = "B,A ,time,code,date\n7,1.250,08:00,123,2024-02-01\n".encode("utf-16")
    row = read(text, kinds=KINDS, trained=training.settled).frame.iloc[0]
    assert row[list(KINDS)].tolist() == [pd.Timestamp("2024-02-01 08:00"), "123", 1.25, 7]


def test_an_absent_time_column_is_a_warning(read, training):
    table = read("Date,a\n2024-02-01,1\n", kinds=KINDS, trained=training.settled)
    assert [(f.code, f.level) for f in table.findings] == [("time-column-absent", "warning")]


def test_other_columns_come_back_as_written_and_cause_no_error(read):
    text = "id;day;x;x;a\n007;01/02/2024;1,234;-9999;1\n1.50;02/01/2024;N/A;;2\n"
    table = read(text, kinds={"a": "number"}, trained=Reading(missing=("-9999",)))
    assert table.frame.iloc[0].tolist() == ["007", "01/02/2024", "1,234", "-9999", 1]
    assert not table.findings


@pytest.mark.parametrize("value", [123, 123.0, "123"])
def test_a_code_held_as_a_number_is_its_text(workbook, value):
    for source in pd.DataFrame({"code": [value]}), workbook(sheet=[["code"], [value]]):
        for trained in None, Reading():
            table = read_table(source, kinds={"code": "category"}, trained=trained)
            assert table.frame["code"].tolist() == ["123"]


def test_a_last_row_graded_average_is_still_predicted(read):
    text, kinds = "grade,a\nGood,1\nAverage,2\nTotal,3\n", {"grade": "category", "a": "number"}
    assert read(text, kinds=kinds, trained=Reading()).frame["a"].tolist() == [1, 2]


def test_forced_kinds(read):
    kinds = {"a": "number", "day": "date"}
    table = read("a,day\nbroken,45292\n<3,20240102\nTRUE,soon\n", kinds=kinds, header_row=1)
    np.testing.assert_array_equal(table.frame["a"], [np.nan, 3, 1])
    assert table.frame["day"].tolist() == [
        pd.Timestamp(2024, 1, 1),
        pd.Timestamp(2024, 1, 2),
        pd.NaT,
    ]
    assert {f.code for f in table.findings} == {
        "text-in-numbers",
        "bounds-in-numbers",
        "text-in-dates",
    }


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"a": [np.inf]},
        {"a": [-200]},
        {"c": [" x"]},
        {"c": [True]},
        {"c": [None]},
        {"id": [2**60 + 1]},
    ],
)
def test_the_quick_way_agrees_with_the_full_one(monkeypatch, change):
    values = {"id": [4], "a": [1], "c": ["x"], "d": pd.to_datetime(["2024-01-02"]), "note": ["hi"]}
    frame = pd.DataFrame(values | change, index=[9])
    asked = {
        "kinds": {"a": "number", "c": "category", "d": "date", "absent": "number"},
        "trained": Reading(missing=("-200",)),
    }
    quick = read_table(frame, **asked)
    monkeypatch.setattr(frames, "clean_table", lambda *_: None)
    full = read_table(frame, **asked)
    assert_frame_equal(quick.frame, full.frame)
    assert quick.findings == full.findings


@pytest.mark.parametrize("rows", [1, 2, None])
def test_chunks_add_up_to_the_table(save, training, rows):
    path = save(HEADER + "".join(ROWS) + "Total;;;11,75;34\n")
    chunks = list(read_chunks(path, kinds=KINDS, trained=training.settled, rows=rows))
    assert len(chunks) == -(-5 // (rows or 5))
    together = pd.concat([chunk.frame for chunk in chunks], ignore_index=True)
    assert_frame_equal(together[list(KINDS)], training.frame)
    assert np.concatenate([chunk.lines for chunk in chunks]).tolist() == [2, 3, 4, 5, 6]


def test_chunks_never_change_the_date_order_midway(save):
    path = save("day,x\n01/02/2024,1\n02/13/2024,2\n")
    with pytest.raises(InputError, match="--dates mdy"):
        list(read_chunks(path, kinds={"day": "date"}, trained=Reading(dates="dmy"), rows=1))


def test_a_file_reads_the_same_in_many_blocks_as_in_one(save, monkeypatch):
    rows = [f'{n},{n + 0.5},{n},"note\n{n % 3}",{n}.125\r\n' for n in range(1, 900)]
    rows[700] = "007,N/A,5,x,1\r\n\r\n"
    path = save("code,a,b,note,c\r\n" + "".join(rows) + "Total,1,2,,3\r\n")
    whole = read_table(path)
    monkeypatch.setattr(delimited, "BLOCK_LENGTH", 3000)
    blocks = read_table(path)
    assert_frame_equal(blocks.frame, whole.frame)
    assert (blocks.findings, blocks.lines.tolist()) == (whole.findings, whole.lines.tolist())
    assert whole.frame["code"][[6, 700]].tolist() == ["7", "007"]
    assert len(whole.frame) == 899


@pytest.mark.parametrize("rows", [["A,B", "1,2", "3,4"], ["1,2", "3,4", "A,"], ["A,1", "#3,"]])
def test_codes_in_the_first_and_last_row_are_data(read, rows):
    kinds = {"a": "category", "b": "category"}
    table = read("\n".join(["a,b", *rows]), kinds=kinds, trained=Reading())
    assert table.frame["a"].tolist() == [row.split(",")[0] for row in rows]


def test_a_date_that_training_does_not_settle_is_not_guessed(read):
    options = {"kinds": {"d": "date"}, "trained": Reading()}
    with pytest.raises(InputError, match="--dates dmy or --dates ymd"):
        read("d,a\n24-01-05,1\n", **options)
    assert read("d,a\n24-01-05,1\n", dates="ymd", **options).frame.d[0] == pd.Timestamp(2024, 1, 5)


def test_an_unnamed_input_may_be_empty_at_first(save):
    options = {"kinds": {"column 2": "number"}, "trained": Reading(), "rows": 1}
    chunks = read_chunks(save("a,,b\n1,,2\n1,5,2\n"), wanted=["a"], **options)
    np.testing.assert_equal([chunk.frame["column 2"][0] for chunk in chunks], [np.nan, 5])


def test_wavelengths_keep_their_names_without_their_zeros(read):
    kinds = dict.fromkeys(["40.0", "400.0", "400.50"], "number")
    table = read("400,40,400.5\n1,2,3\n", kinds=kinds, trained=Reading())
    assert table.frame.iloc[0].to_dict() == {"400.0": 1, "40.0": 2, "400.50": 3}
