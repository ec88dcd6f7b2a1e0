"""Options and output that several commands share."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from tabgauge.study.options import Study

READING = ("missing", "encoding", "delimiter", "decimal", "dates", "header_row")
Command = Callable[..., Any]

run_argument = click.argument("run", type=click.Path(path_type=Path))


def study_options(*names: str) -> Callable[[Command], Command]:
    """These fields of `Study`, or all, as options. `Study` checks and converts their values."""

    def decorate(command: Command) -> Command:
        for name in reversed(names or [name for name in Study.model_fields if name != "table"]):
            command = _option(name)(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value not in (None, (), {})}


def _option(name: str) -> Callable[[Command], Command]:
    field, flag = Study.model_fields[name], "--" + name.replace("_", "-")
    kinds = (field.annotation, *get_args(field.annotation))
    has_default = isinstance(field.default, str | int | float) and field.annotation is not bool
    text = f"{field.description} Default: {field.default}." if has_default else field.description
    if field.annotation is bool:
        return click.option(f"{flag}/--no-{flag[2:]}", default=None, help=text)
    if name == "settings":
        return click.option(
            "--set", flag, name, multiple=True, metavar=field.title, help=text, callback=_settings
        )
    choices = [value for kind in kinds if get_origin(kind) is Literal for value in get_args(kind)]
    shown = field.title or "|".join(choices) or ("N" if int in kinds else "X")
    return click.option(flag, multiple="tuple[" in str(field.annotation), metavar=shown, help=text)


def _settings(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    settings: dict[str, dict[str, Any]] = {}
    for pair in pairs:
        path, _equals, text = pair.partition("=")
        model, _dot, key = path.partition(".")
        if not (key and text):
            raise click.BadParameter(
                f"it takes MODEL.KEY=VALUE, such as mlp.head=gaussian, not {pair!r}."
            )
        try:
            value = json.loads(f"[{text}]" if "," in text and text[0] != "[" else text)
        except ValueError:
            value = text
        settings.setdefault(model, {})[key] = value
    return settings
