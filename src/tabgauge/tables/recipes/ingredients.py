"""The optional table of what is known about each ingredient."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from tabgauge.core.errors import InputError
from tabgauge.tables import read_table, unified
from tabgauge.tables.names import quoted
from tabgauge.tables.recipes.reading import CLASH_SUFFIX, known_spelling
from tabgauge.tables.table import Reading, Source

MOST_FAMILIES = 100

Ingredients = tuple[tuple[str, tuple[float, ...]], ...]
"""Pairs of a code and its traits: standardised properties, and a 0 or 1 for each family."""


def read_ingredients(
    source: Source, reading: Reading, codes: Sequence[str], columns: Collection[str]
) -> Ingredients:
    """One column holds the codes. Others hold numeric properties or names of families.

    `codes` are those of the recipes, and `columns` the names that a code must not take.
    """
    table = read_table(source, reading)
    as_text = read_table(source, reading, kinds=dict.fromkeys(table.frame, "category")).frame
    key = max(as_text, key=lambda name: len(known_spelling(as_text[name].dropna(), codes)))
    frame = unified(table).frame.assign(**{key: as_text[key]}).dropna(subset=key)
    names = [code + CLASH_SUFFIX if code in columns else code for code in frame[key]]
    if not (spelling := known_spelling(names, codes)):
        raise InputError(
            f"{table.name} lists none of the recipes' codes, such as {quoted(codes, 3)}, in any "
            f"of its columns {quoted(frame, 12)}."
        )
    frame[key] = [spelling.get(name, name) for name in names]
    frame = frame.drop_duplicates().set_index(key)
    if frame.index.has_duplicates:
        raise InputError(
            f"{table.name} needs one row per ingredient, but "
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
