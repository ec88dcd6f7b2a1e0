import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font

from tabgauge.core.errors import InputError
from tabgauge.tables import limits, read_chunks, read_table

CAPPED = """
import resource, sys
from tabgauge.core.errors import InputError
from tabgauge.tables import read_table
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))
for path in sys.argv[1:]:
    try:
        read_table(path)
    except InputError as error:
        print(error)
"""


def sheet_with(path, far_cell):
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    book.active.append([1, 2])
    far_cell(book.active["XFD1048576"])
    book.save(path)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files and Linux's memory cap")
def test_oversized_files_are_refused_under_a_cap_on_memory_and_time(tmp_path, save):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.infolist()[0].file_size = limits.MAX_UNPACKED_BYTES + 1
    refusals = {
        tmp_path / "huge.csv": "may have 16 GiB",
        tmp_path / "packed.xlsx": "may unpack to 4 GiB",
        sheet_with(tmp_path / "stray.xlsx", lambda cell: setattr(cell, "value", 1)): "may span",
        save("x," * limits.MAX_COLUMNS + "y\n", "wide.csv"): "100,000 columns",
        save(b"x\n" + b"1\n" * (limits.MAX_ROWS + 1), "long.csv"): "50,000,000 rows",
        save("x" * limits.MAX_LINE_LENGTH + "\n", "line.csv"): "A line may have",
    }
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *refusals], capture_output=True, text=True, timeout=120
    )
    for path in refusals:
        path.unlink()
    assert run.returncode == 0, run.stderr
    for message, expected in zip(run.stdout.splitlines(), refusals.values(), strict=True):
        assert expected in message


def test_formatting_far_from_the_table_is_no_reason_to_refuse(tmp_path):
    path = sheet_with(tmp_path / "bold.xlsx", lambda cell: setattr(cell, "font", Font(bold=True)))
    assert read_table(path).frame.shape == (1, 2)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_CELLS"])
@pytest.mark.parametrize("write", ["to_csv", "to_parquet"])
def test_only_tables_read_whole_have_a_row_limit(tmp_path, monkeypatch, limit, write):
    monkeypatch.setattr(limits, limit, 10)
    getattr(pd.DataFrame({"x": range(11)}), write)(tmp_path / "table", index=False)
    with pytest.raises(InputError, match="at least 11 rows"):
        read_table(tmp_path / "table")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1)
    assert sum(len(chunk.frame) for chunk in read_chunks(tmp_path / "table")) == 11
