from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from samples import fit, plant

from tabgauge.analysis.networks import NetworkSummary, Reach
from tabgauge.models.neural.fitted import Curve


class Names:
    """Each would act in HTML, in a script, in a Plotly label or in a hover template."""

    target = "품질<i>%{x}</i>"
    heat = "온도[°C]"
    speed = "</script><b>$v$"
    line = "<a href=#x>&amp;"
    north = "<img src=x>"
    family = "<u>A</u>"
    lot = "<s>lot"


@pytest.fixture(scope="session")
def marked():
    return Names


@pytest.fixture(scope="session")
def simple():
    frame = plant()
    frame["twin"] = frame.heat + np.random.default_rng(1).normal(0, 3, len(frame))
    return frame, fit(frame, models=["ridge", "pls"])


@pytest.fixture(scope="session")
def families():
    """Two parts with selection and grades, scored forward in time, full of markup."""
    frame = plant(160)
    frame["line"] = frame.line.replace("north", Names.north)
    frame["kind"] = np.resize([Names.family, "나"], len(frame))
    frame["lot"] = [f"{Names.lot} {n}" for n in range(len(frame))]
    frame["day"] = pd.date_range("2024-01-01", periods=len(frame))
    names = {"y": Names.target, "heat": Names.heat, "speed": Names.speed, "line": Names.line}
    frame = frame.rename(columns=names)
    options = {"by": "kind", "select": True, "grades": [21, 24], "folds": 2, "lang": "ko"}
    return frame, fit(frame, Names.target, **options)


@pytest.fixture(scope="session")
def recipes():
    """A mixture on a log scale, in which the gum thickens and the salt thins."""
    rng = np.random.default_rng(0)
    codes = ["<b>gum</b>", "소금", "oil", "dye"]
    frame = pd.DataFrame(rng.uniform(0, 5, (80, 4)) * (rng.random((80, 4)) < 0.8), columns=codes)
    frame["water"] = 100 - frame.sum(axis=1)
    logs = 6 + 0.8 * frame[codes[0]] - 0.5 * frame[codes[1]] + rng.normal(0, 0.1, 80)
    frame["y"] = np.exp(logs)
    return fit(frame, mixture=[*codes, "water"], transform="log", folds=2)


@pytest.fixture(scope="session")
def network():
    """Stated rather than trained: only its presentation is tested here."""
    return NetworkSummary(
        architecture="tabnet",
        head="quantile",
        loss="pinball",
        curve=Curve((1, 2, 3), (1.0, 0.4, 0.1), (1.1, 0.6, 0.7), 2),
        best_epochs=(2, 3),
        rmse=0.5,
        seed_rmse=(0.55, 0.6),
        seed_spread=0.035,
        nll=1.25,
        level=0.8,
        raw=Reach(0.966, 8.91),
        calibrated=Reach(0.812, 5.5),
        crossing_rate=0.0,
        masks={Names.speed: (0.7, 0.2), Names.heat: (0.3, 0.8)},
    )


@pytest.fixture(scope="session")
def everything(recipes, families, network):
    """One result with every kind of section."""
    result = families[1].result
    first = replace(
        result.parts[Names.family], networks={"tabnet": network}, failures={"gp": "<hr>"}
    )
    return replace(result, parts={Names.family: first, "나": recipes.parts["all"]})
