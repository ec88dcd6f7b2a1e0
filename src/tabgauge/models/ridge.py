"""Linear regression with a squared penalty."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats
from tabgauge.models.candidate import Arrays, Function, Linear, Path, Stepwise, linear_path
from tabgauge.models.encoding import Takes

PENALTIES = np.logspace(5, -4, 19)
ROWS_PER_CHUNK = 4_000


@dataclass(frozen=True)
class Ridge(Stepwise):
    name: ClassVar = "ridge"
    space: ClassVar = {"warp": (False, True)}

    penalty: PositiveFloat | None = None
    warp: bool = False
    pieces: PositiveInt = 1
    """Above 1, each column's effect is a line that bends between this many pieces."""

    @property
    def takes(self) -> Takes:
        return Takes(one_hot=40, warp=self.warp, sparse=True, pieces=self.pieces)

    @property
    def is_set(self) -> bool:
        return self.penalty is not None

    def learn(self, train: Arrays, seed: int) -> Function:
        slopes, intercepts = _solve(train, np.array([self.penalty]))
        return Linear(slopes[:, 0], float(intercepts[0]))

    def path(self, train: Arrays, unseen: Arrays, seed: int) -> Path:
        # The iterative solver for sparse rows crawls when there is hardly a penalty.
        count = len(PENALTIES) if isinstance(train.x, np.ndarray) else -4
        return linear_path(*_solve(train, PENALTIES[:count]), unseen)

    def stopped_at(self, step: int, growth: float) -> Self:
        return replace(self, penalty=float(PENALTIES[step]))

    def cost(self, train: Dataset) -> float:
        return 0.005 + 2e-7 * self.pieces * train.inputs.values.size


def _solve(train: Arrays, penalties: Floats) -> tuple[Floats, Floats]:
    from sklearn import linear_model

    if isinstance(train.x, np.ndarray) and len(train.y) > max(ROWS_PER_CHUNK, 4 * train.x.shape[1]):
        train = _condensed(train)
    # With the target repeated once per penalty, the library shares its Gram matrix between them.
    targets = np.broadcast_to(train.y[:, None], (len(train.y), len(penalties)))
    fitted = linear_model.Ridge(alpha=penalties).fit(train.x, targets, train.weight)
    return fitted.coef_.reshape(len(penalties), -1).T, np.atleast_1d(fitted.intercept_)


def _condensed(train: Arrays) -> Arrays:
    """A few rows with the same weighted moments, since the library copies its rows twice."""
    total = train.weight.sum()
    mean = np.r_[train.weight @ train.x, train.weight @ train.y] / total
    scatter = np.zeros((len(mean), len(mean)))
    for start in range(0, len(train.y), ROWS_PER_CHUNK):
        at = slice(start, start + ROWS_PER_CHUNK)
        rows = (np.column_stack([train.x[at], train.y[at]]) - mean) * train.weight[at, None] ** 0.5
        scatter += rows.T @ rows
    sizes, axes = np.linalg.eigh(scatter)
    steps = (axes * np.sqrt(np.maximum(sizes, 0) * len(mean) / total)).T
    rows = mean + np.vstack([steps, -steps])
    return Arrays(rows[:, :-1], rows[:, -1], np.full(len(rows), total / len(rows)))
