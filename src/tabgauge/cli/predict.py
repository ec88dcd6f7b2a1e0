"""`tabgauge predict` and `tabgauge explain`."""

from pathlib import Path
from typing import Any

import click

from tabgauge.cli.common import READING, Command, given, run_argument, study_options
from tabgauge.core.text import inert


def _new_rows(command: Command) -> Command:
    out_help = "A .csv, .tsv, .xlsx or .parquet file. Default: CSV on standard output."
    for decorate in (
        study_options("recipes", *READING),
        click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help=out_help),
        click.argument("table", required=False),
        run_argument,
    ):
        command = decorate(command)
    return command


def _levels(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[float]:
    return [click.FLOAT(level, option) for text in texts for level in text.split(",")]


@click.command()
@_new_rows
@click.option("--coverage", type=float, metavar="X", help="Of the intervals. Default: the run's.")
@click.option(
    "--quantiles", multiple=True, callback=_levels, metavar="LEVELS", help="Such as 0.1,0.9."
)
@click.option("--raw", is_flag=True, help="A network's own interval and quantiles, not calibrated.")
def predict(
    run: Path,
    table: str | None,
    recipes: str | None,
    out: Path | None,
    coverage: float | None,
    quantiles: list[float],
    raw: bool,
    **reading: Any,
) -> None:
    """Predict new rows, with intervals and warnings."""
    from tabgauge.api.files import predict_file
    from tabgauge.api.reading import reading_from

    how = reading_from(given(reading))
    for line in predict_file(run, table, recipes, out, how, coverage, quantiles, raw):
        click.echo(inert(line), err=True)


@click.command()
@_new_rows
@click.option("--identifiers", is_flag=True, help="Start each row with its lot, id or time.")
def explain(
    run: Path,
    table: str | None,
    recipes: str | None,
    out: Path | None,
    identifiers: bool,
    **reading: Any,
) -> None:
    """Split each prediction into one contribution per column."""
    from tabgauge.api.files import explain_file
    from tabgauge.api.reading import reading_from

    how = reading_from(given(reading))
    for line in explain_file(run, table, recipes, out, how, identifiers):
        click.echo(inert(line), err=True)
