"""Columns that name a row or give its target away. No model is needed to find them."""

import numpy as np
import pandas as pd
from scipy.special import gammaln

from tabgauge.analysis.designs import is_balanced, is_series
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats

MOST_ROWS = 20_000
FEWEST_ROWS = 20
# A column is said to follow the target only if chance would do so less often than this.
CHANCE = 1e-7
STAND_IN_R2 = 0.95


def is_identifier(column: pd.Series) -> bool:
    """Unique text, or a running number."""
    if column.dtype.kind == "M":
        return False
    if column.dtype.kind != "f":
        return (
            column.count() >= max(len(column) / 2, 5) and column.nunique() >= 0.95 * column.count()
        )
    values = column.dropna().to_numpy()
    if len(values) < max(8, 0.9 * len(column)) or not (values == np.round(values)).all():
        return False
    steps, in_file = np.diff(np.sort(values)), np.diff(values)
    in_order = (in_file > 0).all() or (in_file < 0).all()
    return bool(np.mean(steps == 0) <= 0.05 and np.mean(steps == 1) >= (0.5 if in_order else 0.85))


def is_computed_from(column: pd.Series, target: Floats) -> bool:
    """Whether the column is a function of the target: rising, falling, a deviation or a grade."""
    every = -(-len(target) // MOST_ROWS)
    is_text = column.dtype.kind != "f"
    values = column.to_numpy()[::every]
    if is_text:
        codes = pd.factorize(values)[0]
        values = np.where(codes < 0, np.nan, codes)
    has = ~np.isnan(values)
    values, target = values[has], target[::every][has]
    if len(values) < 8 or np.ptp(values) == 0 or np.ptp(target) == 0:
        return False
    if is_text:
        values = pd.Series(target).groupby(values).transform("mean").to_numpy()
        if np.ptp(values) == 0:
            return False
    elif (correlation := np.corrcoef(values, target)[0, 1]) ** 2 > 1 - 1e-7:
        return bool(len(np.unique(target)) > 2 or len(values) >= FEWEST_ROWS)
    elif _is_calibration(values, target):
        return False
    else:
        values = values if correlation > 0 else -values

    order = np.lexsort((values, target))
    steps, target_steps = np.diff(values[order]), np.diff(target[order])
    # Pass or fail between two limits falls once and rises once.
    is_band = np.count_nonzero(steps) == 2 and values[order[0]] == values[order[-1]]
    # So does the distance from a nominal value, in many steps.
    turns = np.count_nonzero(np.diff(np.sign(steps[steps != 0])))
    is_deviation = turns == 1 and len(np.unique(values)) >= FEWEST_ROWS
    steps = np.abs(steps) if is_band or is_deviation else steps
    # Rounding the target can put equal targets on both sides of a cut, but only a few.
    if (steps < 0).any() or np.sum((steps > 0) & (target_steps == 0)) > 0.1 * (
        target_steps > 0
    ).sum():
        return False
    counts = np.unique(values, return_counts=True)[1]
    orderings = gammaln(len(counts) + 1) if is_text else np.log(2)
    orderings += np.log(len(values)) if is_band else is_deviation * len(counts) * np.log(2)
    if orderings + gammaln(counts + 1).sum() - gammaln(len(values) + 1) > np.log(CHANCE):
        return False
    # A grade cuts through a continuum. A cause with a large effect leaves a gulf in the target.
    within = target_steps[(steps == 0) & (target_steps > 0)]
    # A few ties come from rounding the column, and say nothing of how wide a step is.
    if 4 * len(within) < len(counts):
        return True
    gulfs = target_steps[steps > 0] / within.mean()
    # Equal counts come from replicates or from quantiles, and only replicates cluster.
    return bool(gulfs.min() < 15 and not (is_balanced(counts) and np.median(gulfs) > 3))


def _is_calibration(values: Floats, target: Floats) -> bool:
    """Standards and their readings follow each other, whichever of the two is the target."""
    if not is_series(target):
        return is_series(values)
    is_log = target.min() > 0 and np.corrcoef(values, np.log(target))[0, 1] ** 2 > 1 - 1e-6
    return not is_log and len(np.unique(values)) == len(values)


def stand_ins(data: Dataset) -> dict[str, float]:
    """The columns that alone predict the target almost perfectly, with the R² that they reach."""
    rows = np.unique(data.groups, return_index=True)[1]
    rows = np.random.default_rng(0).permutation(rows if len(rows) >= FEWEST_ROWS else len(data))
    sample = data.select(data.inputs.of_kind("number", "category")).take(rows[:5_000])
    found = {}
    for name, values in zip(sample.inputs.names, sample.inputs.dense().T, strict=True):
        has = ~np.isnan(values)
        values, target = values[has], sample.target[has]
        if len(values) < max(FEWEST_ROWS, len(sample) / 2) or not np.ptp(values) * np.ptp(target):
            continue
        # Half the mean squared step between neighbours is the variance that no curve can explain.
        steps = np.diff(target[np.argsort(values, kind="stable")])
        r2 = max(1 - np.mean(steps**2) / 2 / target.var(), np.corrcoef(values, target)[0, 1] ** 2)
        if r2 >= STAND_IN_R2:
            found[name] = float(r2)
    return found


def is_sorted(target: Floats) -> bool:
    """Whether the rows are in order of the target, as a whole or in long runs."""
    steps = np.sign(np.diff(target))
    return bool(abs(steps.sum()) > 0.8 * np.abs(steps).sum())
