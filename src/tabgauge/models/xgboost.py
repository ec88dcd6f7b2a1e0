"""Gradient boosting by XGBoost."""

import json
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tabgauge.models.boosting import Booster
from tabgauge.models.candidate import Arrays, Path
from tabgauge.models.trees import Tree, Trees


@dataclass(frozen=True)
class XgBoost(Booster):
    name: ClassVar = "xgboost"

    def parameters(self, seed: int) -> dict[str, Any]:
        return {
            "learning_rate": self.learning_rate,
            "max_depth": self.depth,
            "min_child_weight": self.min_leaf,
            "colsample_bytree": self.column_share,
            "subsample": self.row_share,
            "reg_lambda": self.l2,
            "max_bin": self.bins,
            "base_score": 0.0,
            "seed": seed,
            "nthread": 1,
            "verbosity": 0,
        }

    def grow(self, train: Arrays, seed: int) -> Trees:
        return Trees.of(read_trees(self._train(train, seed)))

    def watch(self, train: Arrays, unseen: Arrays, seed: int) -> Path:
        watched = _matrix(unseen)
        history: dict[str, Any] = {}
        booster = self._train(
            train,
            seed,
            evals=[(watched, "unseen")],
            early_stopping_rounds=self.patience,
            evals_result=history,
        )
        return Path(
            np.square(history["unseen"]["rmse"]),
            lambda step: booster.predict(watched, iteration_range=(0, step + 1)),
        )

    def _train(self, train: Arrays, seed: int, **watching: Any) -> Any:
        import xgboost

        rounds = self.rounds or self.most_rounds
        return xgboost.train(
            self.parameters(seed), _matrix(train), rounds, verbose_eval=False, **watching
        )


def _matrix(rows: Arrays) -> Any:
    import xgboost

    return xgboost.DMatrix(rows.x, rows.y, weight=rows.weight, nthread=1)


def read_trees(booster: Any) -> list[Tree]:
    saved = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    return [_read_tree(tree) for tree in saved["trees"]]


def _read_tree(tree: dict[str, Any]) -> Tree:
    # A leaf keeps its value where a split keeps its condition, which is `x < condition`.
    conditions = np.array(tree["split_conditions"], dtype=np.float32)
    return Tree(
        np.array(tree["left_children"]),
        np.array(tree["right_children"]),
        np.array(tree["split_indices"]),
        np.nextafter(conditions, np.float32(-np.inf)),
        np.array(tree["default_left"]) == 0,
        conditions,
    )
