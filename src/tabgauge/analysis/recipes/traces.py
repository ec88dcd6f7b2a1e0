"""How the prediction follows one ingredient's amount."""

from typing import get_args

import numpy as np
from scipy import sparse

from tabgauge.analysis.recipes.book import RecipeBook, widened
from tabgauge.analysis.recipes.summary import How, Trace
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Model
from tabgauge.steps.intervals import Calibrated

WAYS: tuple[How, ...] = get_args(How)
POINTS = 15
STARTS = 40


def is_logged(model: Model) -> bool:
    return isinstance(model, Calibrated) and model.log


def trace(book: RecipeBook, model: Model, code: str, how: How) -> Trace:
    if how not in WAYS:
        raise InputError(f"A trace is one of {', '.join(WAYS)}, not {how!r}.")
    low, high = book.observed(code)
    grid = np.linspace(low, high, POINTS) if high > low else np.unique([0.0, high])
    known = book.amounts.column(code)
    starts = _starts(known)
    rows = widened(book.inputs.take(np.tile(starts, len(grid) + 1)), model.features)
    changed = _changed(book, rows, code, np.repeat([0.0, *grid], len(starts)), how)
    predicted = model.predict(changed).reshape(-1, len(starts))
    means = np.exp(np.log(predicted).mean(axis=1)) if is_logged(model) else predicted.mean(axis=1)
    nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, known[known > 0])
    return Trace(
        code,
        how,
        tuple(grid.tolist()),
        tuple(means[1:].tolist()),
        tuple(np.quantile(predicted[1:], 0.1, axis=1).tolist()),
        tuple(np.quantile(predicted[1:], 0.9, axis=1).tolist()),
        tuple(np.bincount(nearest, minlength=len(grid)).tolist()),
        len(nearest),
        float(means[0]),
    )


def _starts(known: Floats) -> np.ndarray:
    """Recipes that use the code, as it belongs in their company; others if those are few."""
    shuffled = np.random.default_rng(0).permutation(len(known))
    # A recipe of this ingredient alone has nothing else to trade against it.
    mixed = shuffled[known[shuffled] < 100 - 1e-6]
    mixed = mixed if len(mixed) else shuffled
    users = int((known[mixed] > 0).sum())
    return mixed[np.argsort(known[mixed] == 0, kind="stable")][
        : np.clip(users, STARTS // 4, STARTS)
    ]


def _changed(book: RecipeBook, rows: Inputs, code: str, amount: Floats, how: How) -> Inputs:
    if how == "keep-total":
        return book.with_amount(rows, code, amount)
    names = np.array(rows.names, dtype=object)
    given = {code: amount}
    if how == "rest-fill":
        by_usage = np.lexsort((-book.quantiles[:, 2], -book.usage))
        rest = next((book.codes[at] for at in by_usage if book.codes[at] != code), code)
        given = {rest: 100 - amount} | given
    kept = names != code if how == "dependence" else np.array(rows.kinds) != "amount"
    places = sparse.csr_array(np.array([names == name for name in given], dtype=float))
    added = sparse.csr_array(np.column_stack(list(given.values()))) @ places
    return Inputs(rows.names, rows.kinds, sparse.csr_array(rows.values * kept + added))
