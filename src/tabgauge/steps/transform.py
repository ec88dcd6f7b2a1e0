"""Learn the logarithm of the target, and predict in the target's units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset, held_out
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Forecast, Learner, Model, Rehearsal, Wrapper
from tabgauge.core.splitting import Fold
from tabgauge.core.stored import find_all


def wants_log(target: Floats) -> bool:
    """Whether the target is positive, skewed, and spans orders of magnitude."""
    if target.min() <= 0 or np.ptp(target) == 0:
        return False
    low, high = np.quantile(target, [0.01, 0.99])
    return bool(high > 30 * low and skew(target) > 1 and abs(skew(np.log(target))) < skew(target))


def skew(values: Floats) -> float:
    return float(np.mean(((values - values.mean()) / values.std()) ** 3))


def grow(logs: Floats) -> Floats:
    return np.exp(np.clip(logs, -700, 700))


@dataclass(frozen=True, eq=False)
class Exponential(Wrapper):
    factor: float

    def predict(self, inputs: Inputs) -> Floats:
        return self.factor * grow(self.inner.predict(inputs))

    def forecast(self, inputs: Inputs) -> Forecast:
        return self.inner.forecast(inputs).mapped(lambda logs: self.factor * grow(logs))


def exponential_around(part: Model, whole: Model) -> Exponential | None:
    """What turns this part's logarithms back. Members of one blend may learn on different scales."""
    wrappers = find_all(whole, Exponential)
    return next((w for w in wrappers if any(m is part for m in find_all(w, Model))), None)


@dataclass(frozen=True)
class LogTarget(Learner):
    learner: Learner
    factor: float | None = 1.0
    """1 predicts the median. None learns the factor that turns it into the mean."""

    def fit(self, train: Dataset, context: Context) -> Model:
        return Exponential(self.learner.fit(_logged(train), context), self.factor or 1.0)

    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> Rehearsal:
        inner = self.learner.rehearse(_logged(train), folds, context)
        at = held_out(folds)
        medians = grow(inner.forecast.value)
        factor = self.factor or float(
            train.target[at] @ train.weight[at] / (medians @ train.weight[at])
        )
        forecast = inner.forecast.mapped(lambda logs: factor * grow(logs))
        return inner.wrapped(lambda learner: LogTarget(learner, factor), forecast)

    def cost(self, train: Dataset) -> float:
        return self.learner.cost(train)


@dataclass(frozen=True)
class LogIfSkewed(LogTarget):
    """For a target too mild for `wants_log`, whose causes may still multiply rather than add."""

    def suits(self, train: Dataset) -> bool:
        target = train.target
        if target.min() <= 0 or target.max() < 1.2 * target.min():
            return False
        return abs(skew(np.log(target))) < skew(target)


def _logged(train: Dataset) -> Dataset:
    return replace(train, target=np.log(train.target))
