"""A long file's blocks as one table, without holding all of its text at once."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import pyarrow as pa

from tabgauge.tables import limits
from tabgauge.tables.cells import Cells, as_text, stacked
from tabgauge.tables.names import match_columns
from tabgauge.tables.numbers import holds_codes, plain_numbers, scan_numbers, sole
from tabgauge.tables.table import Request


def gathered(open_blocks: Callable[[], Iterator[Cells]], request: Request) -> Cells:
    """Columns of bare numbers are converted block by block.

    One that turns out to hold something else further down needs its text after all, and gets it
    from a second pass. So a file reads the same whatever its length.
    """
    blocks = _within_limits(open_blocks())
    start = list(itertools.islice(blocks, 2))
    decimal = _decimal(start[0], request) if len(start) == 2 else None
    if decimal is None:
        return stacked([*start, *blocks])
    plain = _convertible(start[0], request)
    parts: list[Cells] = []
    columns: list[list[pa.Array]] = [[] for _ in start[0].data.columns]
    spoiled = set()
    for block in itertools.chain(start, blocks):
        for j, column in enumerate(block.data.columns):
            text = column.combine_chunks()
            values = plain_numbers(text, decimal) if j in plain else None
            if values is not None and not holds_codes(text, values):
                columns[j].append(pa.array(values))
                continue
            if j in plain and parts:
                spoiled.add(j)
            plain.discard(j)
            columns[j].append(text)
        parts.append(replace(block, data=pa.table({})))
    if spoiled:
        for j in spoiled:
            columns[j].clear()
        for block in open_blocks():
            for j in spoiled:
                columns[j] += block.data.column(j).chunks
    data = pa.Table.from_arrays(
        list(map(pa.chunked_array, columns)), names=start[0].data.column_names
    )
    cells = stacked(parts)
    return replace(cells, data=data, found=replace(cells.found, decimal=decimal))


def _within_limits(blocks: Iterator[Cells]) -> Iterator[Cells]:
    rows = 0
    for block in blocks:
        rows += len(block)
        limits.check_rows(rows, block.data.num_columns, block.name)
        yield block


def _decimal(first: Cells, request: Request) -> str | None:
    """The decimal mark of a text file, if its first rows leave no doubt."""
    if first.found.delimiter is None:
        return None
    marks: set[str] = set()
    for column in first.data.columns[:200]:
        marks |= scan_numbers(as_text(column[:200])).marks
    if not marks and first.found.delimiter == ",":
        marks = {"."}
    return request.reading.decimal or sole(marks)


def _convertible(first: Cells, request: Request) -> set[int]:
    names = first.data.column_names
    forced = {
        found: request.kinds[name] for name, found in match_columns(request.kinds, names).items()
    }
    default = "number" if request.trained is None else None
    return {j for j, name in enumerate(names) if name and forced.get(name, default) == "number"}
