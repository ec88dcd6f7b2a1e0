"""Explanations through `fit` and the command."""

import io

import numpy as np
import pandas as pd
import pytest
from samples import dataset, fit, noise_table, plant

from tabgauge import InputError
from tabgauge.core.context import Context
from tabgauge.models import create
from tabgauge.steps.ranking import permutation_ranking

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


@pytest.mark.parametrize(
    ("lots", "split"), [(5, {"group": "lot"}), (10, {"group": "lot"}), (5, {"split": "blocks"})]
)
def test_a_setting_that_is_constant_within_each_fold_keeps_its_importance(lots, split):
    random, lot = np.random.default_rng(0), np.arange(300) * lots // 300
    heat, noise = random.permutation(lots)[lot], random.normal(size=(2, 300))
    frame = pd.DataFrame({"lot": lot, "heat": heat, "x": noise[0]})
    frame["y"] = 5 * heat + noise[0] + 0.1 * noise[1]
    found = fit(frame, features=["heat", "x"], folds=5, **split).importance().set_index("column")
    assert list(found.rise) == pytest.approx([5 * 2**0.5 * heat.std(), 2**0.5], rel=0.2)
    assert (found.spread > 1e-3).all()


def test_selection_by_permutation_ranks_a_batchs_setting_first():
    lot, frame = np.arange(300) // 75, noise_table(300, 8)
    frame = frame.assign(lot=lot, heat=np.array([2.0, 0, 3, 1])[lot])
    frame["y"] = 5 * frame.heat + frame.x0 + 0.1 * frame.y
    data = dataset(frame.drop(columns="lot"), groups=lot)
    ranked = permutation_ranking(create("ridge"), data, data.folds(4, 0), Context())
    assert ranked[:2] == ["heat", "x0"]
