"""The largest tables that are read, and the refusal of larger ones before they fill memory."""

import re
import zipfile
from pathlib import Path

from tabgauge.core.errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 2_000_000_000
MAX_FILE_BYTES = 16 * 2**30
MAX_LINE_LENGTH = 2**24
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_SHEET_CELLS = 100_000_000

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>(?!</)')


def check_columns(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"A table may have {MAX_COLUMNS:,} columns, and {name} has {columns:,}. "
            "Save only the columns that could matter."
        )


def check_rows(rows: int, columns: int, name: str) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(
            f"A table that is read whole may have {MAX_ROWS:,} rows and {MAX_CELLS:,} cells, and "
            f"{name} has at least {rows:,} rows of {columns:,} columns. Use a sample of its rows."
        )


def check_file_size(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(
            f"A file that is read whole may have {MAX_FILE_BYTES / 2**30:g} GiB, and {path.name} "
            f"has {size / 2**30:,.1f} GiB. Use a sample of its rows."
        )


def check_line_count(path: Path, above: int, columns: int) -> None:
    """Counting a text file's lines takes a fraction of the time and memory of reading them."""
    if path.stat().st_size <= min(MAX_ROWS, MAX_CELLS):
        return
    rows = -above
    with path.open("rb") as file:
        while block := file.read(2**22):
            rows += block.count(b"\n")
            check_rows(rows, columns, path.name)


def check_line(line: str, name: str) -> str:
    if len(line) >= MAX_LINE_LENGTH:
        raise InputError(
            f"A line may have {MAX_LINE_LENGTH:,} characters, and {name} has a longer one. "
            "Check that it is a table with one row to a line."
        )
    return line


def check_workbook(path: Path) -> None:
    """Refuse a workbook that is small on disk but would not fit in memory."""
    if not zipfile.is_zipfile(path):
        check_file_size(path)
        return
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"A workbook may unpack to {MAX_UNPACKED_BYTES / 2**30:g} GiB, and {path.name} "
                f"unpacks to {size / 2**30:,.1f} GiB. Save the table as CSV."
            )
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                _check_extent(archive, member, path.name)


def _check_extent(archive: zipfile.ZipFile, member: str, name: str) -> None:
    """A sheet is loaded as a full grid, so one stray cell far away can ask for terabytes."""
    with archive.open(member) as sheet:
        block = sheet.read(4096)
        stated = _DIMENSION.search(block)
        if stated and _column_number(stated[1]) * int(stated[2]) <= MAX_SHEET_CELLS:
            return
        # The stated extent also counts cells that are only formatted, which cost nothing.
        rows = columns = 0
        while block:
            if cells := _FILLED_CELL.findall(block):
                rows = max(rows, int(cells[-1][1]))
                columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
            if rows * columns > MAX_SHEET_CELLS:
                raise InputError(
                    f"A sheet may span {MAX_SHEET_CELLS:,} cells, and one in {name} reaches row "
                    f"{rows:,} and column {columns:,}. Delete stray cells far from the table "
                    "(Ctrl+End finds them), or save the table as CSV."
                )
            more = sheet.read(2**20)
            block = more and block[-200:] + more


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
