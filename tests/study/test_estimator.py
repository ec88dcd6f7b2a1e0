import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import plant
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from tabgauge import Regressor

FRAME = plant(300)
X, Y = FRAME.drop(columns="y"), FRAME.y


@parametrize_with_checks([Regressor("quick")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_default_takes_a_mixed_frame_and_its_intervals_cover_new_rows():
    model, new = Regressor(jobs=1).fit(X, Y), plant(3_000, seed=1)
    lower, upper = model.predict_interval(new.drop(columns="y"), coverage=0.9).T
    assert 0.86 <= new.y.between(lower, upper).mean() <= 0.95
    assert model.score(new.drop(columns="y"), new.y) > 0.97
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_polars_and_pandas_agree():
    model = Regressor(models=["ridge"])
    from_polars = model.fit(pl.from_pandas(X), Y).predict(pl.from_pandas(X))
    assert from_polars == pytest.approx(model.fit(X, Y).predict(X))


def test_the_order_of_training_rows_changes_nothing():
    order = np.random.default_rng(0).permutation(300)
    model = Regressor("quick")
    assert np.array_equal(
        model.fit(X, Y).predict(X), model.fit(X.iloc[order], Y.iloc[order]).predict(X)
    )


def test_groups_widen_intervals_that_would_trust_memorised_batches():
    rng = np.random.default_rng(0)
    batch = np.repeat(np.arange(40), 8)
    x, y = (
        rng.normal(size=(40, 3))[batch] + 0.01 * rng.normal(size=(320, 3)),
        rng.normal(size=40)[batch],
    )
    model = Regressor("quick", models=["extra_trees"])
    naive, grouped = (
        np.diff(model.fit(x, y, groups=g).predict_interval(x)).mean() for g in (None, batch)
    )
    assert grouped > 2.5 > 5 * naive


def test_a_row_with_nothing_in_it_keeps_its_place():
    numbers = X[["heat", "hum"]].copy()
    numbers.iloc[3] = np.nan
    predicted = Regressor(models=["ridge"]).fit(numbers, Y).predict(numbers)
    assert len(predicted) == 300
    assert predicted[3] == pytest.approx(Y.mean(), abs=1)


def test_works_inside_cross_validation():
    assert cross_val_score(Regressor(models=["ridge"]), X, Y, cv=2).min() > 0.95


def test_a_blend_of_logged_and_plain_members_stays_positive_with_sound_intervals():
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 1, (1_300, 4))
    y = (1_000 * np.maximum(x[:, 0] + x[:, 1] - 1, 0) + 2) * np.exp(0.1 * rng.normal(size=1_300))
    model = Regressor(jobs=1).fit(x[:150], y[:150])
    assert model.weights_["gp (no log)"] > 0.1
    predicted, (lower, upper) = model.predict(x[150:]), model.predict_interval(x[150:]).T
    assert ((lower > 0) & (lower <= predicted) & (predicted <= upper)).all()
    assert 0.85 < np.mean((lower <= y[150:]) & (y[150:] <= upper)) < 0.97
    assert upper.max() < 10 * y.max()


def test_cells_that_cannot_be_read_are_not_passed_over_in_silence():
    model = Regressor(models=["ridge"]).fit(X, Y)
    with pytest.warns(UserWarning, match="values of heat could not be read"):
        model.predict(X.assign(heat="hot"))


def test_one_quantile_needs_no_list():
    model = Regressor("quick", models=["ridge"]).fit(X, Y)
    assert np.array_equal(model.predict_quantiles(X, 0.9), model.predict_quantiles(X)[:, 2:])
    for wrong in ([], "0.9", None):
        with pytest.raises(ValueError, match="quantiles is a number or a list"):
            model.predict_quantiles(X, wrong)


def ridge():
    return Regressor("quick", models=["ridge"])


CODES = X.line.map({"south": 1, "north": 2, "east": 3})


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        (CODES.astype("category"), CODES.astype("category")),
        (CODES.astype("category"), CODES * 1.0),
        (CODES.map("{:03}".format), CODES),
        (CODES == 2, (CODES == 2) * 1),
    ],
)
def test_a_category_stays_one_in_whatever_form_it_comes(trained, given):
    model = ridge().fit(X.assign(line=trained), Y)
    assert model.score(X.assign(line=given), Y) > 0.97
    with pytest.warns(UserWarning, match="feature names"):
        assert model.score(X.assign(line=given).to_numpy(float), Y) > 0.97


def test_it_takes_the_mixed_array_of_a_column_transformer():
    scaled = make_column_transformer((StandardScaler(), ["heat"]), remainder="passthrough")
    assert make_pipeline(scaled, ridge()).fit(X, Y).score(X, Y) > 0.97


@pytest.mark.parametrize(("form", "mark"), [("%d/%m/%Y", ","), ("%m/%d/%Y", ".")])
def test_a_single_row_is_read_as_the_training_rows_were(form, mark):
    days = pd.date_range("2024-01-01", periods=300)
    speed = [f"{value + 1:.{2 + row % 2}f}".replace(".", mark) for row, value in enumerate(X.speed)]
    written = X.assign(day=days.strftime(form), speed=speed)
    model = ridge().fit(written, Y + np.arange(300) / 10)
    assert model.predict(written[3:4]) == pytest.approx(model.predict(written)[3:4])
