"""Every shortcut gives what predicting the swapped rows gives."""

from dataclasses import replace

import numpy as np
import pytest

from tabgauge.models.trees import Tree, Trees
from tabgauge.steps.probes import probe, stripped
from tabgauge.steps.shortcuts import changes_of
from tabgauge.steps.swaps import Swaps


def by_hand(model, pool, swaps):
    values = pool.dense()
    rows = values[swaps.row]
    for i, row in enumerate(rows):
        columns = swaps.columns[swaps.start[i] : swaps.stop[i]]
        row[columns] = values[swaps.donor[i], columns]
    return model.predict(replace(pool, values=rows))


def swaps_of(kind, rows, width):
    random = np.random.default_rng(2)
    if kind == "walks":
        row, donor = np.repeat([[3, 3, 9, 40], [7, 8, 8, 1]], width, axis=1)
        step = np.arange(4 * width)
        orders = np.concatenate([random.permutation(width) for _ in range(4)])
        return Swaps(row, donor, step - step % width, step + 1, orders)
    groups = [[column] for column in range(width)]
    if kind == "groups":
        groups = [[], [0], *(random.permutation(width)[:size] for size in (2, 3, width))]
    return Swaps.every(30, random.integers(rows, size=(30, len(groups), 3)), groups)


@pytest.mark.parametrize("kind", ["singles", "groups", "walks"])
def test_dense_rows(model, data, kind):
    swaps = swaps_of(kind, *data.inputs.values.shape)
    predicted = probe(stripped(model), data.inputs).predict(swaps)
    np.testing.assert_allclose(predicted, by_hand(model, data.inputs, swaps), rtol=1e-10)


@pytest.mark.parametrize(
    "model",
    [
        "ridge in pieces",
        "gp in pieces",
        "log of gp",
        "log",
        "pls",
        "svr",
        "extra_trees",
        "catboost",
    ],
    indirect=True,
)
def test_default_members_never_build_the_swapped_rows(model, data, monkeypatch):
    swaps = swaps_of("groups", *data.inputs.values.shape)
    monkeypatch.delattr(Swaps, "apply")
    assert probe(model, data.inputs).changes(swaps).any()


@pytest.mark.parametrize("kind", ["singles", "groups", "walks"])
def test_sparse_rows(recipes, kind):
    data, model = recipes
    swaps = swaps_of(kind, *data.inputs.values.shape)
    predicted = probe(model, data.inputs).predict(swaps)
    np.testing.assert_allclose(predicted, by_hand(model, data.inputs, swaps), rtol=1e-10)


@pytest.mark.parametrize("model", ["extra_trees", "xgboost"], indirect=True)
def test_more_rows_than_a_word_holds_and_only_some_columns(model, data):
    swaps = Swaps.every(140, np.array([145, 146, 147]), [[0], [2], [4]])
    swaps = swaps.take(swaps.row % 9 != 0)
    predicted = probe(model, data.inputs).predict(swaps)
    np.testing.assert_allclose(predicted, by_hand(model, data.inputs, swaps), rtol=1e-10)


@pytest.mark.parametrize("groups", [[[0], [1]], [[0, 1]]])
def test_values_on_a_threshold_gaps_and_a_tree_with_no_split(groups):
    def tree(*columns):
        return Tree(*map(np.array, columns))

    trees = Trees.of(
        [
            tree([-1], [-1], [0], [0.0], [False], [5.0]),
            tree(
                [1, -1, 3, -1, -1],
                [2, -1, 4, -1, -1],
                [0] * 5,
                [1.0, 0, 2, 0, 0],
                [1, 0, 0, 0, 0],
                [0, 1.0, 0, 2, 4],
            ),
            tree([1, -1, -1], [2, -1, -1], [1] * 3, [np.inf, 0, 0], [1, 0, 0], [0, 8.0, 16]),
        ]
    )
    x = np.array([[1, 0], [1, np.nan], [2, 1], [2.5, 1], [np.nan, 0], [0, np.nan]], np.float32)
    swaps = Swaps.every(len(x), np.arange(len(x)), groups)
    changes = changes_of(trees, x, trees(x))(swaps)
    np.testing.assert_array_equal(changes, trees(swaps.apply(x)) - trees(x)[swaps.row])
