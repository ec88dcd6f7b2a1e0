"""Gradient boosting by LightGBM."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tabgauge.models.boosting import Booster
from tabgauge.models.candidate import Arrays, Path
from tabgauge.models.encoding import Takes
from tabgauge.models.trees import Tree, Trees

DEFAULT_LEFT, MISSING_IS_NAN = 0b0010, 0b1000


@dataclass(frozen=True)
class LightGbm(Booster):
    name: ClassVar = "lightgbm"

    random_splits: bool = False
    """Try one random threshold per column, which smooths the fit."""

    @property
    def takes(self) -> Takes:
        return Takes(gaps=True, sparse=True)

    def parameters(self, seed: int) -> dict[str, Any]:
        assert self.depth is not None
        return {
            "objective": "l2",
            "num_iterations": self.rounds,
            "learning_rate": self.learning_rate,
            # Leaf-wise trees do best when they may grow unevenly.
            "num_leaves": max(2 ** (self.depth - 1), 3),
            "max_depth": self.depth + 4,
            "min_data_in_leaf": self.min_leaf,
            "min_data_in_bin": 1,
            "feature_fraction": self.column_share,
            "bagging_fraction": self.row_share,
            "bagging_freq": 1,
            "lambda_l2": self.l2,
            "max_bin": self.bins,
            "extra_trees": self.random_splits,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,
            "verbosity": -1,
        }

    def train(self, train: Arrays, seed: int, **extra: Any) -> Any:
        """The library's booster."""
        import lightgbm

        data = lightgbm.Dataset(train.x, train.y, weight=train.weight)
        return lightgbm.train(self.parameters(seed) | extra, data, keep_training_booster=True)

    def grow(self, train: Arrays, seed: int) -> Trees:
        return Trees.of(read_trees(self.train(train, seed)))

    def watch(self, train: Arrays, unseen: Arrays, seed: int, **extra: Any) -> Path:
        import lightgbm

        parameters = self.parameters(seed) | extra
        data = lightgbm.Dataset(train.x, train.y, weight=train.weight, params=parameters)
        booster = lightgbm.Booster(parameters, data)
        watched = data.create_valid(unseen.x, unseen.y, weight=unseen.weight, params=parameters)
        booster.add_valid(watched, "unseen")
        errors: list[float] = []
        best = 0
        # On short tables the library's own loop, with its callbacks, costs as much as the trees.
        while len(errors) < min(parameters["num_iterations"], best + 1 + self.patience):
            booster.update()
            errors.append(booster.eval_valid()[0][2])
            best = len(errors) - 1 if errors[-1] < errors[best] else best

        def predicted(step: int) -> Any:
            return booster.predict(unseen.x, num_iteration=step + 1, num_threads=1)

        return Path(np.array(errors), predicted)


def read_trees(booster: Any) -> list[Tree]:
    """From the text format, which is several times faster to write and read than the JSON one."""
    text = booster.model_to_string(num_iteration=-1).split("end of trees")[0]
    return [_read_tree(block) for block in text.split("\nTree=")[1:]]


def _read_tree(block: str) -> Tree:
    lines = dict(line.split("=") for line in block.splitlines() if "=" in line)
    leaves = np.array(lines["leaf_value"].split(), dtype=np.float64)
    keys = ("left_child", "right_child", "split_feature", "threshold", "decision_type")
    splits = np.array([lines[key].split() for key in keys], dtype=np.float64)
    count = splits.shape[1]
    # The format numbers leaves apart, as -1, -2, ...; here they follow the splits.
    splits[:2] = np.where(splits[:2] < 0, count - 1 - splits[:2], splits[:2])
    nodes = np.concatenate([splits, np.full((len(keys), len(leaves)), -1.0)], axis=1)
    left, right, column, decision = nodes[[0, 1, 2, 4]].astype(np.int64)
    # A column that had no gaps in training reads a gap as zero.
    gap = np.where(decision & MISSING_IS_NAN, (decision & DEFAULT_LEFT) == 0, nodes[3] < 0)
    return Tree(left, right, column, nodes[3], gap, np.concatenate([np.zeros(count), leaves]))
