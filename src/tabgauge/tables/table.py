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
    switches that rule off. `missing_in` confines `missing` to some columns, so that a code found
    in the sensors does not blank a real -200 elsewhere.
    """

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    header_row: int | None = None
    missing: tuple[str, ...] | None = None
    missing_in: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        for name in ("missing", "missing_in"):
            # A reading that was stored as JSON comes back with lists.
            if (values := getattr(self, name)) is not None:
                values = [values] if isinstance(values, str | int | float) else values
                object.__setattr__(self, name, tuple(str(value) for value in values))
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
