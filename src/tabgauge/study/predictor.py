"""All that a saved run needs in order to read new rows and send each to its model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tabgauge.analysis.recipes import RecipeBook
from tabgauge.core.errors import InputError
from tabgauge.core.findings import listing
from tabgauge.core.inputs import Floats, Inputs, Ints
from tabgauge.core.schema import Schema
from tabgauge.core.stored import Stored
from tabgauge.steps.intervals import Calibrated
from tabgauge.study.familiar import Familiar
from tabgauge.study.families import families_of
from tabgauge.study.rows import Rows
from tabgauge.tables import (
    ColumnKind,
    Reading,
    Source,
    Table,
    read_chunks,
    read_table,
    rescaled,
    respelled,
)
from tabgauge.tables.recipes import read_recipes

# A family takes part in a pooled prediction if its claim is at least this share of the largest.
LEAST_CLAIM = 0.05


@dataclass(frozen=True, eq=False)
class PartModel(Stored):
    model: Calibrated
    rows: int
    familiar: Familiar
    background: Inputs
    """What SHAP values are measured against."""
    sample: Inputs
    """Some training rows, for dependence plots and as starting points."""
    sample_target: Floats
    sample_names: tuple[str, ...]
    book: RecipeBook | None


@dataclass(frozen=True, eq=False)
class Routed:
    """The rows that one part predicts, and its share in each prediction."""

    name: str
    part: PartModel
    at: Ints
    share: Floats
    inputs: Inputs


@dataclass(frozen=True, eq=False)
class Predictor(Stored):
    target: str
    schema: Schema
    reading: dict[str, Any]
    labels: dict[str, ColumnKind]
    """Columns that are copied to the output, where the rows have them."""
    by: str | None
    routes: dict[str, str]
    parts: dict[str, PartModel]
    coverage: float
    recipe_columns: tuple[str, ...]
    seed: int
    recipe_total: float | None
    """What the training amounts added up to, which settles the amount of a `q.s.`"""
    lang: str
    """Of what is said about new rows."""

    def say(self, english: str, korean: str) -> str:
        return korean if self.lang == "ko" else english

    @cached_property
    def features(self) -> list[str]:
        """The inputs of any part's model, in the user's order."""
        needed = {name for part in self.parts.values() for name in part.model.features}
        return [name for name in self.schema.kinds if name in needed]

    @cached_property
    def ingredients(self) -> list[str]:
        return [name for name, kind in self.schema.kinds.items() if kind == "amount"]

    @cached_property
    def _options(self) -> dict[str, Any]:
        kinds: dict[str, ColumnKind] = {n: k for n, k in self.schema.kinds.items() if k != "amount"}
        kinds |= {self.by: "category"} if self.by else {}
        trained = Reading(**self.reading)
        return {"wanted": list(kinds), "kinds": kinds | {self.target: "number"}, "trained": trained}

    def read(
        self, source: Source | None, lines: Source | None = None, reading: Reading | None = None
    ) -> Rows:
        reading = reading or Reading()
        if not self.ingredients:
            table = read_table(self._plain(source, lines), reading, **self._options)
            return Rows(self._rescaled(table))
        recipes = read_recipes(
            source,
            lines,
            mixture=self.ingredients,
            roles=self.recipe_columns,
            reading=reading,
            predicting=True,
            total=self.recipe_total,
            lang=self.lang,
            **self._options,
        )
        return Rows(
            self._rescaled(recipes.table), recipes.amounts, recipes.id_column, recipes.warnings
        )

    def stream(
        self, source: Source | None, lines: Source | None, reading: Reading
    ) -> Iterator[Rows]:
        if self.ingredients:
            return iter([self.read(source, lines, reading)])
        chunks = read_chunks(self._plain(source, lines), reading, **self._options)
        return (Rows(self._rescaled(table)) for table in chunks)

    def route(self, rows: Rows) -> list[Routed]:
        shares = self.shares(rows)
        routed = []
        for (name, part), share in zip(self.parts.items(), shares.T, strict=True):
            if len(at := np.flatnonzero(share)):
                inputs = self._inputs(name, rows)
                inputs = inputs if len(at) == len(share) else inputs.take(at)
                routed.append(Routed(name, part, at, share[at], inputs))
        return routed

    def shares(self, rows: Rows) -> Floats:
        """Shape (rows, parts). A row of an unknown family is pooled over the families that it fits."""
        if self.by is None:
            return np.ones((len(rows.frame), 1))
        if self.by not in rows.frame:
            raise InputError(f"{rows.table.name} lacks '{self.by}', which picks each row's model.")
        family = self._families(rows).to_numpy()
        shares = (family[:, None] == np.array(list(self.parts), dtype=object)).astype(float)
        if len(unknown := np.flatnonzero(pd.isna(family))):
            able = [name for name in self.parts if not self._absent(name, rows)] or list(self.parts)
            claims = np.zeros((len(unknown), len(self.parts)))
            for position, (name, part) in enumerate(self.parts.items()):
                if name in able:
                    filled = ~np.isnan(self._inputs(name, rows).take(unknown).dense())
                    share = filled.sum(axis=1) / max(filled.shape[1], 1)
                    claims[:, position] = part.rows * (share**2 + 1e-9)
            claims[claims < LEAST_CLAIM * claims.max(axis=1, keepdims=True)] = 0
            shares[unknown] = claims / claims.sum(axis=1, keepdims=True)
        return shares

    def unknown_families(self, rows: Rows) -> Ints:
        if self.by is None:
            return np.empty(0, dtype=int)
        return np.flatnonzero(self._families(rows).isna())

    def _rescaled(self, table: Table) -> Table:
        return rescaled(table, self._options["trained"], self._known_values)

    def _known_values(self, name: str) -> Floats:
        if name == self.target:
            return np.concatenate([part.sample_target for part in self.parts.values()])
        samples = (part.sample for part in self.parts.values() if name in part.sample.positions)
        return np.concatenate([[], *(sample.column(name) for sample in samples)])

    def _families(self, rows: Rows) -> pd.Series:
        return families_of(rows.frame[self.by], self.routes)

    def _plain(self, source: Source | None, lines: Source | None) -> Source:
        if lines is not None:
            raise InputError("This run was not trained on recipes, so it takes no --recipes.")
        if source is None:
            raise InputError("Give a table of the rows to predict.")
        return source

    def _absent(self, part: str, rows: Rows) -> list[str]:
        needed, given = self.parts[part].model.features, set(rows.frame.columns.tolist())
        return [n for n in needed if self.schema.kinds[n] != "amount" and n not in given]

    def _inputs(self, part: str, rows: Rows) -> Inputs:
        if absent := self._absent(part, rows):
            whose = f"the model of {part}" if self.by else "the model"
            raise InputError(f"{rows.table.name} lacks {listing(absent, 10)}, which {whose} needs.")
        frame = respelled(rows.frame, self.schema.levels)
        return self.schema.encode(frame, self.parts[part].model.features, rows.amounts)
