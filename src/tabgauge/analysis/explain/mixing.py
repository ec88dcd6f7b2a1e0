"""Shapley values of any model, from its predictions for mixtures of a row and the background."""

from dataclasses import replace
from math import comb

import numpy as np

from tabgauge.analysis.explain.pool import stacked
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Model
from tabgauge.steps.probes import probe
from tabgauge.steps.swaps import Swaps, differences


def enumerated(model: Model, background: Inputs, rows: Inputs) -> Floats:
    """Exact values, from every subset of the columns."""
    count, width = len(background), len(background.names)
    inside = (np.arange(2**width)[:, None] >> np.arange(width)) & 1
    # The chance that a given set of this size is what comes before a column, in a random order.
    chance = np.array([1 / (width * comb(width - 1, size)) for size in range(width)] + [0.0])
    size = inside.sum(axis=1, keepdims=True)
    shares = np.where(inside, chance[size - 1], -chance[size])
    subsets = [np.flatnonzero(subset).tolist() for subset in inside]
    swaps = Swaps.every(count, np.array([count]), subsets)
    probed, values = probe(model, stacked(background, rows)), np.empty((len(rows), width))
    for row in range(len(rows)):
        changes = probed.changes(replace(swaps, donor=swaps.donor + row))
        values[row] = changes.reshape(count, -1).mean(axis=0) @ shares
    return values


def sampled(model: Model, background: Inputs, orders: int, seed: int, rows: Inputs) -> Floats:
    """Turn background rows into the explained one, a column at a time, in random orders.

    The steps of a walk add up to the whole change. Each order is also taken backwards, which
    makes interactions of two columns exact. All rows get the same orders.
    """
    pool, count, width = stacked(background, rows), len(background), len(background.names)
    probed = probe(model, pool)
    origin = np.repeat((2 * np.arange(orders) + 1) * count // (2 * orders), 2)
    turns = np.random.default_rng(seed).random((orders, 1, width))
    turns = np.concatenate([turns, 1 - turns], axis=1).reshape(len(origin), width)
    # Zero, unless the orders are too few to start from all background rows alike.
    missing = probed.base[origin].mean() - probed.base[:count].mean()
    values = np.empty((len(rows), width))
    for row in range(len(rows)):
        donor = np.full(len(origin), count + row)
        walk, column = differences(pool.values, origin, donor).nonzero()
        order = np.argsort(walk + 0.5 * turns[walk, column])
        walk, column = walk[order], column[order].astype(np.int64)
        start, step = np.searchsorted(walk, walk), np.arange(len(walk))
        reached = probed.changes(Swaps(origin[walk], donor[walk], start, step + 1, column))
        moves = reached - np.where(step > start, np.roll(reached, 1), 0.0)
        values[row] = np.bincount(column, moves, width) / len(origin)
        if orders % count:
            # What is missing goes to the columns whose values are the least certain.
            squares = np.bincount(column, moves * moves, width) / len(origin)
            doubt = np.maximum(squares - values[row] ** 2, 1e-12 * squares)
            # With no move at all, it goes to those in which the row differs from the background.
            if not doubt.any():
                everyone = np.arange(count)
                doubt = differences(pool.values, everyone, np.full(count, count + row)).sum(axis=0)
            values[row] += missing * (doubt / (doubt.sum() or 1))
    return values
