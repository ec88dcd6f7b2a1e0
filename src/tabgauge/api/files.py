"""Predictions and explanations from file to file, a chunk at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from tabgauge.analysis.suspects import is_identifier
from tabgauge.core.paths import expanded, refuse_overwriting
from tabgauge.study.folder import FILES, load_predictor
from tabgauge.study.monitor import Monitor, ReadingNotes
from tabgauge.study.outputs import beside
from tabgauge.study.predictions import Request, explain_rows, predict_rows
from tabgauge.study.predictor import Predictor
from tabgauge.study.rows import Rows
from tabgauge.tables import (
    Reading,
    check_destination,
    locate,
    match_columns,
    parse_numbers,
    write_table,
)

# Identifiers stand near the left, and a table may have thousands of unused sensors.
MOST_SEARCHED = 20


def predict_file(
    run: Path,
    table: str | None,
    recipes: str | None,
    out: Path | None,
    reading: Reading,
    coverage: float | None = None,
    quantiles: Sequence[float] = (),
    raw: bool = False,
) -> list[str]:
    """Returns what there is to say of the rows: their error or drift, and how they were read."""
    predictor = _open(run, out, table, recipes)
    request = Request(predictor.coverage if coverage is None else coverage, tuple(quantiles), raw)
    monitor, notes = Monitor(predictor, request.coverage), ReadingNotes(predictor)

    def chunks() -> Iterator[pd.DataFrame]:
        labels = None
        for rows in _read_ahead(predictor.stream(table, recipes, reading)):
            labels = _labels(predictor, rows) if labels is None else labels
            routes = predictor.route(rows)
            predicted = predict_rows(predictor, rows, request, routes)
            monitor.add(rows, routes, predicted)
            notes.add(rows)
            yield beside(rows.frame[labels], predicted)

    write_table(chunks(), out)
    return monitor.summary() + notes.summary()


def explain_file(
    run: Path,
    table: str | None,
    recipes: str | None,
    out: Path | None,
    reading: Reading,
    identifiers: bool = False,
) -> list[str]:
    """Returns what there is to say of how the rows were read."""
    predictor = _open(run, out, table, recipes)
    notes = ReadingNotes(predictor)

    def chunks() -> Iterator[pd.DataFrame]:
        labels: list[str] | None = None if identifiers else []
        for rows in predictor.stream(table, recipes, reading):
            labels = _labels(predictor, rows) if labels is None else labels
            notes.add(rows)
            yield beside(rows.frame[labels], explain_rows(predictor, rows))

    write_table(chunks(), out)
    return notes.summary()


def _read_ahead(chunks: Iterator[Rows]) -> Iterator[Rows]:
    """Reading takes about as long as predicting, so the next chunk is read meanwhile."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, chunks, None)
        while (rows := coming.result()) is not None:
            coming = reader.submit(next, chunks, None)
            yield rows


def _open(run: Path, out: Path | None, *sources: str | None) -> Predictor:
    if out is not None:
        out = expanded(out)
        check_destination(out)
        given = [locate(source)[0] for source in sources if source]
        refuse_overwriting(out, [*given, *(expanded(run) / name for name in FILES)])
    return load_predictor(run)


def _labels(predictor: Predictor, rows: Rows) -> list[str]:
    """The columns that told the training rows apart, and identifiers that only these rows have."""
    wanted = [*([rows.recipe_id] if rows.recipe_id else []), *predictor.labels]
    columns = list(rows.frame.columns)
    found = set(match_columns(wanted, columns).values())
    unused = [n for n in columns if n not in predictor.schema.kinds and n != predictor.target]
    found |= {name for name in unused[:MOST_SEARCHED] if _identifies(rows.frame[name][:1_000])}
    return [name for name in columns if name in found]


def _identifies(column: pd.Series) -> bool:
    # Columns that the model does not read arrive as text, and a sensor's readings are unique too.
    numbers = pd.Series(parse_numbers(column))
    return is_identifier(numbers if numbers.count() > column.count() / 2 else column)
