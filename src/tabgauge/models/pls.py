"""Partial least squares: a few directions through many correlated columns."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from pydantic import PositiveInt

from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats
from tabgauge.models.candidate import Arrays, Function, Linear, Path, Stepwise, linear_path
from tabgauge.models.encoding import Takes

MOST_COMPONENTS = 20


@dataclass(frozen=True)
class Pls(Stepwise):
    name: ClassVar = "pls"
    space: ClassVar = {"warp": (False, True)}

    components: PositiveInt | None = None
    warp: bool = False

    @property
    def takes(self) -> Takes:
        return Takes(one_hot=40, warp=self.warp)

    @property
    def is_set(self) -> bool:
        return self.components is not None

    def learn(self, train: Arrays, seed: int) -> Function:
        slopes, intercepts = _solve(train, self.components or MOST_COMPONENTS)
        return Linear(slopes[:, -1].copy(), float(intercepts[-1]))

    def path(self, train: Arrays, unseen: Arrays, seed: int) -> Path:
        return linear_path(*_solve(train, MOST_COMPONENTS), unseen)

    def stopped_at(self, step: int, growth: float) -> Self:
        return replace(self, components=step + 1)

    def cost(self, train: Dataset) -> float:
        return 0.01 + 4e-7 * train.inputs.values.size


def _solve(train: Arrays, most: int) -> tuple[Floats, Floats]:
    """Slopes and intercepts with 1, 2, ... components."""
    from sklearn.cross_decomposition import PLSRegression

    centre = np.average(train.x, axis=0, weights=train.weight)
    root = np.sqrt(train.weight)
    x, y = (train.x - centre) * root[:, None], train.y * root
    count = min(most, int(np.linalg.matrix_rank(x[:2000])))
    if count == 0 or np.abs(x.T @ y).max() < 1e-9:
        return np.zeros((x.shape[1], 1)), np.zeros(1)
    # The library takes no weights. Mirrored rows have mean 0, so it leaves the weighted ones be.
    fitted = PLSRegression(count, scale=False).fit(np.vstack([x, -x]), np.r_[y, -y])
    slopes = np.cumsum(fitted.x_rotations_ * fitted.y_loadings_, axis=1)
    return slopes, -centre @ slopes
