"""Rows below the header that are not data: blanks, repeated headers, totals and notes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from tabgauge.core.findings import listing
from tabgauge.tables.cells import Cells, as_text, flags, matching, stacked
from tabgauge.tables.layout import cell_type
from tabgauge.tables.names import match_columns, quoted
from tabgauge.tables.notes import finding
from tabgauge.tables.table import Request

_FOOTER_ROWS = 20
# These label a summary wherever they stand; the others could be a category, except at the end.
_SUBTOTAL = r"(?i:sub-? ?total|grand total|소 ?계|합 ?계|총 ?계|총합계):?"
_SUM = re.compile(rf"{_SUBTOTAL}|(?i:totals?|sum|summe|gesamt|계|총합)[.:]?")
_TOTAL = re.compile(
    rf"{_SUM.pattern}|(?i:average|avg|mean|median|min|max|minimum|maximum"
    r"|count|std ?(dev)?|stdev|sd|전체|평균|표준 ?편차|최[대소][값치]?|최[댓솟]값)[.:]?"
)
_NOTE = re.compile(
    r"[#*※`\x1a]|(?i:notes?|source|end|generated|exported|비고|주|출처)\b|\(?\d+ rows"
)


def data_rows(blocks: Iterable[Cells], request: Request) -> Iterator[Cells]:
    """The blocks without their blank and summary rows. The last block may be empty."""
    held = None
    for block in blocks:
        block = _without_interruptions(block.without(_blank(block)))
        if held is None:
            held = block
        elif min(len(held), len(block)) <= 2 * _FOOTER_ROWS:
            held = stacked([held, block])
        else:
            yield held
            held = block
    if held is not None:
        yield _without_footer(held, request)


def _blank(cells: Cells, start: int = 0, among: np.ndarray | None = None) -> np.ndarray:
    """The rows that are empty from column `start` on."""
    blank = np.ones(len(cells), bool) if among is None else among.copy()
    for column in cells.data.columns[start:]:
        if not blank.any():
            break
        rest = column.filter(blank)
        blank[blank] = flags((rest if rest.type == "double" else as_text(rest)).is_null())
    return blank


def _without_interruptions(cells: Cells) -> Cells:
    names = cells.data.column_names
    first = next((j for j, name in enumerate(names) if name), 0)
    column = cells.data.column(first)
    if len(names) < 2 or column.type == "double":
        return cells
    text = as_text(column)
    labelled = matching(text, _SUBTOTAL)
    for row in np.flatnonzero(labelled).tolist():
        labelled[row] = "word" not in map(cell_type, _row(cells, row)[first + 1 :])
    comments = _blank(cells, first + 1, matching(text, "# .*"))
    headers = flags(text.is_valid())
    for j in [j for j, name in enumerate(names) if name][:5]:
        if headers.any():
            shown = cells.data.column(j).filter(headers)
            headers[headers] = shown.type != "double" and flags(pc.equal(as_text(shown), names[j]))
    return _noted(cells, labelled | comments | headers)


def _without_footer(cells: Cells, request: Request) -> Cells:
    # A model may know Average as a grade. One prediction too many is better than a lost row.
    names = cells.data.column_names
    graded = {names.index(name) for name in match_columns(request.categories(), names).values()}
    start = max(len(cells) - 2 * _FOOTER_ROWS, 0)
    rows = list(
        zip(
            *(as_text(column[start:]).fill_null("").to_pylist() for column in cells.data.columns),
            strict=True,
        )
    )
    end = len(rows)
    while end > max(len(rows) - _FOOTER_ROWS, 1):
        apart = (np.diff(cells.lines[start:][max(end - 4, 0) : end]) > 1).any()
        if not _is_footer(rows[end - 1], rows[: end - 1], bool(apart), graded):
            break
        end -= 1
    return _noted(cells, np.arange(len(cells)) >= start + end)


def _is_footer(
    row: tuple[str, ...], above: list[tuple[str, ...]], apart: bool, graded: set[int]
) -> bool:
    filled = [j for j, cell in enumerate(row) if cell]
    first = row[filled[0]]
    earlier = [other[filled[0]] for other in above if other[filled[0]]]
    if first in earlier or len(row) < 2:
        return False
    if _TOTAL.fullmatch(first):
        # Among categories such as Min and Max, a last Mean is one more of them.
        categories = sum(bool(_TOTAL.fullmatch(cell)) for cell in earlier) > len(earlier) / 2
        categories |= filled[0] in graded and not _SUM.fullmatch(first)
        words = {row[j] for j in filled[1:] if cell_type(row[j]) == "word"}
        return not categories and words <= {first}
    if len(filled) > 1 or not (cell_type(first) == "word" or _NOTE.match(first)):
        return False
    if filled[0] in graded and " " not in first:
        return False
    types = [cell_type(cell) for cell in earlier]
    out_of_place = 2 * types.count("word") < len(types)
    prose = first.count(" ") > max((cell.count(" ") for cell in earlier[:-3]), default=0) + 1
    return bool(_NOTE.match(first)) or out_of_place or prose or (apart and " " in first)


def _row(cells: Cells, row: int) -> list[str]:
    return [as_text(column[row : row + 1])[0].as_py() or "" for column in cells.data.columns]


def _noted(cells: Cells, rows: np.ndarray) -> Cells:
    if not rows.any():
        return cells
    labels = (next(filter(None, _row(cells, row)), "") for row in np.flatnonzero(rows)[:3])
    note = finding(
        "summary-rows",
        rows=listing(cells.lines[rows].tolist()),
        examples=quoted(dict.fromkeys(labels)),
    )
    return replace(cells.without(rows), findings=(*cells.findings, note))


def ends_in_sums(numbers: np.ndarray) -> bool:
    """Whether the last row of these columns (one to a row here) is an unlabelled total."""
    last = numbers[:, -1]
    filled = np.flatnonzero(np.nan_to_num(last))
    if numbers.shape[1] < 6 or not len(filled):
        return False
    for j in filled:
        above = numbers[j, :-1]
        if np.count_nonzero(np.nan_to_num(above)) < 4:
            return False
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.isclose(np.nansum(above), last[j], rtol=1e-4, atol=0):
                return False
    return True
