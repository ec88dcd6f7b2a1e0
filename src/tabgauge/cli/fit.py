"""`tabgauge fit` and `tabgauge check`."""

from pathlib import Path
from typing import Any

import click

import tabgauge
from tabgauge.cli.common import given, study_options
from tabgauge.core.text import inert
from tabgauge.study.options import Study

table_argument = click.argument("table", required=False)
study_option = click.option("--study", metavar="FILE.toml", help="Options from a study file.")


@click.command()
@table_argument
@study_option
@study_options()
def fit(study: str | None, **options: Any) -> None:
    """Evaluate, train, explain, and write the report.

    TABLE is a CSV, TSV, Excel or Parquet file; book.xlsx#sheet names a sheet.
    """

    settled = Study.of(given(options), study)
    out = settled.out or Path(f"{Path(settled.table or '').stem}_run")
    run = tabgauge.fit(study=study, progress=True, **given(options) | {"out": out})
    click.echo(run)
    click.echo(inert(f"\nReport: {out / 'report.html'}"))


@click.command()
@table_argument
@study_option
@study_options()
def check(study: str | None, **options: Any) -> None:
    """Show what was read, what looks wrong, and what fit would do."""
    click.echo(tabgauge.check(study=study, **given(options)))
