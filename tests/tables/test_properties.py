import contextlib
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from tabgauge.core.errors import InputError
from tabgauge.tables import Reading, read_chunks, read_table, write_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
EXAMPLES = 50
quick = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

AWKWARD = [
    *["", " ", "a", "b", "y", "kg", "Total", "합계", "# c", '"', '"a\nb"', "'=x", "TRUE", "\x1f"],
    *["1", "2.5", "1,234", "1.234", "007", "-200", "-9999", "1e999", "1e308", "-1e308", "nan"],
    *["N/A", "<1", "5%", "٣", "\u200b", "99999999999999999999", "20240102", "12:30", "25:61:00"],
    *["01/02/2024", "13/02/2024", "2024-02-30", "0000-00-00", "9999-12-31", "오후 2:01"],
    *["5 Jan 24", "31 Feb 2024"],
]
cells = st.sampled_from(AWKWARD) | st.text("01.,-:/ ae\"'\r", max_size=6)
grids = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), max_size=7)
)
requests = st.fixed_dictionaries(
    {
        "kinds": st.dictionaries(
            st.sampled_from("aby"), st.sampled_from(["number", "category", "date"])
        ),
        "trained": st.sampled_from([None, Reading(missing=("-200",))]),
    }
)


def check(source, **request):
    """Reading gives a well-formed table or a refusal."""
    with contextlib.suppress(InputError):
        for table in read_table(source, **request), *read_chunks(source, rows=3, **request):
            frame = table.frame
            assert frame.index.equals(pd.RangeIndex(len(table.lines)))
            assert frame.columns.is_unique
            assert all(name and name == name.strip() for name in frame)
            assert set(map(str, frame.dtypes)) <= {"float64", "datetime64[us]", "str"}
            assert not np.isinf(frame.select_dtypes("float64").to_numpy()).any()


@quick
@given(grids, st.sampled_from(",;\t"), st.booleans(), requests)
def test_any_text_gives_a_table_or_a_refusal(save, grid, mark, headed, asked):
    header = [list("abyz")[: len(grid[0])]] if grid and headed else []
    check(save("\n".join(mark.join(row) for row in header + grid)), **asked)


@quick
@given(
    st.sampled_from([b"", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\xff\xfe"]), st.binary()
)
def test_any_bytes_give_a_table_or_a_refusal(save, start, rest):
    check(save(start + rest, "table"))


values = (
    st.none() | cells | st.floats() | st.integers() | st.booleans() | st.datetimes() | st.times()
)


@quick
@given(st.lists(st.tuples(values, values), max_size=5), requests)
def test_any_frame_gives_a_table_or_a_refusal(rows, asked):
    check(pd.DataFrame(rows, columns=["a", "b"]), **asked)


sheet_cells = (
    st.none() | cells.filter(str.isprintable) | st.integers(-3, 3) | st.dates() | st.times()
)


@quick
@given(st.lists(st.lists(sheet_cells, max_size=3), max_size=6), requests)
def test_any_sheet_gives_a_table_or_a_refusal(workbook, rows, asked):
    check(workbook(sheet=[["a", "b"], *rows]), **asked)


texts = st.text("ab한글=+-@'\",;|\t\n <>&1", min_size=1, max_size=6).filter(
    lambda t: t == t.strip()
)
stamps = st.datetimes(datetime(1800, 1, 1), datetime(2200, 1, 1))
rows = st.tuples(
    st.floats(allow_infinity=False),
    st.none() | texts,
    st.none() | stamps.map(lambda stamp: stamp.replace(microsecond=0)),
)


@quick
@given(
    st.lists(rows, min_size=1, max_size=6), st.sampled_from([".csv", ".tsv", ".xlsx", ".parquet"])
)
def test_writing_and_reading_back_keeps_every_value(tmp_path, rows, suffix):
    types = {"x": float, "text": "str", "when": "datetime64[us]"}
    frame = pd.DataFrame(rows, columns=list(types)).astype(types)
    frame.insert(0, "row", np.arange(1.0, len(frame) + 1))
    write_table(frame, tmp_path / f"out{suffix}")
    kinds = {"x": "number", "text": "category", "when": "date"}
    table = read_table(tmp_path / f"out{suffix}", Reading(missing=()), kinds=kinds)
    assert_frame_equal(table.frame, frame, check_exact=True)
