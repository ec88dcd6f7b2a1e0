"""The default mlp with a Gaussian head on the UCI regression benchmark, beside tuned MC dropout.

python benchmarks/networks_uci.py DATA_FOLDER [SET ...]
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.stats import norm
from suite_tables import rmse, uci_splits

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


def score(x, y, test_x, test_y, seed):
    model = MlpRegressor(head="gaussian", seed=seed).fit(x, y)
    mean, deviation = model.predict(test_x, return_std=True)
    return rmse(test_y, mean), -norm.logpdf(test_y, mean, deviation).mean()


def main(data, names):
    for name in names:
        splits, start = uci_splits(data, name), time.process_time()
        ours = np.mean([score(*split, seed) for seed, split in enumerate(splits)], axis=0)
        seconds, theirs = (time.process_time() - start) / len(splits), MC_DROPOUT[name]
        verdict = "beats" if (ours < theirs).all() else "does not beat"
        print(f"{name}: {ours[0]:.4g} / {ours[1]:.3f} {verdict} {theirs}; {seconds:.1f} s a split")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or MC_DROPOUT)
