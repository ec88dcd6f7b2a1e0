import numpy as np
import pytest
from samples import dataset, noise_table
from sklearn import metrics

from tabgauge.evaluation.metrics import Scorer, beats, bounds

RNG = np.random.default_rng(0)
FRAME = noise_table(400, 1).assign(y=lambda frame: frame.y + 10)
GUESS = FRAME.y.to_numpy() + RNG.normal(size=400)
WEIGHT = RNG.uniform(0.5, 2, 400)


def test_scores_agree_with_scikit_learn():
    scorer, given = Scorer(dataset(FRAME, weight=WEIGHT)), {"sample_weight": WEIGHT}
    rmse = metrics.root_mean_squared_error
    assert scorer.error("rmse", GUESS)[0] == pytest.approx(rmse(FRAME.y, GUESS, **given))
    assert scorer.error("rmse_log", GUESS)[0] == pytest.approx(
        rmse(np.log(FRAME.y), np.log(GUESS), **given)
    )
    assert scorer.error("mae", GUESS)[0] == pytest.approx(
        metrics.mean_absolute_error(FRAME.y, GUESS, **given)
    )
    assert scorer.r2(GUESS)[0] == pytest.approx(metrics.r2_score(FRAME.y, GUESS, **given))
    actual, guessed = RNG.integers(0, 3, (2, 400))
    assert scorer.macro_f1(actual, guessed)[0] == pytest.approx(
        metrics.f1_score(actual, guessed, average="macro")
    )


def test_the_range_matches_theory_and_repeated_rows_do_not_narrow_it():
    low, high = bounds(Scorer(dataset(FRAME)).error("rmse", GUESS))
    assert high - low == pytest.approx(2 * 1.96 / np.sqrt(2 * 400), rel=0.2)
    copies = np.repeat(np.arange(400), 4)
    wide = bounds(Scorer(dataset(FRAME.iloc[copies], groups=copies)).error("rmse", GUESS[copies]))
    assert wide == pytest.approx((low, high))


def test_comparisons_are_paired():
    scorer, actual = Scorer(dataset(FRAME)), FRAME.y.to_numpy()
    loss = scorer.error("rmse", GUESS)
    assert beats(scorer.error("rmse", actual + 0.98 * (GUESS - actual)), loss, 2)
    assert not beats(scorer.error("rmse", actual + 0.98 * RNG.permutation(GUESS - actual)), loss, 2)
