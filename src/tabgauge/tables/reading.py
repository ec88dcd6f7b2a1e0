"""Any source to a table, whole or in chunks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from tabgauge.core.errors import InputError
from tabgauge.core.paths import expanded
from tabgauge.tables import frames, limits
from tabgauge.tables.assembly import assemble, filled_unnamed, named
from tabgauge.tables.body import data_rows
from tabgauge.tables.cells import Cells, regrouped
from tabgauge.tables.delimited import read_delimited
from tabgauge.tables.gathering import gathered
from tabgauge.tables.table import ColumnKind, Kinds, Reading, Request, Source, Table
from tabgauge.tables.workbook import read_workbook

AUTOMATIC = Reading()


def read_table(
    source: Source,
    reading: Reading = AUTOMATIC,
    *,
    wanted: Sequence[str] = (),
    kinds: Kinds | None = None,
    trained: Reading | None = None,
    unquoted: Sequence[str] = (),
) -> Table:
    """Read a local file ("book.xlsx#sheet" names a sheet), a frame or an array.

    `wanted` names help to find the sheet and the header. Columns in `kinds` are read as that kind
    and get that spelling. `trained` is the training table's `settled`: it decides what this table
    leaves open, and columns that are not in `kinds` are then passed on unread. No finding
    quotes a value of the `unquoted` columns.
    """
    request = Request(reading, tuple(wanted or kinds or ()), kinds or {}, trained, tuple(unquoted))
    if isinstance(source, np.ndarray):
        source = frames.as_pandas(source)
    if isinstance(source, pd.DataFrame) and (table := frames.clean_table(source, request)):
        return table
    cells = gathered(lambda: _blocks(source, request, whole=True), request)
    return assemble(named(cells, request, filled_unnamed(cells)), request, whole=True)


def read_chunks(
    source: Source,
    reading: Reading = AUTOMATIC,
    *,
    wanted: Sequence[str] = (),
    kinds: Kinds | None = None,
    trained: Reading | None = None,
    rows: int | None = None,
) -> Iterator[Table]:
    """As `read_table`, in chunks of `rows`; text and Parquet files take constant memory.

    What `kinds` and `trained` leave open is settled by the first chunk that shows it.
    """
    if rows is None and not isinstance(source, str | Path):
        yield read_table(source, reading, wanted=wanted, kinds=kinds, trained=trained)
        return
    first = request = Request(reading, tuple(wanted or kinds or ()), kinds or {}, trained)
    unnamed, order = None, None
    for cells in regrouped(_blocks(source, request, whole=False), rows):
        unnamed = filled_unnamed(cells) if unnamed is None else unnamed
        table = assemble(named(cells, first, unnamed), request, whole=False)
        if order and table.settled.dates not in (None, order):
            raise InputError(
                f"The dates in {table.name} were read as {order} up to row {table.lines[0] - 1}, "
                f"but later ones are {table.settled.dates}. Give --dates {table.settled.dates}."
            )
        order = order or table.settled.dates
        request = _following(request, table)
        yield table


def _following(request: Request, table: Table) -> Request:
    """The request under which the next chunk reads as this one did."""
    settled = table.settled
    if request.trained is not None:
        decimal = settled.decimal or request.trained.decimal
        dates = settled.dates or request.trained.dates
        return replace(request, trained=replace(request.trained, decimal=decimal, dates=dates))
    by_dtype: dict[str, ColumnKind] = {"f": "number", "M": "date"}
    kinds = {
        str(name): by_dtype.get(dtype.kind, "category")
        for name, dtype in table.frame.dtypes.items()
    }
    reading = replace(
        request.reading,
        decimal=settled.decimal,
        dates=settled.dates,
        missing=settled.missing,
        missing_except=settled.missing_except,
    )
    return replace(request, reading=reading, kinds=kinds)


def _blocks(source: Source, request: Request, whole: bool) -> Iterator[Cells]:
    if isinstance(source, np.ndarray):
        source = frames.as_pandas(source)
    if isinstance(source, pd.DataFrame):
        yield frames.pandas_cells(source, request)
    elif isinstance(source, str | Path):
        try:
            yield from _file_blocks(str(source), request, whole)
        except OSError as error:
            raise InputError(
                f"{source} could not be opened: {error.strerror or error}. Check its path and "
                "permissions, and close it in any other program."
            ) from error
    elif hasattr(source, "__arrow_c_stream__") and hasattr(source, "columns"):
        yield frames.arrow_cells(pa.table(source), frames.NAME)
    else:
        raise InputError(
            "A table is a file's path, a pandas or polars DataFrame or a 2-D NumPy array, "
            f"not a {type(source).__name__}."
        )


def _file_blocks(source: str, request: Request, whole: bool) -> Iterator[Cells]:
    path, sheet = locate(source)
    if whole:
        limits.check_file_size(path)
    with path.open("rb") as file:
        signature = file.read(4)
    # Content decides, because exports named .xls are often plain text.
    if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        yield from data_rows([read_workbook(path, sheet, request)], request)
    elif sheet is not None:
        raise InputError(
            f"Only workbooks have sheets, and {path.name} is none. Leave out #{sheet}."
        )
    elif signature == b"PAR1" and path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        yield from frames.read_parquet(path, whole)
    else:
        yield from data_rows(read_delimited(path, request, whole), request)


def locate(source: str) -> tuple[Path, str | None]:
    """The file, and the sheet if one is named."""
    if re.match(r"[A-Za-z][A-Za-z0-9+]+://", source):
        raise InputError(f"Only local files are read, and {source} is a URL. Download it first.")
    # The names of files and of sheets may both hold a #.
    for cut in [len(source), *(mark.start() for mark in re.finditer("#", source))]:
        path = expanded(source[:cut])
        if path.is_file():
            return path, source[cut + 1 :] or None
    if Path(source).exists():
        raise InputError(f"{source} is not a regular file. Name a CSV, Excel or Parquet file.")
    raise InputError(f"There is no file {source}. Check the name and the folder.")
