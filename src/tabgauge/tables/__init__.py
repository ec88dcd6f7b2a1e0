"""Files to frames and back."""

from tabgauge.tables.names import expand_columns, match_columns, resolve_column
from tabgauge.tables.numbers import parse_numbers
from tabgauge.tables.percents import rescaled
from tabgauge.tables.reading import locate, read_chunks, read_table
from tabgauge.tables.spelling import level_of, respelled, unified
from tabgauge.tables.table import ColumnKind, Kinds, Reading, Source, Table
from tabgauge.tables.writing import check_destination, write_table

__all__ = [
    "ColumnKind",
    "Kinds",
    "Reading",
    "Source",
    "Table",
    "check_destination",
    "expand_columns",
    "level_of",
    "locate",
    "match_columns",
    "parse_numbers",
    "read_chunks",
    "read_table",
    "rescaled",
    "resolve_column",
    "respelled",
    "unified",
    "write_table",
]
