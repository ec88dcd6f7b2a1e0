"""CSV and its relatives, read block by block."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabgauge.core.errors import InputError
from tabgauge.tables import limits
from tabgauge.tables.cells import Cells
from tabgauge.tables.layout import HEAD_ROWS, Layout, find_layout
from tabgauge.tables.table import Reading, Request
from tabgauge.tables.writing import FORMULA_START

BLOCK_LENGTH = 2**22
_ENCODING_SAMPLE = 2**24
_HEAD_LENGTH = 2**18
_DELIMITERS = [",", ";", "\t", "|"]
# Exports, ours included, keep a spreadsheet from changing a cell with '=text or ="text".
_GUARDED = rf"""^(?:'({FORMULA_START})|="([^"]*)"$)"""


def read_delimited(path: Path, request: Request, whole: bool) -> Iterator[Cells]:
    encoding = request.reading.encoding or _encoding(path)
    try:
        with path.open(encoding=encoding, newline="") as file:
            table = _File(file, path.name, encoding, request)
            if whole:
                limits.check_line_count(path, table.layout.body, table.width)
            yield from table.blocks()
    except UnicodeError:
        raise InputError(
            f"{path.name} is not all {encoding} text. Give its encoding with --encoding (such as "
            "cp949, cp1252 or utf-16), or save it as CSV UTF-8."
        ) from None


def _encoding(path: Path) -> str:
    from charset_normalizer import from_bytes

    with path.open("rb") as file:
        data = file.read(_ENCODING_SAMPLE)
    if len(data) == _ENCODING_SAMPLE:
        data = data.rpartition(b"\n")[0]
    # Tables are not prose, so no reading is too messy. Bytes are hardly ever valid UTF-8 by chance.
    matches = from_bytes(
        data, threshold=np.inf, cp_isolation=["utf_8", "utf_16", "cp949", "cp1252"]
    )
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise InputError(
            f"{path.name} is not a table in a known format or encoding. Save it as CSV UTF-8, "
            "Excel or Parquet, or give its encoding with --encoding."
        )
    return match.encoding


class _File:
    def __init__(self, file: TextIO, name: str, encoding: str, request: Request) -> None:
        self.file, self.name = file, name
        given = request.reading
        head = self._head((given.header_row or 0) + HEAD_ROWS)
        self.delimiter = given.delimiter or _delimiter(head[(given.header_row or 1) - 1 :])
        self.rows_read = 0
        rows = list(self._records(head, self._lines()))
        limits.check_columns(max(map(len, rows), default=0), name)
        if rows and rows[0] and re.fullmatch(r"(?i)sep=.?", rows[0][0]):
            rows[0] = []
        rows = [[re.sub(_GUARDED, r"\1\2", cell) for cell in row] for row in rows]
        self.layout: Layout = find_layout(rows, request, name)
        self.width = max(map(len, rows[max(self.layout.header, 0) : self.layout.body]))
        self.width = max(self.width, *(j + 1 for j, n in enumerate(self.layout.names) if n), 1)
        lengths = [len(row) for row in rows[self.layout.body :] if any(row)]
        # Some programs end every row, but not the header, with a delimiter.
        self.padded = 2 * sum(length > self.width for length in lengths) > len(lengths)
        self.fields = (
            max(self.width, max(set(lengths), key=lengths.count)) if self.padded else self.width
        )
        self.found = Reading(encoding, self.delimiter, header_row=self.layout.header + 1)

    def _lines(self) -> Iterator[str]:
        while line := self.file.readline(limits.MAX_LINE_LENGTH):
            yield limits.check_line(line, self.name)

    def _head(self, count: int) -> list[str]:
        head: list[str] = []
        length = 0
        for line in itertools.islice(self._lines(), count):
            head.append(line if head else line.lstrip("\ufeff"))
            length += len(line)
            if length > _HEAD_LENGTH and len(head) > count - HEAD_ROWS + 20:
                break
        start = "".join(head[:10])
        if "\0" in "".join(head[:1]) or re.match(
            r'\s*(<(\?xml|!doctype|html|table)|\[?\s*\{\s*")', start, re.I
        ):
            raise InputError(
                f"{self.name} is not delimited text, a workbook or Parquet, despite its name. "
                "Save it as CSV UTF-8 or .xlsx, or give its encoding with --encoding."
            )
        return head

    def _records(self, lines: Iterable[str], more: Iterator[str]) -> Iterator[list[str]]:
        """The rows that start in `lines`. A quoted cell may run on into `more`."""
        lines = iter(lines)
        for line in lines:
            self.rows_read += 1
            source, copy = itertools.tee(itertools.chain([line], lines, more))
            dialect = {"delimiter": self.delimiter, "skipinitialspace": True}
            try:
                reader = csv.reader(source, **dialect)  # type: ignore[arg-type]
                row = next(reader)
                # A stray quote would swallow the rows below it without a word.
                if reader.line_num > 1 or (row and row[-1].endswith("\n")):
                    next(csv.reader(copy, strict=True, **dialect))  # type: ignore[arg-type]
            except csv.Error:
                raise InputError(
                    f'Line {self.rows_read} of {self.name} opens a quote (") that is not closed '
                    "where its cell ends, or has a cell of over 131,072 characters. Correct it."
                ) from None
            yield row

    def blocks(self) -> Iterator[Cells]:
        self.file.seek(0)
        self.rows_read = 0
        lines = self._lines()
        first = [next(lines).lstrip("\ufeff")]
        for _ in itertools.islice(
            self._records(itertools.chain(first, lines), lines), self.layout.body
        ):
            pass
        findings = self.layout.findings
        # Each block costs a little per column, so wide tables take longer blocks.
        length = BLOCK_LENGTH * min(1 + self.width // 500, 8)
        while True:
            start = self.rows_read + 1
            text = self.file.read(length) + next(self._lines(), "")
            short: list[int] = []
            columns = self._parse_regular(text) or self._parse_irregular(text, short)
            if "'" in text or '="' in text:
                columns = [pc.replace_substring_regex(c, _GUARDED, r"\1\2") for c in columns]
            data = pa.Table.from_arrays(columns, names=self.layout.names[: self.width])
            lines_read = np.arange(start, self.rows_read + 1)
            yield Cells(data, lines_read, self.name, self.found, findings, tuple(short), True)
            if len(text) < length:
                return
            findings = ()

    def _parse_regular(self, text: str) -> list[pa.Array] | None:
        """Arrow's fast reading, for a block where each line is one full row."""
        from pyarrow import csv as arrow

        quotes = '"' in text
        if self.delimiter == " " or (quotes and f'{self.delimiter} "' in text):
            return None
        names = [str(j) for j in range(self.fields)]
        data = text.encode()
        try:
            table = arrow.read_csv(
                pa.BufferReader(data),
                arrow.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                arrow.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=False),
                arrow.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = [column.combine_chunks() for column in table.columns]
        if any(column.null_count < len(column) for column in columns[self.width :]):
            return None
        if quotes and any(re.search(rb"[\r\n]", column.buffers()[2] or b"") for column in columns):
            return None
        self.rows_read += len(table)
        return columns[: self.width]

    def _parse_irregular(self, text: str, short: list[int]) -> list[pa.Array]:
        rows = []
        for row in self._records(io.StringIO(text, newline=""), self._lines()):
            extra = row[self.width :]
            # Even an empty extra field can mean that a delimiter in a cell has shifted the rest.
            if extra and "".join(extra if self.padded else row).strip():
                raise InputError(
                    f"Line {self.rows_read} of {self.name} has {len(row)} fields, but the header "
                    f"(line {self.layout.header + 1}) has {self.width}. Put quotes around a cell "
                    f"that holds {self.delimiter!r}, or remove the extra field. If the header or "
                    "the delimiter is another, give --header-row or --delimiter."
                )
            if 0 < len(row) < self.width and any(self.layout.names[len(row) :]):
                short.append(self.rows_read)
            rows.append(row[: self.width] + [""] * (self.width - len(row)))
        columns = zip(*rows, strict=True) if rows else [()] * self.width
        return [pa.array([cell or None for cell in column], pa.string()) for column in columns]


def _delimiter(head: list[str]) -> str:
    if head and (stated := re.match(r'(?i)"?sep=([,;\t|])', head[0])):
        return stated[1]
    sample = "".join(line[:2000].rstrip("\r\n") + "\n" for line in head[:40] if line.strip())
    present = [mark for mark in _DELIMITERS if mark in sample]
    if len(present) < 2:
        return present[0] if present else ","
    from clevercsv import Sniffer

    dialect = Sniffer().sniff(sample, delimiters=present)
    return str(dialect.delimiter) if dialect and dialect.delimiter else present[0]
