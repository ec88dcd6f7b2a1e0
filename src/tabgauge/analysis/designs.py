"""Signs that a column's values were set by an experimenter rather than measured or computed."""

import numpy as np
import pandas as pd

from tabgauge.core.inputs import Floats, Inputs, Ints

MOST_LEVELS = 12
FEWEST_STEPS, MOST_STEPS = 5, 60


def is_balanced(counts: Ints) -> bool:
    """Whether every level was run equally often, but for a lost run."""
    return bool(np.ptp(counts) <= (counts.max() > 2))


def is_series(values: Floats) -> bool:
    """Doses or standards: equally replicated, and round or evenly stepped or diluted."""
    levels, counts = np.unique(values, return_counts=True)
    if not FEWEST_STEPS <= len(levels) <= MOST_STEPS or not is_balanced(counts):
        return False
    steps, doses = np.diff(levels), levels[levels > 0]
    # 1, 2, 3 and so on may as well number the target's quantiles.
    if levels[0] in (0, 1) and (steps == 1).all():
        return False
    ratios = doses[1:] / doses[:-1]
    return bool(
        np.allclose(steps, steps[0], rtol=1e-3, atol=0)
        or (len(doses) >= FEWEST_STEPS and np.allclose(ratios, ratios[0], rtol=1e-2))
        or np.allclose(levels, [float(f"{level:.2g}") for level in levels], rtol=1e-9, atol=0)
    )


def is_factor(column: pd.Series) -> bool:
    return 2 <= column.nunique() <= MOST_LEVELS and not column.hasnans


def is_crossed(column: pd.Series, factors: list[pd.Series]) -> bool:
    """Whether the column and the factors are all uncorrelated, as only a design makes them."""
    if not factors or not is_factor(column) or len(factors) >= len(column):
        return False
    codes = [pd.factorize(each, sort=True)[0] for each in (column, *factors)]
    largest = np.abs(np.triu(np.corrcoef(codes), 1)).max()
    if len(factors) > 1:
        # A lost run leaves a correlation of about one over the rows.
        return bool(largest < 2 / len(column))
    return bool(largest < 1e-9) and all(np.ptp(np.bincount(each)) == 0 for each in codes)


def is_sorted_grid(inputs: Inputs) -> bool:
    """Whether the rows are a design in standard order, so that neighbours share their settings."""
    if inputs.of_kind("amount") or len(inputs.names) > MOST_LEVELS:
        return False
    columns = [pd.Series(values) for values in inputs.dense().T]
    if not all(map(is_factor, columns)) or not is_crossed(columns[0], columns[1:]):
        return False
    return any(np.count_nonzero(np.diff(c)) == c.nunique() - 1 for c in columns)
