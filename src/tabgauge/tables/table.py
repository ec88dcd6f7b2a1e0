"""What goes into reading a table, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd

from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding

ColumnKind = Literal["number", "category", "date"]
Kinds = Mapping[str, ColumnKind]


class ArrowFrame(Protocol):
    """A polars frame, or any other that offers itself as an Arrow stream."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source = str | Path | pd.DataFrame | np.ndarray | ArrowFrame


@dataclass(frozen=True)
class Reading:
    """How to read a table. What is None is worked out from the table itself.

    `missing` replaces the rule that reads round codes such as -9999 as gaps; `()` or `("none",)`
    switches that rule off. The last three fields are not options but what a table settles: the
    columns in which such a code is a real value, the (date, time) pairs that were joined, and the
    columns that were written with % signs.
    """

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    header_row: int | None = None
    missing: tuple[str, ...] | None = None
    missing_except: tuple[str, ...] = ()
    joined: tuple[tuple[str, str], ...] | None = None
    percents: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        # A reading that was stored as JSON comes back with lists.
        if self.missing is not None:
            values = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
            object.__setattr__(self, "missing", tuple(str(value).strip() for value in values))
        if self.joined is not None:
            object.__setattr__(self, "joined", tuple(tuple(pair) for pair in self.joined))
        object.__setattr__(self, "missing_except", tuple(self.missing_except))
        object.__setattr__(self, "percents", tuple(self.percents))
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise InputError(
                    f"--encoding takes a name such as utf-8 or cp949, not {self.encoding!r}."
                ) from None
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError(f"--delimiter takes one character, such as ; or tab, not {mark!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.dates not in (None, "dmy", "mdy", "ymd"):
            raise InputError(f"--dates takes dmy, mdy or ymd, not {self.dates!r}.")
        if self.header_row is not None and self.header_row < 1:
            raise InputError(f"--header-row counts from 1, so it cannot be {self.header_row}.")

    @property
    def is_of_workbook(self) -> bool:
        """Of a settled reading: whether a cell that shows 5% may have been read as 0.05."""
        return self.header_row is not None and self.delimiter is None


@dataclass(frozen=True)
class Request:
    """All that a caller says about the table it asks for."""

    reading: Reading
    wanted: tuple[str, ...]
    kinds: Kinds
    trained: Reading | None
    unquoted: tuple[str, ...] = ()
    """Names and wildcards of the columns whose values no finding may quote."""

    def categories(self) -> list[str]:
        """The columns that a trained model reads as categories."""
        return [name for name, kind in self.kinds.items() if kind == "category" and self.trained]

    def gap_values(self) -> tuple[tuple[str, ...] | None, tuple[str, ...]]:
        """The values to read as gaps (None: find them), and the columns that are exempt."""
        source = self.trained if self.reading.missing is None else self.reading
        if source is None:
            return None, ()
        return () if source.missing in (None, ("none",)) else source.missing, source.missing_except


@dataclass(frozen=True, eq=False)
class Table:
    """A frame whose columns are float64, naive datetime64 or `str`, and how it was read.

    `lines` holds each row's number as a spreadsheet shows it.
    """

    frame: pd.DataFrame
    findings: tuple[Finding, ...]
    lines: np.ndarray
    settled: Reading
    name: str
