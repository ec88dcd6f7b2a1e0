"""The rows and recipes of a request, read as those of a file would be."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tabgauge.core.errors import InputError
from tabgauge.core.findings import listing
from tabgauge.core.inputs import Inputs, Kind
from tabgauge.study.families import families_of
from tabgauge.study.predictor import Predictor
from tabgauge.study.rows import Rows
from tabgauge.tables import Reading, Table
from tabgauge.tables.cells import cell_text
from tabgauge.tables.names import folded
from tabgauge.tables.recipes import CLASH_SUFFIX
from tabgauge.tables.recipes.amounts import Cells, to_shares
from tabgauge.tables.recipes.notes import row_warnings

Row = Mapping[str, Any]
Recipe = Mapping[str, float]


@dataclass(frozen=True, eq=False)
class RowReader:
    predictor: Predictor

    def __call__(self, rows: Sequence[Row] | None, recipes: Sequence[Recipe] | None) -> Rows:
        rows = rows or [{}] * len(recipes or ())
        if recipes is not None and len(recipes) != len(rows):
            raise InputError(f"Each row has one recipe; got {len(rows)} and {len(recipes)}.")
        if (recipes is None) == bool(self.predictor.ingredients):
            raise InputError("A run takes recipes if, and only if, it was trained on them.")
        table = self._table(rows)
        if recipes is None:
            return Rows(table)
        amounts, warnings = self.amounts(recipes)
        return Rows(table, amounts, None, warnings)

    @cached_property
    def _plain(self) -> Predictor:
        """One that reads everything but the ingredients."""
        schema = self.predictor.schema
        kinds: dict[str, Kind] = {
            name: kind for name, kind in schema.kinds.items() if kind != "amount"
        }
        return replace(self.predictor, schema=replace(schema, kinds=kinds))

    @cached_property
    def _needs(self) -> dict[str, list[str]]:
        columns, parts = self._plain.schema.kinds, self.predictor.parts
        return {name: [f for f in parts[name].model.features if f in columns] for name in parts}

    def _table(self, rows: Sequence[Row]) -> Table:
        kinds, by = self._plain.schema.kinds, self.predictor.by
        numbers = [name for name, kind in kinds.items() if kind == "number" and name != by]
        texts = [name for name, kind in kinds.items() if kind != "number" and name != by]
        texts += [by] if by else []
        if not numbers and not texts:
            empty = pd.DataFrame(index=range(len(rows)))
            return Table(empty, (), np.arange(1, len(rows) + 1), Reading(), "The request")
        cells = np.empty((len(rows), len(numbers)))
        for at, row in enumerate(rows):
            cells[at] = [row.get(name) for name in numbers]
        frame = pd.DataFrame(cells, columns=numbers, copy=False)
        if texts:
            words = [[cell_text(row.get(name)) for name in texts] for row in rows]
            frame = pd.concat([frame, pd.DataFrame(words, columns=texts, dtype=object)], axis=1)
        table = self._plain.read(frame).table
        if by:
            self._check_families(rows, families_of(table.frame[by], self.predictor.routes))
        return table

    def _check_families(self, rows: Sequence[Row], parts: pd.Series) -> None:
        """In the frame, an absent column looks like a gap."""
        for at, (row, part) in enumerate(zip(rows, parts.fillna(""), strict=True)):
            options = [part] if part else self._needs
            absent = min(([n for n in self._needs[p] if n not in row] for p in options), key=len)
            if absent:
                whose = f"the model of {part}" if part else "a pooled prediction"
                raise InputError(f"rows[{at}] lacks {listing(absent, 10)}, which {whose} needs.")

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        alike = defaultdict(list)
        for code in self.predictor.ingredients:
            alike[folded(code)].append(code)
        return dict(alike)

    def ingredient(self, code: str) -> str:
        """As the run spells it, if it knows only one that differs in case or spaces."""
        # The column that it clashed with need not be one that the model reads.
        clashes = code in self._plain.schema.kinds or folded(code + CLASH_SUFFIX) in self._spellings
        code += CLASH_SUFFIX * (clashes and code not in self._spellings.get(folded(code), []))
        alike = self._spellings.get(folded(code), [])
        return alike[0] if len(alike) == 1 else code

    def amounts(self, recipes: Sequence[Recipe]) -> tuple[Inputs, np.ndarray]:
        written = [code for recipe in recipes for code in recipe]
        name = {code: self.ingredient(code) for code in set(written)}
        position, codes = pd.factorize(np.array([name[code] for code in written], dtype=object))
        recipe = np.repeat(np.arange(len(recipes)), [len(each) for each in recipes])
        amounts = pd.Series([amount for each in recipes for amount in each.values()], dtype=float)
        shape = (len(recipes), len(codes))
        shares = to_shares(recipe, position, Cells.of(amounts, None), shape, None)
        if len(empty := np.flatnonzero(shares.sums == 0)):
            raise InputError(f"recipes[{empty[0]}] has no amount above 0.")
        warnings = row_warnings(shares.faults, shares.sums, shares.total, self.predictor.lang)
        return Inputs.of_amounts(tuple(codes), shares.values), warnings
