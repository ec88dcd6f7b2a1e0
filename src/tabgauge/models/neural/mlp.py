"""A multilayer perceptron. Its defaults borrow from RealMLP (Holzmüller et al. 2024)."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from tabgauge.core.inputs import Floats
from tabgauge.models.neural.encoding import Layout
from tabgauge.models.neural.layers import Activation, Array, Pass, wave
from tabgauge.models.neural.network import Positive, Rate, Strength
from tabgauge.models.neural.stack import Stack

# Under Adam, a weight that is multiplied by this learns that many times as fast.
SCALE_PACE = 3.0
MOST_WAVES, MOST_WAVES_PER_COLUMN = 128, 8
# In turns per interquartile range, at the start.
SLOWEST, FASTEST = 0.05, 0.6


@dataclass(frozen=True)
class Mlp(Stack):
    name: ClassVar = "mlp"
    pads_columns: ClassVar = True
    space: ClassVar = {
        "learning_rate": (0.002, 0.007, 0.015),
        "weight_decay": (0.03, 0.15, 0.5),
        "dropout": (0.03, 0.1, 0.25),
        "schedule": ("cosine", "cyclic"),
    }

    members: PositiveInt = 4
    learning_rate: Positive = 0.007
    weight_decay: Strength = 0.15
    dropout: Rate = 0.1
    activation: Activation = "swish"
    waves: NonNegativeInt | None = None
    """Each number is also given as this many sines of it, with learned frequency and phase."""
    column_scales: bool = True
    """Whether to learn a factor for each input, which lets the network mute some."""

    def forward(self, net: Pass, numbers: Array, codes: Array, layout: Layout, width: int) -> Array:
        count = self.waves
        if count is None:
            count = min(MOST_WAVES // max(layout.numbers, 1), MOST_WAVES_PER_COLUMN)
        x, (bands, gains) = numbers, _bands(layout.numbers, count)
        if count:
            frequency = net.weight("waves.frequency", bands.shape, 0.3 * bands, bands)
            phase = net.weight("waves.phase", bands.shape, 0.5)
            waves = wave(net.xp.tile(numbers, (1, count)) * frequency + phase, net.xp)
            x = net.xp.concatenate([numbers, waves], axis=1)
        if self.column_scales:
            gains = SCALE_PACE * net.weight("scales", gains.shape, mean=gains / SCALE_PACE)
        return self.deep(net, self.with_categories(net, x * gains, codes, layout), width)


@cache
def _bands(columns: int, count: int) -> tuple[Floats, Floats]:
    """The waves' first frequencies, and each input's first factor. Fast waves start faint."""
    bands = np.geomspace(SLOWEST, FASTEST, count, dtype="f4").repeat(columns)
    return bands, np.r_[np.ones(columns, "f4"), 0.25 * SLOWEST / bands]
