"""Keep predictions between ends that follow from the training targets."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset, fold_numbers
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Forecast, Learner, Model, Rehearsal, Wrapper
from tabgauge.core.splitting import Fold

FEWEST_AT_BOUND, SHARE_AT_BOUND = 5, 0.02


@dataclass(frozen=True, eq=False)
class Clipped(Wrapper):
    least: float
    most: float

    def predict(self, inputs: Inputs) -> Floats:
        return np.clip(self.inner.predict(inputs), self.least, self.most)

    def forecast(self, inputs: Inputs) -> Forecast:
        forecast = self.inner.forecast(inputs)
        return replace(forecast, value=np.clip(forecast.value, self.least, self.most))


@dataclass(frozen=True, eq=False)
class Limited(Clipped):
    """Its intervals stop at the ends too."""

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.inner.limits
        return max(low, self.least), min(high, self.most)


@dataclass(frozen=True)
class Clipping(Learner):
    learner: Learner

    @abstractmethod
    def ends(self, target: Floats) -> tuple[float, float]: ...

    def clipped(self, model: Model, least: float, most: float) -> Model:
        return Clipped(model, least, most)

    def fit(self, train: Dataset, context: Context) -> Model:
        return self.clipped(self.learner.fit(train, context), *self.ends(train.target))

    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> Rehearsal:
        inner = self.learner.rehearse(train, folds, context)
        ends = np.array([self.ends(train.target[fold.train]) for fold in folds])
        value = np.clip(inner.forecast.value, *ends[fold_numbers(folds)].T)
        return inner.wrapped(type(self), replace(inner.forecast, value=value))

    def suits(self, train: Dataset) -> bool:
        return self.learner.suits(train)

    def cost(self, train: Dataset) -> float:
        return self.learner.cost(train)


@dataclass(frozen=True)
class KeptPositive(Clipping):
    """For a plain member of a blend whose errors are ratios: zero or less has no logarithm."""

    def ends(self, target: Floats) -> tuple[float, float]:
        return float(target.min()), np.inf


@dataclass(frozen=True)
class Capped(Clipping):
    """For a logged member of a plain blend, where one exploding member would outweigh the rest."""

    def ends(self, target: Floats) -> tuple[float, float]:
        return -np.inf, 2 * float(target.max())


@dataclass(frozen=True)
class NaturallyBounded(Clipping):
    """Targets that pile up at 0, or at 1 or 100, and never pass it, cannot pass it."""

    def ends(self, target: Floats) -> tuple[float, float]:
        def is_pile(value: float) -> bool:
            return bool(
                np.sum(target == value) >= max(FEWEST_AT_BOUND, SHARE_AT_BOUND * len(target))
            )

        least, most = float(target.min()), float(target.max())
        return (
            least if least == 0 and is_pile(least) else -np.inf,
            most if most in (1, 100) and is_pile(most) else np.inf,
        )

    def clipped(self, model: Model, least: float, most: float) -> Model:
        # Clipping hides a blend's members from the exact explanations, so it is not done idly.
        return Limited(model, least, most) if np.isfinite([least, most]).any() else model
