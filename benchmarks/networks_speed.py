"""Training time beside Keras on the reference case, and beside pytabkit's RealMLP on three tables.

python benchmarks/networks_speed.py DATA_FOLDER PEERS_PYTHON [--folds N] [CASE ...]

PEERS_PYTHON is the interpreter of the environment that networks_peers.py describes. Pin the
command to one core, as with `taskset -c 1`. Every fit runs in a new process, ours with an empty
compilation cache, and is timed in CPU seconds from the end of its imports.
"""

import argparse
import importlib
import json
import os
import subprocess
import tempfile
import time
import tomllib
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
from networks_peers import TABLES, fold_of, reference_split, rmse

HERE = Path(__file__).parent


def estimator():
    from tabgauge import MlpRegressor

    importlib.import_module("tabgauge.models.neural.epoch")
    return MlpRegressor


def default_mlp(data, name, fold):
    model, (x, y, test_x, test_y) = estimator()(), fold_of(data, name, fold)
    start = time.process_time()
    model.fit(x, y)
    return {"seconds": time.process_time() - start, "rmse": rmse(test_y, model.predict(test_x))}


def reference(data):
    study = tomllib.loads((HERE.parent / "examples/reference_network.toml").read_text())
    network, (train, validation, test) = estimator(), reference_split(data)
    x = pd.concat([train, validation])
    y, test_y, held = x.pop("mpg"), test.pop("mpg"), x.index.isin(validation.index)
    start, errors, epochs = time.process_time(), {}, {}
    for head in ("point", "quantile", "gaussian"):
        model = network(**study["settings"]["mlp"], head=head).fit(x, y, validation=held)
        errors[head], epochs[head] = rmse(test_y, model.predict(test)), model.best_epoch_
    return {"seconds": time.process_time() - start, "rmse": errors, "epochs": epochs}


def ours(case, *arguments):
    with tempfile.TemporaryDirectory() as cache:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = cache
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(case, *arguments).result()


def theirs(python, *arguments):
    command = [python, HERE / "networks_peers.py", *map(str, arguments)]
    return json.loads(subprocess.check_output(command, text=True).splitlines()[-1])


def compare_with_keras(data, python):
    own, keras = ours(reference, data), theirs(python, "reference", data)
    print(f"tabgauge: {own}\nKeras: {keras}")
    print(f"reference: {keras['seconds'] / own['seconds']:.1f} times as fast", flush=True)


def compare_with_realmlp(data, python, name, folds):
    own = pd.DataFrame(ours(default_mlp, data, name, fold) for fold in range(folds)).mean()
    peer = pd.DataFrame(theirs(python, "realmlp", data, name, fold) for fold in range(folds)).mean()
    table = pd.DataFrame({"mlp": own, "RealMLP": peer, "ratio": own / peer})
    print(f"{name}\n{table.to_string(float_format='{:.5g}'.format)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("python")
    parser.add_argument("cases", nargs="*", default=["reference", *TABLES])
    parser.add_argument("--folds", type=int, default=1, choices=(1, 2, 3))
    given = parser.parse_intermixed_args()
    for case in given.cases:
        if case == "reference":
            compare_with_keras(given.data, given.python)
        else:
            compare_with_realmlp(given.data, given.python, case, given.folds)
