"""`tabgauge design`."""

from pathlib import Path
from typing import Any

import click

import tabgauge

GOAL_HELP = "One per run, in the same order. A range may lack an end, as in ..500."
OUT_HELP = "Write the recipes' lines here, and their settings and predictions beside it."


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--goal", multiple=True, required=True, metavar="VALUE|LOW..HIGH|min|max", help=GOAL_HELP
)
@click.option("--rules", metavar="FILE.toml", help="Bounds, bans, settings, a start, prices.")
@click.option("--count", default=5, metavar="N", help="How many recipes. Default: 5.")
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help=OUT_HELP)
@click.option("--coverage", type=float, metavar="X", help="Of the intervals. Default: the run's.")
@click.option("--seed", default=0, metavar="N", help="Another seed gives other recipes.")
def design(runs: tuple[Path, ...], **options: Any) -> None:
    """Propose new recipes that reach a goal."""
    click.echo(tabgauge.design(runs, **options))
