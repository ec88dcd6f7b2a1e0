"""Networks through the command and study files."""

import json
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
from samples import EXAMPLES, dataset, fit, plant

import tabgauge
from tabgauge.cli.common import _settings
from tabgauge.models import create
from tabgauge.steps.transform import LogTarget
from tabgauge.study.options import Study
from tabgauge.study.plan import Plan

# Every setting, away from its default, as it is typed after --set.
SHARED = """head=quantile loss=huber huber_delta=0.5 quantiles=0.05,0.5,0.95 output=sigmoid
    bounds=0,40 scaling=standard categories=one_hot embedding_size=12 standardise_target=false
    members=2 optimizer=sgd learning_rate=1e-4 schedule=cyclic beta2=0.9 weight_decay=0
    dropout=0.4 input_noise=0.1 batch_size=16 epochs=3 early_stopping=false patience=2 refit=false"""
STACK = "layers=64 activation=tanh batch_norm=true"
OWN = {
    "mlp": f"{STACK} bins=5 smoothness=0.5 column_scales=false",
    "wide_deep": f'{STACK} bins=5 crosses=[["heat","line"]] wide_l1=0.5',
    "tabnet": """steps=2 decision_size=4 attention_size=4 shared_blocks=0 own_blocks=1
        relaxation=2 sparsity=0.5 ghost_batch=8""",
    "transformer": "blocks=1 attention_heads=2",
}


@pytest.mark.parametrize("name", OWN)
def test_the_command_and_study_files_reach_every_setting(name, tmp_path):
    typed, default = f"{SHARED} {OWN[name]}".split(), create(name)
    data, file, reached = dataset(plant()), tmp_path / "study.toml", set()
    for clashing in ("head=quantile", "loss=huber"):
        settings = _settings(None, None, [f"{name}.{pair}" for pair in typed if pair != clashing])
        study = Study.of({"target": "y", "models": name, "settings": settings})
        file.write_text(study.to_toml())
        network = Plan(study, data).candidates()[name]
        assert Plan(Study.of({}, file), data).candidates()[name] == network
        reached |= {key for key, value in vars(network).items() if value != getattr(default, key)}
    assert reached == {field.name for field in fields(default)}
    estimator = getattr(tabgauge, f"{type(default).__name__}Regressor")()
    assert estimator.get_params() == vars(default) | {"folds": 1, "seed": 0}


def test_the_reference_study_calibrates_intervals_that_were_too_wide(cli, tmp_path):
    out, study = tmp_path / "run", EXAMPLES / "reference_network.toml"
    quick = ["--effort", "quick", "--jobs", 1, "--folds", 3, "--set", "mlp.epochs=120"]
    status, _, said = cli(
        "fit", "--study", study, "--out", out, "--set", "mlp.head=quantile", *quick
    )
    assert status == 0, said
    part = json.loads((out / "result.json").read_text("utf-8"))["parts"]["all"]
    network = part["networks"]["mlp"]
    assert network["raw"]["coverage"] > 0.9
    assert 0.76 <= network["calibrated"]["coverage"] <= 0.85
    assert network["calibrated"]["width"] < 0.7 * network["raw"]["width"]
    assert network["crossing_rate"] == 0
    assert network["rmse"] == pytest.approx(part["metrics"]["rmse"])


@pytest.mark.parametrize("transform", ["none", "log"])
def test_a_run_reports_the_likelihood_in_the_targets_units_and_the_spread_over_seeds(transform):
    settings = {"head": "gaussian", "layers": [24], "bins": 0, "dropout": 0, "members": 3}
    frame = plant(400, noise=1.0).drop(columns=["night", "hum"])
    run = fit(
        frame,
        models=["mlp"],
        settings={"mlp": settings | {"epochs": 30}},
        folds=2,
        transform=transform,
    )
    network = run.parts["all"].networks["mlp"]
    assert network.nll == pytest.approx(0.5 * np.log(2 * np.pi * np.e), abs=0.2)
    assert len(set(network.seed_rmse)) == 3
    assert network.rmse < np.mean(network.seed_rmse) < 1.3
    assert network.seed_spread == pytest.approx(np.std(network.seed_rmse, ddof=1))
    assert network.curve.validation[-1] < network.curve.validation[0]


def test_jax_is_imported_only_to_train_a_network(tmp_path):
    frame = plant(60)[["heat", "speed", "y"]]
    frame.to_csv(tmp_path / "plant.csv", index=False)
    settings = {"tabnet": {"steps": 1, "shared_blocks": 0, "own_blocks": 1, "epochs": 5}}
    run = fit(frame, models=["tabnet"], settings=settings, folds=2)
    run.save(tmp_path / "network")
    masks = run.parts["all"].networks["tabnet"].masks
    assert np.sum([*masks.values()], axis=0) == pytest.approx([1], abs=1e-4)
    script = """
import sys
from tabgauge.cli.main import tabgauge
for line in (
    "check plant.csv --target y",
    "fit plant.csv --target y --models ridge --effort quick --jobs 1 --out line",
    "predict network plant.csv --out predicted.csv",
    "explain network plant.csv --out explained.csv",
):
    tabgauge.main(line.split(), standalone_mode=False)
assert not {"jax", "equinox", "optax"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "explained.csv").exists()


def test_a_logged_rival_does_not_change_a_networks_figures():
    network = create("mlp", {"members": 2, "epochs": 10, "head": "gaussian"})
    alone, beside = (
        fit(plant(), models=[("mlp", network), *others], folds=2).parts["all"].networks["mlp"]
        for others in ([], [("logged", LogTarget(create("ridge")))])
    )
    assert (beside.seed_rmse, beside.nll) == (alone.seed_rmse, alone.nll)
