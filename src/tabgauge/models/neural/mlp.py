"""A multilayer perceptron. Its defaults borrow from RealMLP (Holzmüller et al. 2024), and its
piecewise-linear embeddings are those of Gorishniy et al. 2022."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from tabgauge.models.neural.encoding import Layout, NetworkEncoder, power_of_two
from tabgauge.models.neural.layers import Activation, Array, Pass, Tensors
from tabgauge.models.neural.network import Level, Positive, Rate, Strength
from tabgauge.models.neural.stack import Stack
from tabgauge.models.neural.training import Examples

# Under Adam, a weight that is multiplied by this learns that many times as fast.
SCALE_PACE, CURVE_PACE = 3.0, 2.0
CURVES, FIRST_CURVE_SCALE = 4, 0.3
MOST_BINS, MOST_BINS_IN_ALL, MOST_BINNED_COLUMNS = 48, 512, 64
NARROWEST_BIN = 1e-3


@dataclass(frozen=True)
class Mlp(Stack):
    name: ClassVar = "mlp"
    pads_columns: ClassVar = True
    values: ClassVar = (*Stack.values, "smoothness")
    space: ClassVar = {
        "learning_rate": (0.004, 0.01, 0.02),
        "weight_decay": (0.03, 0.15, 0.5),
        "dropout": (0.03, 0.1, 0.25),
        "smoothness": (0.0, 2e-5, 2e-4, 2e-3),
    }

    members: PositiveInt = 4
    learning_rate: Positive = 0.01
    beta2: Level = 0.95
    weight_decay: Strength = 0.15
    dropout: Rate = 0.1
    activation: Activation = "swish"
    bins: NonNegativeInt | None = None
    """Each number is also given as learned curves of it, straight within each quantile bin."""
    smoothness: Strength = 2e-5
    """The factor of an L2 penalty on the curves' rises, which keeps them from following noise."""
    column_scales: bool = True
    """Whether to learn a factor for each input, which lets the network mute some."""

    def facts(self, encoder: NetworkEncoder, layout: Layout, train: Examples) -> Tensors:
        if self.bins == 0:
            return {}
        numbers, _ = layout.split(encoder.sample(train.data))
        inside = (numbers > numbers.min(axis=0)) & (numbers < numbers.max(axis=0))
        binned = np.flatnonzero(inside.any(axis=0))
        if not len(binned) or (self.bins is None and len(binned) > MOST_BINNED_COLUMNS):
            return {}
        # Rounded up like the layout. The spare places repeat a column, with bins that stay flat.
        places = min(power_of_two(max(len(binned), 4)), -(-len(binned) // 8) * 8)
        bins = self.bins or min(MOST_BINS_IN_ALL // places, MOST_BINS)
        edges = np.quantile(numbers[:, binned], np.linspace(0, 1, bins + 1), axis=0).T
        ramps = np.zeros((3, places, 1, bins), "f4")
        widths = np.maximum(np.diff(edges), NARROWEST_BIN)
        ramps[:, : len(binned), 0] = edges[:, :-1], 1 / widths, np.full_like(widths, 0.5)
        return {"binned": np.resize(binned, places).astype("i4"), "ramps": ramps}

    def forward(self, net: Pass, numbers: Array, codes: Array, layout: Layout, width: int) -> Array:
        x, scales = numbers, np.ones(layout.numbers, "f4")
        if "ramps" in net.facts:
            x = net.xp.concatenate([numbers, _curves(net, numbers)], axis=1)
            scales = np.pad(
                scales, (0, x.shape[1] - len(scales)), constant_values=FIRST_CURVE_SCALE
            )
        if self.column_scales:
            scales = SCALE_PACE * net.weight("scales.kernel", scales.shape, 0, scales / SCALE_PACE)
        return self.deep(net, self.with_categories(net, x * scales, codes, layout), width)


def _curves(net: Pass, numbers: Array) -> Array:
    """Shape (rows, columns * CURVES): sums of ramps, each of which rises across one bin."""
    start, slope, middle = net.facts["ramps"]
    columns, _, bins = start.shape
    values = numbers.T[net.facts["binned"], :, None]
    ramps = net.xp.clip((values - start) * slope, 0, 1) - middle
    rises = net.weight("curves.kernel", (columns, bins, CURVES), 1.0)
    if net.training:
        net.penalty += net.rates["smoothness"] * (rises * rises).sum()
    curves = (ramps @ rises).swapaxes(0, 1).reshape(len(numbers), columns * CURVES)
    return CURVE_PACE * bins**-0.5 * curves
