"""The default candidates and their sizes. They follow a table's shape, never which table it is."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from tabgauge.core.dataset import Dataset
from tabgauge.core.learner import Learner
from tabgauge.models import create
from tabgauge.models.boosting import Booster
from tabgauge.models.candidate import Candidate
from tabgauge.models.forests import Averaged
from tabgauge.models.gp import Gp
from tabgauge.steps.portfolio import Portfolio
from tabgauge.steps.select import Selecting

Effort = Literal["quick", "standard", "thorough"]

SELECTED_COLUMNS = 10
"""The width assumed, for sizing, of a table after selection."""
WIDE = 100
LONG = 100_000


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
    wanted = {
        "ridge": True,
        "pls": is_wide or effort == "thorough",
        "gp": not is_wide and rows <= LONG,
        "svr": effort != "quick" and not is_wide and rows <= 2_000,
        "extra_trees": effort != "quick" and rows * columns <= 100_000,
        "lightgbm": True,
        "xgboost": effort == "thorough" or (selected and effort != "quick"),
        "catboost": effort != "quick",
    }
    chosen: dict[str, Learner] = {
        name: sized(create(name), data, effort) for name, is_wanted in wanted.items() if is_wanted
    }
    if is_wide:
        few = data.select(data.inputs.names[:SELECTED_COLUMNS])
        members = {name: sized(create(name), few, effort) for name in ("ridge", "gp", "lightgbm")}
        chosen["selection"] = Selecting(Portfolio(dict(members)))
    return chosen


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
