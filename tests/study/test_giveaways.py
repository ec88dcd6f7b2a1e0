"""Columns that give the target away with a flaw or a partner, and those that only seem to."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, fit, noise_table, plant

import tabgauge

FRAME = plant()
SET_POINT = np.random.default_rng(1).choice([20.0, 22.0, 24.0], 120)


def outcome(frame, **options):
    """The columns that are left out, and those that are pointed out."""
    found = codes(tabgauge.check(frame, "y", **options))
    return tuple(
        set(found[code].columns) if code in found else set()
        for code in ("computed-from-target", "possible-leak")
    )


@pytest.mark.parametrize(
    "grade",
    [
        np.digitize(FRAME.y, [21, 24]),
        np.array(["C", "A", "B"])[np.digitize(FRAME.y, [21, 24])],
        FRAME.y.between(20, 25),
    ],
    ids=["number", "text", "band"],
)
def test_a_grade_with_a_few_overrides_is_left_out(grade):
    grade, order = np.array(grade), np.argsort(FRAME.y.to_numpy())
    grade[order[[2, 6, 115]]] = grade[order[60]]
    assert outcome(FRAME.assign(grade=grade)) == ({"grade"}, set())


def test_a_grade_with_borderline_waivers_is_pointed_out_and_a_verdict_left_out():
    rank = FRAME.y.rank()
    passed = (rank > 40) | rank.isin([35, 38])
    assert outcome(FRAME.assign(flag=1 * passed)) == (set(), {"flag"})
    assert outcome(FRAME.assign(flag=np.where(passed, "OK", "NG"))) == ({"flag"}, set())


@pytest.mark.parametrize("rows", [14, 20, 24])
def test_a_split_at_the_median_of_a_short_table(rows):
    frame = FRAME.head(rows)
    above = frame.y > frame.y.median()
    assert outcome(frame.assign(half=1 * above)) == (set(), {"half"})
    assert outcome(frame.assign(half=np.where(above, "합격", "불합격"))) == ({"half"}, set())


@pytest.mark.parametrize("effect", [3.5, 4, 6])
def test_a_strong_cause_stays(effect):
    frame = noise_table(400, 2)
    frame = frame.assign(on=1.0 * (frame.x0 > 0), y=frame.y + effect * (frame.x0 > 0))
    assert outcome(frame)[0] == set()
    assert effect > 4 or outcome(frame)[1] == set()


def two_groups(seed, effect):
    rng = np.random.default_rng(seed)
    flag = rng.permutation(30) % 2
    return pd.DataFrame(
        {"flag": flag, "x": rng.normal(size=30), "y": effect * flag + rng.normal(size=30)}
    )


def test_a_cause_that_sorts_a_short_table_stays_and_is_pointed_out():
    frames = [two_groups(seed, 4) for seed in range(60)]
    found = [outcome(f) for f in frames if f.y[f.flag == 0].max() < f.y[f.flag == 1].min()]
    assert len(found) > 20
    assert found.count((set(), {"flag"})) >= 0.9 * len(found)
    assert (set(), set()) not in found


def test_a_grade_of_a_short_table_is_left_out_or_else_pointed_out():
    frames = [two_groups(seed, 0) for seed in range(40)]
    found = [outcome(frame.assign(flag=1 * (frame.y > 0))) for frame in frames]
    assert found.count(({"flag"}, set())) >= 0.85 * len(found)
    assert (set(), set()) not in found


def test_a_verdict_across_a_wide_gap_may_be_a_cause():
    frame = two_groups(0, 8)
    assert outcome(frame.assign(flag=np.where(frame.flag, "OK", "NG"))) == (set(), {"flag"})


def test_a_column_that_sorts_the_few_rows_it_has_is_pointed_out():
    frame = FRAME.assign(y=FRAME.y + 15 * FRAME.night, night=(1.0 * FRAME.night).head(50))
    assert outcome(frame) == (set(), {"night"})


@pytest.mark.parametrize("option", ["by", "group"])
def test_rows_split_by_a_grade_of_the_target_get_a_warning(option):
    def warning(frame, column):
        return codes(tabgauge.check(frame, "y", **{option: column})).get("split-by-target")

    graded = FRAME.assign(grade=pd.qcut(FRAME.y, 3, labels=False))
    assert warning(graded, "grade").message.startswith(f"--{option} 'grade'")
    assert not warning(graded, "line")
    assert not warning(FRAME.assign(y=FRAME.y + 50 * pd.factorize(FRAME.line)[0]), "line")


@pytest.mark.parametrize("lots", [10, 40])
def test_lots_with_one_measurement_each_are_no_grades(lots):
    frame = FRAME.assign(lot=FRAME.index % lots, y=np.resize(FRAME.y[:lots], 120))
    assert "split-by-target" not in codes(tabgauge.check(frame, "y", group="lot"))


@pytest.mark.parametrize(
    "derived",
    [
        (FRAME.y / FRAME.speed).round(2),
        (FRAME.y * FRAME.speed).round(1),
        (FRAME.speed / FRAME.y).round(4),
        (FRAME.y + FRAME.speed) / 1000,
        (FRAME.speed - FRAME.y).mask(FRAME.hum > 1),
        (100 * (FRAME.y - FRAME.speed) / FRAME.speed).round(),
    ],
    ids=["per", "times", "inverse", "plus", "minus with gaps", "percent off"],
)
def test_two_columns_that_give_the_target_exactly_are_pointed_out(derived):
    frame = FRAME.assign(derived=derived)
    assert outcome(frame) == (set(), {"derived", "speed"})
    assert outcome(frame, drop="derived") == (set(), set())


@pytest.mark.parametrize("deviation", [FRAME.y - SET_POINT, (FRAME.y - SET_POINT).abs()])
def test_a_deviation_from_a_set_point_stays_and_is_scored_both_ways(deviation):
    frame = FRAME.assign(set_point=SET_POINT)
    run = fit(frame.assign(deviation=deviation.round(2)))
    without = run.parts["all"].without[0]
    assert "deviation" in run.parts["all"].features
    assert (without.reason, without.columns) == ("possible-leak", ("deviation",))
    assert without.score.rmse == pytest.approx(fit(frame).parts["all"].metrics["rmse"])


def test_a_pair_is_found_among_many_sensors_that_nearly_copy_each_other():
    frame = noise_table(60, 300)
    sensors = frame.columns[:-1]
    frame[sensors] = 1e-3 * frame[sensors] + 1e3 * (5 + frame[["x0"]].to_numpy())
    frame = frame.copy().assign(y=0.53 + 0.003 * frame.y, inverse=1 / frame.x1)
    assert outcome(frame) == (set(), set())
    assert outcome(frame.assign(per=frame.y / frame.x200))[1] >= {"per", "x200"}


def test_a_gauge_of_the_target_brings_no_other_column_into_suspicion():
    gauge = FRAME.y + 0.05 * np.random.default_rng(2).normal(size=120)
    assert outcome(FRAME.assign(gauge=gauge, tiny=1e-4 * FRAME.hum)) == (set(), {"gauge"})


@pytest.mark.parametrize(("levels", "effects"), [([-1, 1], [5, 2, 1.5, 1]), (range(5), [1, 1])])
def test_a_designed_experiment_raises_no_alarm(levels, effects):
    grid = pd.MultiIndex.from_product([levels] * len(effects), names=list("abcd")[: len(effects)])
    frame = grid.to_frame(index=False)
    noise = np.random.default_rng(0).normal(0, 0.01, len(frame))
    assert outcome(frame.assign(y=frame @ effects + noise)) == (set(), set())
