"""Write sensors.csv: a small synthetic plant export in which the true drivers are known.

Products P1 and P2 run on one line and depend on S_001, S_002 and S_003. Product Q runs on another
and depends on S_041 and S_042. Each line fills only its own columns.
"""

from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)


def line(products, lots, first_sensor, effect):
    signals = rng.normal(size=(lots, 30))
    # Eight more sensors repeat the first eight, with gaps, and two never move.
    echoes = signals[:, :8] + 0.15 * rng.normal(size=(lots, 8))
    echoes[rng.random(echoes.shape) < 0.1] = np.nan
    readings = np.column_stack([signals, echoes, np.zeros((lots, 2))])
    readings = readings * rng.uniform(1, 9, 40) + rng.integers(20, 400, 40)
    frame = pd.DataFrame(readings.round(1), columns=[f"S_{first_sensor + j:03}" for j in range(40)])
    frame.insert(0, "product", rng.choice(products, lots))
    quality = 0.53 + 0.003 * effect(signals.T) + 0.0012 * rng.normal(size=lots)
    frame.insert(1, "quality", quality.round(5))
    return frame


table = pd.concat(
    [
        line(["P1", "P2"], 200, 1, lambda s: s[0] + np.tanh(2 * s[1]) - 0.6 * s[2]),
        line(["Q"], 160, 41, lambda s: s[0] - 0.8 * s[1]),
    ]
).sample(frac=1, random_state=0)
table.insert(0, "lot", [f"LOT{number:04}" for number in range(len(table))])
table.to_csv(Path(__file__).with_name("sensors.csv"), index=False)
