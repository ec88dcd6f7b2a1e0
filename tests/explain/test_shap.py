from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

from tabgauge.analysis.explain import choose_background, shap_values, shapley
from tabgauge.analysis.explain.shapley import is_exact
from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Inputs
from tabgauge.models import create


def brute_force(model, rows, background):
    """By the definition: the mean gain of each column over all orders."""
    rows, background = rows.select(model.features), background.select(model.features)
    width = len(model.features)
    subsets = list(product([False, True], repeat=width))
    mixed = np.where(np.array(subsets)[:, None, None], rows.dense()[:, None], background.dense())
    predicted = model.predict(replace(rows, values=mixed.reshape(-1, width)))
    worth = dict(zip(subsets, predicted.reshape(mixed.shape[:3]).mean(axis=2), strict=True))
    values, orders = np.zeros((len(rows), width)), list(permutations(range(width)))
    for order in orders:
        present = [False] * width
        for column in order:
            before, present[column] = worth[tuple(present)], True
            values[:, column] += worth[tuple(present)] - before
    return values / len(orders)


def test_agrees_with_brute_force(model, data):
    rows, background = data.inputs.take(slice(0, 8)), data.inputs.take(slice(100, 112))
    base, values = shap_values(model, rows, background, 0)
    assert is_exact(model, background)
    assert base == pytest.approx(model.predict(background).mean())
    np.testing.assert_allclose(values, brute_force(model, rows, background), atol=1e-9)


def test_trees_with_more_rows_than_a_word_holds(data):
    model = create("extra_trees", {"trees": 2}).fit(data.select(data.inputs.names[:4]), Context())
    rows, background = data.inputs.take(slice(0, 70)), data.inputs.take(slice(80, 150))
    values = shap_values(model, rows, background, 0)[1]
    np.testing.assert_allclose(values, brute_force(model, rows, background), atol=1e-9)


def test_sampling_closes_in_on_the_exact_values(nest, data):
    rows, background = data.inputs.take(slice(0, 8)), data.inputs.take(slice(100, 112))
    exact = brute_force(nest, rows, background)
    few, many = (shap_values(nest, rows, background, 0, rounds)[1] for rounds in (1, 100))
    assert np.std(many - exact) < np.std(few - exact) / 4 < 0.02 * np.std(exact)


def test_sampled_values_sum_to_the_prediction_whatever_other_rows_are_there(recipes):
    data, model = recipes
    rows, background = data.inputs.take(slice(0, 4)), data.inputs.take(slice(100, 110))
    base, values = shap_values(model, rows, background, 3)
    assert not is_exact(model, background)
    np.testing.assert_allclose(base + values.sum(axis=1), model.predict(rows), rtol=1e-10)
    alone = replace(rows, values=rows.dense()[2:3])
    np.testing.assert_allclose(
        shap_values(model, alone, background, 3)[1][0], values[2], atol=1e-11
    )
    absent = (background.select(model.features).usage() + alone.select(model.features).usage()) == 0
    assert absent.sum() > 30
    assert not values[2, absent].any()


@pytest.mark.parametrize(
    ("name", "settings"), [("gp", {"iterations": 5}), ("lightgbm", {"rounds": 9})]
)
@pytest.mark.parametrize(("scale", "shift"), [(1e9, 0.0), (0.001, 0.53)])
def test_sums_on_any_scale(data, name, settings, scale, shift):
    values = data.inputs.values + np.array([1e9, 0, 0, 0, 0, 0])
    data = replace(
        data, inputs=replace(data.inputs, values=values), target=data.target * scale + shift
    )
    model, rows = create(name, settings).fit(data, Context()), data.inputs.take(slice(0, 3))
    base, values = shap_values(model, rows, choose_background(data, 0), 0)
    np.testing.assert_allclose(
        base + values.sum(axis=1), model.predict(rows), rtol=0, atol=1e-9 * scale
    )


def test_no_rows_and_a_background_row_itself(nest, data):
    one = data.inputs.take(slice(0, 1))
    assert shap_values(nest, data.inputs.take(slice(0)), one, 0)[1].shape == (0, 6)
    np.testing.assert_allclose(shap_values(nest, one, one, 0, rounds=1)[1], 0, atol=1e-12)


def test_the_background_stands_for_the_weighted_table():
    target = np.random.default_rng(0).permutation(5_000).astype(float)
    data = Dataset.of(Inputs(("x",), ("number",), target[:, None]), target, 1.0 + (target > 2_500))
    background = choose_background(data, 0).column("x")
    assert len(set(background)) == 64
    assert background.mean() == pytest.approx(np.average(target, weights=data.weight), rel=0.002)


def test_a_slow_model_starts_from_fewer_background_rows_and_still_sums(formula, data, monkeypatch):
    model = formula(("온도", "a,b", "noise"), lambda a, b, _: 5 * a + a * b)
    rows, background = data.inputs.take(slice(0, 8)), choose_background(data, 0)
    exact = brute_force(model, rows, background)
    monkeypatch.setattr(shapley, "_can_enumerate", lambda *_: False)
    monkeypatch.setattr(shapley, "MOST_SECONDS", 0.0)
    base, values = shap_values(model, rows, background, 0)
    np.testing.assert_allclose(base + values.sum(axis=1), model.predict(rows), atol=1e-10)
    assert 1e-6 < np.std(values - exact) < 0.2 * np.std(exact)
    assert not values[:, 2].any()


@pytest.mark.parametrize("name", ["mlp", "wide_deep", "tabnet", "transformer"])
def test_networks_agree_with_brute_force(data, name):
    smallest = {
        "tabnet": {"steps": 1, "shared_blocks": 0, "own_blocks": 1},
        "transformer": {"blocks": 1, "embedding_size": 16},
    }
    settings = smallest.get(name, {"layers": (8,)}) | {"epochs": 5, "members": 1}
    model = create(name, settings).fit(data.select(data.inputs.names[:4]), Context())
    rows, background = data.inputs.take(slice(0, 8)), data.inputs.take(slice(100, 112))
    exact = brute_force(model, rows, background)
    assert np.abs(exact).max() > 1e-3
    # Networks predict in single precision.
    np.testing.assert_allclose(shap_values(model, rows, background, 0)[1], exact, atol=1e-5)


def test_the_mixture_model_agrees_with_brute_force(recipes):
    data = recipes[0].select(recipes[0].inputs.names[:5])
    model = create("mixture", {"steps": 30, "members": 1}).fit(data, Context())
    rows, background = data.inputs.take(slice(0, 8)), data.inputs.take(slice(100, 112))
    exact = brute_force(model, rows, background)
    assert np.abs(exact).max() > 1e-2
    np.testing.assert_allclose(shap_values(model, rows, background, 0)[1], exact, atol=1e-6)
