"""Explanations through `fit` and the command."""

import io

import numpy as np
import pandas as pd
import pytest
from samples import fit, plant

from tabgauge import InputError

MODELS = {"models": ["ridge", "lightgbm"], "folds": 2}


@pytest.mark.parametrize(
    ("target", "transform"),
    [(lambda y: y * 1e9, "none"), (lambda y: y + 1e9, "none"), (np.exp, "log")],
    ids=["times 1e9", "plus 1e9", "log"],
)
def test_the_commands_rows_sum_to_the_predictions(cli, tmp_path, target, transform):
    frame = plant().assign(y=lambda table: target(table.y))
    run = fit(frame, transform=transform, out=tmp_path / "run", **MODELS)
    frame[:9].to_csv(tmp_path / "new.csv", index=False)
    status, text, _ = cli("explain", tmp_path / "run", tmp_path / "new.csv")
    explained, predicted = pd.read_csv(io.StringIO(text)), run.predict(frame[:9]).prediction
    assert (status, list(explained)) == (0, ["base", *frame.columns.drop("y")])
    np.testing.assert_allclose(
        explained.sum(axis=1), predicted, rtol=0, atol=1e-5 * predicted.std()
    )
    assert explained.heat.abs().mean() > 5 * explained.hum.abs().mean()
    assert run.importance().column[0] == "heat"
    curve = run.dependence("heat").prediction
    assert curve.iloc[-1] > curve.iloc[12] > curve.iloc[0]
    assert run.sensitivity(frame[:1]).set_index("column").slope["heat"] > 0


@pytest.mark.parametrize(("option", "shuffling"), [("group", "groups"), ("time", "time")])
def test_importance_follows_the_rule_of_the_split_and_says_so(option, shuffling):
    run = fit(plant().assign(batch=np.arange(120) // 6), **{option: "batch"})
    importance = run.parts["all"].explanations.importance
    assert (importance.shuffling, importance.columns[0]) == (shuffling, "heat")


def test_one_familys_sensitivity_does_not_stand_for_a_pooled_row():
    frame = plant()
    run, row = fit(frame, by="line", folds=2), frame[:1]
    assert run.inquiries.sensitivity(row).prediction == pytest.approx(run.predict(row).iloc[0, 0])
    for ask in (run.sensitivity, run.plot.sensitivity):
        with pytest.raises(InputError, match="line has no model, so its prediction is pooled"):
            ask(row.assign(line="west"))
