import numpy as np
import pytest
from samples import dataset, noise_table
from sklearn import metrics

from tabgauge.analysis.grading import score_grades
from tabgauge.evaluation.metrics import Scorer, beats, bounds
from tabgauge.steps.grades import Grades, rare_grade_weights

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
        metrics.f1_score(actual, guessed, average="macro", **given)
    )


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_grade_scores_count_rows_by_weight_whatever_its_unit(scale):
    actual, guessed = np.random.default_rng(1).integers(0, 3, (2, 400))
    weight = scale * WEIGHT * np.where(actual == guessed, 1 + actual, 1)
    found = score_grades(Scorer(dataset(FRAME, weight=weight)), actual, guessed, 3)
    *each, support = metrics.precision_recall_fscore_support(actual, guessed, sample_weight=weight)
    own = [(grade.precision, grade.recall, grade.f1, grade.share) for grade in found.grades]
    assert np.transpose(own) == pytest.approx(np.array([*each, support / weight.sum()]))
    assert found.macro_f1 == pytest.approx(each[2].mean())
    assert found.accuracy == pytest.approx(np.average(actual == guessed, weights=weight))
    assert np.array_equal(found.confusion, metrics.confusion_matrix(actual, guessed))


def test_cuts_are_learned_from_the_rows_that_weigh():
    actual, grades = FRAME.y.to_numpy(), Grades((10.0,))
    guess, both = np.r_[actual + 1, actual - 1], np.r_[actual, actual]
    first = np.repeat([1.0, 1e-3], 400)
    assert grades.learn(guess, both, first).cuts == pytest.approx([11], abs=0.05)
    assert grades.learn(guess, both, first[::-1]).cuts == pytest.approx([9], abs=0.05)
    assert grades.learn(guess, both, np.full(800, 0.1)) == grades.learn(guess, both, np.ones(800))


def test_balanced_grades_weigh_the_same_whatever_their_rows_weighed():
    is_high = FRAME.y.to_numpy() >= 11
    weight = rare_grade_weights(dataset(FRAME, weight=WEIGHT * (1 + 9 * is_high)), [11], 1.0)
    assert weight[is_high].sum() == pytest.approx(weight[~is_high].sum())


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
