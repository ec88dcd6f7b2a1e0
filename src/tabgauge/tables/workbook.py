"""Excel and OpenDocument workbooks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tabgauge.core.errors import InputError
from tabgauge.tables import limits
from tabgauge.tables.cells import Cells, cell_text, column_of
from tabgauge.tables.layout import HEAD_ROWS, Layout, find_layout
from tabgauge.tables.names import match_columns, quoted
from tabgauge.tables.notes import finding
from tabgauge.tables.table import Reading, Request


class SeveralSheetsError(InputError):
    """The wanted columns do not tell which of these sheets is meant."""

    sheets: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Sheet:
    name: str
    rows: list[list[Any]]
    merged: list[tuple[tuple[int, int], tuple[int, int]]]


def read_workbook(path: Path, sheet_name: str | None, request: Request) -> Cells:
    try:
        limits.check_workbook(path)
        sheet, chosen = _load(path, sheet_name, request)
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:
        # The reader is written in Rust, and its panics are not Exceptions.
        raise InputError(
            f"{path.name} could not be read as a workbook ({error}). If it is damaged, or has a "
            "password or document protection, open it and save a plain copy as .xlsx or CSV."
        ) from error
    name = path.name if sheet_name is None else f"{path.name}#{sheet.name}"
    layout = _layout(sheet.rows, request, name)
    for (top, left), (bottom, _) in sheet.merged:
        if layout.body <= top < len(sheet.rows) and left < len(layout.names):
            for row in sheet.rows[top + 1 : bottom + 1]:
                row[left] = sheet.rows[top][left]
    body = sheet.rows[layout.body :]
    columns = [column_of([row[j] for row in body]) for j in range(len(layout.names))]
    findings = layout.findings
    if chosen:
        findings = (finding("sheet-chosen", sheet=quoted([sheet.name]), name=name), *findings)
    return Cells(
        pa.Table.from_arrays(columns, names=layout.names),
        np.arange(len(body)) + layout.body + 1,
        name,
        Reading(header_row=layout.header + 1),
        findings,
        typed_by_hand=True,
    )


def _load(path: Path, sheet_name: str | None, request: Request) -> tuple[_Sheet, bool]:
    """The sheet to read, and whether there was a choice."""
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported

    # From an open file the format is told by content, so a wrong ending does no harm.
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        names = _candidates(book, sheet_name, path.name)
        if len(names) > 1:
            heads = {
                name: _rows(book.get_sheet_by_name(name, load_merged_cells=False), request)
                for name in names
            }
            names = [name for name in names if heads[name]] or names[:1]
        name = (
            names[0]
            if len(names) == 1
            else _choose({n: heads[n] for n in names}, request, path.name)
        )
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
        return _Sheet(name, _rows(sheet), merged), len(names) > 1


def _candidates(book: Any, sheet_name: str | None, file: str) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if sheet_name is None:
        return [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible] or names
    if found := match_columns([sheet_name], names):
        return [found[sheet_name]]
    raise InputError(f"{file} has no sheet {sheet_name!r}. Its sheets are {quoted(names, 20)}.")


def _rows(sheet: Any, head_for: Request | None = None) -> list[list[Any]]:
    """The sheet's rows from A1 on; for a request, only as many as it takes to find the header."""
    if sheet.start is None:
        return []
    count = head_for and max(sheet.start[0], head_for.reading.header_row or 0) + HEAD_ROWS
    rows = sheet.to_python(False, count, preserve_errors=True, empty_as_none=True)
    return list(rows)


def _layout(rows: list[list[Any]], request: Request, name: str) -> Layout:
    start = next((i for i, row in enumerate(rows) if any(row)), 0)
    head = rows[: max(start, request.reading.header_row or 0) + HEAD_ROWS]
    return find_layout([[cell_text(cell) or "" for cell in row] for row in head], request, name)


def _choose(heads: dict[str, list[list[Any]]], request: Request, file: str) -> str:
    shared = {}
    for name, rows in heads.items():
        try:
            shared[name] = match_columns(request.wanted, _layout(rows, request, file).names)
        except InputError:
            shared[name] = {}
    most = max(map(len, shared.values()))
    best = [name for name, found in shared.items() if len(found) == most]
    if len(best) == 1:
        return best[0]
    cause = f"has {len(best)} sheets"
    if request.wanted:
        cause += (
            f" with {quoted(shared[best[0]], 3)}"
            if most
            else f", none with {quoted(request.wanted, 3)}"
        )
    error = SeveralSheetsError(
        f"{file} {cause}: {quoted(best, 20)}. Name one, as in {file}#{best[0]}."
    )
    error.sheets = tuple(best)
    raise error
