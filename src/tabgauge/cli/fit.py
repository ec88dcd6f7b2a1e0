"""`tabgauge fit` and `tabgauge check`."""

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
    from tabgauge.report.wording import Voice
    from tabgauge.study.folder import default_folder

    say = Voice(settled.lang)
    out = options["out"] = settled.out or default_folder(settled.table or "", settled.target)
    try:
        run = tabgauge.fit(study=study, progress=True, **given(options))
    except KeyboardInterrupt:
        stopped = say(
            "Stopped. The same command goes on from here.",
            "중단했습니다. 같은 명령을 다시 실행하면 여기서부터 이어집니다.",
        )
        click.echo(f"\n{stopped}", err=True)
        raise click.exceptions.Exit(1) from None
    click.echo(run)
    click.echo(inert(f"\n{say('Report', '보고서')}: {out / 'report.html'}"))


@click.command()
@table_argument
@study_option
@study_options()
def check(study: str | None, **options: Any) -> None:
    """Show what was read, what looks wrong, and what fit would do."""
    click.echo(tabgauge.check(study=study, **given(options)))
