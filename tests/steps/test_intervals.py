"""Coverage is measured on rows that `fit` never saw."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, fit, plant

from tabgauge import InputError, Regressor


def uneven(rows, seed):
    """The noise is skewed, and five times larger on one line."""
    rng = np.random.default_rng(seed)
    frame = plant(rows, seed, noise=0)
    return frame.assign(
        y=frame.y + rng.exponential(size=rows) * np.where(frame.line == "east", 1, 0.2)
    )


@pytest.fixture(scope="module")
def run():
    return fit(uneven(1_500, 1), models=["ridge", "tree"])


NEW = uneven(6_000, 2)


@pytest.mark.parametrize("coverage", [0.5, 0.8, 0.9, 0.97])
def test_intervals_cover_what_they_claim(run, coverage):
    predicted = run.predict(NEW, coverage)
    assert NEW.y.between(predicted.lower, predicted.upper).mean() == pytest.approx(
        coverage, abs=0.03
    )


def test_intervals_are_wider_where_the_errors_are_larger(run):
    predicted = run.predict(NEW)
    width = (predicted.upper - predicted.lower).groupby(NEW.line).mean()
    assert width["east"] > 2.5 * width["south"]
    assert NEW.y.between(predicted.lower, predicted.upper).groupby(NEW.line).mean().min() > 0.83


def test_quantiles_are_calibrated(run):
    predicted = run.predict(NEW, quantiles=[0.1, 0.5, 0.9])
    below = [(NEW.y <= predicted[name]).mean() for name in ("q0.1", "q0.5", "q0.9")]
    assert below == pytest.approx([0.1, 0.5, 0.9], abs=0.035)


@pytest.mark.parametrize("transform", ["none", "log"])
def test_the_prediction_is_inside_its_interval_even_far_away(transform):
    run = fit(plant().assign(y=lambda f: np.exp(f.y - 20)), transform=transform)
    far = pd.concat([plant(5).assign(heat=heat) for heat in (-1e12, 0, 300, 1e12)])
    predicted = run.predict(far, 0.5)
    assert np.isfinite(predicted[["lower", "prediction", "upper"]]).all(axis=None)
    assert predicted.prediction.between(predicted.lower, predicted.upper).all()


def test_fifteen_rows_claim_no_finite_bound_at_95_percent():
    run = fit(plant(15), coverage=0.95)
    assert (
        "needs 19 held-out rows, but there are 15"
        in codes(run)["too-few-rows-for-interval"].message
    )
    assert run.parts["all"].metrics["coverage"] is None
    row = run.predict(plant(15)).iloc[0]
    assert (row.lower, row.upper) == (-np.inf, np.inf)
    assert "needs 19 calibration rows" in row.warnings
    assert np.isfinite(run.predict(plant(15), 0.9).upper).all()


@pytest.mark.parametrize("coverage", [0, 1, 90, float("nan")])
def test_a_coverage_lies_between_0_and_1(run, coverage):
    with pytest.raises(InputError, match="between 0 and 1"):
        run.predict(NEW, coverage)


def test_an_interval_around_the_mean_of_a_skewed_target_has_equal_tails():
    x, noise = np.random.default_rng(0).normal(size=(2, 4_000, 1))
    y = np.exp(x + 1.5 * noise)[:, 0]
    model = Regressor(models=["ridge"], jobs=1).fit(x[:2_000], y[:2_000])
    lower, upper = model.predict_interval(x[2_000:]).T
    missed = [np.mean(y[2_000:] < lower), np.mean(y[2_000:] > upper)]
    assert missed == pytest.approx([0.05, 0.05], abs=0.02)
