"""Categories as numbers: one column per value, or each value's shrunken target mean."""

import numpy as np

from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Ints

UNSEEN, GAP, FIRST_CODE = 0, 1, 2
# A value's mean counts as much as the overall mean once it has this many rows.
PRIOR_ROWS = 5.0
# With fewer rows per value than this, a row's own target shows in its value's mean.
ROWS_PER_VALUE = 25


def slots(codes: Floats, size: Ints | int) -> Ints:
    """Where each code stands in a lookup table of this size."""
    at = np.where(np.isnan(codes), GAP, np.where(codes < 0, UNSEEN, codes + FIRST_CODE))
    return np.where(at < size, at, UNSEEN).astype(np.int64)


def category_tables(codes: Floats, train: Dataset, one_hot: int) -> tuple[list[Floats], bool]:
    """One lookup table per output, and whether training rows need `cross_fitted_means`."""
    at = slots(codes, np.iinfo(np.int32).max)
    counts = np.bincount(at)
    present = np.flatnonzero(counts)
    if len(present) > max(one_hot, 2):
        return [_means(at, train.target, train.weight)], len(at) < ROWS_PER_VALUE * len(present)
    tables = []
    for slot in present[1:] if len(present) == 2 else present:
        # A value never seen is an average of the known ones.
        table = np.where(counts > 0, 0.0, counts[slot] / len(at))
        table[slot] = 1.0
        tables.append(table)
    return tables, False


def cross_fitted_means(codes: Floats, train: Dataset, seed: int) -> Floats:
    """Each row's value's target mean, from rows on the other side of a split."""
    at = slots(codes, np.iinfo(np.int32).max)
    means = np.zeros(len(train))
    if len(np.unique(train.groups)) < 2 or np.ptp(train.order) == 0:
        return means
    for fold in train.folds(10, seed):
        table = _means(at[fold.train], train.target[fold.train], train.weight[fold.train])
        means[fold.test] = table[slots(codes[fold.test], len(table))]
    return means


def _means(at: Ints, target: Floats, weight: Floats) -> Floats:
    weight = weight / weight.mean()
    centred = target - np.average(target, weights=weight)
    return np.bincount(at, weight * centred) / (np.bincount(at, weight) + PRIOR_ROWS)
