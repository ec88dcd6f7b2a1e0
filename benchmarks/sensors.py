"""The synthetic sensor table, whose drivers and noise are known.

python benchmarks/sensors.py DATA_FOLDER drivers|coverage|noisy|protocol|cost
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import sensors_plain
from command import measure
from suite_tables import generator, rmse
from threadpoolctl import threadpool_limits

import tabgauge

OPTIONS = {"target": "quality", "by": "product", "select": True, "grades": [0.525, 0.535]}
SEEDS = (0, 1, 2)
NOISE = 0.0014
PROTOCOL = Path(__file__).parents[1] / "examples/published_protocol.toml"


def scores(table, truth):
    for family, part in tabgauge.fit(table, **OPTIONS).parts.items():
        drivers = truth["groups"][family]["drivers"]
        yield {
            "family": family,
            "drivers": sum(bool(set(twins) & set(part.features)) for twins in drivers),
            "columns": len(part.features),
            "rmse/noise": part.metrics["rmse"] / NOISE,
            "macro_f1": part.grades.shipped.macro_f1,
            "fixed cuts": part.grades.fixed_cuts.macro_f1,
            "classifier": part.grades.classifier.macro_f1,
        }


def drivers(synthetic, seed):
    return scores(*synthetic.sensors(seed))


def noisy(synthetic, seed):
    """With noise added that doubles the target's own."""
    table, truth = synthetic.sensors(seed)
    table["quality"] += 3**0.5 * NOISE * np.random.default_rng(seed).normal(size=len(table))
    return scores(table, truth)


def coverage(synthetic, seed):
    """A fifth of a table at scale 5 is given to `fit`, and the rest is withheld."""
    table = synthetic.sensors(seed, 5)[0]
    given = table.groupby("product").sample(frac=0.2, random_state=0).sort_index()
    withheld = table.drop(given.index)
    predicted = tabgauge.fit(given, **OPTIONS).predict(withheld)
    covered = withheld.quality.between(predicted.lower, predicted.upper)
    return (
        {"family": f, "covered": c} for f, c in covered.groupby(withheld["product"]).mean().items()
    )


def protocol(synthetic):
    """One outer fold of family TO, on one core."""
    table = synthetic.sensors(0)[0].query("product == 'TO'")
    test = table.iloc[::5]
    train = table.drop(test.index)

    def ours():
        run = tabgauge.fit(train, study=PROTOCOL, by="product", test=test, jobs=1)
        return {name: score.rmse for name, score in run.parts["TO"].candidates.items()}

    def plain(booster):
        sensors = train.filter(like="X_")
        predicted = sensors_plain.predict(booster, sensors, train.quality.to_numpy(), test, 8)
        return {name: rmse(test.quality, values) for name, values in predicted.items()}

    sides = {
        "tabgauge": ours,
        "plain script, our settings": lambda: plain(sensors_plain.with_our_settings),
        "plain script": lambda: plain(sensors_plain.at_defaults),
    }
    for name, side in sides.items():
        start = time.process_time()
        with threadpool_limits(1):
            errors = {model: round(error / NOISE, 3) for model, error in sorted(side().items())}
        print(f"{name}: {time.process_time() - start:.1f} CPU s, RMSE/noise {errors}", flush=True)


def cost(synthetic):
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            table = synthetic.sensors(0, scale)[0]
            table.to_csv(file := Path(folder, "sensors.csv"), index=False)
            given = ["--target=quality", "--by=product", "--select", "--grades=0.525,0.535"]
            measure(f"{len(table):,} lots", "fit", file, *given, "--out", Path(folder, "run"))


if __name__ == "__main__":
    synthetic, job = generator(Path(sys.argv[1])), sys.argv[2]
    if job in ("protocol", "cost"):
        {"protocol": protocol, "cost": cost}[job](synthetic)
    else:
        score = {"drivers": drivers, "coverage": coverage, "noisy": noisy}[job]
        rows = pd.DataFrame({"seed": s} | row for s in SEEDS for row in score(synthetic, s))
        print(rows.round(3).to_string(index=False))
        print(rows.drop(columns="seed").groupby("family").mean().round(3).to_string())
