"""Columns that are one step of arithmetic from the target and one other column."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tabgauge.core.inputs import Floats

Formula = Callable[[Floats, Floats], Floats]

# Of the target and the other column. The result may be rescaled and shifted, as a percentage is.
FORMULAS: tuple[Formula, ...] = (
    lambda target, other: target - other,
    lambda target, other: target + other,
    lambda target, other: np.abs(target - other),
    lambda target, other: target * np.where(other == 0, np.nan, other),
    lambda target, other: target / other,
    lambda target, other: np.where(other == 0, np.nan, other) / target,
)
# What rounding may leave over, as a share of what the target contributes.
TOLERANCE = 0.05
SCREENED_ROWS, FEWEST_ROWS = 40, 8
MOST_COLUMNS, COLUMNS_AT_ONCE, MOST_CONFIRMED = 4_000, 64, 20


def exact_pairs(numbers: pd.DataFrame, target: Floats) -> list[tuple[str, str]]:
    """Pairs of a column and the other column in its formula. The rows are in random order."""
    numbers = numbers.loc[:, numbers.count() >= len(numbers) / 2]
    if numbers.shape[1] < 2:
        return []
    with np.errstate(all="ignore"):
        if numbers.shape[1] > MOST_COLUMNS:
            links = numbers.corrwith(pd.Series(target, numbers.index)).abs()
            numbers = numbers[links.nlargest(MOST_COLUMNS).index]
        values, names = numbers.to_numpy(), numbers.columns
        return [
            (names[own], names[other])
            for formula in FORMULAS
            for own, other in _screened(formula, values[:SCREENED_ROWS], target[:SCREENED_ROWS])
            if _is_exact(formula, values[:, own], values[:, other], target)
        ]


def _screened(formula: Formula, values: Floats, target: Floats) -> list[tuple[int, int]]:
    """The likeliest pairs. Steps from row to row need no centring, so gaps cost only a mask."""
    results = formula(target[:, None], values)
    effects = pd.DataFrame(np.abs(results - formula(np.roll(target, 1)[:, None], values)))
    scales = effects.where(effects > 0).median().to_numpy()
    (wanted, has_wanted), (steps, has) = _steps(results / scales), _steps(values)
    squares, count = steps**2, values.shape[1]
    best, errors = np.zeros(count, dtype=int), np.zeros(count)
    for start in range(0, count, COLUMNS_AT_ONCE):
        at = slice(start, start + COLUMNS_AT_ONCE)
        own, known = wanted[:, at].T, has_wanted[:, at].T
        shared, explained = known @ has, (own @ steps) ** 2 / (known @ squares + 1e-300)
        left = (own**2 @ has - explained) / shared
        left[(shared < FEWEST_ROWS) | (explained == 0)] = np.inf
        np.fill_diagonal(left[:, at], np.inf)
        best[at], errors[at] = left.argmin(axis=1), left.min(axis=1)
    likeliest = np.argsort(errors, kind="stable")[:MOST_CONFIRMED]
    return [(best[other], other) for other in likeliest if errors[other] < (3 * TOLERANCE) ** 2]


def _steps(values: Floats) -> tuple[Floats, Floats]:
    steps = np.diff(values, axis=0)
    return np.where(np.isfinite(steps), steps, 0), np.isfinite(steps) * 1.0


def _is_exact(formula: Formula, own: Floats, other: Floats, target: Floats) -> bool:
    """Whether the formula holds, and for a reason other than that one column is near the target."""
    has = np.isfinite(own + formula(target, other))
    own, other, target = own[has], other[has], target[has]
    result = formula(target, other)
    guesses = (formula(_line(column, target), other) for column in (own, other))
    effect = np.min([np.median(np.abs(result - guess)) for guess in guesses])
    is_real = effect > 1e-9 * np.median(np.abs(result))
    return bool(is_real and np.std(result - _line(own, result)) < TOLERANCE * effect)


def _line(x: Floats, y: Floats) -> Floats:
    x = x - x.mean()
    return np.asarray(y.mean() + x * (x @ (y - y.mean())) / (x @ x))
