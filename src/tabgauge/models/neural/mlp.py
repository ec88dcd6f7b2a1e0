"""A multilayer perceptron. Its defaults follow RealMLP (Holzmüller et al. 2024), made smaller."""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

from pydantic import NonNegativeInt, PositiveInt

from tabgauge.models.neural.encoding import Layout
from tabgauge.models.neural.layers import Activation, Array, Pass, wave
from tabgauge.models.neural.network import Network, Positive, Rate, Strength

# Under Adam, a weight that is multiplied by this learns that many times as fast.
SCALE_PACE = 6.0
WAVE_PACE = 1.0
WAVE_START = 0.2
WAVE_GAIN = 0.5
MOST_WAVES = 128


@dataclass(frozen=True)
class Stack(Network):
    """A network with dense layers."""

    layers: tuple[PositiveInt, ...] = (128, 128, 128)
    activation: Activation = "relu"
    batch_norm: bool = False
    embedding_size: PositiveInt = 8
    """Of an embedded category."""

    def deep(
        self, net: Pass, parts: list[Array], codes: Array, layout: Layout, width: int
    ) -> Array:
        if layout.codes:
            embedded = net.embed("categories", codes, layout.vocabulary, self.embedding_size)
            parts = [*parts, embedded.reshape(len(codes), layout.codes * self.embedding_size)]
        x = net.xp.concatenate(parts, axis=1)
        for number, size in enumerate(self.layers):
            x = net.dense(f"layer{number}", x, size)
            if self.batch_norm:
                x = net.batch_norm(f"norm{number}", x)
            x = net.dropout(net.activate(x, self.activation))
        return net.dense("last", x, width)

    def seconds_per_row(self, columns: int) -> float:
        return 5e-7 + 8e-11 * sum(a * b for a, b in pairwise((columns + 64, *self.layers)))


@dataclass(frozen=True)
class Mlp(Stack):
    name: ClassVar = "mlp"
    pads_columns: ClassVar = True
    space: ClassVar = {
        "learning_rate": (2e-3, 5e-3, 1e-2, 2e-2),
        "weight_decay": (0.01, 0.05, 0.2, 0.5),
        "schedule": ("cosine", "cyclic"),
    }

    members: PositiveInt = 4
    learning_rate: Positive = 1e-2
    weight_decay: Strength = 0.1
    dropout: Rate = 0.0
    activation: Activation = "silu"
    waves: NonNegativeInt | None = None
    """Each number is also given as this many sines of it, with learned frequency and phase."""
    column_scales: bool = True
    """Whether to learn a factor for each column, which lets the network mute some."""

    def forward(self, net: Pass, numbers: Array, codes: Array, layout: Layout, width: int) -> Array:
        columns, parts = layout.numbers, [numbers]
        count = min(MOST_WAVES // max(columns, 1), 8) if self.waves is None else self.waves
        if count:
            frequency = net.weight("waves.frequency", (count * columns,), WAVE_START / WAVE_PACE)
            phase = net.weight("waves.phase", (count * columns,), 0.5)
            turns = net.xp.tile(numbers, (1, count)) * (WAVE_PACE * frequency) + phase
            parts = [numbers, WAVE_GAIN * wave(turns, net.xp)]
        if self.column_scales:
            x = net.xp.concatenate(parts, axis=1)
            parts = [x * (1 + SCALE_PACE * net.weight("columns.scale", x.shape[1:]))]
        return self.deep(net, parts, codes, layout, width)
