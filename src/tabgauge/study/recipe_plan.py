"""The default candidates for a table with amounts."""

from tabgauge.core.dataset import Dataset
from tabgauge.core.learner import Learner
from tabgauge.models.lightgbm import LightGbm
from tabgauge.models.ridge import Ridge
from tabgauge.tables.recipes import Ingredients


def recipe_candidates(
    data: Dataset, effort: str, ingredients: Ingredients | None = None
) -> dict[str, Learner]:
    return {"ridge": Ridge(warp=True), "lightgbm": LightGbm()}
