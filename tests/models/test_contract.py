"""What every model promises."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from samples import dataset, plant

from tabgauge import InputError
from tabgauge.core.context import Context
from tabgauge.core.stored import dump, restore
from tabgauge.models import CATALOGUE, create

DATA = dataset(plant(260))
TRAIN, NEW = DATA.take(np.arange(200)), DATA.take(np.arange(200, 260))
# Networks compute in single precision.
CLOSE = {"abs": 1e-4}
SMALL = {
    "mlp": {"layers": (32,), "members": 2, "epochs": 60},
    "wide_deep": {"layers": (32,), "epochs": 60},
    "tabnet": {"steps": 1, "shared_blocks": 0, "own_blocks": 1, "epochs": 60},
    "transformer": {"blocks": 1, "embedding_size": 16, "epochs": 60},
}

every_model = pytest.mark.parametrize("name", sorted(CATALOGUE))


def learner(name):
    return create(name, SMALL.get(name))


@cache
def fitted(name):
    return learner(name).fit(TRAIN, Context())


def changed(inputs, column, value):
    values = inputs.values.copy()
    values[:, inputs.positions[column]] = value
    return replace(inputs, values=values)


@every_model
def test_learns(name):
    assert np.std(fitted(name).predict(NEW.inputs) - NEW.target) < 0.65 * np.std(NEW.target)


@every_model
def test_repeats_and_leaves_the_global_random_state_alone(name):
    before = np.random.get_state()[1:3]  # noqa: NPY002
    again = learner(name).fit(TRAIN, Context())
    assert np.array_equal(again.predict(NEW.inputs), fitted(name).predict(NEW.inputs))
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


@every_model
def test_row_and_column_order_change_nothing(name):
    model, order = fitted(name), np.random.default_rng(0).permutation(len(NEW))
    expected = model.predict(NEW.inputs)
    mixed = NEW.inputs.take(order).select(NEW.inputs.names[::-1])
    assert model.predict(mixed) == pytest.approx(expected[order], **CLOSE)
    assert model.predict(NEW.inputs.take(order[:1])) == pytest.approx(expected[order[:1]], **CLOSE)
    assert model.predict(NEW.inputs.take(order[:0])).shape == (0,)


@every_model
@pytest.mark.parametrize(
    ("column", "value"),
    [("speed", np.nan), ("hum", np.nan), ("line", np.nan), ("line", -1), ("line", 99)],
)
def test_gaps_and_unseen_categories_get_a_sensible_prediction(name, column, value):
    predicted = fitted(name).predict(changed(NEW.inputs, column, value))
    assert np.sqrt(np.mean((predicted - NEW.target) ** 2)) < np.std(NEW.target)


@every_model
def test_follows_the_heavier_rows(name):
    twice = TRAIN.take(np.tile(np.arange(100), 2))
    is_heavy = np.arange(200) < 100
    twice = replace(
        twice, target=twice.target + 6 * ~is_heavy, weight=np.where(is_heavy, 50.0, 1.0)
    )
    predicted = learner(name).fit(twice, Context()).predict(NEW.inputs)
    assert abs(np.mean(predicted - NEW.target)) < 1.5


@every_model
def test_units_do_not_matter(name):
    def rescaled(data):
        inputs = changed(data.inputs, "heat", 1e9 + data.inputs.column("heat") / 10)
        return replace(data, inputs=inputs, target=0.53 + data.target / 1000)

    new = rescaled(NEW)
    error = np.std(learner(name).fit(rescaled(TRAIN), Context()).predict(new.inputs) - new.target)
    assert 1000 * error == pytest.approx(
        np.std(fitted(name).predict(NEW.inputs) - NEW.target), rel=0.1
    )


@every_model
def test_a_constant_target_is_predicted_as_it_is(name):
    flat = replace(TRAIN, target=np.full(len(TRAIN), 7.0))
    assert learner(name).fit(flat, Context()).predict(NEW.inputs) == pytest.approx(7.0, abs=0.01)


def test_all_load_in_a_fresh_process_without_the_libraries_that_trained_them(tmp_path):
    dump((NEW.inputs, {name: fitted(name) for name in CATALOGUE}), tmp_path / "in.npz")
    script = """
import sys, pathlib, tabgauge.models
from tabgauge.core.stored import dump, restore
inputs, models = restore(pathlib.Path("in.npz"))
dump({name: model.predict(inputs) for name, model in models.items()}, pathlib.Path("out.npz"))
assert not {"sklearn", "lightgbm", "xgboost", "catboost", "jax"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    loaded = restore(tmp_path / "out.npz")
    assert loaded.keys() == CATALOGUE.keys()
    for name, predicted in loaded.items():
        assert predicted == pytest.approx(fitted(name).predict(NEW.inputs), abs=1e-6), name


@every_model
def test_the_search_space_holds_valid_settings(name):
    for key, values in CATALOGUE[name].space.items():
        assert [getattr(create(name, {key: value}), key) for value in values] == list(values)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("lightgmb", {}, "Did you mean lightgbm"),
        ("ridge", {"alpha": 1}, "no setting 'alpha'. It has: penalty"),
        ("lightgbm", {"depth": 99}, "lightgbm.depth.*99"),
    ],
)
def test_bad_names_and_settings_are_explained(name, settings, message):
    with pytest.raises(InputError, match=message):
        create(name, settings)
