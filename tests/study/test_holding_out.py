"""The safe defaults for which rows are held out together."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, fit, noise_table, plant

import tabgauge
from tabgauge import InputError

RNG = np.random.default_rng(9)
MEMORISES = {"models": ["extra_trees"], "settings": {"extra_trees": {"trees": 10}}}


def drifting(rows=300):
    """Slow sensors and an unrelated slow target: only a row's neighbours predict it."""
    return (
        noise_table(rows, 3)
        .cumsum()
        .assign(y=np.sin(np.arange(rows) / 9) + 0.02 * RNG.normal(size=rows))
    )


def test_noise_present_three_times_still_scores_nothing():
    run = fit(noise_table(60, 4).iloc[np.repeat(np.arange(60), 3)], **MEMORISES)
    assert run.parts["all"].metrics["r2"] < 0.05
    assert run.parts["all"].split.rule == "shuffle"
    assert (run.predictions.groupby("actual").fold.nunique() == 1).all()
    assert {"copies", "no-signal"} <= codes(run).keys()


def test_replicates_with_different_targets_stay_together_too():
    frame = noise_table(60, 4).iloc[np.tile(np.arange(60), 2)]
    folds = fit(frame.assign(y=RNG.normal(size=120))).predictions.fold.to_numpy()
    assert np.array_equal(folds[:60], folds[60:])


def test_with_few_distinct_inputs_only_equal_targets_are_copies():
    frame = pd.DataFrame({"dose": np.tile([1.0, 2.0, 3.0], 20)})
    run = fit(frame.assign(y=frame.dose + RNG.normal(size=60)))
    assert run.predictions.fold.value_counts().tolist() == [12] * 5


def test_a_group_stays_in_one_fold_and_is_not_an_input():
    run = fit(plant().assign(batch=np.arange(120) % 17), group="batch")
    assert (run.predictions.groupby("batch").fold.nunique() == 1).all()
    assert "batch" not in run.parts["all"].features


def test_a_timestamp_runs_the_folds_forward_with_the_shuffled_score_beside():
    stamps = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(300) // 2, "h")
    run = fit(drifting().assign(at=stamps).sample(frac=1, random_state=0), **MEMORISES)
    part, spans = run.parts["all"], run.predictions.groupby("fold")["at"].agg(["min", "max"])
    assert (part.split.rule, part.split.time) == ("time", "at")
    assert (spans["max"].to_numpy()[:-1] < spans["min"].to_numpy()[1:]).all()
    assert part.metrics["r2"] < 0.1 < 0.4 < part.shuffled.r2
    assert all(fold.coverage is not None for fold in part.residuals.folds)
    assert "time-order" in codes(run)


def test_several_date_columns_need_a_choice():
    days = pd.date_range("2024-01-01", periods=120)
    frame = plant().assign(made=days, tested=days[::-1])
    with pytest.raises(InputError, match=r"made, tested.*--time.*--split"):
        fit(frame)
    assert fit(frame, time="made").parts["all"].split.time == "made"
    assert {"made", "tested"} <= set(fit(frame, split="shuffle").parts["all"].features)


def test_alike_neighbours_make_blocks_the_headline():
    run = fit(drifting(), models=["svr"])
    part = run.parts["all"]
    assert part.split.rule == "blocks"
    assert run.predictions.fold.is_monotonic_increasing
    assert part.shuffled.rmse < part.metrics["rmse"]
    assert codes(run)["ordered-rows"].level == "warning"
    assert fit(drifting(), split="shuffle").parts["all"].split.rule == "shuffle"


def test_a_weak_dependence_is_only_a_finding():
    frame = plant(600)
    run = fit(frame.assign(y=frame.y + 0.28 * np.sin(np.arange(600) / 5)))
    assert run.parts["all"].split.rule == "shuffle"
    assert "neighbouring-errors" in codes(run)


def test_a_table_sorted_by_its_target_is_still_shuffled():
    run = fit(plant(200, noise=5).sort_values("y"))
    assert run.parts["all"].split.rule == "shuffle"
    assert not {"ordered-rows", "neighbouring-errors"} & codes(run).keys()


def test_a_long_table_gets_one_holdout():
    assert tabgauge.check(noise_table(20_001, 2), "y").preview.parts["all"].split.folds == 1
    assert tabgauge.check(noise_table(2_000, 2), "y").preview.parts["all"].split.folds == 5


