"""Whole runs on the example plant, whose drivers are known."""

import numpy as np
import pandas as pd
import pytest
from samples import EXAMPLES, codes, fit, noise_table
from sklearn.metrics import confusion_matrix, f1_score

import tabgauge
from tabgauge.steps.grades import Grades, grade_of

TABLE = pd.read_csv(EXAMPLES / "sensors.csv")
CUTS = [0.525, 0.535]
DRIVERS = {"P": {"S_001", "S_002", "S_003"}, "Q": {"S_041", "S_042"}}


@pytest.fixture(scope="module")
def run():
    options = {"by": "product,P=P1+P2", "models": ["ridge", "lightgbm"], "folds": 3}
    return fit(TABLE, "quality", select=True, grades=CUTS, **options)


def test_each_family_gets_its_own_drivers_and_the_blend_needs_no_more(run):
    assert {name: set(part.features) for name, part in run.parts.items()} == DRIVERS
    selection = run.parts["Q"].selection
    assert selection.funnel[1:] == (38, 30, 2)
    assert selection.stands_for == {"S_041": ("S_071",), "S_042": ("S_072",)}
    assert selection.stability == 1


def test_predicting_one_family_needs_only_its_columns(run):
    lots = TABLE[TABLE["product"] == "Q"]
    narrow = run.predict(lots[["product", "S_041", "S_042"]])
    assert narrow.prediction.to_numpy() == pytest.approx(run.predict(lots).prediction.to_numpy())


def test_grade_scores_equal_those_of_scikit_learn(run):
    held_out = run.predictions[run.predictions["product"] == "Q"]
    true, score = grade_of(held_out.actual, CUTS), run.parts["Q"].grades
    assert score.shipped.macro_f1 == pytest.approx(f1_score(true, held_out.grade, average="macro"))
    assert np.array_equal(score.shipped.confusion, confusion_matrix(true, held_out.grade))
    fixed = f1_score(true, grade_of(held_out.prediction, CUTS), average="macro")
    assert score.fixed_cuts.macro_f1 == pytest.approx(fixed)
    assert score.classifier.macro_f1 > 0.5


def test_predictions_carry_grade_chances_and_say_where_the_cuts_disagree(run):
    predicted = run.predict(TABLE)
    chances = predicted.filter(regex=r"grade.*\d")
    assert chances.shape[1] == 3
    assert chances.sum(axis=1).to_numpy() == pytest.approx(1)
    differs = predicted.grade != grade_of(predicted.prediction, CUTS)
    assert differs.any()
    assert list(predicted.warnings.str.contains("grade")) == list(differs)


def test_a_value_on_a_cut_takes_the_upper_grade():
    assert list(grade_of(np.array([0.524, 0.525, 0.535]), CUTS)) == [0, 1, 2]


def test_learned_cuts_beat_fixed_ones_on_new_rows_when_predictions_shrink():
    signal, noise = np.random.default_rng(0).normal(size=(2, 6000))
    grading = Grades((-2.0, 2.0)).learn(signal[:500], (signal + noise)[:500], np.ones(500))
    true = grading.true((signal + noise)[500:])
    learned, fixed = (
        f1_score(true, grade_of(signal[500:], cuts), average="macro")
        for cuts in (grading.cuts, grading.thresholds)
    )
    assert learned > fixed + 0.04


def test_the_published_protocol_compares_default_with_tuned_on_each_models_own_columns():
    rounds = {"most_rounds": 25, "learning_rate": 0.25}
    run = tabgauge.fit(
        TABLE[TABLE["product"] == "Q"].filter(regex="quality|product|S_04[1-6]"),
        study=EXAMPLES / "published_protocol.toml",
        by="product",
        settings=dict.fromkeys(["lightgbm", "xgboost", "catboost"], rounds),
        effort="quick",
        trials=1,
        folds=2,
        jobs=1,
    )
    part = run.parts["Q"]
    names = {"lightgbm", "xgboost", "catboost", "average"}
    assert names <= part.candidates.keys()
    assert all(part.candidates[name].untuned.rmse < 0.7 * part.baseline.rmse for name in names)
    assert all(DRIVERS["Q"] <= set(own) for own in part.selection.per_member.values())
    assert part.grades.cuts == part.grades.thresholds


def test_a_sensor_whose_gaps_only_name_the_line_is_pointed_out():
    frame = noise_table(240, 4).assign(line=np.repeat(["east", "west"], 120))
    frame["y"] = 0.3 * frame.y + frame.x0 + 3 * (frame.line == "east")
    frame["x1"] = frame.x1.where(frame.line == "east")
    run = fit(frame.sample(frac=1, random_state=0), drop=["line"], select=True, models=["lightgbm"])
    finding = codes(run)["gaps-identify-category"]
    assert (finding.columns, finding.level) == (("x1", "line"), "warning")


def test_a_dominant_column_comes_with_the_score_without_it():
    frame = noise_table(200, 4)
    run = fit(frame.assign(y=frame.y + 2 * frame.x0 + frame.x1))
    (without,) = run.parts["all"].without
    assert codes(run)["dominant-column"].columns == without.columns == ("x0",)
    assert without.score.rmse == pytest.approx(5**0.5, rel=0.15)


def test_high_accuracy_that_hides_a_missed_grade_is_pointed_out():
    frame = noise_table(300, 3)
    run = fit(frame.assign(y=frame.y + 0.7 * frame.x0), grades=[-2.2, 2.2])
    assert run.parts["all"].metrics["accuracy"] > 0.7
    assert "weak-grades" in codes(run)
