"""What all models share: a name, a search space, and the way from a table to arrays and back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Forecast, Learner, Model, Rehearsal, inner_folds
from tabgauge.core.splitting import Fold
from tabgauge.core.stored import Stored
from tabgauge.models.encoding import Encoder, Takes, learn_encoding

CATALOGUE: dict[str, type["Candidate"]] = {}


@dataclass(frozen=True)
class Candidate(Learner):
    """A learner that users can name. Its fields are its settings."""

    name: ClassVar[str]
    space: ClassVar[Mapping[str, Sequence[Any]]] = {}
    """The values that randomised search draws each setting from."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" in vars(cls):
            CATALOGUE[cls.name] = cls


class Function(Stored, ABC):
    """A fitted form: encoded rows in, the standardised target out."""

    @abstractmethod
    def __call__(self, x: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Linear(Function):
    slopes: Floats
    intercept: float

    def __call__(self, x: Floats) -> Floats:
        return x @ self.slopes + self.intercept


@dataclass(frozen=True, eq=False)
class Encoded(Model):
    """`centre + spread * function(encoder(inputs))`."""

    encoder: Encoder
    function: Function
    centre: float
    spread: float

    @property
    def features(self) -> tuple[str, ...]:
        return self.encoder.features

    def predict(self, inputs: Inputs) -> Floats:
        parts = [self.function(x) for x in self.encoder.chunks(inputs)]
        return self.centre + self.spread * np.concatenate(parts, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Arrays:
    """Encoded rows, the standardised target, and weights that average 1."""

    x: Any
    y: Floats
    weight: Floats


@dataclass(frozen=True, eq=False)
class Preparation:
    """The way from one table to arrays, and from a function of those arrays to a model."""

    encoder: Encoder
    centre: float
    spread: float
    train: Arrays

    @classmethod
    def of(cls, train: Dataset, takes: Takes, seed: int) -> "Preparation":
        # A constant target needs no column.
        encoder, x = learn_encoding(
            train if np.ptp(train.target) else train.select([]), takes, seed
        )
        centre = float(np.average(train.target, weights=train.weight))
        spread = float(np.sqrt(np.average((train.target - centre) ** 2, weights=train.weight)))
        y = (train.target - centre) / (spread or 1.0)
        return cls(encoder, centre, spread, Arrays(x, y, train.weight / train.weight.mean()))

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to learn, which libraries tend to refuse."""
        return not self.encoder.features

    def arrays(self, data: Dataset) -> Arrays:
        x = self.encoder.matrix(data.inputs, sparse=not isinstance(self.train.x, np.ndarray))
        y = (data.target - self.centre) / (self.spread or 1.0)
        return Arrays(x, y, data.weight / data.weight.mean())

    def model(self, function: Function | None = None) -> Encoded:
        """With no function, the model predicts the mean."""
        function = function or Linear(np.empty(0), 0.0)
        return Encoded(self.encoder, function, self.centre, self.spread)


@dataclass(frozen=True)
class Algorithm(Candidate):
    """A candidate that learns from arrays."""

    @property
    @abstractmethod
    def takes(self) -> Takes: ...

    @abstractmethod
    def learn(self, train: Arrays, seed: int) -> Function: ...

    def fit(self, train: Dataset, context: Context) -> Encoded:
        prepared = Preparation.of(train, self.takes, context.seed)
        if prepared.is_empty:
            return prepared.model()
        return prepared.model(self.learn(prepared.train, context.seed))


@dataclass(frozen=True, eq=False)
class Path:
    """The steps of one fit, ever more flexible, as judged on the unseen rows."""

    errors: Floats
    """The mean squared error at each step."""
    predicted: Callable[[int], Floats]


@dataclass(frozen=True)
class Stepwise(Algorithm):
    """An algorithm with a dial (rounds, penalty, components) whose positions cost one fit.

    Unless the user set it, the dial stops where the error over all inner folds is lowest.
    """

    @property
    @abstractmethod
    def is_set(self) -> bool: ...

    @abstractmethod
    def path(self, train: Arrays, unseen: Arrays, seed: int) -> Path: ...

    @abstractmethod
    def stopped_at(self, step: int, growth: float) -> Self:
        """With the dial set, for a table `growth` times as long as the inner training parts."""

    def fit(self, train: Dataset, context: Context) -> Encoded:
        if self.is_set:
            return super().fit(train, context)
        settled = self._settle(train, inner_folds(train, context.seed, 3), context.seed)[1]
        return settled.fit(train, context)

    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> Rehearsal:
        if self.is_set:
            return super().rehearse(train, folds, context)
        return Rehearsal(*self._settle(train, folds, context.seed))

    def _settle(self, train: Dataset, folds: Sequence[Fold], seed: int) -> tuple[Forecast, Self]:
        traced = [self._trace(*train.sides(fold), seed) for fold in folds]
        longest = max(len(errors) for errors, _ in traced)
        total = sum(np.pad(errors, (0, longest - len(errors)), "edge") for errors, _ in traced)
        step = int(np.argmin(total))
        values = [predict(min(step, len(errors) - 1)) for errors, predict in traced]
        growth = len(train) / float(np.mean([len(fold.train) for fold in folds]))
        return Forecast(np.concatenate(values)), self.stopped_at(step, growth)

    def _trace(
        self, seen: Dataset, unseen: Dataset, seed: int
    ) -> tuple[Floats, Callable[[int], Floats]]:
        """One fold's summed squared error at each step, and its predictions at any step."""
        prepared = Preparation.of(seen, self.takes, seed)
        if prepared.is_empty:
            return np.zeros(1), lambda _: prepared.model().predict(unseen.inputs)
        path = self.path(prepared.train, prepared.arrays(unseen), seed)
        centre, spread = prepared.centre, prepared.spread
        errors = path.errors * spread**2 * unseen.weight.sum()
        return errors, lambda step: centre + spread * path.predicted(step).astype(np.float64)


def linear_path(slopes: Floats, intercepts: Floats, unseen: Arrays) -> Path:
    """`slopes` has one column per step."""
    predicted = unseen.x @ slopes + intercepts
    errors = np.average((predicted - unseen.y[:, None]) ** 2, axis=0, weights=unseen.weight)
    return Path(errors, lambda step: predicted[:, step])