def test_the_users_test_rows_neither_train_nor_calibrate():
    train, test = plant(), plant(40, seed=1)
    run, shifted = (fit(train, test=rows) for rows in (test, test.assign(y=test.y + 9)))
    part = run.parts["all"]
    assert (part.rows, part.scored_rows, part.split.rule) == (120, 40, "test")
    assert part.metrics["rmse"] == pytest.approx(
        np.sqrt(np.mean((run.predict(test).prediction - test.y) ** 2))
    )
    pd.testing.assert_frame_equal(run.predict(test), shifted.predict(test))
    assert "low-coverage" in codes(shifted)
    assert "test-overlap" not in codes(run)
    assert codes(fit(train, test=train.head(20)))["test-overlap"].message.startswith("20 of")


@pytest.mark.parametrize("shared", [1, 10], ids=["a control", "every setting"])
def test_inputs_that_recur_in_every_group_do_not_fuse_the_groups(shared):
    place, batch = np.arange(200) % 10, np.arange(200) // 10
    frame = noise_table(200, 3).iloc[np.where(place < shared, place, np.arange(200))]
    run = fit(frame.assign(y=RNG.normal(size=200), batch=batch), group="batch")
    assert run.predictions.fold.value_counts().tolist() == [40] * 5
    assert (run.predictions.groupby("batch").fold.nunique() == 1).all()
    assert codes(run)["copies"].message.startswith(f"{20 * shared} of the rows")


def test_a_copy_in_another_group_still_joins_the_two():
    frame = noise_table(120, 3).iloc[np.r_[:119, 0]].assign(batch=np.arange(120) // 6)
    run = fit(frame, group="batch")
    assert run.predictions.fold.iloc[0] == run.predictions.fold.iloc[-1]
    assert "copies" not in codes(run)


def test_copies_are_judged_within_each_family():
    dose = np.r_[RNG.normal(size=60), np.tile([1.0, 2.0], 30)]
    frame = pd.DataFrame({"product": np.repeat(["A", "B"], 60), "dose": dose})
    run = fit(frame.assign(y=dose + RNG.normal(size=120)), by="product")
    assert run.predictions.groupby("product").fold.value_counts().tolist() == [12] * 10


def test_test_rows_from_a_training_group_are_pointed_out():
    train, test = plant().assign(lot=np.arange(120) % 12), plant(20, seed=1).assign(lot=range(20))
    finding = codes(tabgauge.check(train, "y", group="lot", test=test))["test-overlap"]
    assert finding.message.startswith("12 of the test rows share their 'lot'")


def test_three_years_are_enough_to_score_the_last():
    run = fit(plant().assign(year=np.repeat([2021, 2022, 2023], 40)), time="year")
    assert run.predictions.year.tolist() == [2023] * 40
    with pytest.raises(InputError, match="at least 3 different times"):
        fit(plant().assign(year=np.repeat([2021, 2022], 60)), time="year")


def test_a_date_that_few_rows_have_does_not_cost_the_other_rows():
    frame = plant(200)
    frame["repaired"] = pd.Series(pd.date_range("2024-01-01", periods=200))[::5]
    work = tabgauge.check(frame, "y").preview.parts["all"]
    assert (work.rows, work.split.rule) == (200, "shuffle")
    measured = frame.assign(y=frame.y[::5])
    assert tabgauge.check(measured, "y").preview.parts["all"].split.time == "repaired"


@pytest.mark.parametrize("loaned", [0, 6])
def test_a_group_that_spans_the_whole_period_is_named_with_the_ways_out(loaned):
    machine = np.where(np.arange(120) < loaned, "loan", np.resize(list("abcd"), 120))
    frame = plant().assign(day=pd.date_range("2024-01-01", periods=120), machine=machine)
    with pytest.raises(InputError, match=r"'day'.*'machine'.*leave out --group.*--split shuffle"):
        tabgauge.check(frame, "y", group="machine")
    assert fit(frame, group="machine", split="shuffle").parts["all"].split.rule == "shuffle"
    batches = frame.assign(machine=np.arange(120) // 7)
    assert fit(batches, group="machine").parts["all"].split.rule == "time"


def test_a_design_in_standard_order_is_still_shuffled():
    frame = pd.MultiIndex.from_product([range(1, 6)] * 3, names=list("abc")).to_frame(index=False)
    noise = np.random.default_rng(0).normal(0, 0.3, 125)
    run = fit(frame.assign(y=frame.a * frame.b + frame.c + noise), models=["ridge"])
    assert run.parts["all"].split.rule == "shuffle"
    assert run.parts["all"].importance["a"] > run.parts["all"].importance["c"]
    assert "neighbouring-errors" in codes(run)
