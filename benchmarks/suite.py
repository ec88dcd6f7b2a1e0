"""`Regressor()` on the accuracy suite, against the results of AutoGluon and MAPIE in suite.json.

python benchmarks/suite.py DATA_FOLDER [TABLE ...]
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from suite_tables import coverage, definitions, fold_masks, interval_score, load, rmse

from tabgauge import Regressor

AUTOGLUON_SECONDS = 90


def measure(shared, name):
    (inputs, target), theirs = load(shared, name), definitions(shared)[name]
    predicted, interval, seconds = np.empty(len(target)), np.empty((len(target), 2)), []
    for is_test in fold_masks(len(target)):
        start = time.process_time()
        model = Regressor(jobs=1).fit(inputs[~is_test], target[~is_test])
        seconds.append(time.process_time() - start)
        predicted[is_test] = model.predict(inputs[is_test])
        interval[is_test] = model.predict_interval(inputs[is_test])
    row = {
        "rmse": rmse(target, predicted),
        "rmse ratio": rmse(target, predicted) / theirs["autogluon_rmse"],
        "cpu seconds": np.mean(seconds),
        "coverage": coverage(target, interval),
        "interval ratio": interval_score(target, interval) / theirs["mapie_interval_score"],
    }
    weights = {member: round(weight, 2) for member, weight in model.weights_.items()}
    print(name, *(f"{key} {value:.4g};" for key, value in row.items()), weights, flush=True)
    return row


if __name__ == "__main__":
    shared = Path(sys.argv[1])
    rows = pd.DataFrame([measure(shared, name) for name in sys.argv[2:] or definitions(shared)])
    print("Geometric means:", np.exp(np.log(rows.filter(like="ratio")).mean()).round(3).to_dict())
    print(f"Time: {rows['cpu seconds'].mean() / AUTOGLUON_SECONDS:.2f} of AutoGluon's")
