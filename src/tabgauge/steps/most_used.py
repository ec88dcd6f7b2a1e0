"""Learn from the most used ingredients only, counted on the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Inputs
from tabgauge.core.learner import Learner, Model, Rehearsal
from tabgauge.core.splitting import Fold


def most_used(inputs: Inputs, count: int) -> tuple[str, ...]:
    """Every column that is not an amount, and the `count` ingredients in the most rows."""
    is_amount = np.array(inputs.kinds) == "amount"
    amounts = np.flatnonzero(is_amount)
    kept = ~is_amount
    kept[amounts[np.argsort(-inputs.usage()[amounts], kind="stable")[:count]]] = True
    return tuple(inputs.names[at] for at in np.flatnonzero(kept))


@dataclass(frozen=True)
class MostUsed(Learner):
    learner: Learner
    count: int

    def fit(self, train: Dataset, context: Context) -> Model:
        return self.learner.fit(self._narrowed(train), context)

    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> Rehearsal:
        def columns(fold: Fold) -> tuple[str, ...]:
            return most_used(train.sides(fold)[0].inputs, self.count)

        narrowed = [replace(fold, columns=columns(fold)) for fold in folds]
        inner = self.learner.rehearse(train, narrowed, context)
        return inner.wrapped(partial(MostUsed, count=self.count), inner.forecast)

    def cost(self, train: Dataset) -> float:
        return self.learner.cost(self._narrowed(train))

    def _narrowed(self, train: Dataset) -> Dataset:
        return train.select(most_used(train.inputs, self.count))
