"""Cells to a table: every column read, the open questions settled, the findings gathered."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding, listing
from tabgauge.tables.body import ends_in_sums
from tabgauge.tables.cells import DECLARED_CATEGORY, Cells, as_text, flags
from tabgauge.tables.columns import Column, as_given, read_column
from tabgauge.tables.dates import Dates, times_of_day
from tabgauge.tables.gaps import blank_codes, blank_found_codes
from tabgauge.tables.names import expand_columns, final_names, match_columns, quoted
from tabgauge.tables.notes import CellNotes, finding
from tabgauge.tables.numbers import Numbers, sole
from tabgauge.tables.settling import column_decimal, date_orders, time_partners
from tabgauge.tables.table import Request, Table


def named(cells: Cells, request: Request, unnamed: set[int]) -> Cells:
    """The cells with their final names, and with only these of the columns that have none."""
    kept = {
        j: name or f"column {j + 1}"
        for j, name in enumerate(cells.data.column_names)
        if name or j in unnamed or f"column {j + 1}" in request.kinds
    }
    names = final_names(list(kept.values()), request, cells.name)
    return replace(cells, data=cells.data.select(list(kept)).rename_columns(names))


def filled_unnamed(cells: Cells) -> set[int]:
    return {
        j
        for j, name in enumerate(cells.data.column_names)
        if not name and as_text(cells.data.column(j)).null_count < len(cells)
    }


def assemble(cells: Cells, request: Request, whole: bool) -> Table:
    """Read named cells. `whole` says that they are all of the table, not a chunk."""
    if not len(cells) or not cells.data.num_columns:
        raise InputError(
            f"There are no rows of data in {cells.name}. Check that it is the right table."
        )
    return _Assembly(cells, request).table(whole)


class _Assembly:
    def __init__(self, cells: Cells, request: Request) -> None:
        self.cells, self.request = cells, request
        self.names: list[str] = cells.data.column_names
        self.notes = CellNotes(cells.lines, set(expand_columns(request.unquoted, self.names, None)))
        self.findings: list[Finding] = list(cells.findings)
        self.codes, self.exempt = request.gap_values()
        # Numbers go straight into one block, of which only the rows in use take up memory.
        self.block = np.empty((len(self.names), len(cells)))
        self.numbers: dict[str, np.ndarray] = {}
        self.others: dict[str, np.ndarray | pa.Array] = {}

    def table(self, whole: bool) -> Table:
        cells, request = self.cells, self.request
        columns = self._read_columns()
        decimal = self._settle_numbers(columns)
        dates = self._settle_dates(columns)
        joined = self._join_times()
        if whole and cells.typed_by_hand and self._ends_in_sums():
            note = finding("summary-rows", rows=cells.lines[-1], examples="SUM")
            shorter = replace(cells.slice(0, len(cells) - 1), findings=(*cells.findings, note))
            return _Assembly(shorter, request).table(whole=False)
        self._blank_codes()
        if short := np.intersect1d(cells.short_lines, cells.lines).astype(int).tolist():
            self.findings.append(finding("short-rows", rows=listing(short)))
        settled = replace(
            cells.found,
            decimal=decimal,
            dates=dates,
            missing=self.codes,
            missing_except=self.exempt,
            joined=tuple(joined.items()),
            percents=tuple(
                c.name for c in columns if isinstance(c.content, Numbers) and c.content.unit == "%"
            ),
        )
        findings = (*self.findings, *self.notes.findings())
        return Table(self._frame(), findings, cells.lines, settled, cells.name)

    def _is_read(self, name: str) -> bool:
        return self.request.trained is None or name in self.request.kinds

    def _declared_categories(self) -> set[str]:
        """But for those that the caller names: a target of ratings is still a number."""
        fields = self.cells.data.schema
        declared = {field.name for field in fields if field.metadata == DECLARED_CATEGORY}
        wanted = match_columns(self.request.wanted, self.names).values() if declared else ()
        return declared - {*wanted, *self.request.kinds}

    def _read_columns(self) -> list[Column]:
        columns, exempt = [], set(self.exempt)
        coded = self._declared_categories()
        for name, cells in zip(self.names, self.cells.data.columns, strict=True):
            if self._is_read(name):
                codes = () if name in exempt else self.codes or ()
                column = read_column(name, cells, self.request.kinds.get(name), codes, self.notes)
                if name in coded and isinstance(column.content, Numbers):
                    column = read_column(name, cells, "category", codes, self.notes)
            else:
                column = as_given(name, cells)
            if isinstance(column.content, Numbers):
                values = self.numbers[name] = self.block[len(self.numbers)]
                values[:] = column.content.values
                column = replace(column, content=replace(column.content, values=values))
            elif not isinstance(column.content, Dates):
                self.others[name] = column.content
            columns.append(column)
        return columns

    def _settle_numbers(self, columns: list[Column]) -> str | None:
        found = [(c, c.content) for c in columns if isinstance(c.content, Numbers)]
        marks = {mark for _, numbers in found for mark in numbers.marks}
        shown = self.cells.found.decimal or sole(marks)
        for column, numbers in found:
            values = numbers.values
            if numbers.unsure:
                mark = column_decimal(column, shown, self.cells, self.request, self.notes)
                values[:] = numbers.under(mark)
                marks.add(mark)
            unread = ~np.isfinite(values)
            if unread.any():
                if column.cells.type == pa.float64():
                    unread = np.isinf(values)
                values[unread] = np.nan
                self._note_lost("text-in-numbers", column, unread)
            for code, rows in numbers.remarks.items():
                self.notes.add(code, column.name, rows, column.cells)
        return self.request.reading.decimal or shown or sole(marks)

    def _settle_dates(self, columns: list[Column]) -> str | None:
        orders, settled, findings = date_orders(columns, self.cells, self.request)
        self.findings += findings
        for column in columns:
            if isinstance(column.content, Dates):
                stamps = self.others[column.name] = column.content.readings[orders[column.name]]
                self._note_lost("text-in-dates", column, np.isnat(stamps))
        return settled

    def _note_lost(self, code: str, column: Column, gaps: np.ndarray) -> None:
        if gaps.any() and self._is_read(column.name):
            self.notes.add(code, column.name, gaps & flags(column.cells.is_valid()), column.cells)

    def _join_times(self) -> dict[str, str]:
        days = {
            name: stamps
            for name, stamps in self.others.items()
            if isinstance(stamps, np.ndarray) and self._is_read(name) and _at_midnight(stamps)
        }
        trained = self.request.trained
        if trained is not None and trained.joined is not None:
            pairs = {day: time for day, time in trained.joined if day in days}
        elif days:
            texts = {
                name: as_text(column[:2000])
                for name, column in zip(self.names, self.cells.data.columns, strict=True)
                if name not in self.request.kinds and column.type != pa.float64()
            }
            pairs = time_partners(list(days), texts, self.names)
        else:
            pairs = {}
        present = match_columns(pairs.values(), self.names)
        for day, time in pairs.items():
            if time not in present:
                self.findings.append(finding("time-column-absent", [day], time=quoted([time])))
                continue
            text = as_text(self.cells.data.column(present[time]))
            times = times_of_day(text)
            self.notes.add("text-in-dates", time, np.isnat(times) & flags(text.is_valid()), text)
            self.others[day] = days[day] + np.where(np.isnat(times), np.timedelta64(0, "us"), times)
            if trained is None:
                self.findings.append(finding("date-and-time-joined", [day], time=quoted([time])))
                self.names.remove(time)
                self.notes.forget("durations", time)
        return pairs

    def _ends_in_sums(self) -> bool:
        for values in self.others.values():
            if not (
                np.isnat(values[-1]) if isinstance(values, np.ndarray) else not values[-1].is_valid
            ):
                return False
        return ends_in_sums(self.block[: len(self.numbers)])

    def _blank_codes(self) -> None:
        numbers = {
            name: self.numbers[name]
            for name in self.names
            if name in self.numbers and self._is_read(name)
        }
        if self.codes is None:
            codes, spared, findings = blank_found_codes(numbers)
            self.codes = tuple(codes)
            self.exempt = tuple(
                n for n in self.names if codes and (n in spared or n not in numbers)
            )
        else:
            exempt = set(self.exempt)
            findings = blank_codes(
                {n: v for n, v in numbers.items() if n not in exempt}, self.codes
            )
        self.findings += findings

    def _frame(self) -> pd.DataFrame:
        block = self.block[: len(self.numbers)]
        frame = pd.DataFrame(block.T, columns=pd.Index(list(self.numbers), dtype="str"), copy=False)
        if not self.others and len(self.numbers) == len(self.names):
            return frame
        others = {
            name: values if isinstance(values, np.ndarray) else pd.array(values, dtype="str")
            for name, values in self.others.items()
        }
        return pd.concat([frame, pd.DataFrame(others, index=frame.index)], axis=1)[self.names]


def _at_midnight(stamps: np.ndarray) -> bool:
    return bool(((stamps == stamps.astype("datetime64[D]")) | np.isnat(stamps)).all())
