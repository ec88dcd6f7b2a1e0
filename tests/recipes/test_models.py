"""The mixture model, and the choice of the most used codes."""

import numpy as np
import pytest
from scipy import sparse

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Inputs
from tabgauge.models.mixture import Mixture
from tabgauge.models.mixture.perceptron import Perceptron
from tabgauge.models.ridge import Ridge


def long_tailed(rows, codes=300):
    """A fifth of the codes thicken, each at a dose of its own, with diminishing returns."""
    random = np.random.default_rng(0)
    chances, dose = 1 / np.arange(4, codes + 4), random.lognormal(-1, 1, codes).clip(0, 3)
    strength = np.zeros((rows, codes))
    for row in strength:
        row[random.choice(codes, 8, False, chances / chances.sum())] = random.lognormal(0, 0.3, 8)
    amounts = np.column_stack([strength * dose, 100 - strength @ dose])
    target = 2 * np.log1p(strength[:, ::5].sum(axis=1)) + 0.1 * random.normal(size=rows)
    names = tuple(f"c{at}" for at in range(codes + 1))
    return Dataset.of(Inputs(names, ("amount",) * len(names), sparse.csr_array(amounts)), target)


def test_rare_codes_borrow_from_their_kind():
    data = long_tailed(1_200)
    train, test = data.take(np.arange(800)), data.take(np.arange(800, 1_200))
    mixture, ridge = (
        np.std(learner.fit(train, Context()).predict(test.inputs) - test.target)
        for learner in (Mixture(members=1), Ridge(warp=True))
    )
    assert mixture < 0.6 * ridge


def test_an_ingredient_absent_from_training_has_no_effect():
    data = long_tailed(100)
    train, test = data.take(np.arange(50)), data.take(np.arange(50, 100))
    model = Mixture(members=1, steps=50).fit(train, Context())
    seen = [
        name for name, used in zip(data.inputs.names, train.inputs.usage(), strict=True) if used
    ]
    assert test.inputs.select(seen).usage().sum() < test.inputs.usage().sum()
    predicted = model.predict(test.inputs)
    assert predicted.std() > 0
    np.testing.assert_allclose(predicted, model.predict(test.inputs.select(seen)))


def test_one_member_rehearses_and_all_are_fitted():
    data, learner = long_tailed(60), Mixture(members=3, steps=20)
    folds = data.folds(2, 0)
    rehearsal = learner.rehearse(data, folds, Context())
    alone = Mixture(members=1, steps=20).rehearse(data, folds, Context())
    np.testing.assert_array_equal(rehearsal.forecast.value, alone.forecast.value)
    assert len(rehearsal.settled.fit(data, Context()).networks) == 3


def test_the_gradient_agrees_with_differences():
    random = np.random.default_rng(0)
    parameters = Perceptron.random((3, 4, 4, 1), random).parameters.astype(float)
    x, pull = random.normal(size=(5, 3)), random.normal(size=5)

    def output(parameters, x):
        return Perceptron((3, 4, 4, 1), parameters)(x)

    at = Perceptron((3, 4, 4, 1), parameters).linearise(x, 2)
    steps = 1e-6 * np.eye(len(parameters))
    by_weights = [pull @ (output(parameters + step, x) - at.output) / 1e-6 for step in steps]
    by_inputs = [(output(parameters, x + step) - at.output) / 1e-6 for step in 1e-6 * np.eye(2, 3)]
    assert at.gradient(pull) == pytest.approx(by_weights, abs=1e-4)
    assert pytest.approx(np.array(by_inputs), abs=1e-4) == at.by_leading.T


def test_the_most_used_codes_are_counted_on_the_rows_given():
    values = np.array(
        [[20, 90, 10, 0], [0, 90, 10, 0], [0, 90, 0, 10], [0, 90, 0, 10], [0, 90, 0, 10]]
    )
    inputs = Inputs(("heat", "w", "a", "b"), ("number", *["amount"] * 3), values)
    assert inputs.most_used(2) == ("heat", "w", "b")
    assert inputs.take(slice(3)).most_used(2) == ("heat", "w", "a")
