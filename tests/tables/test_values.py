import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tabgauge.core.errors import InputError
from tabgauge.tables import Reading, parse_numbers, read_table

NAN = np.nan


def column(*cells):
    return "n;x\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))


def codes(table):
    return [finding.code for finding in table.findings]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1,234.5", "2,000", "7"], [1234.5, 2000, 7]),
        (["1,234,567", "2,000"], [1234567, 2000]),
        (["1 234,5", "1\xa0000", "1'000", "12,34,567.5"], [1234.5, 1000, 1000, 1234567.5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["−1.5", "(2.5)", "3.5-", "+4", "1E-3", "１２"], [-1.5, -2.5, -3.5, 4, 0.001, 12]),
        (["12.5%", "3 %", "4"], [12.5, 3, 4]),
        (["$1,200.50", "-$3", "$-4"], [1200.5, -3, -4]),
        (["5 kg", "6.5kg"], [5, 6.5]),
        (["0:01:30", "26:00:00"], [90, 93600]),
    ],
)
def test_numbers_as_people_write_them(read, cells, values):
    assert read(column(*cells)).frame["x"].tolist() == values


@pytest.mark.parametrize(
    "cells",
    [
        ["00123", "123"],
        ["NA", "EU", "None"],
        ["9007199254740993", "9007199254740992"],
        ["1호기", "2호기"],
        ["1A", "2A"],
        ["5 g", "5 kg", "6 g", "7 kg"],
        ["<5", ">5"],
        ["1.2.3", "1.2.10"],
        ["1:10", "1:20"],
        ["10³", "10⁴"],
    ],
)
def test_codes_stay_distinct_text(read, cells):
    assert read(column(*cells)).frame["x"].tolist() == cells


def test_an_ambiguous_mark_is_settled_by_the_table_or_the_user(read):
    with pytest.raises(InputError, match=r"'1,234' in column 'x', row 2 .*--decimal"):
        read(column("1,234", "2,500"))
    assert read(column("1,234"), decimal=",").frame["x"][0] == 1.234
    assert read(column("1,234"), decimal=".").frame["x"][0] == 1234
    assert read("a;x\n0,5;1.234\n").frame["x"][0] == 1234
    assert read("a,x\n1,1.234\n").frame["x"][0] == 1.234
    grouped = read('a,x\n1,"1,234"\n')
    assert (grouped.frame["x"][0], codes(grouped)) == (1234, ["thousands-assumed"])


@pytest.mark.parametrize("cell", ["#DIV/0!", "N/A", "-", "inf", "broken"])
def test_text_far_down_a_numeric_column_is_a_reported_gap(read, cell):
    table = read(column(*range(2000), cell, 5, cell))
    assert np.flatnonzero(table.frame["x"].isna()).tolist() == [2000, 2002]
    (finding,) = table.findings
    assert (finding.code, finding.columns) == ("text-in-numbers", ("x",))
    assert f"2 cells ('{cell}') in rows 2002, 2004" in finding.message
    assert "2002, 2004행" in finding.korean


def test_a_bound_is_read_as_its_value(read):
    table = read(column("0.5", "<0.01", "> 100"))
    assert (table.frame["x"].tolist(), codes(table)) == ([0.5, 0.01, 100], ["bounds-in-numbers"])


def test_much_text_among_numbers_is_a_warning(read):
    table = read(column(1, 2, 3, 4, "low", "high", "mid"))
    assert (table.frame["x"].dtype, codes(table)) == ("str", ["mixed-column"])


def test_dates_in_conflicting_orders_are_a_warning(read):
    assert codes(read(column("13/01/2024", "01/14/2024"))) == ["mixed-column"]


def test_booleans_have_one_spelling(read):
    assert read(column("TRUE", "false", "True")).frame["x"].tolist() == ["True", "False", "True"]


def test_parse_numbers():
    text = pd.Series(["1,234", "q.s.", None, "to 100", "5%", "inf"], dtype="str")
    assert_array_equal(parse_numbers(text, ","), [1.234, NAN, NAN, NAN, 5, NAN])
    assert_array_equal(parse_numbers(text, "."), [1234, NAN, NAN, NAN, 5, NAN])


