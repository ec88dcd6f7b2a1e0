"""One column at a time: is it numbers, dates or categories?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabgauge.tables.cells import EXACT_INTEGERS, as_text, flags, label, matching
from tabgauge.tables.dates import (
    DATE,
    Dates,
    are_numbered_dates,
    certain,
    dates_from_numbers,
    scan_dates,
)
from tabgauge.tables.notes import CellNotes
from tabgauge.tables.numbers import GAP_WORDS, Numbers, holds_codes, plain_numbers, scan_numbers
from tabgauge.tables.table import ColumnKind

_SAMPLE = 400


@dataclass(frozen=True, eq=False)
class Column:
    """A column of known kind, whose decimal mark or date order the table may still have to settle.

    `cells` is what the source held, for messages. `content` is text for a category.
    """

    name: str
    cells: pa.Array | pa.ChunkedArray
    content: Numbers | Dates | pa.Array


def read_column(
    name: str,
    cells: pa.ChunkedArray,
    kind: ColumnKind | None,
    missing: Sequence[str],
    notes: CellNotes,
) -> Column:
    if _is_number(cells) and kind != "category" and (kind or not _too_long(cells)):
        return _from_numbers(name, cells, kind)
    if pa.types.is_timestamp(cells.type) and kind in ("date", None):
        return Column(name, cells, certain(cells.to_numpy()))
    text = as_text(cells)
    if missing:
        text = pc.if_else(pc.is_in(text, pa.array(missing, text.type)), None, text)
    content: Numbers | Dates | None = None
    if kind == "number":
        content = _numbers(cells, text)
        content = _with_booleans(content, text)
    elif kind == "date":
        content = _dates(text)
    elif kind is None:
        content = _inferred(name, cells, text, notes)
    return Column(name, text, labels(text) if content is None else content)


def as_given(name: str, cells: pa.ChunkedArray) -> Column:
    """A column that is only passed on, and so cannot be at fault."""
    if _is_number(cells) and not _too_long(cells):
        return _from_numbers(name, cells, "number")
    if pa.types.is_timestamp(cells.type):
        return Column(name, cells, certain(cells.to_numpy()))
    return Column(name, cells, as_text(cells))


def labels(text: pa.Array) -> pa.Array:
    distinct = text.dictionary_encode()
    spelled = [label(cell) for cell in distinct.dictionary.to_pylist()]
    return pa.array(spelled, pa.large_string()).take(distinct.indices)


def _is_number(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


def _too_long(cells: pa.ChunkedArray) -> bool:
    if not pa.types.is_integer(cells.type):
        return False
    return any(abs(end or 0) >= EXACT_INTEGERS for end in pc.min_max(cells).as_py().values())


def _from_numbers(name: str, cells: pa.ChunkedArray, kind: ColumnKind | None) -> Column:
    values = cells.cast(pa.float64(), safe=False).to_numpy()
    if kind == "date" or (kind is None and are_numbered_dates(name, values)):
        return Column(name, cells, certain(dates_from_numbers(values)))
    return Column(name, cells, Numbers(values, {}, frozenset(), {}))


def _numbers(cells: pa.ChunkedArray, text: pa.Array) -> Numbers:
    if not pa.types.is_struct(cells.type):
        return scan_numbers(text)
    real = pc.struct_field(cells, "number").to_numpy()
    typed = ~np.isnan(real) & flags(text.is_valid())
    numbers = scan_numbers(pc.if_else(typed, None, text))
    return replace(numbers, values=np.where(typed, real, numbers.values))


def _with_booleans(numbers: Numbers, text: pa.Array) -> Numbers:
    """A flag that was 0 or 1 in training may now be False or True."""
    unread = np.isnan(numbers.values) & flags(text.is_valid())
    if not unread.any():
        return numbers
    values = numbers.values.copy()
    truth = pc.index_in(labels(text.filter(unread)), pa.array(["False", "True"]))
    values[unread] = truth.to_numpy(zero_copy_only=False)
    return replace(numbers, values=values)


def _dates(text: pa.Array) -> Dates:
    dates = scan_dates(text)
    digits = matching(text, r"[0-9]+(\.[0-9]+)?")
    if not digits.any():
        return dates
    values = plain_numbers(pc.if_else(digits, text, None))
    assert values is not None
    stamps = dates_from_numbers(values)
    return Dates({key: np.where(digits, stamps, other) for key, other in dates.readings.items()})


def _inferred(
    name: str, cells: pa.ChunkedArray, text: pa.Array, notes: CellNotes
) -> Numbers | Dates | None:
    filled = text.drop_null()
    sample = filled.take(np.arange(0, len(filled), max(len(filled) // _SAMPLE, 1)))
    if plain_numbers(sample) is None:
        # A sample spares long columns of words the cost of being read as numbers.
        sample = sample.filter(~matching(sample, GAP_WORDS))
        if matching(sample, DATE).sum() > len(sample) / 2:
            dates = _dates(text)
            read = ~np.isnat(dates.readings[dates.best_orders()[0]])
            if _few_words(text, read, None):
                return dates
            if read.sum() >= len(filled) / 2:
                notes.add("mixed-column", name, flags(text.is_valid()) & ~read, text)
                return None
        if np.isnan(scan_numbers(sample).values).sum() > 0.7 * len(sample):
            return None
    numbers = _numbers(cells, text)
    read = ~np.isnan(numbers.values)
    bounds = numbers.remarks.get("bounds-in-numbers")
    if holds_codes(text, numbers.values) or (
        bounds is not None and read.any() and bounds[read].all()
    ):
        return None
    if _few_words(text, read, numbers.values):
        if are_numbered_dates(name, numbers.values):
            return certain(dates_from_numbers(numbers.values))
        return numbers
    if read.sum() > len(filled) / 2:
        notes.add("mixed-column", name, flags(text.is_valid()) & ~read, text)
    return None


def _few_words(text: pa.Array, read: np.ndarray, values: np.ndarray | None) -> bool:
    """Whether the cells that were not read are slips, and not categories in their own right."""
    unread = text.filter(~read).drop_null()
    if not len(unread):
        return True
    words = unread.filter(~matching(unread, GAP_WORDS))
    count = int(read.sum())
    if not count:
        # Spreadsheet errors aside, a lone NA or None may well be a category.
        return bool(matching(unread, r"#[A-Z/0]+[!?]?|(?i:nan|n/a|null)").all())
    if len(words) <= count / 9 or (len(words) <= 2 and count >= 3 * len(words)):
        return True
    # A sensor that says "offline" for hours is still a sensor.
    varied = values is not None and len(np.unique(values[read])) > 10
    return varied and len(words) <= count and len(words.unique()) <= 3
