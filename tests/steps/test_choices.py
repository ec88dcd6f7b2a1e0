"""Tuning, blending and the target transform."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from samples import codes, dataset, fit, noise_table, plant
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from tabgauge import InputError
from tabgauge.core.context import Context
from tabgauge.core.dataset import held_out
from tabgauge.core.learner import Learner
from tabgauge.models.forests import DecisionTree, ExtraTrees
from tabgauge.models.ridge import Ridge
from tabgauge.steps.blend import blend_weights
from tabgauge.steps.portfolio import Portfolio
from tabgauge.steps.transform import LogIfSkewed, LogTarget, wants_log
from tabgauge.steps.tune import Tuned

RNG = np.random.default_rng(9)


def settled(learner, data):
    return learner.rehearse(data, data.folds(4, 0), Context()).settled


def test_search_replaces_bad_defaults_and_respects_what_the_user_fixed():
    data, stump = dataset(plant(300)), DecisionTree(depth=1, min_leaf=7)
    chosen = settled(Tuned(stump, 4, fixed=("min_leaf",)), data)
    assert (chosen.depth > 1, chosen.min_leaf) == (True, 7)


def test_search_keeps_defaults_that_no_trial_clearly_beats():
    frame = plant(300).assign(y=lambda f: 5.0 * (f.speed > 2) + RNG.normal(size=300))
    default = DecisionTree(depth=1, min_leaf=20)
    assert settled(Tuned(default, 12), dataset(frame)) == default


def test_the_luck_of_the_best_trial_stays_out_of_the_held_out_forecast():
    data = dataset(noise_table(60, 30))
    folds, search = data.folds(6, 0), Tuned(ExtraTrees(trees=1), 20, margin=0)
    scored = data.target[held_out(folds)]
    luckiest = min(
        np.mean((trial.rehearse(data, folds, Context()).forecast.value - scored) ** 2)
        for trial in search.draw(0)
    )
    forecast = search.rehearse(data, folds, Context()).forecast
    assert np.mean((forecast.value - scored) ** 2) > 1.05 * luckiest


def test_blend_weights_follow_the_inverse_error_variance_and_drop_the_useless():
    misses = RNG.normal(size=(20_000, 3)) * [1, 2, 30]
    assert blend_weights(misses, np.ones(20_000), False) == pytest.approx([0.8, 0.2, 0], abs=0.02)


def test_blend_weights_shrink_toward_equal_on_few_rows():
    misses = RNG.normal(size=(15, 2)) * [1, 2]
    few, many = (blend_weights(np.tile(misses, (n, 1)), np.ones(15 * n), False) for n in (1, 500))
    assert 0.5 < few[0] < many[0]


def test_one_faulty_target_does_not_pick_the_member_that_leans_its_way():
    misses = np.random.default_rng(0).normal(size=(500, 2))
    misses[0] = [60, 70]
    assert blend_weights(misses, np.ones(500), False) == pytest.approx([0.5, 0.5], abs=0.08)


def test_blending_for_absolute_error_forgives_rare_large_misses():
    misses = RNG.normal(size=(5_000, 2)) * [0.3, 1]
    misses[::50, 0] = 15
    squared, absolute = (blend_weights(misses, np.ones(5_000), flag)[0] for flag in (False, True))
    assert squared < 0.4 < 0.7 < absolute


def test_the_log_is_taken_only_of_a_positive_skewed_target_that_spans_magnitudes():
    wide = np.exp(RNG.normal(5, 1.5, 500))
    assert wants_log(wide)
    assert not wants_log(np.r_[wide, 0])
    assert not wants_log(np.exp(RNG.normal(5, 0.3, 500)))
    assert not wants_log(RNG.uniform(1, 10_000, 500))


def test_a_skewed_target_is_scored_in_logs_and_predicted_in_its_units():
    frame = plant(300).assign(y=lambda f: np.exp((f.y - 20) / 1.5))
    run = fit(frame)
    part, predicted = run.parts["all"], run.predict(frame)
    assert (part.metric, part.log) == ("rmse_log", True)
    assert part.metrics["rmse_log"] == pytest.approx(0.2, abs=0.04)
    assert np.median(predicted.prediction / frame.y) == pytest.approx(1, abs=0.05)
    assert predicted.lower.min() > 0
    assert "rmse_log" not in fit(frame, transform="none").parts["all"].metrics


def test_a_log_model_chosen_by_rmse_predicts_the_mean_not_the_median():
    data = dataset(plant(4_000).assign(y=np.exp(RNG.normal(size=4_000))))
    model = settled(LogTarget(Ridge(), None), data).fit(data, Context())
    assert model.predict(data.inputs).mean() == pytest.approx(np.exp(0.5), rel=0.08)


@dataclass(frozen=True)
class FailsWithoutFirstRow(Learner):
    def fit(self, train, context):
        if not (train.rows == 0).any() and len(train) > 90:
            raise ArithmeticError("no convergence")
        return Ridge(1.0).fit(train, context)


def test_a_candidate_that_fails_in_one_fold_is_reported_and_not_ranked():
    run = fit(plant(), models=["ridge", "tree", ("flaky", FailsWithoutFirstRow())])
    part = run.parts["all"]
    assert part.failures == {"flaky": "ArithmeticError: no convergence"}
    assert set(part.candidates) == {"ridge", "tree", "blend"}
    assert "flaky" in codes(run)["candidate-failed"].message
    assert part.metrics["r2"] > 0.95


def test_near_equal_candidates_tie():
    ranked = fit(plant(200), models=["ridge", "pls", "tree"]).parts["all"].candidates
    assert (ranked["ridge"].tie, ranked["pls"].tie, ranked["tree"].tie) == (True, True, False)
    assert list(ranked)[-1] == "tree"


def test_a_scikit_learn_regressor_works_in_memory_and_is_refused_by_name_on_saving(tmp_path):
    run = fit(plant(), models=[LinearRegression(), "tree"])
    assert run.parts["all"].candidates["LinearRegression"].r2 > 0.95
    assert len(run.predict(plant(3))) == 3
    with pytest.raises(InputError, match="LinearRegression works in memory"):
        run.save(tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_weights_are_never_silently_ignored():
    with pytest.raises(InputError, match="KNeighborsRegressor takes no row weights"):
        fit(plant(), models=[KNeighborsRegressor()], weight="speed")


def test_a_logged_member_is_tried_only_where_the_training_rows_suit_it():
    portfolio = Portfolio({"plain": Ridge(), "logged": LogIfSkewed(Ridge(), None)})
    frame = plant(200).assign(y=lambda f: np.exp(f.y / 5))
    assert portfolio.fit(dataset(frame), Context()).weights["logged"] > 0.8
    shifted = portfolio.fit(dataset(frame.assign(y=frame.y - 100)), Context())
    assert (shifted.weights, shifted.failures) == ({"plain": 1.0}, {})


def test_ridge_in_pieces_follows_a_bend_that_a_line_cannot():
    data = dataset(plant(400).assign(y=lambda f: (f.speed - 2).abs()))
    line, bent = (Ridge(pieces=n).fit(data, Context()).predict(data.inputs) for n in (1, 6))
    assert np.std(bent - data.target) < 0.1 * np.std(line - data.target)


def test_a_few_wild_rows_are_named():
    frame = plant(400)
    assert "few-rows-dominate" not in codes(fit(frame))
    frame.loc[[7, 100], "y"] = 0.0
    message = codes(fit(frame))["few-rows-dominate"].message
    assert re.search(r"row 8 \(0, predicted [\d.]+\), 101 \(0, predicted [\d.]+\)\.$", message)


def test_two_scikit_learn_regressors_stay_two_models():
    part = fit(plant(), models=[DummyRegressor(), LinearRegression()]).parts["all"]
    assert part.candidates["DummyRegressor"].r2 < 0 < 0.95 < part.candidates["LinearRegression"].r2
    assert part.metrics["r2"] > 0.95


def test_a_forest_given_without_a_list_is_one_model():
    part = fit(plant(), models=RandomForestRegressor(2), folds=2).parts["all"]
    assert list(part.candidates) == ["RandomForestRegressor"]


@pytest.mark.parametrize("metric", [None, "mae"])
def test_skewed_noise_does_not_pass_for_a_signal(metric):
    frame = plant(300).assign(y=np.exp(1.5 * np.random.default_rng(0).normal(size=300)))
    run = fit(frame, metric=metric)
    assert "no-signal" in codes(run)
    assert run.parts["all"].baseline.rmse_log == pytest.approx(np.log(frame.y).std(), rel=0.02)
