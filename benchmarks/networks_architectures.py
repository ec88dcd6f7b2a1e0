"""Each architecture at its defaults, beside ridge and LightGBM on the same folds.

python benchmarks/networks_architectures.py DATA_FOLDER [--folds N] [MODEL ...]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from networks_peers import fold_of, rmse

import tabgauge

MODELS = {
    "ridge": lambda: tabgauge.Regressor(models=["ridge"], trials=0, jobs=1),
    "lightgbm": lambda: tabgauge.Regressor(models=["lightgbm"], trials=0, jobs=1),
    "mlp": tabgauge.MlpRegressor,
    "wide_deep": tabgauge.WideDeepRegressor,
    "tabnet": tabgauge.TabNetRegressor,
    "transformer": tabgauge.TransformerRegressor,
}


def measure(name, x, y, test_x, test_y):
    start = time.process_time()
    model = MODELS[name]().fit(x, y)
    seconds = time.process_time() - start
    return rmse(test_y, model.predict(test_x)), seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--folds", type=int, default=1, choices=(1, 2, 3))
    given = parser.parse_intermixed_args()
    for table in ("kin8nm", "california"):
        folds = [fold_of(given.data, table, fold) for fold in range(given.folds)]
        for name in given.models:
            error, seconds = np.mean([measure(name, *fold) for fold in folds], axis=0)
            print(f"{table} {name}: RMSE {error:.5g}, {seconds:.1f} CPU seconds a fit", flush=True)
