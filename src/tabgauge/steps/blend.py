"""A weighted mean of models, and the weights that suit a set of held-out predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabgauge.core.context import Context, Failure, Task
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Forecast, Learner, Model

Weights = dict[str, float]

# A prior on the weights with a deviation of 0.3, which the data outweighs as the rows grow.
SHRINKAGE = 11.0
SMALLEST_WEIGHT = 0.04
FAR_MISS = 1.5


@dataclass(frozen=True, eq=False)
class Blend(Model):
    members: dict[str, Model]
    lineups: dict[str, Weights]
    """Each way of using the members that was in the running, such as one alone."""
    winner: str
    settings: dict[str, Learner]
    """What each member's search and early stopping settled on."""
    failures: dict[str, str]

    @property
    def weights(self) -> Weights:
        return self.lineups[self.winner]

    @cached_property
    def features(self) -> tuple[str, ...]:
        return tuple(sorted({f for name in self.weights for f in self.members[name].features}))

    @property
    def limits(self) -> tuple[float, float]:
        lows, highs = zip(*(self.members[name].limits for name in self.weights), strict=True)
        return min(lows), max(highs)

    def predict(self, inputs: Inputs) -> Floats:
        return np.sum(
            [w * self.members[n].predict(inputs) for n, w in self.weights.items()], axis=0
        )

    def forecast(self, inputs: Inputs) -> Forecast:
        forecasts = [self.members[name].forecast(inputs) for name in self.weights]
        return combine(forecasts, np.array(list(self.weights.values())))

    def rivals(self) -> dict[str, Model]:
        return {
            name: Blend(self.members, {name: w}, name, {}, {}) for name, w in self.lineups.items()
        }


@dataclass(frozen=True, eq=False)
class SettledBlend(Learner):
    members: dict[str, Learner]
    lineups: dict[str, Weights]
    winner: str
    failures: dict[str, str]

    def fit(self, train: Dataset, context: Context) -> Model:
        lineups = self.lineups if context.compare else {self.winner: self.lineups[self.winner]}
        needed = {name: self.members[name] for weights in lineups.values() for name in weights}
        # Where the search kept the defaults, two names stand for one learner.
        distinct = list(dict.fromkeys(needed.values()))
        results = context.attempt([Task(each.fit, train, each.cost(train)) for each in distinct])
        fitted = {name: results[distinct.index(learner)] for name, learner in needed.items()}
        models = {name: model for name, model in fitted.items() if isinstance(model, Model)}
        failed = {name: result for name, result in fitted.items() if isinstance(result, Failure)}

        surviving = {name: w for name, w in lineups[self.winner].items() if name in models}
        if not surviving:
            raise failed[next(iter(lineups[self.winner]))].error()
        whole = {name: w for name, w in lineups.items() if w.keys() <= models.keys()}
        whole[self.winner] = {name: w / sum(surviving.values()) for name, w in surviving.items()}
        failures = self.failures | {name: failure.message for name, failure in failed.items()}
        return Blend(models, whole, self.winner, {name: needed[name] for name in models}, failures)


def combine(forecasts: list[Forecast], weights: Floats) -> Forecast:
    """The weighted mean, with the members' disagreement as its doubt."""
    if np.count_nonzero(weights) == 1:
        return forecasts[int(np.argmax(weights))]
    values = np.array([forecast.value for forecast in forecasts])
    mean = (weights[:, None] * values).sum(axis=0)
    return Forecast(mean, np.sqrt(np.mean((values[weights > 0] - mean) ** 2, axis=0)))


def blend_weights(misses: Floats, row_weight: Floats, absolute: bool) -> Floats:
    """Weights that sum to 1 and lower the error, from the members' misses (rows, members)."""
    # A row that nearly every member misses by far is a faulty target, and says little of them.
    shared = np.quantile(np.abs(misses), 0.25, axis=1, method="lower")
    far = FAR_MISS * np.average(shared, weights=row_weight) + 1e-300
    return _weights(misses, row_weight / np.maximum(shared / far, 1), absolute)


def _weights(misses: Floats, row_weight: Floats, absolute: bool) -> Floats:
    weights = _least_squares_weights(misses, row_weight)
    for _ in range(10 if absolute else 0):
        size = np.abs(misses @ weights)
        weights = _least_squares_weights(misses, row_weight / (size + 0.1 * size.mean() + 1e-300))
    # Each member costs time at every prediction, so one with a token weight is dropped.
    kept = weights >= min(SMALLEST_WEIGHT, weights.max())
    if kept.all():
        return weights
    weights[~kept], weights[kept] = 0.0, _weights(misses[:, kept], row_weight, absolute)
    return weights


def _least_squares_weights(misses: Floats, row_weight: Floats) -> Floats:
    from scipy.optimize import nnls

    products = misses.T @ (misses * (row_weight / row_weight.sum())[:, None])
    best = products.diagonal().min()
    if best <= 1e-12 * products.diagonal().max():
        return np.eye(len(products))[np.argmin(products.diagonal())]
    # A few large misses carry most of a squared error, so they set how many rows it is worth.
    squares = row_weight * misses[:, np.argmin(products.diagonal())] ** 2
    rows_worth = min(3 / ((squares / squares.sum()) ** 2).sum(), len(misses))
    root = np.linalg.cholesky(products / best + SHRINKAGE / rows_worth * np.eye(len(products))).T
    # Minimising w'Qw + (sum(w) - 1)² and rescaling gives the minimum of w'Qw on the simplex.
    weights = nnls(np.vstack([root, np.ones(len(root))]), np.r_[np.zeros(len(root)), 1.0])[0]
    return np.asarray(weights / weights.sum())
