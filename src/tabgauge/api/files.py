"""Predictions and explanations from file to file, a chunk at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from tabgauge.core.errors import InputError
from tabgauge.study.folder import FILES, load_predictor
from tabgauge.study.monitor import Monitor
from tabgauge.study.outputs import beside
from tabgauge.study.predictions import Request, explain_rows, predict_rows
from tabgauge.study.predictor import Predictor
from tabgauge.study.rows import Rows
from tabgauge.tables import Reading, check_destination, match_columns, write_table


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
    monitor = Monitor(predictor, request.coverage)

    def chunks() -> Iterator[pd.DataFrame]:
        for rows in predictor.stream(table, recipes, reading):
            routes = predictor.route(rows)
            predicted = predict_rows(predictor, rows, request, routes)
            monitor.add(rows, routes, predicted)
            yield beside(_labels(predictor, rows), predicted)

    write_table(chunks(), out)
    return monitor.summary()


def explain_file(
    run: Path, table: str | None, recipes: str | None, out: Path | None, reading: Reading
) -> None:
    predictor = _open(run, out, table, recipes)
    chunks = predictor.stream(table, recipes, reading)
    write_table((explain_rows(predictor, rows) for rows in chunks), out)


def _open(run: Path, out: Path | None, *sources: str | None) -> Predictor:
    if out is not None:
        check_destination(out)
        given = [Path(name) for s in sources if s for name in (s, s.rpartition("#")[0]) if name]
        for path in (*given, *(run / name for name in FILES)):
            if out.exists() and path.exists() and out.samefile(path):
                raise InputError(f"--out would overwrite {path}, which is read. Name another file.")
    return load_predictor(run)


def _labels(predictor: Predictor, rows: Rows) -> pd.DataFrame:
    wanted = [*([rows.recipe_id] if rows.recipe_id else []), *predictor.labels]
    columns = list(rows.frame.columns)
    found = set(match_columns(wanted, columns).values())
    return rows.frame[[name for name in columns if name in found]]
