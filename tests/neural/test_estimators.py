"""Heads, ranges and training, on one small shape that all the tests share."""

import pickle

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from tabgauge import InputError, MlpRegressor
from tabgauge.models.neural import epoch


def small(**settings):
    shared = {"layers": [24], "bins": 0, "members": 1, "dropout": 0, "epochs": 30}
    return MlpRegressor(**shared | settings)


def fan(rows, seed):
    """Inputs, a target whose noise grows with the second input, its mean and its deviation."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, (rows, 3))
    mean, deviation = 10 + 6 * x[:, 0], 0.1 + 0.9 * x[:, 1]
    return x, mean + deviation * rng.normal(size=rows), mean, deviation


X, Y, *_ = fan(1_500, 0)
NEW, NEW_Y, MEAN, DEVIATION = fan(3_000, 1)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def covered(bounds, y):
    return np.mean((bounds[..., 0] <= y) & (y <= bounds[..., 1]), axis=0)


UNMET = {"check_sample_weight_equivalence_on_dense_data": "Repeated rows change the batches."}


@parametrize_with_checks([small()], expected_failed_checks=lambda _: UNMET)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("head", ["quantile", "gaussian"])
def test_heads_find_each_rows_own_spread(head):
    model = small(head=head, members=2).fit(X, Y)
    truth = MEAN[:, None] + DEVIATION[:, None] * norm.ppf([0.1, 0.5, 0.9])
    for raw in (True, False):
        assert rmse(model.predict_quantiles(NEW, raw=raw), truth) < 0.15
        assert rmse(model.predict(NEW, return_std=True, raw=raw)[1], DEVIATION) < 0.1


@pytest.mark.parametrize("head", ["point", "quantile", "gaussian"])
def test_calibration_corrects_a_network_that_has_hardly_trained(head):
    model = small(head=head, epochs=1, learning_rate=1e-4, refit=False).fit(X, 100 * Y)
    assert covered(model.predict_interval(NEW, 0.8), 100 * NEW_Y) == pytest.approx(0.8, abs=0.05)
    if head != "point":
        assert abs(covered(model.predict_interval(NEW, 0.8, raw=True), 100 * NEW_Y) - 0.8) > 0.1


@pytest.mark.parametrize(
    ("loss", "low", "high"), [("squared", 1.5, 2.5), ("absolute", -0.1, 0.25), ("huber", 0.1, 0.6)]
)
def test_robust_losses_resist_wild_values(loss, low, high):
    wild = Y + 20 * (np.arange(len(Y)) % 10 == 0)
    model = small(loss=loss, huber_delta=0.3, early_stopping=False).fit(X, wild)
    assert low < np.mean(model.predict(NEW) - MEAN) < high


@pytest.mark.parametrize(
    ("settings", "high"),
    [
        ({"output": "softplus"}, np.inf),
        ({"output": "exp"}, np.inf),
        ({"output": "sigmoid"}, 1),
        ({"output": "sigmoid", "bounds": (0, 5_000)}, 5_000),
    ],
)
def test_predictions_and_bounds_stay_in_the_output_range(settings, high):
    size = settings.get("bounds", (0, 1))[1]
    model = small(**settings).fit(X, size * X[:, 0] ** 3)
    assert model.score(NEW, size * NEW[:, 0] ** 3) > 0.98
    far = 40 * (NEW - 0.5)
    for values in (model.predict(far), model.predict_interval(far), model.predict_quantiles(far)):
        assert 0 <= values.min() <= values.max() <= high
    with pytest.raises(InputError, match=r"output range is 0 to .* has the value -"):
        model.fit(X, X[:, 0] - 0.5)


def test_several_targets_keep_their_own_units_and_intervals():
    y, new_y = (np.column_stack([t, 1e6 * (t + 9 * x[:, 2])]) for x, t in [(X, Y), (NEW, NEW_Y)])
    model = small(head="gaussian").fit(X, y)
    mean, deviation = model.predict(NEW, return_std=True)
    assert rmse(mean / [1, 1e6], np.column_stack([MEAN, MEAN + 9 * NEW[:, 2]])) < 0.15
    assert rmse(deviation / [1, 1e6], DEVIATION[:, None]) < 0.15
    assert covered(model.predict_interval(NEW), new_y) == pytest.approx([0.9, 0.9], abs=0.04)
    assert model.predict_quantiles(NEW).shape == (3_000, 2, 3)
    with pytest.raises(InputError, match="fitted on 2 targets; got 1"):
        model.partial_fit(X, Y)


def test_further_training_starts_from_the_weights_and_extends_the_history():
    model = small().fit(X, Y)
    before = model.predict(NEW)
    model.partial_fit(X[:100], Y[:100] + 2, epochs=1, learning_rate=1e-9)
    assert model.predict(NEW) == pytest.approx(before, abs=1e-3)
    model.partial_fit(X, Y + 2)
    assert rmse(model.predict(NEW), MEAN + 2) < 0.3
    assert list(model.history_.index) == list(range(1, 52))
    assert list(model.history_.validation.notna()) == [True] * 30 + [False] * 21


def test_only_rows_that_count_and_were_never_seen_join_the_calibration():
    model = small().fit(X, Y)
    before = model.scores_
    assert np.array_equal(model.partial_fit(X[::-1], Y[::-1], epochs=1).scores_, before)
    weight = np.arange(100) < 60
    for _ in range(2):
        model.partial_fit(NEW[:100], np.where(weight, NEW_Y[:100], 1e4), weight, epochs=1)
        assert len(model.scores_) == len(before) + 60
    assert covered(model.predict_interval(NEW), NEW_Y) == pytest.approx(0.9, abs=0.05)


def test_a_network_of_a_constant_target_refuses_to_go_on_with_a_varied_one():
    model = small().fit(X, np.full(len(X), 3.0))
    assert model.partial_fit(NEW[:9], np.full(9, 3.0), epochs=1).predict(X[:1]) == [3]
    with pytest.raises(InputError, match="fitted on a constant target"):
        model.partial_fit(X, Y)


def test_patience_stops_training_and_brings_back_the_best_weights():
    x, held = X[:120], np.arange(120) >= 60
    y = np.random.default_rng(0).normal(size=120)
    settings = {"epochs": 500, "patience": 7, "schedule": "constant", "standardise_target": False}
    model = small(**settings, refit=False).fit(x, y, validation=held)
    losses = model.history_.validation
    assert model.best_epoch_ == losses.idxmin() == losses.index[-1] - 7
    assert rmse(model.predict(x[held]), y[held]) ** 2 == pytest.approx(losses.min(), rel=1e-4)

    refitted = small(**settings).fit(x, y, validation=held)
    plain = small(**settings | {"epochs": model.best_epoch_}, early_stopping=False).fit(x, y)
    assert np.array_equal(refitted.predict(NEW), plain.predict(NEW))


@pytest.mark.parametrize(("rows", "batch"), [(200, 1_024), (257, 256)])
def test_batches_that_do_not_fit_the_table_train_normally(rows, batch):
    model = small(batch_size=batch, batch_norm=True, epochs=150, early_stopping=False)
    assert rmse(model.fit(X[:rows], Y[:rows]).predict(NEW), MEAN) < 0.35


def test_a_shape_compiles_once_for_all_folds_and_trials(compilations):
    model = small(layers=[7], epochs=2, dropout=0.1, input_noise=0.1, folds=2)
    trials = [
        {"learning_rate": [0.02], "weight_decay": [0.3], "schedule": ["cyclic"], "members": [3]},
        {"dropout": [0.3], "input_noise": [0.2], "epochs": [3], "beta2": [0.9], "seed": [1]},
    ]
    GridSearchCV(model, trials, cv=2, error_score="raise").fit(X[:301], Y[:301])
    model.fit(X[:, :2], Y).predict(NEW[:, :2])
    assert len(compilations) == 1


@pytest.mark.parametrize("noise", [{"dropout": 0.5}, {"input_noise": 0.5}])
def test_noise_acts_in_training_and_not_in_prediction(noise):
    quiet, noisy = small().fit(X, Y), small(**noise).fit(X, Y)
    assert noisy.history_.training.iloc[-1] > 1.2 * quiet.history_.training.iloc[-1]
    assert np.array_equal(noisy.predict(NEW), noisy.predict(NEW))


def test_members_trained_as_one_array_equal_members_trained_in_turn(monkeypatch):
    in_turn = small(members=3, epochs=3).fit(X, Y).predict(NEW)
    monkeypatch.setattr(epoch, "stacks_members", lambda: True)
    assert small(members=3, epochs=3).fit(X, Y).predict(NEW) == pytest.approx(in_turn, abs=1e-3)


def test_clones_and_pickles_repeat_and_seeds_differ():
    model = small(epochs=3).fit(X, Y)
    predicted = model.predict(NEW)
    assert np.array_equal(clone(model).fit(X, Y).predict(NEW), predicted)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(NEW), predicted)
    assert rmse(model.set_params(seed=1).fit(X, Y).predict(NEW), predicted) > 0.01


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"quantiles": (0.9, 0.1)}, "mlp.quantiles must rise"),
        ({"head": "gaussian", "loss": "huber"}, "mlp.loss is for the point head"),
        ({"bounds": (0, 5)}, "needs output=sigmoid"),
        ({"output": "sigmoid", "bounds": (5, 0)}, "lower bound, then the upper"),
        ({"dropout": 1}, "mlp.dropout"),
        ({"folds": 0}, "folds is a whole number"),
        ({"learning_rate": 1e30}, "Lower mlp.learning_rate"),
        ({"learning_rate": 1e30, "early_stopping": False}, "Lower mlp.learning_rate"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(InputError, match=message):
        small(**settings).fit(X, Y)


def test_uncertainty_that_was_never_learned_is_refused():
    model = small(epochs=1, early_stopping=False).fit(X, Y)
    with pytest.raises(InputError, match="Calibration needs held-out rows"):
        model.predict_interval(NEW)
    with pytest.raises(InputError, match="point head has no quantiles"):
        model.predict_interval(NEW, raw=True)
