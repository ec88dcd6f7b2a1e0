"""Rows that went through Excel are predicted as they were before."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, fit, plant

import tabgauge
from tabgauge.tables import respelled

PLAIN = plant(80)[["heat", "speed", "y"]].round(2)
FORMS = {
    "signs.csv": PLAIN.assign(speed=PLAIN.speed.astype(str) + "%", y=PLAIN.y.astype(str) + "%"),
    "fractions.xlsx": PLAIN.assign(speed=PLAIN.speed / 100, y=PLAIN.y / 100),
    "plain.xlsx": PLAIN,
}


@pytest.fixture
def save(tmp_path):
    def save(name, rows=None):
        frame, path = FORMS[name][:rows], tmp_path / name
        (frame.to_csv if name.endswith("csv") else frame.to_excel)(path, index=False)
        return path

    return save


@pytest.mark.parametrize("other", ["fractions.xlsx", "plain.xlsx"])
@pytest.mark.parametrize("step", [1, -1])
def test_percentages_take_the_scale_of_training(cli, save, tmp_path, other, step):
    old, new = ["signs.csv", other][::step]
    fit(save(old), folds=2, out=tmp_path / "run")
    run = tabgauge.load(tmp_path / "run")
    expected = run.predict(save(old)).prediction
    for rows in (1, 80):
        np.testing.assert_allclose(run.predict(save(new, rows)).prediction, expected[:rows])
    said, usual = (cli("predict", tmp_path / "run", save(name))[2] for name in (new, old))
    assert said.splitlines()[:2] == usual.splitlines()[:2]
    assert ("were multiplied" in said) == (other == "fractions.xlsx")


def test_percentages_in_test_rows_take_it_too(save):
    run = fit(save("fractions.xlsx"), test=save("signs.csv", 30))
    np.testing.assert_allclose(np.sort(run.predictions.actual), np.sort(PLAIN.y[:30] / 100))
    assert run.parts["all"].metrics["r2"] > 0.5
    assert codes(run)["percent-scale"].columns == ("speed", "y")


@pytest.mark.parametrize(
    ("levels", "given", "expected"),
    [
        (["007", "012", "A"], ["7", "12", "8"], ["007", "012", "8"]),
        (["7", "12"], ["007", "12.0"], ["7", "12"]),
        (["1.10", "1E3"], ["1.1", "1000", "1.00E+03"], ["1.10", "1E3", "1E3"]),
        (["False", "True"], ["1", "0", "2"], ["True", "False", "2"]),
        (["0", "1"], ["True", "False"], ["1", "0"]),
        (["8:00", "0:30"], ["08:00:00", "00:30:00", "08:00:30"], ["8:00", "0:30", "08:00:30"]),
        (["00123", "123", "007"], ["7", "0123", "123"], ["7", "0123", "123"]),
    ],
)
def test_codes_that_excel_rewrote_are_the_known_ones(levels, given, expected):
    frame = pd.DataFrame({"code": given})
    assert respelled(frame, {"code": levels})["code"].tolist() == expected
