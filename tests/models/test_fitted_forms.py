"""Our plain arrays predict what the libraries' own objects do."""

import numpy as np
import pytest
from samples import dataset, noise_table, plant
from scipy.optimize import approx_fprime

from tabgauge.core.context import Context
from tabgauge.models import catboost, create, forests, lightgbm, xgboost
from tabgauge.models.candidate import Arrays
from tabgauge.models.encoding import Takes, learn_encoding
from tabgauge.models.gp import Gp, negative_log_posterior
from tabgauge.models.trees import Trees

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 4)).round(1)
Y = X[:, 0] * X[:, 1] + X[:, 2] + 0.1 * RNG.normal(size=300)
Y -= Y.mean()
WEIGHT = RNG.uniform(0.5, 1.5, 300)
# Rounded values land on thresholds, and the last two columns have gaps only in the new rows.
GAPPY = np.where((RNG.random(X.shape) < 0.15) & [True, True, False, False], np.nan, X).astype("f4")
NEW = np.where(RNG.random(X.shape) < 0.15, np.nan, RNG.permutation(X)).astype("f4")


def test_lightgbm():
    booster = (
        create("lightgbm", {"rounds": 30}).for_shape(300, 4).train(Arrays(GAPPY, Y, WEIGHT), 0)
    )
    assert Trees.of(lightgbm.read_trees(booster))(NEW) == pytest.approx(
        booster.predict(NEW), abs=1e-5
    )


def test_xgboost():
    from xgboost import XGBRegressor

    model = XGBRegressor(n_estimators=30, base_score=0, n_jobs=1).fit(GAPPY, Y)
    assert Trees.of(xgboost.read_trees(model.get_booster()))(NEW) == pytest.approx(
        model.predict(NEW), abs=1e-5
    )


def test_catboost():
    from catboost import CatBoostRegressor

    model = CatBoostRegressor(30, thread_count=1, silent=True, allow_writing_files=False).fit(
        GAPPY, Y + 3
    )
    assert Trees.of(*catboost.read_trees(model))(NEW) == pytest.approx(model.predict(NEW), abs=1e-5)


@pytest.mark.parametrize("name", ["forest", "extra_trees"])
def test_forests(name):
    model = create(name).estimator(False).set_params(n_estimators=10, random_state=0).fit(GAPPY, Y)
    assert forests.from_sklearn(model.estimators_)(NEW) == pytest.approx(
        model.predict(NEW), abs=1e-5
    )


def test_svr():
    from sklearn.svm import SVR

    theirs = SVR(C=3, gamma=0.5 / X.var(axis=0).sum()).fit(X, Y, WEIGHT)
    assert create("svr").learn(Arrays(X, Y, WEIGHT), 0)(X + 0.1) == pytest.approx(
        theirs.predict(X + 0.1), abs=0.01
    )


def test_weighted_pls_equals_pls_on_repeated_rows():
    from sklearn.cross_decomposition import PLSRegression

    counts = RNG.integers(1, 4, 300)
    y = Y - np.average(Y, weights=counts)
    theirs = PLSRegression(2, scale=False).fit(X.repeat(counts, axis=0), y.repeat(counts))
    ours = create("pls", {"components": 2}).learn(Arrays(X, y, counts / counts.mean()), 0)
    assert ours(X) == pytest.approx(theirs.predict(X).ravel())


def test_gp_likelihood_and_gradient():
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern

    train, logs = Arrays(X[:60], Y[:60], WEIGHT[:60]), np.array([-1, -0.5, 0.2, -2, 0.4, -2])
    kernel = np.exp(logs[-2]) * Matern(np.sqrt(3) / np.exp(logs[:4]), nu=1.5)
    theirs = GaussianProcessRegressor(kernel, alpha=np.exp(logs[-1]) / train.weight, optimizer=None)
    likelihood = theirs.fit(train.x, train.y).log_marginal_likelihood()
    assert negative_log_posterior(logs, train, 1e9)[0] == pytest.approx(
        -likelihood - 30 * np.log(2 * np.pi)
    )
    numeric = approx_fprime(logs, lambda at: negative_log_posterior(at, train, 1.0)[0], 1e-6)
    assert negative_log_posterior(logs, train, 1.0)[1] == pytest.approx(numeric, abs=1e-3)


def test_gp_ignores_a_useless_column_and_stays_close_when_projected():
    train = Arrays(X, Y, np.ones(300))
    exact, projected = Gp().learn(train, 0), Gp(exact_rows=240).learn(train, 0)
    assert exact.inverse_lengths[3] < 0.2 * exact.inverse_lengths[0]
    assert len(projected.centres) == 120
    assert np.std(projected(X) - exact(X)) < 0.1 * np.std(Y)


def test_a_rare_category_does_not_carry_its_own_target_into_training():
    frame = noise_table(300, 1).assign(lot=[f"lot {row // 2}" for row in range(300)])
    data = dataset(frame)
    encoder, x = learn_encoding(data, Takes(gaps=True), 0)
    assert abs(np.corrcoef(x[:, 0], data.target)[0, 1]) < 0.2
    assert np.corrcoef(encoder.matrix(data.inputs)[:, 0], data.target)[0, 1] > 0.6


def test_dates_offer_their_weekday():
    frame = plant(300).assign(day=np.datetime64("2024-01-01") + np.arange(300).astype("m8[D]"))
    data = dataset(frame.assign(y=5.0 * (frame.day.dt.day_of_week >= 5)))
    model = create("tree").fit(data.take(np.arange(200)), Context())
    assert model.predict(data.inputs) == pytest.approx(data.target, abs=1e-4)


def test_ridge_on_a_long_table_equals_the_library_on_every_row():
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    x, weight = rng.normal(3, 1, (9_000, 6)), rng.uniform(0.1, 2, 9_000)
    x[:, 5], y = x[:, 0], x[:, 0] - x[:, 1] + rng.normal(size=9_000)
    ours = create("ridge", {"penalty": 500}).learn(Arrays(x, y, weight), 0)
    assert ours(x) == pytest.approx(Ridge(500).fit(x, y, weight).predict(x))
