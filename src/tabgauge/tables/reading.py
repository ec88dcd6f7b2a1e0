"""Files and frames to tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tabgauge.tables.names import match_columns
from tabgauge.tables.table import Kinds, Reading, Source, Table

AUTOMATIC = Reading()


def parse_numbers(text: pd.Series, decimal: str | None = None) -> np.ndarray:
    text = text.str.replace(",", ".") if decimal == "," else text
    return pd.to_numeric(text, errors="coerce").to_numpy(float)


def read_table(
    source: Source,
    reading: Reading = AUTOMATIC,
    *,
    wanted: Sequence[str] = (),
    kinds: Kinds | None = None,
    trained: Reading | None = None,
) -> Table:
    name, first = "the table", 1
    if isinstance(source, str | Path):
        path = Path(source)
        name, first = path.name, 2
        if path.suffix == ".parquet":
            frame = pd.read_parquet(path)
        elif path.suffix.startswith(".xls"):
            frame = pd.read_excel(path, engine="calamine")
        else:
            frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    elif isinstance(source, np.ndarray):
        frame = pd.DataFrame(source).add_prefix("x")
    else:
        frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame.from_arrow(source)
    frame = frame.reset_index(drop=True).rename(columns=lambda column: str(column).strip())
    kinds = kinds or {}
    frame = frame.rename(columns={v: k for k, v in match_columns(kinds, list(frame)).items()})
    for column in frame:
        kind = kinds.get(
            column, {"i": "number", "f": "number", "M": "date"}.get(frame[column].dtype.kind)
        )
        if kind == "number":
            frame[column] = pd.to_numeric(frame[column], errors="coerce").astype(float)
        elif kind == "date":
            frame[column] = pd.to_datetime(frame[column])
        else:
            frame[column] = frame[column].astype("str")
    return Table(frame, (), np.arange(len(frame)) + first, reading, name)


def read_chunks(
    source: Source,
    reading: Reading = AUTOMATIC,
    *,
    wanted: Sequence[str] = (),
    kinds: Kinds | None = None,
    trained: Reading | None = None,
    rows: int | None = None,
) -> Iterator[Table]:
    yield read_table(source, reading, wanted=wanted, kinds=kinds, trained=trained)
