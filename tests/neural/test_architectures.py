"""Each architecture learns what a line cannot, and does what it is known for."""

from copy import deepcopy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from tabgauge import (
    InputError,
    MlpRegressor,
    TabNetRegressor,
    TransformerRegressor,
    WideDeepRegressor,
)

ONCE = {"early_stopping": False, "epochs": 30}
NETWORKS = {
    "mlp": MlpRegressor(members=1, **ONCE),
    "wide_deep": WideDeepRegressor(**ONCE),
    "tabnet": TabNetRegressor(steps=2, shared_blocks=1, own_blocks=1, ghost_batch=32, **ONCE),
    "transformer": TransformerRegressor(embedding_size=16, attention_heads=2, **ONCE),
}


def bent(rows, seed):
    """No column has a linear effect, and `idle` has none at all."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.uniform(-1, 1, (rows, 3)), columns=["온도", "speed", "idle"])
    x["line"] = rng.choice(["north", "south"], rows)
    y = 3 * x["온도"] ** 2 + np.where(x.line == "north", 1, -1) * x.speed
    return x, y + 0.05 * rng.normal(size=rows)


TRAIN, NEW = bent(800, 0), bent(500, 1)


@cache
def fitted(name):
    return clone(NETWORKS[name]).fit(*TRAIN)


@pytest.mark.parametrize("name", NETWORKS)
def test_learns_a_curve_and_an_interaction(name):
    assert fitted(name).score(*NEW) > 0.95


def test_tabnet_masks_are_sparse_shares_that_pass_over_an_idle_column():
    masks = fitted("tabnet").masks(NEW[0])
    assert masks.shape == (500, 2, 4)
    assert masks.sum(axis=2) == pytest.approx(1, abs=1e-4)
    assert np.mean(masks == 0) > 0.2
    heat, speed, idle, _ = masks.mean(axis=(0, 1))
    assert idle < min(heat, speed)


@pytest.mark.filterwarnings("error")
def test_further_training_on_one_row_keeps_what_was_learned():
    model = deepcopy(fitted("tabnet"))
    model.partial_fit(NEW[0][:1], NEW[1][:1])
    assert model.score(*NEW) > 0.95


def test_the_wide_part_memorises_the_crosses_that_it_is_given():
    rng = np.random.default_rng(0)
    a, b, table = *rng.integers(5, size=(2, 600)), rng.normal(size=(5, 5))
    x = pd.DataFrame({"tool": [f"t{i}" for i in a], "shift": [f"s{i}" for i in b]})
    model = WideDeepRegressor(layers=[], learning_rate=0.05, wide_l1=0, **ONCE)
    for crosses, least, most in ([("tool", "shift")], 0.99, 1), ([], 0, 0.7):
        score = model.set_params(crosses=crosses).fit(x, table[a, b]).score(x, table[a, b])
        assert least < score <= most
    with pytest.raises(InputError, match="'tools' is not one"):
        model.set_params(crosses=[("tools", "shift")]).fit(x, table[a, b])


def test_the_transformer_refuses_a_table_too_wide_for_it():
    x = np.random.default_rng(0).normal(size=(20, 301))
    with pytest.raises(InputError, match="at most 300; got 301"):
        TransformerRegressor().fit(x, x[:, 0])
