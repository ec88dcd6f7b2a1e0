"""Permutation importance: how much worse a model does when columns are shuffled."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Ints
from tabgauge.core.learner import Model
from tabgauge.evaluation.metrics import Error
from tabgauge.steps.probes import probe
from tabgauge.steps.swaps import Swaps, differences, membership

# A long or wide table is shuffled in batches, which bounds the memory.
CELLS_PER_BATCH = 2**21
FEWEST_BATCH_ROWS, MOST_BATCH_ROWS = 200, 2_000
SWAPS_PER_CALL = 2**18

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
    """Weighted sums of loss, shape (1 + groups, repeats). In row 0 nothing is shuffled."""
    random, how = np.random.default_rng(seed), how or shuffling(unseen)
    data = unseen.select(model.features)
    positions = data.inputs.positions
    columns = [sorted({positions[name] for name in group if name in positions}) for group in groups]
    size = np.clip(CELLS_PER_BATCH // max(len(positions), 1), FEWEST_BATCH_ROWS, MOST_BATCH_ROWS)
    count = int(np.ceil(len(data) / size))
    # Batches interleave, so that each spans the whole period and all the groups.
    lined_up = _line_up(data, how, random)
    total = np.zeros((1 + len(groups), repeats))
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
    calls = int(np.clip(values.size * repeats // SWAPS_PER_CALL, 1, len(data)))
    for rows in np.array_split(np.arange(len(data)), calls):
        row, donor = np.repeat(rows, repeats), chosen[rows].ravel()
        # Only swaps that change a value are made, so sparse rows cost what they hold.
        pair, group = (differences(values, row, donor) @ member).nonzero()
        swaps = Swaps.of(row[pair], donor[pair], group, groups)
        rise = loss(swaps.row, probed.predict(swaps)) - plain[swaps.row]
        rises += np.bincount(group * repeats + pair % repeats, rise, len(rises))
    return plain.sum() + np.vstack([np.zeros(repeats), rises.reshape(-1, repeats)])
