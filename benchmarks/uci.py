"""`Regressor()` on the UCI regression benchmark, beside the lowest published RMSE.

python benchmarks/uci.py DATA_FOLDER [SET ...]
"""

import sys
import time
from pathlib import Path

import numpy as np
from suite_tables import coverage, rmse, uci_splits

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


def score(x, y, test_x, test_y):
    start = time.process_time()
    model = Regressor(jobs=1).fit(x, y)
    seconds, interval = time.process_time() - start, model.predict_interval(test_x)
    return rmse(test_y, model.predict(test_x)), coverage(test_y, interval), seconds


if __name__ == "__main__":
    for name in sys.argv[2:] or PUBLISHED:
        scores = [score(*split) for split in uci_splits(Path(sys.argv[1]), name)]
        error, covered, seconds = np.mean(scores, axis=0)
        figures = f"RMSE {error:.4g} against {PUBLISHED[name]}, coverage {covered:.3f}"
        print(f"{name}: {figures}, {seconds:.1f} CPU s a split", flush=True)
