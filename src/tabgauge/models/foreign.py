"""Any scikit-learn regressor as a candidate. It works in memory, and cannot be saved."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats
from tabgauge.models.candidate import Algorithm, Arrays, Function
from tabgauge.models.encoding import Takes


@dataclass(frozen=True, eq=False)
class Foreign(Algorithm):
    """The estimator gets standardised numbers with no gaps, and a standardised target."""

    estimator: Any

    # The inherited comparison sees no field, so it would take any two estimators for one.
    __eq__, __hash__ = object.__eq__, object.__hash__

    @property
    def takes(self) -> Takes:
        return Takes(one_hot=40)

    def learn(self, train: Arrays, seed: int) -> Function:
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        estimator = clone(self.estimator)
        unseeded = {
            key: seed
            for key, value in estimator.get_params().items()
            if key.endswith("random_state") and value is None
        }
        estimator.set_params(**unseeded)
        if np.ptp(train.weight) == 0:
            return ForeignFunction(estimator.fit(train.x, train.y))
        if not has_fit_parameter(estimator, "sample_weight"):
            raise InputError(f"{type(estimator).__name__} takes no row weights.")
        return ForeignFunction(estimator.fit(train.x, train.y, sample_weight=train.weight))


@dataclass(frozen=True, eq=False)
class ForeignFunction(Function):
    estimator: Any

    def __call__(self, x: Floats) -> Floats:
        return np.ravel(self.estimator.predict(x)) if len(x) else np.empty(0)
