"""What all networks share: their settings, and the way from a table to a trained ensemble."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat, PositiveInt

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.errors import InputError
from tabgauge.core.learner import Forecast, Learner, Rehearsal
from tabgauge.core.splitting import Fold
from tabgauge.models.candidate import Candidate
from tabgauge.models.neural.encoding import Categories, Layout, NetworkEncoder, Scaling
from tabgauge.models.neural.fitted import Curve, NetworkModel
from tabgauge.models.neural.heads import Head, HeadKind, Loss, Output
from tabgauge.models.neural.layers import Array, Pass, Tensors
from tabgauge.models.neural.training import Examples, Schedule, train_for, train_watched, untrained

Rate = Annotated[float, Field(ge=0, lt=1)]
Level = Annotated[float, Field(gt=0, lt=1)]
Strength = Annotated[FiniteFloat, Field(ge=0)]
Positive = Annotated[FiniteFloat, Field(gt=0)]


@dataclass(frozen=True)
class Network(Candidate):
    """A setting left at None follows the size of the table."""

    pads_columns: ClassVar[bool] = False
    """Whether columns of zeros may be added, so that tables of similar width share a shape."""
    values: ClassVar[tuple[str, ...]] = ("weight_decay", "beta2", "huber_delta")
    """Settings that compiled code takes as arguments."""

    head: HeadKind = "point"
    loss: Loss = "squared"
    huber_delta: Positive = 1.0
    quantiles: tuple[Level, ...] = (0.1, 0.5, 0.9)
    output: Output = "unbounded"
    bounds: tuple[FiniteFloat, FiniteFloat] | None = None
    """The range of a sigmoid output; by default 0 to 1."""

    scaling: Scaling = "robust"
    categories: Categories = "auto"
    embedding_size: PositiveInt = 8
    standardise_target: bool = True

    members: PositiveInt = 1
    """Networks that differ in their seed. Their predictions are averaged."""
    optimizer: Literal["adamw", "adam", "sgd"] = "adamw"
    learning_rate: Positive = 3e-3
    schedule: Schedule = "cosine"
    beta2: Level = 0.999
    weight_decay: Strength = 0.01
    """Decoupled under AdamW; otherwise the factor of an L2 penalty."""
    dropout: Rate = 0.0
    input_noise: Strength = 0.0
    batch_size: PositiveInt | None = None
    epochs: PositiveInt | None = None
    early_stopping: bool = True
    patience: PositiveInt | None = None
    """None runs the whole schedule, and then goes back to the best epoch."""
    refit: bool = True
    """Whether to train again on all rows, for the best number of epochs."""

    def __post_init__(self) -> None:
        levels = self.quantiles
        if (
            any(a >= b for a, b in pairwise(levels))
            or not levels
            or not levels[0] < 0.5 < levels[-1]
        ):
            self._refuse("quantiles", "must rise, from below 0.5 to above it")
        if self.loss != "squared" and self.head != "point":
            self._refuse("loss", f"is for the point head, and the {self.head} head has its own")
        if self.bounds and self.output != "sigmoid":
            self._refuse("bounds", "needs output=sigmoid")
        if self.bounds and self.bounds[0] >= self.bounds[1]:
            self._refuse("bounds", "must be the lower bound, then the upper")

    def _refuse(self, setting: str, rule: str) -> None:
        raise InputError(f"{self.name}.{setting} {rule}; got {getattr(self, setting)!r}.")

    @abstractmethod
    def forward(self, net: Pass, numbers: Array, codes: Array, layout: Layout, width: int) -> Array:
        """The last layer, of shape (rows, width)."""

    @abstractmethod
    def seconds_per_row(self, columns: int) -> float:
        """Roughly, for one member and one epoch."""

    def facts(self, encoder: NetworkEncoder, layout: Layout, train: Examples) -> Tensors:
        """Arrays that `forward` needs and does not learn."""
        return {}

    def with_categories(self, net: Pass, x: Array, codes: Array, layout: Layout) -> Array:
        if not layout.codes:
            return x
        embedded = net.embed("categories", codes, layout.vocabulary, self.embedding_size)
        flat = embedded.reshape(len(x), layout.codes * self.embedding_size)
        return net.xp.concatenate([x, flat], axis=1)

    def rows_at_once(self, layout: Layout) -> int:
        return 512

    @property
    def ending(self) -> Head:
        return Head(self.head, self.loss, self.quantiles, self.output)

    @property
    def limits(self) -> tuple[float, float]:
        if self.output == "sigmoid":
            return self.bounds or (0.0, 1.0)
        return -np.inf if self.output == "unbounded" else 0.0, np.inf

    @property
    def trains_again(self) -> bool:
        return self.refit or not self.early_stopping

    def batch_for(self, rows: int) -> int:
        return self.batch_size or (64 if rows < 2_000 else 128 if rows < 20_000 else 256)

    def epochs_for(self, rows: int) -> int:
        return self.epochs or int(np.clip(1_200 / np.cbrt(rows), 10, 250))

    def rates(self) -> Tensors:
        used = [name for name in ("dropout", "input_noise") if getattr(self, name)]
        return {name: np.float32(getattr(self, name)) for name in (*self.values, *used)}

    def blueprint(self) -> Self:
        """With every setting that does not shape the compiled code at its default."""
        outside = ["learning_rate", "schedule", "epochs", "early_stopping", "patience", "refit"]
        outside += ["dropout", "input_noise", "bounds", "batch_size", "standardise_target"]
        outside += ["members", "scaling", "categories"]
        return replace(
            self, **{name: getattr(type(self), name) for name in (*outside, *self.values)}
        )

    def cost(self, train: Dataset) -> float:
        passes = self.members * self.epochs_for(len(train)) * len(train)
        return 0.05 + passes * self.seconds_per_row(len(train.inputs.names))

    def fit(self, train: Dataset, context: Context) -> NetworkModel:
        examples, seed = Examples.of(train), context.seed
        if not self.early_stopping:
            return self.trained(examples, seed)
        [model] = self.watched(examples, train.folds(1, seed), seed)
        return self.trained(examples, seed, model.curve) if self.refit else model

    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> Rehearsal:
        models = self.watched(Examples.of(train), folds, context.seed)
        forecasts = [
            model.forecast(train.inputs.take(fold.test))
            for model, fold in zip(models, folds, strict=True)
        ]
        settled = SettledNetwork(self, models[0].curve) if self.trains_again else self
        return Rehearsal(Forecast.join(forecasts), settled)

    def watched(self, train: Examples, folds: Sequence[Fold], seed: int) -> list[NetworkModel]:
        """One model per fold, all stopped at the same epoch."""
        rows = len(train.y)
        # One member is enough to find the epochs, but a band depends on the ensemble's size.
        members = 1 if self.head == "point" and self.trains_again else self.members
        sized = replace(self, members=members, batch_size=self.batch_for(rows))
        return train_watched(sized, [train.sides(f) for f in folds], self.epochs_for(rows), seed)

    def trained(self, train: Examples, seed: int, curve: Curve | None = None) -> NetworkModel:
        """On all the rows; given a curve, for its best number of epochs."""
        epochs = curve.best_epoch if curve else self.epochs_for(len(train.y))
        model = train_for(untrained(self, train, seed), train, epochs, seed)
        return replace(model, curve=curve or model.curve)


@dataclass(frozen=True)
class SettledNetwork(Learner):
    """A network whose number of epochs was found on the inner folds, with the curve from there."""

    network: Network
    curve: Curve

    def fit(self, train: Dataset, context: Context) -> NetworkModel:
        return self.network.trained(Examples.of(train), context.seed, self.curve)

    def cost(self, train: Dataset) -> float:
        return self.network.cost(train)
