"""Support vector regression with a Gaussian kernel."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from tabgauge.core.dataset import Dataset
from tabgauge.models.candidate import Algorithm, Arrays, Function
from tabgauge.models.encoding import Takes
from tabgauge.models.kernels import Bumps


@dataclass(frozen=True)
class Svr(Algorithm):
    name: ClassVar = "svr"
    space: ClassVar = {
        "c": (0.3, 1.0, 3.0, 10.0, 30.0),
        "gamma": (0.03, 0.1, 0.3, 1.0, 3.0),
        "epsilon": (0.03, 0.1, 0.3),
        "warp": (False, True),
    }

    c: PositiveFloat = 3.0
    gamma: PositiveFloat = 0.5
    """Relative to the total variance of the columns."""
    epsilon: NonNegativeFloat = 0.1
    """In standard deviations of the target."""
    warp: bool = True
    most_rows: PositiveInt = 5_000

    @property
    def takes(self) -> Takes:
        return Takes(one_hot=4, warp=self.warp)

    def learn(self, train: Arrays, seed: int) -> Function:
        from sklearn.svm import SVR

        rows = np.sort(np.random.default_rng(seed).permutation(len(train.y))[: self.most_rows])
        inverse_length = np.sqrt(self.gamma / max(train.x.var(axis=0).sum(), 1e-12))
        # Without a seed of its own, the library would draw one from the global random state.
        fitted = SVR(C=self.c, gamma=1.0, epsilon=self.epsilon)
        fitted.random_state = seed
        fitted.fit(train.x[rows] * inverse_length, train.y[rows], train.weight[rows])
        return Bumps(
            "gaussian",
            np.full(train.x.shape[1], inverse_length),
            fitted.support_vectors_,
            fitted.dual_coef_[0].copy(),
            float(fitted.intercept_[0]),
        )

    def cost(self, train: Dataset) -> float:
        rows = min(len(train), self.most_rows)
        return 0.005 + 1e-9 * rows**2 * (30 + min(len(train.inputs.names), 300))
