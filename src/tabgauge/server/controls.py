"""What the page shows of one part: its inputs with their ranges, and rows to start from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tabgauge.analysis.recipes import RecipeBook
from tabgauge.api.run import Run
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.study.predictor import PartModel
from tabgauge.tables.names import folded

MOST_STARTS, BINS = 300, 32


@dataclass(frozen=True, eq=False)
class Known:
    """Training rows: all the recipes, or the run's sample of any other table."""

    inputs: Inputs
    names: tuple[str, ...]
    target: Floats

    @classmethod
    def of(cls, part: PartModel) -> "Known":
        if part.book is None:
            return cls(part.sample, part.sample_names, part.sample_target)
        return cls(part.book.inputs, part.book.ids, part.book.target)

    @property
    def typical(self) -> int:
        return int(np.argsort(self.target, kind="stable")[len(self.target) // 2])


def describe_part(run: Run, name: str) -> dict[str, Any]:
    model, part = run.predictor.parts[name], run.parts[name]
    known, grading, book = Known.of(model), model.model.grading, model.book
    counts, edges = np.histogram(np.log(known.target) if part.log else known.target, BINS)
    columns = sorted(model.familiar.names, key=lambda column: -part.importance.get(column, 0.0))
    return {
        "log": part.log,
        "r2": part.metrics["r2"],
        "rmse": part.metrics["rmse"],
        "rmse_log": part.metrics.get("rmse_log"),
        "beats_baseline": part.beats_baseline,
        "rows": part.rows,
        "counts": counts.tolist(),
        "edges": (np.exp(edges) if part.log else edges).tolist(),
        "thresholds": grading.thresholds if grading else (),
        "typical": known.typical,
        "controls": [_control(run, model, column) for column in columns],
        "filler": book and book.filler,
        "ingredients": book and _ingredients(book),
    }


def find_starts(run: Run, name: str, text: str) -> list[dict[str, Any]]:
    """The first known rows whose name holds the text."""
    known, key = Known.of(run.predictor.parts[name]), folded(text)
    found = [at for at, label in enumerate(known.names) if key in folded(label)][:MOST_STARTS]
    return [{"number": at, "name": known.names[at], "actual": known.target[at]} for at in found]


def start_of(run: Run, name: str, number: int) -> dict[str, Any]:
    predictor, model = run.predictor, run.predictor.parts[name]
    known = Known.of(model)
    if not 0 <= number < len(known.names):
        raise InputError(f"Known rows count from 0 to {len(known.names) - 1}; got {number}.")
    inputs = known.inputs.take(slice(number, number + 1))
    family = next((value for value, part in predictor.routes.items() if part == name), None)
    row: dict[str, Any] = {predictor.by: family} if predictor.by else {}
    return {
        "number": number,
        "name": known.names[number],
        "actual": known.target[number],
        "row": row | row_of(run, inputs.select(model.familiar.names)),
        "recipe": model.book and recipe_of(inputs),
    }


def row_of(run: Run, inputs: Inputs) -> dict[str, Any]:
    cells = zip(inputs.names, inputs.dense().T, strict=True)
    return {name: run.predictor.schema.decode(name, cell)[0] for name, cell in cells}


def recipe_of(inputs: Inputs) -> dict[str, float]:
    """The first row's ingredients, largest first."""
    codes = inputs.of_kind("amount")
    amounts = inputs.select(codes).dense()[0]
    order = np.argsort(-amounts, kind="stable")[: np.count_nonzero(amounts)]
    return {codes[at]: float(amounts[at]) for at in order}


def slider_ends(book: RecipeBook, code: str) -> tuple[float, float]:
    """The observed range, or from 0 for an ingredient that was used at one amount only."""
    low, high = book.observed(code)
    return low if low < high else 0.0, high


def _ingredients(book: RecipeBook) -> list[dict[str, Any]]:
    """The most used first."""
    return [
        {
            "name": book.codes[at],
            "recipes": int(book.usage[at]),
            "known": book.observed(book.codes[at]),
            "ends": slider_ends(book, book.codes[at]),
            "usual": book.quantiles[at, 2],
        }
        for at in np.argsort(-book.usage, kind="stable")[: np.count_nonzero(book.usage)]
    ]


def _control(run: Run, model: PartModel, name: str) -> dict[str, Any]:
    schema, familiar = run.predictor.schema, model.familiar
    at, kind = familiar.names.index(name), schema.kinds[name]
    control = {"name": name, "kind": kind, "gaps": bool(familiar.counts[-1, at])}
    if kind == "category":
        return control | {"levels": schema.decode(name, familiar.seen[name].astype(float))}
    low, high = schema.decode(name, np.array([familiar.low[at], familiar.high[at]]))
    is_whole = not (model.sample.column(name) % 1 > 0).any()
    return control | {"low": low, "high": high, "whole": is_whole}
