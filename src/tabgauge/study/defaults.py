"""The default candidates and their sizes. They follow a table's shape, never which table it is."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd

from tabgauge.core.dataset import Dataset
from tabgauge.core.learner import Learner
from tabgauge.models.boosting import Booster
from tabgauge.models.candidate import Candidate
from tabgauge.models.catboost import CatBoost
from tabgauge.models.forests import Averaged, ExtraTrees
from tabgauge.models.gp import Gp
from tabgauge.models.lightgbm import LightGbm
from tabgauge.models.neural.mlp import Mlp
from tabgauge.models.pls import Pls
from tabgauge.models.ridge import Ridge
from tabgauge.models.svr import Svr
from tabgauge.models.xgboost import XgBoost
from tabgauge.steps.portfolio import Portfolio
from tabgauge.steps.select import Selecting, Selector

Effort = Literal["quick", "standard", "thorough"]

SELECTED_COLUMNS = 10
"""The width assumed, for sizing, of a table after selection."""
WIDE = 100
LONG = 100_000
ROWS_FOR_NETWORK = 2_000
FEWEST_FOR_AXES = 6


@dataclass(frozen=True)
class Budget:
    inner_folds: int
    trials: int
    search_seconds: float
    """Per candidate and fit, by the candidates' own estimates. The clock is never read."""
    thrift: float
    """How much of the standard work on explanations is done."""


EFFORTS = {
    "quick": Budget(3, 0, 0.0, 1 / 3),
    "standard": Budget(5, 8, 0.5, 1.0),
    "thorough": Budget(8, 30, 15.0, 2.0),
}


def default_candidates(
    data: Dataset, effort: Effort, selected: bool, ingredients: Any = None
) -> dict[str, Learner]:
    if data.inputs.of_kind("amount") and not selected:
        from tabgauge.study.recipe_plan import recipe_candidates

        return recipe_candidates(data, effort, ingredients)
    rows, columns = len(data), len(data.inputs.names)
    is_wide = columns > WIDE and columns > rows / 10
    is_quick, is_thorough = effort == "quick", effort == "thorough"
    has_gp = not is_wide and rows <= LONG
    has_axes = not (is_quick or selected) and rows <= LONG and _moves_together(data)
    has_svr = (not is_quick and rows <= 1_000) if is_wide else (is_thorough and rows <= 5_000)
    # A network extrapolates freely once a process drifts, which a few inner folds seldom show.
    has_network = not is_quick and not is_wide and data.rule == "shuffle"
    # Beside the other members, two networks bring nearly all the gain of four.
    network = Mlp() if is_thorough else Mlp(members=2)
    forest = ExtraTrees(trees=80, column_share=0.2 if is_wide else 0.7)
    offers: dict[str, tuple[Candidate, bool]] = {
        "ridge": (Ridge(), True),
        "ridge (pieces)": (Ridge(pieces=6), has_gp),
        "pls": (Pls(), is_wide or is_thorough),
        "gp": (Gp(), has_gp),
        "gp (pieces)": (Gp(pieces=5, length_spread=0.7), has_gp and not is_quick),
        "gp (axes)": (Gp(axes=40, warp=False), has_axes),
        "svr": (Svr(), has_svr),
        "extra_trees": (forest, not is_quick and rows * columns <= 500_000),
        "lightgbm": (LightGbm(), True),
        "xgboost": (XgBoost(), is_thorough or (selected and not is_quick)),
        "catboost": (CatBoost(), not is_quick),
        "mlp": (network, has_network and (rows >= ROWS_FOR_NETWORK or is_thorough)),
    }
    chosen: dict[str, Learner] = {
        name: sized(offer, data, effort) for name, (offer, is_wanted) in offers.items() if is_wanted
    }
    if is_wide:
        few = data.select(data.inputs.names[:SELECTED_COLUMNS])
        names = ("ridge (pieces)", "gp", "lightgbm")
        members: dict[str, Learner] = {name: sized(offers[name][0], few, effort) for name in names}
        # Here only the error counts, so there is no reason to pay for fewer columns.
        chosen["selection"] = Selecting(Portfolio(members), Selector(tolerance=0.2))
    return chosen


def _moves_together(data: Dataset) -> bool:
    """Whether the numbers are so correlated that they are worth under half as many free ones."""
    numbers = data.inputs.of_kind("number")
    if not FEWEST_FOR_AXES <= len(numbers) <= WIDE:
        return len(numbers) > WIDE
    links = pd.DataFrame(data.sample(1_000, 0).inputs.select(numbers).dense()).corr()
    return bool((links**2).sum().mean() > 2)


def sized(
    candidate: Candidate, data: Dataset, effort: Effort, ingredients: Any = None
) -> Candidate:
    """The candidate with the settings that trade time for accuracy set for this effort."""
    pace = {"quick": 2.0, "standard": 1.0, "thorough": 0.5}[effort]
    if isinstance(candidate, Booster):
        pace *= 2.0 if len(data) > LONG else 1.0
        rate, rounds = candidate.learning_rate * pace, candidate.most_rounds / pace
        return replace(candidate, learning_rate=rate, most_rounds=round(rounds))
    if isinstance(candidate, Gp):
        search, exact = candidate.search_rows / pace**0.7, candidate.exact_rows / pace
        return replace(candidate, search_rows=round(search), exact_rows=round(exact))
    if isinstance(candidate, Averaged):
        return replace(candidate, trees=round(candidate.trees / pace))
    if ingredients is not None and hasattr(candidate, "ingredients"):
        return replace(candidate, ingredients=ingredients)  # type: ignore[call-arg]
    return candidate
