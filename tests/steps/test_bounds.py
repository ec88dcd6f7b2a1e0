"""Ends that predictions do not pass."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, fit, plant

from tabgauge import Regressor
from tabgauge.steps.grades import Grades

COLD_AND_HOT = plant(2).assign(heat=[120, 280])


def yields(rows=200):
    """Percentages, of which many are 0 or 100."""
    return plant(rows).assign(y=lambda f: (50 + 15 * (f.y - 22.5)).clip(0, 100))


def test_a_target_that_piles_up_at_a_natural_bound_never_passes_it():
    run = fit(yields())
    predicted = run.predict(COLD_AND_HOT, quantiles=[0.05, 0.95])
    assert predicted.prediction.tolist() == [0, 100]
    for table in (predicted, run.predictions):
        bounds = table.filter(regex="^(lower|upper|q0)")
        assert (bounds.min().min(), bounds.max().max()) == (0, 100)
    assert "0, 100" in codes(run)["bounded-target"].message
    assert run.explain(COLD_AND_HOT).sum(axis=1).tolist() == pytest.approx([0, 100], abs=1e-6)
    assert run.parts["all"].metrics["coverage"] > 0.85


def test_a_learned_cut_does_not_fall_inside_the_pile():
    for seed in range(20):
        signal, noise = np.random.default_rng(seed).normal(size=(2, 150))
        predicted, actual = np.maximum(signal - 0.7, 0), np.maximum(signal + 0.3 + noise, 0)
        assert Grades((0.01,)).learn(predicted, actual, np.ones(150)).cuts[0] > 0


def test_a_grade_beyond_the_bound_has_next_to_no_chance():
    predicted = fit(yields(), grades=[0, 50, 101]).predict(plant(50))
    assert predicted[["p_grade_0", "p_grade_3"]].max().max() < 0.01


def test_a_networks_own_interval_stops_at_the_bound():
    settings = {"mlp": {"head": "gaussian", "members": 1, "epochs": 20}}
    run = fit(yields(), models=["mlp"], settings=settings, folds=2)
    bounds = run.predict(plant(200), quantiles=[0.01, 0.99], raw=True).filter(regex="^(low|up|q0)")
    assert (bounds.min().min(), bounds.max().max()) == (0, 100)


def test_the_user_can_lift_the_bound():
    run = fit(yields(), transform="none")
    low, high = run.predict(COLD_AND_HOT).prediction
    assert (low < -50, high > 150, "bounded-target" in codes(run)) == (True, True, False)


def test_a_target_that_only_touches_a_round_value_is_extrapolated():
    x = np.arange(101.0)[:, None]
    model = Regressor(models=["ridge"]).fit(x, x[:, 0])
    assert model.predict([[-20], [120]]) == pytest.approx([-20, 120], abs=0.1)


def test_one_mistyped_input_cannot_blow_up_a_blend_through_its_logged_members():
    rng = np.random.default_rng(0)
    size, gauge, noise = rng.normal(size=(3, 300))
    x = pd.DataFrame({"outer": size + gauge / 20, "inner": size})
    y = np.exp(size + gauge + noise / 10)
    mistyped = pd.DataFrame({"outer": [1.0], "inner": [-1.0]})
    alone, blend = (Regressor(models=m, trials=0).fit(x, y) for m in (["ridge"], ["ridge", "pls"]))
    assert alone.predict(mistyped) > 1_000 * y.max()
    assert blend.predict(mistyped) == pytest.approx(2 * y.max())
