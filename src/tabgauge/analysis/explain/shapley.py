"""Interventional SHAP values of the prediction, against one background.

They are linear in the model, so each member of a blend is explained in the way that suits it.
"""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from tabgauge.analysis.explain.mixing import enumerated, sampled
from tabgauge.analysis.explain.pool import cells_per_row
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Model
from tabgauge.models.candidate import Encoded, Linear
from tabgauge.models.trees import Trees
from tabgauge.steps.probes import swap_seconds, terms
from tabgauge.steps.shortcuts import node_arrays
from tabgauge.steps.swaps import differences

BACKGROUND_ROWS = 64
ROWS_PER_POOL = 256
# What one member may spend on one row, by estimate, to be exact or to sample more.
SECONDS_FOR_EXACT, SECONDS_FOR_SAMPLING = 0.03, 0.004
ALWAYS_EXACT_COLUMNS, MOST_EXACT_COLUMNS = 5, 12
MOST_ROUNDS = 8
# A member so slow that one round would take longer than this starts from fewer background rows.
MOST_SECONDS, FEWEST_ORDERS = 0.5, 8


def choose_background(data: Dataset, seed: int) -> Inputs:
    """Real rows, one from each slice of the target's range, so that few stand for all."""
    count = BACKGROUND_ROWS
    if len(data) <= count:
        return data.inputs
    order = np.lexsort((np.random.default_rng(seed).random(len(data)), data.target))
    reached = np.cumsum(data.weight[order]) / data.weight.sum()
    return data.inputs.take(order[np.searchsorted(reached, (np.arange(count) + 0.5) / count)])


def shap_values(
    model: Model, inputs: Inputs, background: Inputs, seed: int, rounds: int | None = None
) -> tuple[float, Floats]:
    """The background's mean prediction, and values (rows, model.features) that add the rest.

    `rounds` has members with no formula sampled, with this many orders per background row.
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
            seconds += _sampling(term, background)[1]
    return seconds


def _method(
    term: Model, background: Inputs, seed: int, rounds: int | None
) -> Callable[[Inputs], Floats]:
    if isinstance(term, Encoded) and _has_formula(term):
        return partial(_by_formula, term, background)
    if rounds is None and _can_enumerate(term, background):
        return partial(enumerated, term, background)
    orders = rounds * len(background) if rounds else _sampling(term, background)[0]
    return partial(sampled, term, background, orders, seed)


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


def _sampling(term: Model, background: Inputs) -> tuple[int, float]:
    """How many orders of the columns a row gets, and the seconds that they take."""
    own, row = background.select(term.features), np.arange(len(background))
    steps = max(differences(own.values, row, np.roll(row, len(row) // 2)).sum() / len(row), 1)
    each = 2 * steps * swap_seconds(term, 1 / steps, cells_per_row(own))
    rounds = np.clip(SECONDS_FOR_SAMPLING // (each * len(row)), 1, MOST_ROUNDS)
    orders = int(min(rounds * len(row), max(MOST_SECONDS / each, FEWEST_ORDERS)))
    return orders, float(orders * each)


def _by_formula(model: Encoded, background: Inputs, rows: Inputs) -> Floats:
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
