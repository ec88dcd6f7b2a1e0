"""The parts of networks, written once for NumPy and JAX arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Array = Any
Tensors = dict[str, Array]
Activation = Literal["relu", "leaky_relu", "tanh", "swish"]

LEAK = 0.1
NORM_MOMENTUM = 0.1
NORM_EPSILON = 1e-5


@dataclass(eq=False)
class Pass:
    """One network's way from a batch of rows to its outputs, with the weights found by name.

    The first pass has an `rng`, and draws each weight as it is asked for. So an architecture is
    one function, with no list of shapes to keep in step with it.
    """

    weights: Tensors
    facts: Tensors
    """Arrays that no gradient moves, such as running means."""
    xp: Any = np
    rng: np.random.Generator | None = None
    training: bool = False
    rates: Mapping[str, Array] = field(default_factory=dict)
    """Settings passed as values, so that changing them compiles nothing."""
    uniform: Callable[[tuple[int, ...]], Array] = np.ones
    penalty: Array = 0.0
    masks: list[Array] = field(default_factory=list)

    def weight(
        self, name: str, shape: tuple[int, ...], within: Array = 0, mean: Array = 0
    ) -> Array:
        if self.rng is not None and name not in self.weights:
            self.weights[name] = (mean + self.rng.uniform(-within, within, shape)).astype("f4")
        return self.weights[name]

    def dense(self, name: str, x: Array, width: int, bias: bool = True) -> Array:
        """Glorot's uniform start. Only weights called `kernel` decay."""
        inputs = x.shape[-1]
        kernel = self.weight(f"{name}.kernel", (inputs, width), np.sqrt(6 / (inputs + width)))
        out = (x.reshape(-1, inputs) @ kernel).reshape(*x.shape[:-1], width)
        return out + self.weight(f"{name}.bias", (width,)) if bias else out

    def embed(self, name: str, codes: Array, vocabulary: int, width: int) -> Array:
        """Shape (rows, columns, width). Code 0 is a value never seen, and adds nothing."""
        table = self.weight(f"{name}.table", (vocabulary, width), 0.1)
        return self.xp.where(codes[..., None] > 0, table[codes], 0)

    def activate(self, name: str, x: Array, activation: Activation) -> Array:
        match activation:
            case "relu":
                return relu(x)
            case "leaky_relu":
                return self.xp.maximum(x, LEAK * x)
            case "tanh":
                return self.xp.tanh(x)
            case "swish":
                # Each unit learns its sharpness: smooth suits some tables, and kinks suit others.
                sharpness = self.weight(f"{name}.sharpness", x.shape[-1:], 0.75, mean=0.75)
                return x * sigmoid(x * self.xp.exp(sharpness), self.xp)

    def dropout(self, x: Array) -> Array:
        if "dropout" not in self.rates:
            return x
        rate = self.rates["dropout"]
        return self.xp.where(self.uniform(x.shape) >= rate, x * (1 / (1 - rate)), 0)

    def batch_norm(self, name: str, x: Array, ghost_rows: int | None = None) -> Array:
        """With `ghost_rows`, parts of the batch of about that size are normalised separately."""
        width = x.shape[1]
        running = self.facts.setdefault(name, np.array([np.zeros(width), np.ones(width)], "f4"))
        if self.training:
            most = max(len(x) // (ghost_rows or len(x)), 1)
            count = max(count for count in range(1, most + 1) if len(x) % count == 0)
            parts = x.reshape(count, -1, width)
            own = self.xp.stack(
                [parts.mean(axis=1, keepdims=True), parts.var(axis=1, keepdims=True)]
            )
            # Further training keeps the statistics, which a few new rows would only spoil.
            mean, variance = self.xp.where(self.rates["from_scratch"], own, running[:, None, None])
            seen = self.xp.stack([mean.mean(axis=(0, 1)), variance.mean(axis=(0, 1))])
            self.facts[name] = running + NORM_MOMENTUM * (seen - running)
        else:
            parts, (mean, variance) = x, running
        normal = (parts - mean) * (variance + NORM_EPSILON) ** -0.5
        return self._affine(name, normal.reshape(x.shape))

    def layer_norm(self, name: str, x: Array) -> Array:
        x = x - x.mean(axis=-1, keepdims=True)
        return self._affine(name, x * ((x * x).mean(axis=-1, keepdims=True) + NORM_EPSILON) ** -0.5)

    def _affine(self, name: str, x: Array) -> Array:
        shape = x.shape[-1:]
        return x * self.weight(f"{name}.gain", shape, mean=1) + self.weight(f"{name}.shift", shape)


def relu(x: Array) -> Array:
    return x * (x > 0)


def sigmoid(x: Array, xp: Any) -> Array:
    return 0.5 + 0.5 * xp.tanh(0.5 * x)


def softmax(x: Array, xp: Any) -> Array:
    grown = xp.exp(x - x.max(axis=-1, keepdims=True))
    return grown / grown.sum(axis=-1, keepdims=True)


def sparsemax(x: Array, xp: Any) -> Array:
    """The nearest shares that sum to one (Martins and Astudillo 2016). Most are exactly zero."""
    ranks = xp.arange(1, x.shape[-1] + 1, dtype=x.dtype)
    level = ((xp.cumsum(-xp.sort(-x, axis=-1), axis=-1) - 1) / ranks).max(axis=-1, keepdims=True)
    # The level is found again from the entries above it, so that no gradient crosses the sort.
    kept = (x > level).astype(x.dtype)
    level = ((x * kept).sum(axis=-1, keepdims=True) - 1) / kept.sum(axis=-1, keepdims=True)
    return (x - level) * kept
