"""Saves small runs of every stored kind of model, with what they predict, as FORMAT.zip.

Run it once for each new format. The file of a released format is never made again.
"""

import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

import tabgauge
from tabgauge.models import CATALOGUE
from tabgauge.models.ridge import Ridge
from tabgauge.steps.bounds import KeptPositive
from tabgauge.study.folder import MODEL, RESULT
from tabgauge.study.result import FORMAT

QUANTILES = (0.25,)
AWKWARD = {"온도": "온도[°C]", "speed": "a,b", "made": "t:1"}
NETWORK = {"epochs": 5, "members": 1}
SMALL = {
    "forest": {"trees": 4},
    "extra_trees": {"trees": 4},
    "lightgbm": {"most_rounds": 10},
    "xgboost": {"most_rounds": 10},
    "catboost": {"most_rounds": 10},
    "mlp": NETWORK | {"layers": [8]},
    "wide_deep": NETWORK | {"layers": [8]},
    "tabnet": NETWORK | {"steps": 1, "shared_blocks": 0, "own_blocks": 1},
    "transformer": NETWORK | {"blocks": 1, "embedding_size": 8},
}


def plant(rows, seed):
    """Numbers with gaps, categories of few and of many values, dates and a skewed target."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "lot": [f"L{row}" for row in range(rows)],
            "온도": rng.normal(200, 10, rows),
            "speed": rng.exponential(2, rows),
            "line": rng.choice(["north", "south"], rows),
            "die": rng.choice([f"die {number}" for number in range(20)], rows),
            "made": np.datetime64("2024-01-01") + rng.integers(0, 300, rows),
        }
    )
    noise = rng.normal(size=rows) * np.where(frame.line == "north", 0.6, 0.05)
    frame["y"] = np.exp((frame["온도"] - 200) / 20 + np.sqrt(frame.speed) / 2 + noise)
    frame["speed"] = frame.speed.mask(rng.random(rows) < 0.1)
    return frame.round({"온도": 2, "speed": 2, "y": 3}).rename(columns=AWKWARD)


def blends(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(100 * rng.dirichlet([8, 1, 1, 1], rows), columns=["water", *"ABC"])
    return frame.assign(y=np.log1p(frame.A) - frame.B / 10 + 0.1 * rng.normal(size=rows))


def twins(rows, seed):
    """Two columns that move together, and a third that they interact with."""
    rng = np.random.default_rng(seed)
    first, noise, third = rng.normal(size=(3, rows))
    y = first * (3 + 2 * third) + 0.1 * rng.normal(size=rows)
    return pd.DataFrame({"first": first, "twin": first + noise / 3, "third": third, "y": y})


def at_zero(rows, seed):
    return twins(rows, seed).assign(y=lambda frame: frame.y.clip(0))


def studies():
    """Each run's name, table, number of rows and options."""
    for name in sorted(CATALOGUE.keys() - {"mixture"}):
        yield name, plant, 80, {"models": name, "settings": {name: SMALL.get(name, {})}}
    for head in ("gaussian", "quantile"):
        settings = {"mlp": SMALL["mlp"] | {"head": head}}
        yield f"mlp-{head}", plant, 80, {"models": "mlp", "settings": settings}
    wrapped = {"select": True, "grades": [2.0], "by": "line", "transform": "log"}
    yield "wrapped", plant, 160, {"models": "ridge,svr", **wrapped}
    yield "spread", plant, 600, {"models": "ridge", "transform": "log"}
    yield "timed", plant, 80, {"models": "ridge", "split": "time", "time": AWKWARD["made"]}
    yield "floored", plant, 80, {"models": [("floored", KeptPositive(Ridge()))]}
    yield "axes", plant, 80, {"models": "gp", "settings": {"gp": {"axes": 3}}}
    yield "bounded", at_zero, 120, {"models": "ridge"}
    yield "twins", twins, 120, {"models": "svr"}
    yield "mixture", blends, 80, {"models": "mixture,ridge", "mixture": "water,A,B,C"}


def outputs(run, rows):
    """All the numbers that a run gives for these rows."""
    predicted = run.predict(rows, 0.5, quantiles=QUANTILES)
    return predicted.select_dtypes("number").reset_index(drop=True)


def main(folder):
    common = {"effort": "quick", "folds": 1, "split": "shuffle", "jobs": 1}
    file = folder / f"{FORMAT}.zip"
    with tempfile.TemporaryDirectory() as work, zipfile.ZipFile(file, "w", zipfile.ZIP_LZMA) as out:
        for name, table, rows, options in studies():
            run = tabgauge.fit(table(rows, 0), "y", out=Path(work, name), **common | options)
            for own in (MODEL, RESULT):
                out.write(Path(work, name, own), f"{name}/{own}")
            new = table(12, 1)
            if "die" in new:
                new.loc[0, ["line", "die"]] = ["west", "never seen"]
            out.writestr(f"{name}/new.csv", new.to_csv(index=False))
            out.writestr(f"{name}/expected.csv", outputs(run, new).to_csv(index=False))
    print(f"{file}: {file.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
