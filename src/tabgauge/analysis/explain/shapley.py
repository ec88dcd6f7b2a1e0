"""Interventional SHAP values of the prediction, against one background.

They are linear in the model, so each member of a blend is explained in the way that suits it.
"""

from collections.abc import Callable
from itertools import product
from math import comb

import numpy as np

from tabgauge.analysis.explain.pool import cells_per_row, stacked
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Model
from tabgauge.models.candidate import Encoded, Linear
from tabgauge.models.trees import Trees
from tabgauge.steps.probes import Probe, probe, swap_seconds, terms
from tabgauge.steps.shortcuts import node_arrays
from tabgauge.steps.swaps import Swaps, differences

FEWEST_BACKGROUND_ROWS, MOST_BACKGROUND_ROWS = 16, 64
BACKGROUND_CELLS = 24_000
ROWS_PER_POOL = 256
# What one member may spend on one row, by estimate, to be exact or to sample more.
SECONDS_FOR_EXACT, SECONDS_FOR_SAMPLING = 0.03, 0.004
ALWAYS_EXACT_COLUMNS, MOST_EXACT_COLUMNS = 5, 12
MOST_ROUNDS = 8


def choose_background(data: Dataset, seed: int) -> Inputs:
    """Real rows, one from each slice of the target's range, so that few stand for all."""
    affordable = BACKGROUND_CELLS / max(cells_per_row(data.inputs), 1)
    count = int(np.clip(affordable, FEWEST_BACKGROUND_ROWS, MOST_BACKGROUND_ROWS))
    if len(data) <= count:
        return data.inputs
    order = np.lexsort((np.random.default_rng(seed).random(len(data)), data.target))
    reached = np.cumsum(data.weight[order]) / data.weight.sum()
    return data.inputs.take(order[np.searchsorted(reached, (np.arange(count) + 0.5) / count)])


def shap_values(
    model: Model, inputs: Inputs, background: Inputs, seed: int, rounds: int | None = None
) -> tuple[float, Floats]:
    """The background's mean prediction, and values (rows, model.features) that add the rest.

    `rounds` asks for sampling, with this many pairs of column orders per background row.
    """
    positions = {name: position for position, name in enumerate(model.features)}
    values = np.zeros((len(inputs), len(positions)))
    for weight, term in terms(model):
        if not term.features:
            continue
        own, columns = background.select(term.features), [positions[f] for f in term.features]
        explain = _method(term, own, seed, rounds)
        for start in range(0, len(inputs), ROWS_PER_POOL):
            at = slice(start, start + ROWS_PER_POOL)
            values[at, columns] += weight * explain(inputs.take(at).select(term.features))
    return float(model.predict(background).mean()), values


def is_exact(model: Model, background: Inputs) -> bool:
    return all(_has_formula(term) or _can_enumerate(term, background) for _, term in terms(model))


def seconds_per_row(model: Model, background: Inputs) -> float:
    """A rough estimate, from sizes alone."""
    seconds = 1e-3
    for _, term in terms(model):
        if isinstance(term, Encoded) and isinstance(term.function, Trees):
            seconds += 5e-9 * len(term.function.value)
        elif _has_formula(term):
            continue
        elif _can_enumerate(term, background):
            seconds += _seconds_to_enumerate(term, background)
        else:
            seconds += _rounds(term, background) * _seconds_per_round(term, background)
    return seconds


def _method(
    term: Model, background: Inputs, seed: int, rounds: int | None
) -> Callable[[Inputs], Floats]:
    if isinstance(term, Encoded) and _has_formula(term):
        return lambda rows: _by_formula(term, rows, background)
    if rounds is None and _can_enumerate(term, background):
        return lambda rows: _enumerated(probe(term, stacked(background, rows)), background)
    count = rounds or _rounds(term, background)
    return lambda rows: _sampled(term, rows, background, count, seed)


def _has_formula(term: Model) -> bool:
    return type(term) is Encoded and isinstance(term.function, Linear | Trees)


