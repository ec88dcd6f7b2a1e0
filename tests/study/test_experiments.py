"""Small designed tables, where real causes sort the target as perfectly as a leak would."""

import numpy as np
import pandas as pd
import pytest
from samples import codes

import tabgauge

STEPS = np.arange(1, 21)


def left_out(frame):
    columns = tabgauge.check(frame, "y").columns
    return [column.name for column in columns if column.role not in ("input", "target")]


def noise(rows, size=1.0):
    return np.random.default_rng(rows).normal(0, size, rows)


def factorial(levels, effects):
    grid = pd.MultiIndex.from_product([levels] * len(effects), names=list("abcde")[: len(effects)])
    frame = grid.to_frame(index=False)
    return frame.assign(y=frame @ effects + noise(len(frame), 0.1))


@pytest.mark.parametrize("lost", [0, 1])
@pytest.mark.parametrize(
    "frame", [factorial([1, 2, 3], [10, 3, 1]), factorial([-1, 1], [8, 4, 2, 1, 0.5])]
)
def test_the_strongest_factor_stays_and_a_grade_beside_it_goes(frame, lost):
    frame = frame.iloc[lost:]
    assert left_out(frame) == []
    grade = np.digitize(frame.y, frame.y.quantile([0.25, 0.55, 0.8]))
    assert left_out(frame.assign(grade=grade)) == ["grade"]


@pytest.mark.parametrize(
    "dose",
    [
        STEPS * 2.5,
        1000 / 2.0 ** STEPS[:14],
        np.outer([0.1, 1, 10, 100], [1, 2, 3, 5]).ravel(),
        np.repeat([1, 2, 5, 10, 20, 50], 4),
    ],
    ids=["even", "diluted", "round", "replicated"],
)
def test_a_calibration_curve_can_be_learned_in_both_directions(dose):
    reading = np.log(dose) + 0.01 * noise(len(dose))
    assert left_out(pd.DataFrame({"dose": dose, "y": reading})) == []
    assert left_out(pd.DataFrame({"reading": reading, "y": dose})) == []
    frame = pd.DataFrame({"reading": reading, "log": np.log(dose), "ppm": 1e4 * dose, "y": dose})
    assert left_out(frame) == ["log", "ppm"]


def test_replicates_that_cluster_are_not_a_grade():
    level = np.repeat([1, 2, 3], 10)
    assert left_out(pd.DataFrame({"level": level, "y": level + noise(30, 0.15)})) == []


def test_a_running_number_that_the_target_follows_is_pointed_out():
    frame = pd.DataFrame({"heat": STEPS + 59, "x": noise(20), "y": noise(21)[1:]})
    assert "possible-setting" not in codes(tabgauge.check(frame, "y"))
    found = codes(tabgauge.check(frame.assign(y=frame.y + STEPS), "y"))["possible-setting"]
    assert (found.columns, found.level) == (("heat",), "warning")


def test_a_copy_of_a_target_that_is_itself_a_factor_goes():
    frame = factorial([1, 2, 3], [1, 1, 1]).rename(columns={"y": "reading", "a": "y"})
    assert left_out(frame.assign(coded=frame.y - 2)) == ["coded"]


def test_a_logarithm_goes_though_rounding_ties_two_rows():
    target = np.append(np.geomspace(1.1, 97, 23) + noise(23, 0.01), [200.0, 200.001])
    frame = pd.DataFrame({"x": noise(25), "log": np.log(target).round(3), "y": target})
    assert left_out(frame) == ["log"]
