"""The entry point, and the exit status: 0 done, 2 the input is at fault, 1 anything else."""

import io
import sys
from typing import NoReturn

import click

from tabgauge.cli.design import design
from tabgauge.cli.fit import check, fit
from tabgauge.cli.predict import explain, predict
from tabgauge.cli.serve import serve
from tabgauge.core.errors import InputError
from tabgauge.core.garbage import collect_seldom
from tabgauge.core.text import inert


@click.group(
    commands=[fit, predict, explain, design, check, serve],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="tabgauge")
def tabgauge() -> None:
    """Regression on tables: a score you can trust, the columns that matter, and a report."""


def main() -> None:
    collect_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        tabgauge.main(prog_name="tabgauge", windows_expand_args=False)
    except InputError as error:
        _fail(error, 2)
    except (OSError, MemoryError) as error:
        _fail(error, 1)


def _fail(error: Exception, status: int) -> NoReturn:
    click.echo(inert(f"Error: {str(error) or 'The machine ran out of memory.'}"), err=True)
    sys.exit(status)
