from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.inspection import permutation_importance

from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Inputs
from tabgauge.evaluation.metrics import Scorer
from tabgauge.steps import permutation
from tabgauge.steps.permutation import donors, permutation_rises, shuffling


class AsEstimator(RegressorMixin, BaseEstimator):
    def __init__(self, model, like):
        self.model, self.like = model, like

    def fit(self, x, y):
        return self

    def predict(self, x):
        return self.model.predict(replace(self.like, values=x))


def alone(data):
    return [[name] for name in data.inputs.names]


@pytest.mark.parametrize(
    ("metric", "scoring"),
    [("rmse", "neg_root_mean_squared_error"), ("mae", "neg_mean_absolute_error")],
)
def test_agrees_with_scikit_learn(nest, data, metric, scoring):
    theirs = permutation_importance(
        AsEstimator(nest, data.inputs),
        data.inputs.values,
        data.target,
        scoring=scoring,
        n_repeats=60,
        random_state=0,
        sample_weight=data.weight,
    )
    ours = permutation_rises(nest, data, alone(data), 60, 0, metric)
    # Both are means of random shuffles, so they differ by their standard errors.
    assert (
        np.abs(ours.mean(axis=1) - theirs.importances_mean) < 4 * theirs.importances_std / 30**0.5
    ).all()
    np.testing.assert_allclose(ours.std(axis=1), theirs.importances_std, rtol=0.4)


@pytest.mark.parametrize("metric", ["rmse", "mae", "rmse_log"])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_each_rise_is_that_of_the_shuffled_table(
    nest, data, recipes, metric, is_sparse, monkeypatch
):
    data, model = recipes if is_sparse else (data, nest)
    chosen = donors(data, "rows", 2, np.random.default_rng(5))
    monkeypatch.setattr(permutation, "donors", lambda *_: chosen)
    groups = [[0], [2], [5], [1, 2, 3], [1, 1]]
    named = [[data.inputs.names[at] for at in group] for group in groups]
    rises = permutation_rises(model, data, named, 2, 0, metric)

    def error(values):
        return Scorer(data).error(metric, model.predict(replace(data.inputs, values=values)))[0]

    values = data.inputs.dense()
    for group, repeat in np.ndindex(rises.shape):
        shuffled = values.copy()
        shuffled[:, groups[group]] = values[chosen[:, repeat]][:, groups[group]]
        assert rises[group, repeat] == pytest.approx(error(shuffled) - error(values), abs=1e-9)


def test_a_long_table_in_batches_gives_the_known_rise(formula):
    x = np.random.default_rng(0).normal(size=(9_000, 3))
    data = Dataset.of(Inputs(("a", "b", "unused"), ("number",) * 3, x), 3 * x[:, 0] + x[:, 1])
    rises = permutation_rises(formula(("a", "b"), lambda a, b: 3 * a + b), data, alone(data), 3, 0)
    np.testing.assert_allclose(rises.mean(axis=1), np.sqrt(2) * np.array([3, 1, 0]), rtol=0.03)


def test_whole_groups_trade_values(data):
    data = replace(data, groups=np.arange(len(data)) % 15)
    assert shuffling(data) == "groups"
    for chosen in donors(data, "groups", 5, np.random.default_rng(0)).T:
        assert sorted(chosen) == list(range(len(data)))
        trades = set(zip(data.groups, data.groups[chosen], strict=True))
        assert len(trades) == 15
        assert all(taker != giver for taker, giver in trades)


@pytest.mark.parametrize("rule", ["time", "blocks"])
def test_neighbours_in_time_take_from_neighbours(data, rule):
    order = np.random.default_rng(0).permutation(len(data))
    data = replace(data, rule=rule, order=order.astype(float))
    assert shuffling(data) == "time"
    shifts = (order[donors(data, "time", 5, np.random.default_rng(0))] - order[:, None]) % len(data)
    assert (shifts == shifts[0]).all()
    assert len(set(shifts[0]) - {0}) == 5


def test_a_few_copies_are_not_batches_and_one_group_is_still_shuffled(nest, data):
    assert shuffling(replace(data, groups=np.maximum(data.groups, 3))) == "rows"
    one_lot = replace(data, groups=np.zeros(len(data), int))
    assert (permutation_rises(nest, one_lot, [["온도"]], 3, 0) > 0.5).all()
    assert not permutation_rises(nest, data.take(np.arange(1)), alone(data), 3, 0).any()
