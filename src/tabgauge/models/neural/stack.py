"""Dense layers, one after another."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

from pydantic import BeforeValidator, PositiveInt

from tabgauge.models.neural.layers import Activation, Array, Pass
from tabgauge.models.neural.network import Network

Widths = Annotated[
    tuple[PositiveInt, ...],
    BeforeValidator(lambda given: [given] if isinstance(given, int) else given),
]


@dataclass(frozen=True)
class Stack(Network):
    layers: Widths = (128, 128, 128)
    activation: Activation = "relu"
    batch_norm: bool = False

    def deep(self, net: Pass, x: Array, width: int) -> Array:
        for number, size in enumerate(self.layers):
            name = f"layer{number}"
            x = net.dense(name, x, size)
            if self.batch_norm:
                x = net.batch_norm(name, x)
            x = net.dropout(net.activate(name, x, self.activation))
        return net.dense("last", x, width)

    def seconds_per_row(self, columns: int) -> float:
        return 3e-7 + 4e-11 * sum(a * b for a, b in pairwise((columns + 64, *self.layers)))
