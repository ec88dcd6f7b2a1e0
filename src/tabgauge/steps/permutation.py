"""Permutation importance: how much worse a model does when columns are shuffled."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Bools, Floats, Ints
from tabgauge.core.learner import Model
from tabgauge.core.splitting import Fold
from tabgauge.evaluation.metrics import Error
from tabgauge.steps.probes import probe
from tabgauge.steps.swaps import Swaps, differences, membership

# A long or wide table is shuffled in batches, which bounds the memory.
CELLS_PER_BATCH = 2**21
FEWEST_BATCH_ROWS, MOST_BATCH_ROWS = 200, 2_000
SWAPS_PER_CALL = 2**18
# One group has nothing to trade with, and two would trade alike in every repeat.
FEWEST_TRADING_GROUPS, MOST_LENDERS_PER_ROW = 3, 4

Shuffling = Literal["rows", "groups", "time"]


def permutation_rises(
    model: Model,
    unseen: Dataset,
    groups: Sequence[Sequence[str]],
    repeats: int,
    seed: int,
    metric: Error = "rmse",
) -> Floats:
    """Shape (groups, repeats): the rise in weighted error with each group's columns shuffled."""
    losses = permutation_losses(model, groups, repeats, seed, metric, unseen)
    errors = as_error(losses / unseen.weight.sum(), metric)
    return errors[1:] - errors[0]


def permutation_losses(
    model: Model,
    groups: Sequence[Sequence[str]],
    repeats: int,
    seed: int,
    metric: Error,
    unseen: Dataset,
    how: Shuffling | None = None,
) -> Floats:
    """Weighted sums of loss, shape (1 + groups, repeats). In row 0 nothing is shuffled.

    Rows of weight zero only lend their values, to columns that the others cannot shuffle.
    """
    random, how = np.random.default_rng(seed), how or shuffling(unseen)
    data = unseen.select(model.features)
    positions = data.inputs.positions
    columns = [sorted({positions[name] for name in group if name in positions}) for group in groups]
    losses = partial(_in_batches, model, repeats, metric, how, random)
    if data.weight.all():
        return losses(data, columns)
    counted = data.take(np.flatnonzero(data.weight))
    stuck = _stuck(counted, how)
    borrows = np.array([bool(own) and stuck[own].all() for own in columns])
    total = losses(counted, [[] if b else own for own, b in zip(columns, borrows, strict=True)])
    if len(at := np.flatnonzero(borrows)):
        total[1 + at] = losses(data, [columns[each] for each in at])[1:]
    return total


def with_lenders(unseen: Dataset, data: Dataset, fold: Fold, how: Shuffling, seed: int) -> Dataset:
    """These held-out rows of the fold and, if they need it, training rows at a weight of zero."""
    if not _stuck(unseen, how).any():
        return unseen
    count = int(np.ceil(len(unseen) * min(len(fold.train) / len(fold.test), MOST_LENDERS_PER_ROW)))
    own = fold.test[np.isin(data.rows[fold.test], unseen.rows)]
    lenders = np.random.default_rng(seed).permutation(fold.train)[:count]
    both = data.take(np.r_[own, lenders]).select(unseen.inputs.names)
    return replace(both, weight=np.r_[data.weight[own], np.zeros(len(lenders))])


def _stuck(unseen: Dataset, how: Shuffling) -> Bools:
    """The columns that these rows cannot shuffle among themselves, such as one batch's setting."""
    inputs = unseen.inputs
    has_few = how == "groups" and len(np.unique(unseen.groups)) < FEWEST_TRADING_GROUPS
    stuck = np.full(len(inputs.names), has_few)
    if how != "rows" and not has_few:
        # An ingredient that a fold lacks is rare, and rightly counts for nothing there.
        plain = [at for at, kind in enumerate(inputs.kinds) if kind != "amount"]
        values = inputs.select([inputs.names[at] for at in plain]).dense()
        rows = np.arange(len(values))
        stuck[plain] = ~differences(values, rows, np.zeros_like(rows)).any(axis=0)
    return stuck


