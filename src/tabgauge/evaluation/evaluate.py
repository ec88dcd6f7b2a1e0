"""Score a learner on rows that it never saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset, fold_numbers, held_out
from tabgauge.core.inputs import Floats, Inputs, Ints
from tabgauge.core.learner import Forecast, Learner, Model
from tabgauge.core.splitting import Fold
from tabgauge.evaluation.metrics import Error


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each fold's model, and what they say of their held-out rows, fold after fold."""

    data: Dataset
    folds: Sequence[Fold]
    models: Sequence[Model]

    @cached_property
    def scored(self) -> Dataset:
        """The held-out rows, in the order of every array here."""
        return self.data.take(held_out(self.folds))

    @cached_property
    def fold_numbers(self) -> Ints:
        return fold_numbers(self.folds)

    @cached_property
    def forecast(self) -> Forecast:
        return Forecast.join([model.forecast(inputs) for model, inputs in self._unseen()])

    @cached_property
    def rivals(self) -> dict[str, Floats]:
        """The predictions of each candidate that was fitted in every fold."""
        per_fold = [(model.rivals(), inputs) for model, inputs in self._unseen()]
        return {
            name: np.concatenate([rivals[name].predict(inputs) for rivals, inputs in per_fold])
            for name in per_fold[0][0]
            if all(name in rivals for rivals, _ in per_fold)
        }

    def constant(self, metric: Error) -> Floats:
        """The one value that suits each fold's training rows best by this error, as a prediction."""
        target, weight = self.data.target, self.data.weight
        values = [_centre(metric, target[fold.train], weight[fold.train]) for fold in self.folds]
        return np.array(values)[self.fold_numbers]

    def gather(self, ask: Callable[..., np.ndarray]) -> np.ndarray:
        """`ask(model, inputs)` for each fold's held-out rows, joined."""
        return np.concatenate([ask(model, inputs) for model, inputs in self._unseen()])

    def _unseen(self) -> list[tuple[Model, Inputs]]:
        inputs = self.data.inputs
        return [
            (m, inputs.take(fold.test)) for m, fold in zip(self.models, self.folds, strict=True)
        ]


def evaluate(
    learner: Learner, data: Dataset, folds: Sequence[Fold], context: Context, compare: bool = True
) -> Evaluation:
    def fit(fold: Fold, context: Context) -> Model:
        return learner.fit(data.take(fold.train), replace(context, compare=compare))

    return Evaluation(data, folds, context.together([partial(fit, fold) for fold in folds]))


def _centre(metric: Error, target: Floats, weight: Floats) -> float:
    if metric == "mae":
        return float(np.quantile(target, 0.5, weights=weight, method="inverted_cdf"))
    if metric == "rmse_log":
        return float(np.exp(np.average(np.log(target), weights=weight)))
    return float(np.average(target, weights=weight))
