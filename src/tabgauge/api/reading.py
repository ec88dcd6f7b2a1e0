"""The reading options for new rows, checked as `fit` checks them."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from tabgauge.core.errors import InputError, no_such_option
from tabgauge.study.options import Study
from tabgauge.study.rows import reading_of
from tabgauge.tables import Reading

OPTIONS = [field.name for field in fields(Reading) if field.name in Study.model_fields]


def reading_from(options: Mapping[str, Any], *others: str) -> Reading:
    """`others` are the caller's own options, which a misspelt one may have meant too."""
    for key in sorted(options.keys() - OPTIONS):
        raise InputError(no_such_option(key, [*OPTIONS, *others]))
    return reading_of(Study.of({"target": "", **options})) if options else Reading()
