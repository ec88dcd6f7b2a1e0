"""What the page asks about the row on screen: a changed amount, and each slider's curve."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from tabgauge.analysis.explain.curves import curves
from tabgauge.analysis.explain.grids import Grid, check_column
from tabgauge.analysis.recipes import RecipeBook
from tabgauge.analysis.recipes.book import widened
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.server.controls import recipe_of, slider_ends
from tabgauge.study.predictor import PartModel, Predictor
from tabgauge.study.rows import Rows
from tabgauge.tables import respelled

POINTS = 25


def with_amount(part: PartModel, amounts: Inputs, code: str, amount: float) -> dict[str, float]:
    """The recipe with one ingredient set, still totalling 100."""
    book = _book_of(part)
    book.position(code)
    amounts = widened(amounts, list({code, book.filler or code}))
    changed = recipe_of(book.with_amount(amounts, code, amount))
    if abs(sum(changed.values()) - 100) > 1e-6:
        raise InputError(f"{code} is the only ingredient, so it stays at 100. Add another first.")
    return changed


def responses(
    predictor: Predictor, part: PartModel, rows: Rows, names: Sequence[str]
) -> list[list[float]]:
    """For each input: the row's predictions at even steps along its slider."""
    book, familiar, features = part.book, part.familiar, part.model.features
    columns = [*familiar.names, *book.codes] if book else features
    frame = respelled(rows.frame, predictor.schema.levels)
    inputs = predictor.schema.encode(frame, columns, rows.amounts)
    grids, codes = [], []
    for name in names:
        check_column(inputs, name)
        if name not in familiar.names:
            codes.append(name)
        elif (kind := predictor.schema.kinds[name]) != "number":
            raise InputError(f"Only numbers and ingredients have a slider; '{name}' is a {kind}.")
        else:
            at = familiar.names.index(name)
            grids.append(Grid(name, kind, np.linspace(familiar.low[at], familiar.high[at], POINTS)))
    predicted = curves(part.model, inputs.select(features), grids)
    found = {grid.column: line[0] for grid, line in zip(grids, predicted, strict=True)}
    if codes:
        found |= dict(zip(codes, _along_amounts(part, inputs, codes), strict=True))
    return [found[name].tolist() for name in names]


def _book_of(part: PartModel) -> RecipeBook:
    if part.book is None:
        raise InputError("This run was not trained on recipes.")
    return part.book


def _along_amounts(part: PartModel, inputs: Inputs, codes: Sequence[str]) -> Floats:
    book, copies = _book_of(part), inputs.take(np.zeros(POINTS, dtype=int))
    tried: list[Any] = [
        book.with_amount(copies, code, np.linspace(*slider_ends(book, code), POINTS)).values
        for code in codes
    ]
    values = sparse.vstack(tried, format="csr")
    return part.model.predict(Inputs(inputs.names, inputs.kinds, values)).reshape(-1, POINTS)
