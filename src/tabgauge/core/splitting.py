"""The one splitter. Outer folds, inner folds and early stopping all come from here."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats, Ints

Rule = Literal["shuffle", "blocks", "time"]

HOLDOUT_PARTS = 5
# Forward folds score only rows that have at least this share of the table before them.
WARM_UP_SHARE = 1 / 3


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions of training and held-out rows, and the columns chosen on the training ones."""

    train: Ints
    test: Ints
    columns: tuple[str, ...] | None = None


def split(rule: Rule, groups: Ints, order: Floats, count: int, seed: int) -> list[Fold]:
    """Up to `count` folds in which no group is on both sides. A count of 1 is a 20% holdout."""
    groups = np.unique(groups, return_inverse=True)[1]
    if rule == "time":
        folds = _forward(groups, order, count)
    else:
        parts = HOLDOUT_PARTS if count == 1 else count
        part = _dealt(groups, parts, seed) if rule == "shuffle" else _blocks(groups, order, parts)
        folds = [
            Fold(np.flatnonzero(part != number), np.flatnonzero(part == number))
            for number in np.unique(part)
        ]
    folds = [fold for fold in folds if len(fold.train) and len(fold.test)]
    if not folds:
        raise InputError(
            f"These {len(groups)} rows cannot be split so that equal groups and times stay "
            "together. Add rows, or choose another --group, --time or --split."
        )
    return folds[-count:]


def _dealt(groups: Ints, parts: int, seed: int) -> Ints:
    """Deal shuffled groups back and forth, largest first, so that the parts come out even."""
    sizes = np.bincount(groups)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    largest_first = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    back_and_forth = np.r_[np.arange(parts), np.arange(parts)[::-1]]
    part = np.empty(len(sizes), dtype=np.int64)
    part[largest_first] = np.resize(back_and_forth, len(sizes))
    return part[groups]


def _blocks(groups: Ints, order: Floats, parts: int) -> Ints:
    """Cut the rows into contiguous runs; a group goes where its first row is."""
    start = np.full(groups.max() + 1, np.inf)
    np.minimum.at(start, groups, order)
    return _rows_before(start[groups]) * parts // len(groups)


def _forward(groups: Ints, order: Floats, count: int) -> list[Fold]:
    start = 1 - 1 / HOLDOUT_PARTS if count == 1 else WARM_UP_SHARE
    # With few distinct times, the last one is held out even if it begins before the start.
    earlier = _rows_before(order) / len(order)
    start = min(start, earlier.max())
    window = np.floor((earlier - start) / (1 - start) * count)
    folds = []
    for number in range(count):
        test = np.flatnonzero(window == number)
        train = np.flatnonzero((window < number) & ~np.isin(groups, groups[test]))
        folds.append(Fold(train, test))
    return folds


def _rows_before(order: Floats) -> Ints:
    return np.searchsorted(np.sort(order), order)
