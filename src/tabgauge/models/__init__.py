"""The models, one file each. A learner with a `name` in this package is a candidate."""

import difflib
import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import fields

from pydantic import TypeAdapter, ValidationError

from tabgauge.core.errors import InputError
from tabgauge.models.candidate import CATALOGUE, Candidate

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def create(name: str, settings: Mapping[str, object] | None = None) -> Candidate:
    """The named model, with the user's settings checked."""
    if name not in CATALOGUE:
        close = difflib.get_close_matches(name, CATALOGUE, 1)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise InputError(
            f"There is no model '{name}'. {hint}The models are: {', '.join(sorted(CATALOGUE))}."
        )
    kind = CATALOGUE[name]
    if not settings:
        return kind()
    known = [field.name for field in fields(kind)]
    for key in settings.keys() - known:
        raise InputError(f"{name} has no setting '{key}'. It has: {', '.join(known)}.")
    try:
        return TypeAdapter(kind).validate_python(dict(settings))
    except ValidationError as error:
        fault = error.errors()[0]
        setting = ".".join([name, *map(str, fault["loc"][:1])])
        raise InputError(f"{setting}: {fault['msg']}; got {fault['input']!r}.") from None
