"""`Regressor()` on the UCI regression benchmark, beside the lowest published RMSE.

python benchmarks/uci.py DATA_FOLDER [SET ...]
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from suite_tables import coverage, rmse

from tabgauge import Regressor

# The lowest of each row in Table 1 of Matsubara, "Wasserstein Gradient Boosting" (2024).
PUBLISHED = {
    "concrete": 4.15,
    "energy": 0.42,
    "kin8nm": 0.07,
    "power": 3.19,
    "protein": 3.85,
    "wine_red": 0.61,
    "yacht": 0.48,
}


def score(table, test_rows):
    is_test, x, y = table.index.isin(test_rows), table.drop(columns="y"), table["y"].to_numpy()
    start = time.process_time()
    model = Regressor(jobs=1).fit(x[~is_test], y[~is_test])
    seconds, x, y = time.process_time() - start, x[is_test], y[is_test]
    return rmse(y, model.predict(x)), coverage(y, model.predict_interval(x)), seconds


if __name__ == "__main__":
    folder = Path(sys.argv[1], "data/uci")
    for name in sys.argv[2:] or PUBLISHED:
        table = pd.read_csv(folder / f"{name}.csv")
        splits = json.loads((folder / f"{name}_test_rows.json").read_text())
        scores = [score(table, rows) for rows in splits[: 1 if name == "protein" else 5]]
        error, covered, seconds = np.mean(scores, axis=0)
        figures = f"RMSE {error:.4g} against {PUBLISHED[name]}, coverage {covered:.3f}"
        print(f"{name}: {figures}, {seconds:.1f} CPU s a split", flush=True)
