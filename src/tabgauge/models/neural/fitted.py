"""Trained networks. They predict in NumPy, so a stored one needs no JAX and compiles nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Forecast
from tabgauge.core.stored import Stored
from tabgauge.models.candidate import Encoded, Function
from tabgauge.models.neural.encoding import Layout, NetworkEncoder
from tabgauge.models.neural.heads import Head, TargetScale
from tabgauge.models.neural.layers import Pass, Tensors

if TYPE_CHECKING:
    from tabgauge.models.neural.network import Network


@dataclass(frozen=True)
class Curve(Stored):
    """The loss at some epochs, counted from 1, in the units that the network learns in."""

    epochs: tuple[int, ...]
    training: tuple[float, ...]
    validation: tuple[float, ...]
    """Empty if no rows were held out."""
    best_epoch: int


UNTRAINED = Curve((), (), (), 0)


@dataclass(frozen=True, eq=False)
class Ensemble(Function):
    """Networks that differ only in their seed. Each array's first axis runs over them."""

    network: "Network"
    layout: Layout
    scale: TargetScale
    weights: Tensors
    facts: Tensors

    @cached_property
    def _members(self) -> list[tuple[Tensors, ...]]:
        return [
            tuple({name: a[k] for name, a in part.items()} for part in (self.weights, self.facts))
            for k in range(self.network.members)
        ]

    def passes(self, x: Floats) -> Iterator[list[tuple[Pass, Floats]]]:
        """For a few rows at a time, so that they stay in the cache: each member's last layer."""
        width = len(self.scale.centre) * self.network.ending.width
        step = self.network.rows_at_once(self.layout)
        for start in range(0, max(len(x), 1), step):
            numbers, codes = self.layout.split(x[start : start + step])
            nets = [Pass(weights, facts) for weights, facts in self._members]
            yield [(n, self.network.forward(n, numbers, codes, self.layout, width)) for n in nets]

    def outputs(self, x: Floats) -> Floats:
        """Shape (members, rows, targets, the head's width)."""
        parts = [[last for _, last in part] for part in self.passes(x)]
        lasts, link = np.concatenate(parts, axis=1, dtype=np.float64), self.scale.link()
        return np.array([self.network.ending.decode(last, link, np) for last in lasts])

    def __call__(self, x: Floats) -> Floats:
        head = self.network.ending
        return head.middle(head.pooled(self.outputs(x)))[:, 0]


@dataclass(frozen=True, eq=False)
class NetworkModel(Encoded):
    """Everything is in the target's units, and of the first target unless it says otherwise."""

    encoder: NetworkEncoder
    function: Ensemble
    curve: Curve = UNTRAINED

    @property
    def head(self) -> Head:
        return self.function.network.ending

    def outputs(self, inputs: Inputs) -> Floats:
        """Shape (members, rows, targets, the head's width)."""
        out = np.concatenate(
            [self.function.outputs(x) for x in self.encoder.chunks(inputs)], axis=1
        )
        scale = self.function.scale
        out *= scale.spread[:, None]
        located = slice(1 if self.head.kind == "gaussian" else None)
        out[..., located] = self.in_range(out[..., located] + scale.centre[:, None])
        return out

    @property
    def limits(self) -> tuple[float, float]:
        return self.function.network.limits

    def in_range(self, values: Floats) -> Floats:
        return np.clip(values, *self.limits)

    def pooled(self, inputs: Inputs) -> Floats:
        """Shape (rows, targets, the head's width)."""
        return self.head.pooled(self.outputs(inputs))

    def predict(self, inputs: Inputs) -> Floats:
        return self.head.middle(self.pooled(inputs))[:, 0]

    def forecast(self, inputs: Inputs) -> Forecast:
        return self.forecasts(inputs)[0]

    def forecasts(self, inputs: Inputs) -> list[Forecast]:
        """One per target."""
        return [self._forecast(members) for members in np.moveaxis(self.outputs(inputs), 2, 0)]

    def _forecast(self, members: Floats) -> Forecast:
        out = self.head.pooled(members)
        value = self.head.middle(out)
        if self.head.kind == "point":
            return Forecast(value, members[..., 0].std(axis=0) if len(members) > 1 else None)
        return Forecast(value, band=self.in_range(self.head.quantiles(out, self.head.band_levels)))

    def raw_quantiles(self, inputs: Inputs, levels: Sequence[float]) -> Floats:
        """Shape (rows, levels): the head's own quantiles, not calibrated."""
        return self.in_range(self.head.quantiles(self.pooled(inputs)[:, 0], levels))

    def raw_interval(self, inputs: Inputs, coverage: float) -> Floats:
        """Shape (rows, 2): the head's own central interval, not calibrated."""
        if not 0 < coverage < 1:
            raise InputError(f"Coverage lies between 0 and 1; got {coverage:g}.")
        return self.raw_quantiles(inputs, [0.5 - coverage / 2, 0.5 + coverage / 2])

    def masks(self, inputs: Inputs) -> Floats:
        """Shape (rows, steps, features): where TabNet looked, as the mean over its members."""
        if self.function.network.name != "tabnet":
            raise InputError(f"Only tabnet has masks; this is {self.function.network.name}.")
        parts = [
            np.mean([np.stack(net.masks, axis=1) for net, _ in part], axis=0)
            for x in self.encoder.chunks(inputs)
            for part in self.function.passes(x)
        ]
        return np.concatenate(parts)[..., : len(self.features)]