def _in_batches(
    model: Model,
    repeats: int,
    metric: Error,
    how: Shuffling,
    random: np.random.Generator,
    data: Dataset,
    columns: list[list[int]],
) -> Floats:
    width = max(len(data.inputs.names), 1)
    size = np.clip(CELLS_PER_BATCH // width, FEWEST_BATCH_ROWS, MOST_BATCH_ROWS)
    count = int(np.ceil(len(data) / size))
    # Batches interleave, so that each spans the whole period and all the groups.
    lined_up = _line_up(data, how, random)
    total = np.zeros((1 + len(columns), repeats))
    for first in range(count):
        batch = data.take(np.sort(lined_up[first::count]))
        total += _losses(model, batch, columns, donors(batch, how, repeats, random), metric)
    return total


def as_error(mean_loss: Floats, metric: Error) -> Floats:
    return mean_loss if metric == "mae" else np.sqrt(np.maximum(mean_loss, 0.0))


def shuffling(data: Dataset) -> Shuffling:
    if data.rule != "shuffle":
        return "time"
    # A few copied rows form groups too, but they do not make a table one of batches.
    sizes = np.unique(data.groups, return_counts=True)[1]
    return "groups" if sizes[sizes > 1].sum() > len(data) / 2 else "rows"


def donors(data: Dataset, how: Shuffling, repeats: int, random: np.random.Generator) -> Ints:
    """Shape (rows, repeats): the row that each takes its values from.

    The rows stand in a ring, which turns. So neighbours in time take from neighbours, a group
    takes from a group, and no row takes from itself.
    """
    chosen = np.empty((len(data), repeats), dtype=np.int64)
    # Evenly spaced turns, since in a slow series all short ones change little.
    for repeat, turn in enumerate((np.arange(repeats) + random.random()) / repeats):
        ring = _line_up(data, how, random)
        stops = np.flatnonzero(np.diff(data.groups[ring])) + 1
        if how != "groups" or len(stops) == 0:
            stops = np.arange(1, max(len(ring), 2))
        chosen[ring, repeat] = np.roll(ring, -stops[int(turn * len(stops))])
    return chosen


def _line_up(data: Dataset, how: Shuffling, random: np.random.Generator) -> Ints:
    if how == "rows":
        return random.permutation(len(data))
    if how == "time":
        return np.argsort(data.order, kind="stable")
    distinct, group = np.unique(data.groups, return_inverse=True)
    return np.lexsort((data.order, random.permutation(len(distinct))[group]))


def _losses(
    model: Model, data: Dataset, groups: list[list[int]], chosen: Ints, metric: Error
) -> Floats:
    def loss(row: Ints, predicted: Floats) -> Floats:
        actual = data.target[row]
        if metric == "rmse_log":
            least = 0.01 * data.target.min()
            actual, predicted = np.log(actual), np.log(np.maximum(predicted, least))
        miss = actual - predicted
        return data.weight[row] * (np.abs(miss) if metric == "mae" else miss * miss)

    values, repeats = data.inputs.values, chosen.shape[1]
    probed, member = probe(model, data.inputs), membership(groups, values.shape[1])
    plain = loss(np.arange(len(data)), probed.base)
    rises = np.zeros(len(groups) * repeats)
    counted = np.flatnonzero(data.weight)
    calls = min(max(values.size * repeats // SWAPS_PER_CALL, 1), len(counted))
    for rows in np.array_split(counted, calls) if calls else ():
        row, donor = np.repeat(rows, repeats), chosen[rows].ravel()
        # Only swaps that change a value are made, so sparse rows cost what they hold.
        pair, group = (differences(values, row, donor) @ member).nonzero()
        swaps = Swaps.of(row[pair], donor[pair], group, groups)
        rise = loss(swaps.row, probed.predict(swaps)) - plain[swaps.row]
        rises += np.bincount(group * repeats + pair % repeats, rise, len(rises))
    return plain.sum() + np.vstack([np.zeros(repeats), rises.reshape(-1, repeats)])
