"""The fitted form of kernel models: a weighted sum of bumps around stored rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tabgauge.core.inputs import Floats
from tabgauge.models.candidate import Function

Shape = Literal["matern", "gaussian"]

CELLS_IN_CACHE = 2**15


@dataclass(frozen=True, eq=False)
class Bumps(Function):
    shape: Shape
    inverse_lengths: Floats
    centres: Floats
    """Rows already multiplied by `inverse_lengths`."""
    heights: Floats
    intercept: float

    def __call__(self, x: Floats) -> Floats:
        x = x * self.inverse_lengths
        lengths = (self.centres * self.centres).sum(axis=1)
        step = max(CELLS_IN_CACHE // max(len(self.centres), 1), 8)
        total = np.empty(len(x))
        for start in range(0, len(x), step):
            squares = squared_distances(x[start : start + step], self.centres, lengths)
            total[start : start + step] = bump(self.shape, squares) @ self.heights
        return total + self.intercept


@dataclass(frozen=True, eq=False)
class Rotated(Function):
    """Bumps along a few weighted sums of the columns."""

    axes: Floats
    """Shape (columns, axes)."""
    bumps: Bumps

    def __call__(self, x: Floats) -> Floats:
        return self.bumps(x @ self.axes)


def squared_distances(rows: Floats, centres: Floats, lengths: Floats | None = None) -> Floats:
    squares = (-2 * rows) @ centres.T
    squares += (rows * rows).sum(axis=1)[:, None]
    squares += (centres * centres).sum(axis=1) if lengths is None else lengths
    return np.maximum(squares, 0.0, out=squares)


def bump(shape: Shape, squares: Floats) -> Floats:
    """The kernel at these squared distances, which it overwrites. Matérn is the 3/2 one."""
    if shape == "gaussian":
        return np.exp(np.negative(squares, out=squares), out=squares)
    distance = np.sqrt(squares, out=squares)
    decay = np.exp(-distance)
    distance += 1.0
    return np.multiply(distance, decay, out=distance)
