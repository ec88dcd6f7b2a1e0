"""The default candidates for a table with amounts. They follow its shape, never which it is."""

from dataclasses import replace

import numpy as np

from tabgauge.core.dataset import Dataset
from tabgauge.core.learner import Learner
from tabgauge.models.forests import ExtraTrees
from tabgauge.models.gp import Gp
from tabgauge.models.lightgbm import LightGbm
from tabgauge.models.mixture import Mixture
from tabgauge.models.ridge import Ridge
from tabgauge.models.svr import Svr
from tabgauge.tables.recipes import Ingredients

PACE = {"quick": 2.0, "standard": 1.0, "thorough": 0.5}
COMMON_CODES = 100
SHORT = 1_500


def recipe_candidates(
    data: Dataset, effort: str, ingredients: Ingredients | None = None
) -> dict[str, Learner]:
    rows, pace, is_quick = len(data), PACE[effort], effort == "quick"
    usage = np.sort(data.inputs.select(data.inputs.of_kind("amount")).usage())[::-1]
    # Where rare codes carry many of the lines, only models that use every code can compete.
    is_long_tailed = usage[COMMON_CODES:].sum() > 0.25 * usage.sum()
    is_short = rows <= SHORT

    mixture = Mixture(ingredients=ingredients, members=1 if is_quick else round(3 / pace))
    rate = 0.05 * pace * (1 if is_short else 2)
    booster = LightGbm(learning_rate=rate, most_rounds=round(75 / rate))
    chosen: dict[str, Learner] = {"mixture": mixture, "lightgbm": booster}
    if is_short or effort == "thorough":
        chosen["ridge"] = Ridge(warp=True)
    if not is_quick and (is_short or effort == "thorough"):
        chosen["mixture (shares)"] = replace(mixture, relative=False)
        chosen["svr"] = Svr()
        chosen["extra_trees"] = ExtraTrees(trees=round(60 / pace), column_share=0.33)
    if is_long_tailed and not is_short:
        # A rare code has few distinct amounts, and a deep tree leaves it no rows to split.
        return chosen | {"lightgbm": replace(booster, depth=4, bins=31)}
    if not is_quick:
        chosen["gp"] = Gp(search_rows=round(500 / pace**0.7), exact_rows=round(3_000 / pace))
    if not is_short:
        # With many rows per ingredient, a wide network can learn how the common ones interact.
        chosen["mixture"] = replace(
            mixture,
            kinds=2,
            hidden=(128, 64),
            direct=60,
            steps=round(np.clip(rows / 3, 1_000, 5_000)),
            batch=256,
            learning_rate=0.01,
            huber=3.0,
        )
        chosen["lightgbm"] = replace(booster, depth=6, column_share=0.4)
    return chosen
