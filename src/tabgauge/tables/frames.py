"""Sources whose columns already have types: pandas, polars, NumPy and Parquet."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabgauge.core.errors import InputError
from tabgauge.tables import limits
from tabgauge.tables.cells import (
    DECLARED_CATEGORY,
    EXACT_INTEGERS,
    SPACES,
    Cells,
    cell_text,
    column_of,
    label,
)
from tabgauge.tables.dates import STAMP
from tabgauge.tables.gaps import code_numbers
from tabgauge.tables.names import match_columns
from tabgauge.tables.table import Request, Table

NAME = "the table"
_TEXT = pd.StringDtype(na_value=np.nan)
_FEW_ROWS = 200


def as_pandas(array: np.ndarray) -> pd.DataFrame:
    if array.dtype.names and array.ndim == 1:
        return pd.DataFrame(array)
    if array.ndim != 2:
        raise InputError(
            f"A table has rows and columns, and this array has the shape {array.shape}. "
            "Use reshape(-1, 1) for one column or reshape(1, -1) for one row."
        )
    return pd.DataFrame(array, columns=[f"x{j}" for j in range(array.shape[1])], copy=False)


def clean_table(frame: pd.DataFrame, request: Request) -> Table | None:
    """The quick way for rows to predict that need no reading; None if any cell might."""
    names, kinds, trained = frame.columns.tolist(), request.kinds, request.trained
    if trained is None or trained.joined or frame.empty or len(set(names)) < len(names):
        return None
    if not all(isinstance(name, str) and name and name == name.strip(SPACES) for name in names):
        return None
    # The target is usually absent, but a column that is only spelled otherwise must be renamed.
    if match_columns(kinds.keys() - names, [name for name in names if name not in kinds]):
        return None
    codes = request.gap_values()[0] or ()
    dtypes = frame.dtypes.tolist()
    numeric = [
        isinstance(dtype, np.dtype)
        and dtype.kind in "fiu"
        and kinds.get(name, "number") == "number"
        for name, dtype in zip(names, dtypes, strict=True)
    ]
    if all(numeric):
        numbers = frame.to_numpy(float, copy=True)
        clean = pd.DataFrame(numbers, columns=frame.columns, copy=False)
    elif len(frame) <= _FEW_ROWS:
        cells = frame.to_numpy(object)
        numbers = cells[:, numeric].astype(float)
        columns = dict(zip(np.flatnonzero(numeric), numbers.T, strict=True))
        for j in np.flatnonzero(~np.array(numeric)):
            columns[j] = _clean_column(cells[:, j], dtypes[j], kinds.get(names[j]), codes)
            if columns[j] is None:
                return None
        clean = pd.DataFrame({j: columns[j] for j in range(len(names))}, copy=False)
        clean.columns = frame.columns
    else:
        return None
    if (np.abs(numbers) >= EXACT_INTEGERS).any() or any(
        (numbers == code).any() for code in code_numbers(codes)
    ):
        return None
    return Table(clean, (), np.arange(1, len(frame) + 1), trained, NAME)


def _clean_column(cells: np.ndarray, dtype: Any, kind: str | None, codes: tuple[str, ...]) -> Any:
    if kind in ("date", None) and isinstance(dtype, np.dtype) and dtype.kind == "M":
        return np.array([cell.to_datetime64() for cell in cells], STAMP)
    if kind != "category" and not (kind is None and dtype == _TEXT):
        return None
    texts = [cell_text(cell) for cell in cells]
    if any(text is not None and (text in codes or label(text) != text) for text in texts):
        return None
    return pd.arrays.ArrowStringArray(pa.array(texts, pa.large_string()), dtype=_TEXT)


def _name(name: Any) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return " ".join(cell_text(part) or "" for part in parts).strip(SPACES)


def pandas_cells(frame: pd.DataFrame, request: Request) -> Cells:
    # An index counts as a column only where the caller asks for it by name.
    levels = [name for name in frame.index.names if isinstance(name, str) and name not in frame]
    if asked := list(match_columns([*request.wanted, *request.kinds], levels).values()):
        frame = frame.reset_index(asked)
    limits.check_columns(frame.shape[1], NAME)
    columns = [_pandas_column(column) for _, column in frame.items()]
    declared = [isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes]
    return Cells(_arrow_table(columns, frame.columns, declared), np.arange(len(frame)) + 1, NAME)


def _arrow_table(columns: list[Any], names: Iterable[Any], are_categories: list[bool]) -> pa.Table:
    fields = [
        pa.field(_name(name), column.type, metadata=DECLARED_CATEGORY if is_category else None)
        for column, name, is_category in zip(columns, names, are_categories, strict=True)
    ]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))


def _pandas_column(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if column.dtype.kind == "c":
        raise InputError(f"Column {column.name!r} holds complex numbers. Give real ones.")
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype != object:
        try:
            array = pa.array(column, from_pandas=True)
            if not isinstance(getattr(array.type, "value_type", array.type), pa.ExtensionType):
                return _simplified(
                    array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
                )
        except pa.ArrowException:
            pass
    return column_of(column.tolist())


def arrow_cells(data: pa.Table, name: str, first_line: int = 1) -> Cells:
    limits.check_columns(data.num_columns, name)
    columns = [_simplified(column) for column in data.columns]
    declared = [pa.types.is_dictionary(kind) for kind in data.schema.types]
    data = _arrow_table(columns, data.column_names, declared)
    return Cells(data, np.arange(len(data)) + first_line, name)


def _simplified(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column as text, numbers or stamps."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        values = pa.large_string() if types.is_string_view(kind.value_type) else kind.value_type
        return _simplified(column.cast(pa.dictionary(kind.index_type, values)).cast(values))
    if types.is_floating(kind) or types.is_null(kind):
        return column.cast(pa.float64())
    if types.is_integer(kind):
        return column
    if types.is_timestamp(kind) or types.is_date(kind):
        return column.cast(pa.timestamp("us"), safe=False)
    if types.is_duration(kind):
        ticks = column.cast(pa.duration("us"), safe=False).cast(pa.int64())
        return pc.divide(ticks.cast(pa.float64(), safe=False), 1e6)
    if types.is_decimal(kind) and kind.scale > 0:
        return column.cast(pa.string()).cast(pa.float64())
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return column.cast(pa.large_string())
    return pa.chunked_array([[cell_text(cell) for cell in column.to_pylist()]], pa.large_string())


def read_parquet(path: Path, whole: bool) -> Iterator[Cells]:
    from pyarrow.parquet import ParquetFile

    try:
        with (
            path.open("rb") as stream,
            ParquetFile(stream, buffer_size=2**16, pre_buffer=False) as file,
        ):
            names = [
                name for name in file.schema_arrow.names if not name.startswith("__index_level_")
            ]
            limits.check_columns(len(names), path.name)
            if whole:
                limits.check_rows(file.metadata.num_rows, len(names), path.name)
            if not file.metadata.num_rows:
                yield arrow_cells(pa.table({}), path.name)
            line = 1
            size = max(2_000_000 // max(len(names), 20), 100)
            for batch in file.iter_batches(size, use_threads=False):
                batch.validate(full=True)
                data = pa.Table.from_batches([batch])
                data = data.drop_columns(
                    [name for name in data.column_names if name.startswith("__index_level_")]
                )
                yield arrow_cells(data, path.name, line)
                line += len(batch)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{path.name} could not be read as Parquet ({error}). Export or copy it again."
        ) from error
