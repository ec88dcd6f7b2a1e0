"""Where the table starts in a file that people laid out: titles, headers of two rows, units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding, listing
from tabgauge.tables.cells import SPACES
from tabgauge.tables.dates import CLOCK, DATE
from tabgauge.tables.names import match_columns, quoted
from tabgauge.tables.notes import finding
from tabgauge.tables.numbers import GAP_WORDS, UNIT, looks_numeric
from tabgauge.tables.table import Request

HEAD_ROWS = 120
_COLUMNS_JUDGED = 100
_UNIT_CELL = re.compile(rf"[(\[].*[)\]]|{UNIT}|[℃℉㎜㎏㎡]|(?i:units?|단위)")
_GAP, _DATE, _CLOCK = re.compile(GAP_WORDS), re.compile(DATE), re.compile(CLOCK)

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """The column names, and the rows (counted from 0) that they come from."""

    names: Row
    header: int
    body: int
    findings: tuple[Finding, ...]


def cell_type(cell: str) -> str:
    if not cell or _GAP.fullmatch(cell):
        return "gap"
    if looks_numeric(cell):
        return "number"
    return "date" if _DATE.fullmatch(cell) or _CLOCK.fullmatch(cell) else "word"


class _Head:
    """The first rows that hold anything, with the type of each cell."""

    def __init__(self, rows: dict[int, Row]) -> None:
        self.rows = rows
        self.filled = {i: sum(map(bool, row)) for i, row in rows.items()}
        counts = sorted(self.filled.values())
        # The second widest, because one row with a field too many says nothing about the table.
        widest = counts[-2] if len(counts) > 2 else counts[-1]
        self.full = [i for i, count in self.filled.items() if count > 0.6 * widest]
        last = rows[self.full[-1]]
        start = next(j for j, cell in enumerate(last) if cell)
        judged = sorted({*range(start + _COLUMNS_JUDGED), *range(len(last))[-10:]})
        judged = [j for j in judged if j < len(last)]
        self.types = {i: {j: cell_type(row[j]) for j in judged} for i, row in rows.items()}
        self.used = [j for j in judged if last[j]]
        self.measured: dict[int, str] = {}
        for j in judged:
            below = [types[j] for i, types in self.types.items() if i > self.full[0]]
            usual = max(("number", "date"), key=below.count)
            if below.count(usual) >= max(1, below.count("word") - 2):
                self.measured[j] = usual

    def words(self, i: int) -> Row:
        """The row's words in columns that hold numbers or dates."""
        return [self.rows[i][j] for j in self.measured if self.types[i][j] == "word"]

    def values(self, i: int) -> int:
        return sum(self.types[i][j] == usual for j, usual in self.measured.items())

    def is_data(self, i: int) -> bool:
        return self.values(i) > len(self.words(i))

    def is_units(self, i: int) -> bool:
        words = self.words(i)
        if set(self.rows[i]) <= {"", "-"}:
            return True
        return 2 * sum(bool(_UNIT_CELL.fullmatch(word)) for word in words) >= max(len(words), 1)

    def continues_header(self, i: int) -> bool:
        if i not in self.rows or self.values(i) or i == max(self.rows):
            return False
        words = self.words(i)
        many = len(set(words)) > 1 and 2 * len(words) > len(self.measured)
        return self.is_units(i) or (many and not self._resembles_later_rows(i))

    def _resembles_later_rows(self, i: int) -> bool:
        """Whether a word of this row comes again in its column, as R1 does in R2."""
        later = [row for k, row in self.rows.items() if k > i and self.values(k)]
        return any(
            _shape(self.rows[i][j]) in {_shape(row[j]) for row in later}
            for j, kind in self.types[i].items()
            if kind == "word"
        )

    def likely_header(self) -> int:
        header = self.full[0]
        above = [i for i in self.rows if i < header]
        if above and self.is_data(header) and not self.words(header):
            # A header with many blanks, such as the one over a saved index, is not a full row.
            nearest = above[-1]
            if self.words(nearest) and (self.filled[nearest] > 1 or not self.rows[nearest][0]):
                return nearest - 1 if nearest - 1 in above and self.is_units(nearest) else nearest
        for i in self.full[1:]:
            if self.is_data(i) and not _is_remark(self.rows[i]):
                break
            has_values = not {"number", "date"}.isdisjoint(self.types[header].values())
            apart = i - 1 not in self.rows or _is_remark(self.rows[header]) or has_values
            names = 2 * len(self.words(i)) > len(self.measured) and not self.is_units(i)
            if apart and names and not self._resembles_later_rows(i):
                header = i
        return header

    def layouts(self, header: int, fixed: bool) -> list[Layout]:
        """The readings of a header that includes this row, the likeliest first."""
        first = last = header
        while last < header + 2 and self.continues_header(last + 1):
            last += 1
        above = header - 1
        if not fixed and above in self.rows and not self.values(above):
            spans = self.filled[above] > 1 or not self.rows[above][0]
            if spans and not _is_remark(self.rows[above]) and not self.is_units(header):
                first = above
        named = [i for i in range(first, last + 1) if i == header or not self.is_units(i)]
        # Each choice lists the rows whose cells make up a name.
        choices = [[header], *([i] for i in named if i > header), named]
        choices.append(list(range(first, last + 1)))
        layouts = []
        for choice in choices:
            top = min(header, choice[0])
            names = _joined([self.rows[i] for i in choice])
            for i in reversed(named):
                if i < choice[0] and self.filled[i] > 1:
                    names = [name or cell for name, cell in zip(names, self.rows[i], strict=True)]
            findings = []
            if top > min(self.rows):
                findings.append(finding("title-rows", row=top + 1))
            if last > top:
                findings.append(finding("header-rows", rows=listing(range(top + 1, last + 2))))
            layouts.append(Layout(names, header, last + 1, tuple(findings)))
        return sorted(layouts, key=self._faults)

    def _faults(self, layout: Layout) -> tuple[bool, int]:
        named = [name for name in layout.names if name]
        return len(set(named)) < len(named), sum(not layout.names[j] for j in self.used)


