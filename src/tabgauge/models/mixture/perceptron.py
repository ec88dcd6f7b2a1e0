"""A small dense network with its gradient, in NumPy: at this size, compiling would cost more."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tabgauge.core.inputs import Floats
from tabgauge.core.stored import Stored


@dataclass(frozen=True, eq=False)
class Perceptron(Stored):
    """SiLU layers with one output."""

    widths: tuple[int, ...]
    parameters: Floats
    """All layers in one float32 array, so that an optimiser's step is a few operations."""

    @classmethod
    def random(cls, widths: tuple[int, ...], random: np.random.Generator) -> "Perceptron":
        layers = [
            np.vstack([random.normal(0, max(a, 1) ** -0.5, (a, b)), random.normal(0, 0.3, b)])
            for a, b in pairwise(widths)
        ]
        return cls(widths, np.concatenate(layers, axis=None, dtype=np.float32))

    @cached_property
    def layers(self) -> list[Floats]:
        """Views of `parameters`, each with the biases as its last row."""
        shapes = [(a + 1, b) for a, b in pairwise(self.widths)]
        parts = np.split(self.parameters, np.cumsum([a * b for a, b in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def __call__(self, x: Floats) -> Floats:
        for layer in self.layers[:-1]:
            x, gate = _gated(x, layer)
            x *= gate
        return x @ self.layers[-1][:-1, 0] + self.layers[-1][-1, 0]

    def linearise(self, x: Floats, leading: int) -> "Linearised":
        """The outputs with their derivatives, by each layer's sums and by the `leading` inputs."""
        inputs = [x]
        slopes: list[Floats] = []
        for layer in self.layers[:-1]:
            x, gate = _gated(x, layer)
            x *= gate
            inputs.append(x)
            slopes.append(gate + x * (1 - gate))
        last = self.layers[-1]
        back = last[:-1].T
        for number in reversed(range(len(slopes))):
            slopes[number] *= back
            back = slopes[number] @ self.layers[number][: -1 if number else leading].T
        slopes.append(np.ones((len(x), 1), x.dtype))
        return Linearised(x @ last[:-1, 0] + last[-1, 0], inputs, slopes, back)


@dataclass(frozen=True, eq=False)
class Linearised:
    output: Floats
    inputs: list[Floats]
    by_sums: list[Floats]
    by_leading: Floats

    def gradient(self, pull: Floats) -> Floats:
        """Of `pull @ output`, in the order of `Perceptron.parameters`."""
        parts = []
        for x, slopes in zip(self.inputs, self.by_sums, strict=True):
            parts += [(x * pull[:, None]).T @ slopes, pull @ slopes]
        return np.concatenate(parts, axis=None)


def _gated(x: Floats, layer: Floats) -> tuple[Floats, Floats]:
    """The layer's sums and their sigmoid, by way of tanh, which cannot overflow."""
    sums = x @ layer[:-1]
    sums += layer[-1]
    gate = np.tanh(0.5 * sums)
    gate *= 0.5
    gate += 0.5
    return sums, gate
