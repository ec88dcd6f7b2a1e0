"""Gradient boosting by XGBoost."""

import json
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tabgauge.models.boosting import Booster, Grown
from tabgauge.models.candidate import Arrays
from tabgauge.models.trees import Tree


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

    def grow(self, train: Arrays, unseen: Arrays | None, seed: int) -> Grown:
        import xgboost

        def matrix(rows: Arrays) -> Any:
            return xgboost.DMatrix(rows.x, rows.y, weight=rows.weight, nthread=1)

        history: dict[str, Any] = {}
        booster = xgboost.train(
            self.parameters(seed),
            matrix(train),
            self.rounds or self.most_rounds,
            evals=[] if unseen is None else [(matrix(unseen), "unseen")],
            early_stopping_rounds=None if unseen is None else self.patience,
            evals_result=history,
            verbose_eval=False,
        )
        errors = np.square(history["unseen"]["rmse"] if history else [])
        return Grown(read_trees(booster), 0.0, errors)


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
