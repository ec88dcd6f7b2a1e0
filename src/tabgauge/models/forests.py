"""A decision tree, a random forest and extra trees, grown by scikit-learn."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from tabgauge.core.dataset import Dataset
from tabgauge.models.candidate import Algorithm, Arrays, Function
from tabgauge.models.encoding import Takes
from tabgauge.models.trees import Tree, Trees

Share = Annotated[float, Field(gt=0, le=1)]

# These bound a forest's size and time on long tables.
MOST_ROWS_PER_TREE = 30_000
MOST_LEAVES = 3_000


@dataclass(frozen=True)
class DecisionTree(Algorithm):
    name: ClassVar = "tree"
    space: ClassVar = {"depth": (3, 4, 6, 8, 12, 20), "min_leaf": (1, 3, 5, 10, 20)}

    depth: PositiveInt = 8
    min_leaf: PositiveInt = 5

    @property
    def takes(self) -> Takes:
        return Takes(gaps=True)

    def learn(self, train: Arrays, seed: int) -> Function:
        from sklearn.tree import DecisionTreeRegressor

        fitted = DecisionTreeRegressor(
            max_depth=self.depth, min_samples_leaf=self.min_leaf, random_state=seed
        ).fit(train.x, train.y, train.weight)
        return from_sklearn([fitted])

    def cost(self, train: Dataset) -> float:
        return 0.003 + 1e-6 * train.inputs.values.size


@dataclass(frozen=True)
class Averaged(Algorithm):
    """The mean of many randomised trees."""

    space: ClassVar = {"column_share": (0.1, 0.2, 0.33, 0.5, 0.7, 1.0), "min_leaf": (1, 2, 3, 5)}

    trees: PositiveInt = 150
    column_share: Share = 0.5
    min_leaf: PositiveInt = 1

    @property
    def takes(self) -> Takes:
        return Takes(gaps=True)

    @abstractmethod
    def estimator(self, sampled: bool) -> Any: ...

    def learn(self, train: Arrays, seed: int) -> Function:
        rows = min(len(train.y), MOST_ROWS_PER_TREE)
        sampled = rows < len(train.y)
        estimator = self.estimator(sampled).set_params(
            n_estimators=self.trees,
            max_features=self.column_share,
            min_samples_leaf=max(self.min_leaf, rows // MOST_LEAVES),
            max_samples=rows if sampled else None,
            random_state=seed,
        )
        return from_sklearn(estimator.fit(train.x, train.y, train.weight).estimators_)

    def cost(self, train: Dataset) -> float:
        cells = min(len(train), MOST_ROWS_PER_TREE) * min(len(train.inputs.names), 300)
        return self.trees * (4e-4 + 1.5e-7 * cells * self.column_share)


@dataclass(frozen=True)
class Forest(Averaged):
    name: ClassVar = "forest"

    def estimator(self, sampled: bool) -> Any:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor()


@dataclass(frozen=True)
class ExtraTrees(Averaged):
    name: ClassVar = "extra_trees"

    column_share: Share = 0.7

    def estimator(self, sampled: bool) -> Any:
        from sklearn.ensemble import ExtraTreesRegressor

        return ExtraTreesRegressor(bootstrap=sampled)


def from_sklearn(estimators: list[Any]) -> Trees:
    """The mean of these fitted trees."""
    return Trees.of(
        [
            Tree(
                tree.children_left,
                tree.children_right,
                tree.feature,
                tree.threshold,
                ~np.asarray(tree.missing_go_to_left, dtype=bool),
                tree.value[:, 0, 0] / len(estimators),
            )
            for tree in (estimator.tree_ for estimator in estimators)
        ]
    )
