"""Rows as a source holds them, before any column is given a kind."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabgauge.core.findings import Finding
from tabgauge.tables.table import Reading

# Floats hold every integer below this; a longer identifier has to stay text.
EXACT_INTEGERS = 2**53
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\ufeff"
# On the Arrow field of a column that its source declares categorical, so it survives renaming.
DECLARED_CATEGORY = {b"kind": b"category"}
# Excel writes its booleans in the language of the installation.
_BOOLEANS = dict.fromkeys(["true", "TRUE", "WAHR", "VRAI", "VERDADERO"], "True") | dict.fromkeys(
    ["false", "FALSE", "FALSCH", "FAUX", "FALSO"], "False"
)


@dataclass(frozen=True, eq=False)
class Cells:
    """Columns of text or of typed values. An unnamed column has the name "".

    A column that mixes text with real numbers is a struct of both, so that a number is never
    read back from its text under some other decimal mark.
    """

    data: pa.Table
    lines: np.ndarray
    name: str
    found: Reading = field(default_factory=Reading)
    findings: tuple[Finding, ...] = ()
    short_lines: tuple[int, ...] = ()
    typed_by_hand: bool = False

    def __len__(self) -> int:
        return len(self.lines)

    def slice(self, start: int, stop: int) -> "Cells":
        lines = self.lines[start:stop]
        findings = self.findings if start == 0 else ()
        return replace(
            self, data=self.data.slice(start, len(lines)), lines=lines, findings=findings
        )

    def without(self, rows: np.ndarray) -> "Cells":
        if not rows.any():
            return self
        return replace(self, data=self.data.filter(~rows), lines=self.lines[~rows])


def stacked(parts: Sequence[Cells]) -> Cells:
    return replace(
        parts[0],
        data=pa.concat_tables(part.data for part in parts),
        lines=np.concatenate([part.lines for part in parts]),
        findings=tuple(finding for part in parts for finding in part.findings),
        short_lines=tuple(line for part in parts for line in part.short_lines),
    )


def regrouped(blocks: Iterable[Cells], rows: int | None) -> Iterator[Cells]:
    """The same rows in chunks of `rows`, by default about two million cells."""
    rest = None
    for block in blocks:
        size = rows or min(max(2_000_000 // max(block.data.num_columns, 1), 100), 100_000)
        rest = block if rest is None else stacked([rest, block])
        while len(rest) > size:
            yield rest.slice(0, size)
            rest = rest.slice(size, len(rest))
            rest = replace(
                rest, short_lines=tuple(n for n in rest.short_lines if n >= rest.lines[0])
            )
    if rest is not None:
        yield rest


def label(text: str) -> str | None:
    """A category's one spelling: no stray spaces, composed Hangul, booleans alike."""
    text = unicodedata.normalize("NFC", text.strip(SPACES).replace("\xa0", " "))
    return _BOOLEANS.get(text, text) or None


def cell_text(value: Any) -> str | None:
    """A value of any type as a user would have typed it."""
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return None
        return str(int(value)) if value.is_integer() and abs(float(value)) < 1e20 else str(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def column_of(values: Sequence[Any]) -> pa.Array:
    """Python values, of one type or of many, as a column."""
    types = set(map(type, values)) - {type(None)}
    if types <= {float}:
        return pa.array(values, pa.float64(), from_pandas=True)
    texts = [cell_text(value) for value in values]
    text = pa.array(texts, pa.string())
    if types == {str}:
        return text
    numbers = pa.array([_number(value) for value in values], pa.float64(), from_pandas=True)
    if numbers.null_count == text.null_count:
        return numbers
    if numbers.null_count == len(numbers):
        return text
    return pa.StructArray.from_arrays([text, numbers], names=["text", "number"])


def _number(value: Any) -> float | None:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, int | np.integer | Decimal) and not isinstance(value, bool):
        return float(value) if abs(float(value)) < EXACT_INTEGERS else None
    return float(value) if isinstance(value, float | np.floating) else None


def is_text(column: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Any column as text without stray spaces; an empty cell is null."""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_struct(column.type):
        column = column.field("text")
    elif not is_text(column):
        column = pa.array([cell_text(value) for value in column.to_pylist()], pa.string())
    text = pc.utf8_trim(column, SPACES)
    return pc.if_else(pc.equal(pc.binary_length(text), 0), None, text)


def flags(column: pa.Array) -> np.ndarray:
    return np.asarray(column.fill_null(False).to_numpy(zero_copy_only=False))


def matching(text: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))
