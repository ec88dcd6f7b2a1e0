"""The four selection steps, and what a run says of them."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, dataset, fit, noise_table

from tabgauge.analysis.selection import stability
from tabgauge.core.context import Context
from tabgauge.core.stored import find_all
from tabgauge.steps.ranking import gain_ranking
from tabgauge.steps.screening import correlations, representatives, varied_columns
from tabgauge.steps.select import Selector


def test_a_column_goes_when_one_value_or_a_gap_fills_enough_of_it():
    frame = noise_table(1000, 1).assign(flat=3.0, empty=np.nan, one_off=1.0, two_off=np.nan)
    frame.loc[0, "one_off"], frame.loc[:1, "two_off"] = 2.0, 5.0
    inputs = dataset(frame).inputs
    assert varied_columns(inputs, 0.999) == ["two_off", "x0"]
    assert varied_columns(inputs, 0.99) == ["x0"]


def test_correlation_with_gaps_equals_that_of_pandas():
    rng = np.random.default_rng(0)
    values = 1e6 + rng.normal(size=(200, 6)) @ rng.normal(size=(6, 6))
    values[rng.random(values.shape) < 0.3] = np.nan
    assert correlations(values, values)[0] == pytest.approx(pd.DataFrame(values).corr(), abs=1e-4)


def test_of_redundant_columns_the_one_with_the_fewest_gaps_stays():
    frame = noise_table(200, 2).assign(a_mirror=lambda f: (-3 * f.x0).mask(f.index < 5))
    assert representatives(dataset(frame).inputs, 0.9) == {"x0": ["a_mirror"], "x1": []}


def test_a_sensor_does_not_stand_for_one_on_another_line():
    frame = noise_table(200, 1)
    frame = frame.assign(x1=frame.x0.mask(frame.index < 90), x0=frame.x0.mask(frame.index > 110))
    assert representatives(dataset(frame).inputs, 0.9) == {"x0": [], "x1": []}


def test_the_ranking_finds_weak_lines_and_pure_interactions():
    frame = noise_table(400, 120)
    frame["y"] = 0.5 * frame.y + frame.x7 + 0.2 * frame.x50 + frame.x90.abs()
    assert set(gain_ranking(dataset(frame), 0)[:3]) == {"x7", "x50", "x90"}
    frame = noise_table(600, 12)
    frame["y"] = 0.3 * frame.y + 0.2 * frame.x1 + frame.x3 * frame.x4
    assert set(gain_ranking(dataset(frame), 0)[:2]) == {"x3", "x4"}


def test_the_count_is_the_fewest_within_one_standard_error_of_the_best():
    frame = noise_table(250, 30)
    data = dataset(frame.assign(y=0.5 * frame.y + frame.x1 - frame.x2 + np.tanh(frame.x3)))
    selection = Selector().choose(data.folds(4, 0), data, Context())
    errors, best = np.array(selection.errors), np.argmin(selection.errors)
    good = np.array(selection.counts)[errors <= errors[best] + selection.standard_errors[best]]
    assert (set(selection.columns), good[0]) == ({"x1", "x2", "x3"}, 3)


def test_wide_noise_beats_nothing_and_its_selection_is_called_unstable():
    run = fit(noise_table(100, 2000), select=True, folds=4)
    assert run.parts["all"].metrics["r2"] < 0.05
    assert {"no-signal", "unstable-selection"} <= codes(run).keys()


def test_a_wide_table_gets_selection_as_a_candidate():
    from tabgauge.study.options import Study
    from tabgauge.study.plan import Plan

    def selects(columns):
        learner = Plan(Study(target="y"), dataset(noise_table(200, columns))).candidates()
        return any(find_all(learner, Selector))

    assert (selects(20), selects(300)) == (False, True)


def test_stability_is_one_for_equal_choices_and_near_zero_by_chance():
    rng = np.random.default_rng(0)
    assert stability([{"a", "b"}] * 5, 50) == 1
    by_chance = [set(rng.choice(50, 10, replace=False)) for _ in range(200)]
    assert stability(by_chance, 50) == pytest.approx(0, abs=0.02)