def _can_enumerate(term: Model, background: Inputs) -> bool:
    width = len(term.features)
    return width <= ALWAYS_EXACT_COLUMNS or (
        width <= MOST_EXACT_COLUMNS and _seconds_to_enumerate(term, background) <= SECONDS_FOR_EXACT
    )


def _seconds_to_enumerate(term: Model, background: Inputs) -> float:
    width = len(term.features)
    return float(2**width * len(background) * swap_seconds(term, 0.5, width))


def _seconds_per_round(term: Model, background: Inputs) -> float:
    own = background.select(term.features)
    row = np.arange(len(own))
    steps = max(differences(own.values, row, np.roll(row, len(row) // 2)).sum(), len(own))
    return float(2 * steps * swap_seconds(term, len(own) / steps, cells_per_row(own)))


def _rounds(term: Model, background: Inputs) -> int:
    return int(np.clip(SECONDS_FOR_SAMPLING / _seconds_per_round(term, background), 1, MOST_ROUNDS))


def _by_formula(model: Encoded, rows: Inputs, background: Inputs) -> Floats:
    x, usual = model.encoder.matrix(rows), model.encoder.matrix(background)
    values = np.zeros((len(rows), len(model.features)))
    function, source = model.function, model.encoder.source
    if isinstance(function, Linear):
        np.add.at(values.T, source, ((x - usual.mean(axis=0)) * function.slopes).T)
        return model.spread * values

    from tabgauge.models.compiled.bits import WORD
    from tabgauge.models.compiled.tree_shapley import leaf_shares, parents

    assert isinstance(function, Trees)
    nodes, parent = node_arrays(function), parents(function.children)
    for i, j in product(range(0, len(x), WORD), range(0, len(usual), WORD)):
        own, others = (
            np.array(part[:WORD].T, np.float32, order="C") for part in (x[i:], usual[j:])
        )
        leaf_shares(own, others, nodes, parent, source, values[i : i + WORD])
    return model.spread * values / len(usual)


def _enumerated(probed: Probe, background: Inputs) -> Floats:
    """From every subset of the columns. The probe's pool is the background, then the rows."""
    count, width = len(background), len(background.names)
    inside = (np.arange(2**width)[:, None] >> np.arange(width)) & 1
    # The chance that a given set of this size is what comes before a column, in a random order.
    chance = np.array([1 / (width * comb(width - 1, size)) for size in range(width)] + [0.0])
    size = inside.sum(axis=1, keepdims=True)
    shares = np.where(inside, chance[size - 1], -chance[size])
    swaps = Swaps.every(
        count, np.zeros(1, np.int64), [np.flatnonzero(row).tolist() for row in inside]
    )
    values = np.empty((len(probed.base) - count, width))
    for row in range(len(values)):
        swaps.donor[:] = count + row
        values[row] = probed.changes(swaps).reshape(count, -1).mean(axis=0) @ shares
    return values


def _sampled(model: Model, rows: Inputs, background: Inputs, rounds: int, seed: int) -> Floats:
    """Turn each background row into the explained one, a column at a time, in random orders.

    The steps of a walk add up to the whole change. Each order is also taken backwards, which
    makes interactions of two columns exact. All rows get the same orders.
    """
    pool, width = stacked(background, rows), len(background.names)
    probed = probe(model, pool)
    origin = np.repeat(np.arange(len(background)), 2 * rounds)
    turns = np.random.default_rng(seed).random((len(origin) // 2, 1, width))
    turns = np.concatenate([turns, 1 - turns], axis=1).reshape(len(origin), width)
    values = np.empty((len(rows), width))
    for row in range(len(rows)):
        donor = np.full(len(origin), len(background) + row)
        walk, column = differences(pool.values, origin, donor).nonzero()
        order = np.argsort(walk + 0.5 * turns[walk, column])
        walk, column = walk[order], column[order].astype(np.int64)
        start, step = np.searchsorted(walk, walk), np.arange(len(walk))
        reached = probed.changes(Swaps(origin[walk], donor[walk], start, step + 1, column))
        moves = reached - np.where(step > start, np.roll(reached, 1), 0.0)
        values[row] = np.bincount(column, moves, width) / len(origin)
    return values
