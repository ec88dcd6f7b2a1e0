"""Frames to files: streamed, atomic, and with users' text kept as text."""

import csv
import io
import itertools
import math
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabgauge.core.errors import InputError
from tabgauge.core.paths import expanded

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_LENGTH = 32_767
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")

# A spreadsheet runs a CSV cell that starts like this, unless an apostrophe comes first.
FORMULA_START = r"'*[=+\-@\t\r]"


def check_destination(path: Path) -> None:
    """Refuse a path that cannot take a table, before any work goes into its content."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'table.csv'}.")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"A table is written as .csv, .tsv, .xlsx or .parquet, and {path.name!r} is none of "
            "these. Change its ending."
        )


def write_table(frames: pd.DataFrame | Iterable[pd.DataFrame], path: Path | None) -> None:
    """Write frames with the same columns as one table; with no path, as CSV to standard output."""
    parts = iter([frames] if isinstance(frames, pd.DataFrame) else frames)
    if path is None:
        _write_text(parts, _to_standard_output, ",")
        return
    path = expanded(path)
    check_destination(path)
    suffix = path.suffix.lower()
    try:
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".tabgauge-") as folder:
            draft = Path(folder) / "draft"
            if suffix == ".xlsx":
                _write_workbook(parts, draft)
            elif suffix == ".parquet":
                _write_parquet(parts, draft)
            else:
                with draft.open("wb") as file:
                    file.write("\ufeff".encode())
                    _write_text(parts, file.write, "\t" if suffix == ".tsv" else ",")
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        raise InputError(
            f"{path} could not be written: {error.strerror or error}. Check that the folder is "
            "writable, the disk has room and the file is not open in another program."
        ) from error


def _to_standard_output(data: bytes) -> None:
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        sys.stdout.write(data.decode())


def _write_text(frames: Iterator[pd.DataFrame], write: Callable[[bytes], Any], mark: str) -> None:
    from pyarrow.csv import WriteOptions, write_csv

    for number, frame in enumerate(frames):
        names = _defused(pa.array([str(name) for name in frame.columns], pa.string())).to_pylist()
        if number == 0:
            header = io.StringIO()
            csv.writer(header, delimiter=mark).writerow(names)
            write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
        columns = [_text_cells(column) for _, column in frame.items()]
        # Arrow quotes all text or none. Other delimiters are quoted so that none is mistaken.
        needs_quotes = any(
            pc.any(pc.match_substring_regex(column, r'[,;|\t"\r\n]')).as_py()
            for column in columns
            if pa.types.is_large_string(column.type)
        )
        options = WriteOptions(
            include_header=False, delimiter=mark, quoting_style="needed" if needs_quotes else "none"
        )
        for batch in pa.table(columns, names=names).to_batches(max_chunksize=20_000):
            body = io.BytesIO()
            write_csv(batch, body, options)
            write(body.getvalue())


def _text_cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":
        numbers = pa.array(column, from_pandas=True)
        try:
            # Arrow would write an order number of eleven digits with an exponent.
            small = (pc.max(pc.abs(numbers)).as_py() or 0) < 2**53
            return numbers.cast(pa.int64()) if small else numbers
        except pa.ArrowInvalid:
            return numbers
    return _defused(pa.array(column.astype("str"), pa.large_string(), from_pandas=True))


def _defused(text: pa.Array) -> pa.Array:
    formula = pc.match_substring_regex(text, f"^{FORMULA_START}")
    if not pc.any(formula).as_py():
        return text
    harmless = pc.match_substring_regex(text, r"^[+-][\d.,]*([eE][+-]?\d+)?$")
    return pc.if_else(pc.and_not(formula, harmless), pc.utf8_replace_slice(text, 0, 0, "'"), text)


def _write_parquet(frames: Iterator[pd.DataFrame], path: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables, pa.table({}))
    # A column that is empty in the first frame has no type yet, and text can take what follows.
    schema = pa.schema(
        field.with_type(pa.large_string()) if pa.types.is_null(field.type) else field
        for field in first.schema
    )
    with path.open("wb") as file, ParquetWriter(file, schema) as writer:
        for table in itertools.chain([first], tables):
            try:
                writer.write_table(table.cast(schema))
            except pa.ArrowInvalid as error:
                raise InputError(
                    f"A Parquet column has one type, and one here changes further down ({error}). "
                    "Write the table as .csv."
                ) from None


def _write_workbook(frames: Iterator[pd.DataFrame], path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    options = {
        "constant_memory": True,
        "tmpdir": str(path.parent),
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
        "remove_timezone": True,
        "use_zip64": True,
    }
    book = Workbook(path, options)
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    try:
        row = 0
        for frame in frames:
            if max(row, 1) + len(frame) > EXCEL_ROWS or frame.shape[1] > EXCEL_COLUMNS:
                raise InputError(
                    f"An Excel sheet holds {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns, and "
                    "this table has more. Write it as .csv or .parquet."
                )
            if row == 0:
                for column, (name, dtype) in enumerate(frame.dtypes.items()):
                    # Excel shows #### for a date that does not fit its column.
                    width = 19 if dtype.kind == "M" else min(max(len(str(name)) + 2, 12), 40)
                    sheet.set_column(column, column, width)
                    _write_cell(sheet, 0, column, str(name))
                row = 1
            for values in frame.itertuples(index=False, name=None):
                for column, value in enumerate(values):
                    _write_cell(sheet, row, column, value)
                row += 1
        book.close()
    except FileCreateError as error:
        raise error.args[0] from error
    finally:
        sheet.row_data_fh.close()


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self)


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    if isinstance(value, float) and math.isfinite(value):
        sheet.write_number(row, column, _Exact(value))
    elif pd.isna(value):
        return
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int) and abs(value) < 10**15:
        sheet.write_number(row, column, value)
    elif isinstance(value, date) and value.year > 1900:
        sheet.write_datetime(row, column, value)
    elif len(text := str(value)) > EXCEL_CELL_LENGTH:
        raise InputError(
            f"An Excel cell holds {EXCEL_CELL_LENGTH:,} characters, and row {row + 1} has one of "
            f"{len(text):,}. Write the table as .csv or .parquet."
        )
    elif text.startswith("<r>"):
        # XlsxWriter would take this for its own markup, but not in pieces.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        # Excel has no infinity, 16-digit integer or date before 1900, so these are text too.
        sheet.write_string(row, column, text)
