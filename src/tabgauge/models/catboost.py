"""Gradient boosting by CatBoost, whose trees ask one question per level."""

import json
import pathlib
import tempfile
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import NonNegativeFloat

from tabgauge.core.dataset import Dataset
from tabgauge.models.boosting import Booster
from tabgauge.models.candidate import Arrays, Path
from tabgauge.models.forests import Share
from tabgauge.models.trees import Tree, Trees


@dataclass(frozen=True)
class CatBoost(Booster):
    name: ClassVar = "catboost"
    # Symmetric trees have no smallest leaf.
    space: ClassVar = {key: values for key, values in Booster.space.items() if key != "min_leaf"}

    learning_rate: Share = 0.07
    l2: NonNegativeFloat = 3.0

    def parameters(self, seed: int) -> dict[str, Any]:
        return {
            "iterations": self.rounds,
            "learning_rate": self.learning_rate,
            "depth": self.depth,
            "rsm": self.column_share,
            "bootstrap_type": "Bernoulli",
            "subsample": self.row_share,
            "l2_leaf_reg": self.l2,
            "border_count": self.bins,
            "boosting_type": "Plain",
            "random_seed": seed,
            "thread_count": 1,
            "logging_level": "Silent",
            "allow_writing_files": False,
        }

    def grow(self, train: Arrays, seed: int) -> Trees:
        return Trees.of(*read_trees(self._train(train, seed)))

    def watch(self, train: Arrays, unseen: Arrays, seed: int) -> Path:
        watched = _pool(unseen)
        booster = self._train(
            train, seed, eval_set=watched, early_stopping_rounds=self.patience, use_best_model=False
        )
        return Path(
            np.square(booster.evals_result_["validation"]["RMSE"]),
            lambda step: booster.predict(watched, ntree_end=step + 1, thread_count=1),
        )

    def cost(self, train: Dataset) -> float:
        return 2 * super().cost(train)

    def _train(self, train: Arrays, seed: int, **watching: Any) -> Any:
        import catboost

        parameters = self.parameters(seed)
        if len(train.y) < 50:
            # The library refuses to sample from so few rows.
            parameters["subsample"] = 1.0
        return catboost.CatBoostRegressor(**parameters).fit(_pool(train), **watching)


def _pool(rows: Arrays) -> Any:
    import catboost

    return catboost.Pool(rows.x, rows.y, weight=rows.weight, thread_count=1)


def read_trees(booster: Any) -> tuple[list[Tree], float]:
    with tempfile.TemporaryDirectory() as folder:
        file = pathlib.Path(folder, "model.json")
        booster.save_model(str(file), format="json")
        saved = json.loads(file.read_bytes())
    return [_read_tree(tree) for tree in saved["oblivious_trees"]], saved["scale_and_bias"][1][0]


def _read_tree(tree: dict[str, Any]) -> Tree:
    """Unfold the levels into a full tree. The last split is the highest bit of a leaf's number."""
    levels = (tree["splits"] or [])[::-1]
    leaves = np.array(tree["leaf_values"])
    per_level = 2 ** np.arange(len(levels) + 1)
    node = np.arange(2 * len(leaves) - 1)
    left = np.where(node < len(leaves) - 1, 2 * node + 1, -1)
    return Tree(
        left,
        left + 1,
        np.repeat([*(level["float_feature_index"] for level in levels), 0], per_level),
        np.repeat([*(level["border"] for level in levels), 0.0], per_level),
        # CatBoost takes a gap as lower than any value.
        np.zeros(len(node), dtype=bool),
        np.concatenate([np.zeros(len(leaves) - 1), leaves]),
    )
