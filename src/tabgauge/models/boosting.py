"""What the three boosters share: their settings, and defaults that follow a table's shape."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from tabgauge.core.dataset import Dataset
from tabgauge.models.candidate import Arrays, Function, Path, Stepwise
from tabgauge.models.encoding import Takes
from tabgauge.models.forests import Share
from tabgauge.models.trees import Trees

WIDE = 100


@dataclass(frozen=True)
class Booster(Stepwise):
    """A setting left at None follows the shape of the table."""

    space: ClassVar = {
        "depth": (2, 3, 4, 5, 6, 8),
        "min_leaf": (2, 5, 10, 20),
        "column_share": (0.2, 0.35, 0.5, 0.8, 1.0),
        "row_share": (0.6, 0.8, 1.0),
        "l2": (0.1, 1.0, 3.0, 10.0, 30.0),
    }

    rounds: PositiveInt | None = None
    """None stops early, on the inner folds."""
    most_rounds: PositiveInt = 1_500
    learning_rate: Share = 0.05
    depth: Annotated[int, Field(ge=1, le=12)] | None = None
    min_leaf: PositiveInt | None = None
    column_share: Share | None = None
    row_share: Share = 0.8
    l2: NonNegativeFloat = 1.0
    bins: Annotated[int, Field(ge=2, le=255)] | None = None

    @property
    def takes(self) -> Takes:
        return Takes(gaps=True)

    @property
    def is_set(self) -> bool:
        return self.rounds is not None

    @property
    def patience(self) -> int:
        return max(round(2.5 / self.learning_rate), 20)

    @abstractmethod
    def grow(self, train: Arrays, seed: int) -> Trees:
        """Grow `rounds` trees."""

    @abstractmethod
    def watch(self, train: Arrays, unseen: Arrays, seed: int) -> Path:
        """Grow until `patience` rounds bring no gain on the unseen rows. A step is a round."""

    def for_shape(self, rows: int, columns: int) -> Self:
        """The libraries' own defaults waste most of their time on wide, short tables."""
        wide_and_short = columns > WIDE and rows < 2_000
        # With many rows per column there is little to overfit, and a tree that lacks one of two
        # interacting columns cannot find their effect.
        column_share = max(2 / np.sqrt(columns), np.sqrt(rows / columns) / 70)
        return replace(
            self,
            rounds=self.rounds or self.most_rounds,
            depth=self.depth
            or (4 if rows < 600 else 5 if rows < 4_000 else 7 if rows < 1e5 else 9),
            min_leaf=self.min_leaf or int(np.clip(rows // 60, 2, 10 if rows < 1e5 else 50)),
            column_share=self.column_share or float(np.clip(column_share, 0.15, 0.7)),
            bins=self.bins or (31 if wide_and_short else 63 if rows < 600 else 254),
        )

    def learn(self, train: Arrays, seed: int) -> Function:
        return self.for_shape(*train.x.shape).grow(train, seed)

    def path(self, train: Arrays, unseen: Arrays, seed: int) -> Path:
        return self.for_shape(*train.x.shape).watch(train, unseen, seed)

    def stopped_at(self, step: int, growth: float) -> Self:
        return replace(self, rounds=round((step + 1) * np.sqrt(growth)))

    def cost(self, train: Dataset) -> float:
        return (self.rounds or self.most_rounds / 3) * (2e-4 + 6e-9 * train.inputs.values.size)
