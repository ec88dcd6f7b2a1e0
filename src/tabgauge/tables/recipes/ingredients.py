"""The optional table of what is known about each ingredient."""

import numpy as np
import pandas as pd

from tabgauge.core.errors import InputError
from tabgauge.tables import read_table
from tabgauge.tables.names import quoted
from tabgauge.tables.table import Reading, Source

MOST_FAMILIES = 100

Ingredients = tuple[tuple[str, tuple[float, ...]], ...]
"""Pairs of a code and its traits: standardised properties, and a 0 or 1 for each family."""


def read_ingredients(source: Source, reading: Reading) -> Ingredients:
    """The first column holds the codes. Others hold numeric properties or names of families."""
    table = read_table(source, reading)
    key = table.frame.columns[0]
    frame = read_table(source, reading, kinds={key: "category"}).frame
    frame = frame.dropna(subset=key).drop_duplicates().set_index(key)
    if frame.index.has_duplicates:
        raise InputError(
            f"{table.name} needs one row per ingredient, with its code in the first column, but "
            f"has several for {quoted(frame.index[frame.index.duplicated()].unique())}."
        )
    traits: dict[str, pd.Series] = {}
    for name, column in frame.items():
        if column.dtype.kind == "f" and column.nunique() > 1:
            # By rank, since properties such as molar mass span orders of magnitude.
            rank = column.rank()
            traits[name] = ((rank - rank.mean()) / rank.std()).fillna(0.0)
        elif column.dtype.kind not in "fM":
            sizes = column.value_counts().head(MOST_FAMILIES)
            traits |= {f"{name}={family}": column == family for family in sizes.index[sizes > 1]}
    if not traits:
        raise InputError(
            f"{table.name} says nothing that ingredients share. After the codes, add a numeric "
            "property, or a column of families with at least two ingredients in a family."
        )
    values = np.column_stack(list(traits.values())).astype(float).round(6)
    return tuple(zip(frame.index, map(tuple, values.tolist()), strict=True))
