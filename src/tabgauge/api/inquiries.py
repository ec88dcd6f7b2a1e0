"""Questions to a finished run, answered as the values that both tables and plots are made from."""

from dataclasses import dataclass
from typing import Any

from tabgauge.analysis.explain import (
    Dependence,
    Sensitivity,
    Surface,
    dependence,
    sensitivity,
    surface,
)
from tabgauge.analysis.recipes.summary import RecipeSummary, Trace
from tabgauge.core.errors import InputError
from tabgauge.core.findings import listing
from tabgauge.study.predictor import Predictor
from tabgauge.study.result import Part, Result
from tabgauge.tables import Source, level_of, match_columns
from tabgauge.tables.recipes import CLASH_SUFFIX


@dataclass(frozen=True, eq=False)
class Inquiries:
    result: Result
    predictor: Predictor

    def part_name(self, part: str | None) -> str:
        names = list(self.result.parts)
        if part is None and len(names) == 1:
            return names[0]
        if part is not None and (name := level_of(part, names)):
            return name
        raise InputError(f"Choose one of this run's parts with part=: {listing(names, 20)}.")

    def part(self, part: str | None = None) -> Part:
        return self.result.parts[self.part_name(part)]

    def dependence(self, column: str, part: str | None = None) -> Dependence:
        own = self.predictor.parts[self.part_name(part)]
        return dependence(own.model, own.sample, self.predictor.schema, self._input(column, part))

    def surface(self, first: str, second: str, part: str | None = None) -> Surface:
        own = self.predictor.parts[self.part_name(part)]
        columns = self._input(first, part), self._input(second, part)
        return surface(own.model, own.sample, self.predictor.schema, *columns)

    def sensitivity(self, row: Source | None, recipes: Source | None = None) -> Sensitivity:
        rows = self.predictor.read(row, recipes)
        if len(rows.frame) != 1:
            raise InputError(f"Sensitivity is found for one row at a time; got {len(rows.frame)}.")
        route, *others = self.predictor.route(rows)
        if others:
            raise InputError(
                f"This row's {self.predictor.by} has no model, so its prediction is pooled. For "
                f"sensitivity, give it one of: {listing(list(self.predictor.routes), 20)}."
            )
        return sensitivity(route.part.model, route.inputs, route.part.sample, self.predictor.schema)

    def trace(self, code: str, how: Any = "keep-total", part: str | None = None) -> Trace:
        own = self.predictor.parts[self.part_name(part)]
        if own.book is None:
            raise InputError("Traces need a run with recipes. For a column, use dependence.")
        found = match_columns([code + CLASH_SUFFIX, code], own.book.codes)
        return own.book.trace(own.model, next(iter(found.values()), code), how)

    def recipes(self, part: str | None = None) -> RecipeSummary:
        if (summary := self.part(part).recipes) is None:
            raise InputError("This run has no recipes. Fit it with --recipes or --mixture.")
        return summary

    def _input(self, column: str, part: str | None) -> str:
        """A name that matches none is passed on, for the curve to say that it is not used."""
        return match_columns([column], self.part(part).features).get(column, column)
