"""Whatever learns from data is a learner, and a learner sees one table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Inputs, Ints
from tabgauge.core.splitting import Fold
from tabgauge.core.stored import Stored


@dataclass(frozen=True, eq=False)
class Forecast(Stored):
    """Predictions, with whatever the model itself knows of their uncertainty."""

    value: Floats
    doubt: Floats | None = None
    """Any measure that rises with the error, such as the disagreement within a blend."""
    band: Floats | None = None
    """Shape (rows, 2): the uncalibrated interval of a quantile or Gaussian head."""

    @staticmethod
    def join(parts: Sequence["Forecast"]) -> "Forecast":
        def joined(arrays: list[Floats | None]) -> Floats | None:
            present = [array for array in arrays if array is not None]
            return np.concatenate(present) if len(present) == len(arrays) else None

        return Forecast(
            np.concatenate([part.value for part in parts]),
            joined([part.doubt for part in parts]),
            joined([part.band for part in parts]),
        )

    def take(self, at: Ints) -> "Forecast":
        doubt, band = (None if part is None else part[at] for part in (self.doubt, self.band))
        return Forecast(self.value[at], doubt, band)

    def mapped(self, rising: Callable[[Floats], Floats]) -> "Forecast":
        """The same forecast on another scale."""
        band = None if self.band is None else rising(self.band)
        return Forecast(rising(self.value), self.doubt, band)


class Model(Stored, ABC):
    """All that was learned, preprocessing included. It finds its columns by name."""

    @property
    @abstractmethod
    def features(self) -> tuple[str, ...]:
        """The columns that it needs."""

    @abstractmethod
    def predict(self, inputs: Inputs) -> Floats: ...

    def forecast(self, inputs: Inputs) -> Forecast:
        return Forecast(self.predict(inputs))

    @property
    def limits(self) -> tuple[float, float]:
        """The range that the target cannot leave."""
        return -np.inf, np.inf

    def rivals(self) -> dict[str, "Model"]:
        """The candidates that it was chosen or blended from, where they were kept."""
        return {}


@dataclass(frozen=True, eq=False)
class Wrapper(Model):
    """A model that adds something to another, and unless overridden predicts as that one does."""

    inner: Model

    @property
    def features(self) -> tuple[str, ...]:
        return self.inner.features

    @property
    def limits(self) -> tuple[float, float]:
        return self.inner.limits

    def predict(self, inputs: Inputs) -> Floats:
        return self.inner.predict(inputs)

    def forecast(self, inputs: Inputs) -> Forecast:
        return self.inner.forecast(inputs)

    def rivals(self) -> dict[str, Model]:
        return {name: replace(self, inner=rival) for name, rival in self.inner.rivals().items()}


class Learner(Stored, ABC):
    """Frozen settings that turn training rows into a model."""

    @abstractmethod
    def fit(self, train: Dataset, context: Context) -> Model: ...

    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> "Rehearsal":
        """Predict each inner fold from the others.

        One rehearsal serves early stopping, tuning, blend weights, intervals and grade cuts. A
        learner that makes such a choice overrides this, and returns itself with the choice made.
        """
        forecasts = []
        for fold in folds:
            seen, unseen = train.sides(fold)
            forecasts.append(self.fit(seen, context).forecast(unseen.inputs))
        return Rehearsal(Forecast.join(forecasts), self)

    def suits(self, train: Dataset) -> bool:
        """Whether a portfolio should try it on these rows."""
        return True

    def cost(self, train: Dataset) -> float:
        """Rough seconds for one fit. It orders tasks and paces the progress bar, nothing else."""
        return 1.0


@dataclass(frozen=True, eq=False)
class Rehearsal(Stored):
    forecast: Forecast
    """For the rows `held_out(folds)`, in that order."""
    settled: Learner
    """What to fit on all the training rows."""
    untuned: Learner | None = None
    """The same with its default settings, where a search was made."""

    def wrapped(self, wrap: Callable[[Learner], Learner], forecast: Forecast) -> "Rehearsal":
        return Rehearsal(forecast, wrap(self.settled), self.untuned and wrap(self.untuned))


class Chooser(Learner):
    """A learner that makes its choices on inner folds, then fits what it settled on."""

    @abstractmethod
    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> Rehearsal: ...

    def fit(self, train: Dataset, context: Context) -> Model:
        rehearsal = self.rehearse(train, inner_folds(train, context.seed), context.portion(0.8))
        return rehearsal.settled.fit(train, context.portion(0.2))


def inner_folds(train: Dataset, seed: int, count: int = 5) -> list[Fold]:
    """Fewer folds as the rows grow, since each then says enough by itself."""
    most = 1 if len(train) > 12_000 else 3 if len(train) > 2_500 else count
    return train.folds(min(count, most), seed)
