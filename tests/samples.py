"""Small tables with a known truth, and shortcuts for running on them."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import tabgauge
from tabgauge.core.dataset import Dataset
from tabgauge.core.schema import Schema

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
CHEAP = {"models": ["ridge"], "effort": "quick", "jobs": 1}


def plant(rows=120, seed=0, noise=0.3):
    """Numbers with gaps, a category, a boolean and a useless column."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "heat": rng.normal(200, 10, rows),
            "speed": rng.uniform(0, 4, rows),
            "line": rng.choice(["north", "south", "east"], rows),
            "night": rng.random(rows) < 0.4,
            "hum": rng.normal(size=rows),
        }
    )
    truth = (frame.heat - 200) / 5 + frame.speed + 1.5 * (frame.line == "north")
    frame["y"] = 20 + truth + noise * rng.normal(size=rows)
    frame.loc[rng.random(rows) < 0.1, "hum"] = np.nan
    return frame


def dataset(frame, target="y", **split):
    inputs = frame.drop(columns=target)
    inputs = inputs.astype({n: "str" for n, kind in inputs.dtypes.items() if kind.kind == "b"})
    schema = Schema.of(inputs)
    return Dataset.of(schema.encode(inputs, sorted(schema.kinds)), frame[target], **split)


def noise_table(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns + 1))
    return pd.DataFrame(values, columns=[*(f"x{j}" for j in range(columns)), "y"])


def fit(frame, target="y", **options):
    return tabgauge.fit(frame, target, **CHEAP | options)


def codes(run):
    return {finding.code: finding for finding in run.findings}


def command(*arguments, **options):
    """The real command, in a process of its own."""
    return subprocess.run(
        [sys.executable, "-m", "tabgauge", *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        **options,
    )