@pytest.mark.parametrize(
    ("cell", "stamp"),
    [
        ("2022-09-09 오후 2:01", "2022-09-09 14:01"),
        ("2022. 9. 8. 오전 12:01:05", "2022-09-08 00:01:05"),
        ("2022년 9월 8일 (목) 14시 1분", "2022-09-08 14:01"),
        ("03JAN2023:07:07:53", "2023-01-03 07:07:53"),
        ("13.03.2004 18.00.00", "2004-03-13 18:00"),
        ("3/13/2004 6:05 PM", "2004-03-13 18:05"),
        ("3/13/99", "1999-03-13"),
        ("Friday, January 5, 2024", "2024-01-05"),
        ("5-Jan-24", "2024-01-05"),
        ("2024-01", "2024-01-01"),
        ("2024-01-02T03:04:05.25+09:00", "2024-01-01 18:04:05.25"),
        ("1850-01-02", "1850-01-02"),
    ],
)
def test_dates_as_people_write_them(read, cell, stamp):
    table = read(column(cell, "-"))
    assert table.frame["x"].tolist() == [pd.Timestamp(stamp), pd.NaT]
    assert codes(table) == ["text-in-dates"]


def test_dates_that_fit_two_readings(read):
    text = column("06-03-2019", "05-04-2019")
    with pytest.raises(InputError, match=r"'06-03-2019'.*--dates dmy or --dates mdy"):
        read(text)
    assert read(text, dates="mdy").frame["x"][0] == pd.Timestamp("2019-06-03")
    assert read(text + "2;13-04-2019\n").frame["x"][0] == pd.Timestamp("2019-03-06")
    with pytest.raises(InputError, match="fits --dates dmy"):
        read(text + "2;13-04-2019\n", dates="mdy")


def test_dates_that_sort_alike_need_no_option(read):
    table = read(column("06-03-2019 11:13", "06-04-2019 10:00"))
    assert table.frame["x"].dt.day.tolist() == [3, 4]
    assert (codes(table), table.settled.dates) == (["date-order-assumed"], "mdy")


def test_numbers_are_dates_only_under_a_fitting_name(read):
    frame = read("생산일자,lot,date,updates\n20240131,20240131,45322,45322\n").frame
    assert frame.iloc[0].tolist() == [
        pd.Timestamp("2024-01-31"),
        20240131,
        pd.Timestamp("2024-01-31"),
        45322,
    ]


def test_date_and_time_in_two_columns(read):
    table = read(
        "Date,Time,cycle time\n2024-01-02,오후 2:01,0:01:30\n2024-01-03,09:00:30,0:01:00\n"
    )
    assert table.frame.to_dict("list") == {
        "Date": [pd.Timestamp("2024-01-02 14:01"), pd.Timestamp("2024-01-03 09:00:30")],
        "cycle time": [90, 60],
    }


@pytest.fixture
def sensors():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": rng.normal(10, 2, 60), "b": rng.normal(1000, 200, 60), "c": rng.normal(0, 150, 60)}
    )
    frame.loc[:4, ["a", "b", "c"]] = -200
    return frame


def test_a_round_value_far_outside_is_a_gap_except_where_it_is_plausible(sensors):
    table = read_table(sensors)
    assert table.frame.isna().sum().tolist() == [5, 5, 0]
    assert (table.findings[0].code, table.findings[0].columns) == ("missing-code", ("a", "b"))
    assert sensors["a"][0] == -200
    row = read_table(sensors[:1], kinds=dict.fromkeys("abc", "number"), trained=table.settled)
    assert_array_equal(row.frame.iloc[0], [NAN, NAN, -200])


@pytest.mark.parametrize(
    ("missing", "gaps"), [((), 0), (("none",), 0), (("7",), 0), (("-200.0",), 15)]
)
def test_the_missing_option_replaces_the_rule(sensors, missing, gaps):
    assert read_table(sensors, Reading(missing=missing)).frame.isna().sum().sum() == gaps


def test_a_round_value_in_one_column(sensors):
    alone = read_table(sensors[["a"]])
    assert (alone.frame["a"][0], codes(alone)) == (-200, ["possible-missing-code"])
    assert read_table(sensors[["a"]].replace(-200, -9999)).frame["a"].isna().sum() == 5


def test_round_settings_are_not_gaps():
    doses = [0, 1, 2, 5, 10, 1000] * 5
    assert not read_table(pd.DataFrame({"a": doses, "b": doses})).findings


def test_missing_also_names_text(read):
    assert read(column("a", "?"), missing=("?",)).frame["x"].isna().tolist() == [False, True]


def test_scale_loses_no_digits(read):
    cells = [1e9 + 0.123456, 0.5300000000000001, 1.8e22]
    assert read(column(*cells)).frame["x"].tolist() == cells
