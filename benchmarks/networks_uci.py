"""The default mlp with a Gaussian head on the UCI regression benchmark, beside tuned MC dropout.

python benchmarks/networks_uci.py DATA_FOLDER [SET ...]
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

from tabgauge import MlpRegressor

# RMSE and NLL over all splits, from the README of yaringal/DropoutUncertaintyExps.
# It gives naval's RMSE as 0.00, which is read as 0.005.
MC_DROPOUT = {
    "concrete": (4.82, 2.93),
    "energy": (0.54, 1.21),
    "kin8nm": (0.08, -1.14),
    "naval": (0.005, -4.45),
    "power": (4.01, 2.80),
    "protein": (4.27, 2.87),
    "wine_red": (0.62, 0.93),
    "yacht": (0.67, 1.25),
}


def score(table, test_rows, seed, **settings):
    is_test = table.index.isin(test_rows)
    x, y = table.drop(columns="y"), table["y"].to_numpy()
    model = MlpRegressor(head="gaussian", seed=seed, **settings).fit(x[~is_test], y[~is_test])
    mean, deviation = model.predict(x[is_test], return_std=True)
    miss = y[is_test] - mean
    return np.sqrt(np.mean(miss**2)), -norm.logpdf(miss, 0, deviation).mean()


def main(data, names):
    for name in names:
        table = pd.read_csv(data / f"data/uci/{name}.csv")
        splits = json.loads((data / f"data/uci/{name}_test_rows.json").read_text())
        splits, start = splits[: 1 if name == "protein" else 5], time.process_time()
        ours = np.mean([score(table, rows, seed) for seed, rows in enumerate(splits)], axis=0)
        seconds, theirs = (time.process_time() - start) / len(splits), MC_DROPOUT[name]
        verdict = "beats" if (ours < theirs).all() else "does not beat"
        print(f"{name}: {ours[0]:.4g} / {ours[1]:.3f} {verdict} {theirs}; {seconds:.1f} s a split")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or MC_DROPOUT)