def find_layout(rows: Sequence[Sequence[str]], request: Request, name: str) -> Layout:
    """Find the header among a file's first rows."""
    given = request.reading.header_row
    width = max(map(len, rows), default=0)
    tidy = {
        i: [_one_line(cell) for cell in row] + [""] * (width - len(row))
        for i, row in enumerate(rows)
        if i >= (given or 1) - 1 and any(cell.strip(SPACES) for cell in row)
    }
    if given is not None and given - 1 not in tidy:
        raise InputError(f"--header-row is {given}, but that row of {name} is empty.")
    if not tidy:
        raise InputError(f"{name} is empty. A table needs a row of column names and rows of data.")
    head = _Head(tidy)
    header = head.likely_header() if given is None else given - 1
    # Among codes that are mostly digits, a first row of letters is data and not a unit.
    for found in match_columns(request.categories(), tidy[header]).values():
        head.measured.pop(tidy[header].index(found), None)
    layouts = head.layouts(header, fixed=given is not None)

    def hits(names: Row) -> int:
        return len(match_columns(request.wanted, names))

    best = max(layouts, key=lambda layout: hits(layout.names))
    if given is None and request.wanted and not hits(best.names):
        # Wanted names can point to another row, but not to a word that strayed among the data.
        others = [i for i in tidy if i != header and (i in head.full or i < header)]
        others = [i for i in others if not head.is_data(i) and head.filled[i] > 1]
        other = max(others, key=lambda i: hits(tidy[i]), default=header)
        if hits(tidy[other]) and head.words(other):
            best = max(head.layouts(other, fixed=False), key=lambda layout: hits(layout.names))
    if given is None and not hits(best.names) and _is_nameless(head, best.header):
        raise InputError(
            f"{name} needs a row of column names, and row {best.header + 1} holds values "
            f"({quoted(filter(None, best.names), 3)}). Add the names above it, or give "
            f"--header-row {best.header + 1} if these are the names."
        )
    return best


def _is_nameless(head: _Head, header: int) -> bool:
    types = set(head.types[header].values())
    return "word" not in types and types != {"gap"}


def _is_remark(row: Row) -> bool:
    """Whether the row is a comment, or a label and its value such as "Operator:" and a name."""
    first = next(cell for cell in row if cell)
    return first.endswith(":") or (first.startswith("#") and len(first) > 1)


def _shape(cell: str) -> str:
    return re.sub("[0-9]+", "0", cell)


def _one_line(cell: str) -> str:
    return re.sub(r"\s*[\r\n]\s*", " ", cell.strip(SPACES).replace("\xa0", " "))


def _joined(rows: list[Row]) -> Row:
    """Names from stacked rows. A group's name also covers the blank cells to its right."""
    names = rows[-1]
    for upper in reversed(rows[:-1]):
        group, joined = "", []
        for cell, name in zip(upper, names, strict=True):
            group = cell or (group if name else "")
            joined.append(name if group == name else f"{group} {name}".strip())
            group = group if name else ""
        names = joined
    return names
