"""Swap columns of a row, and update its squared distances to the centres of a kernel model."""

import math
from functools import partial

import numpy as np

from tabgauge.core.inputs import Floats
from tabgauge.models.compiled.jit import inner, loop
from tabgauge.models.compiled.swapped_trees import SwapArrays

# The Taylor series of exp(-x / 64), highest power first.
SERIES = tuple((-1 / 64) ** power / math.factorial(power) for power in range(9, -1, -1))
FARTHEST = 50.0


@partial(loop, fastmath=True)
def bump_changes(
    x: Floats, swaps: SwapArrays, squares: Floats, across: Floats, heights: Floats, is_matern: bool
) -> Floats:
    """`squares` is (rows of x, centres), and `across` is the centres' transpose."""
    row, donor, start, resumes, stop, columns = swaps
    changes, now = np.empty(len(row)), np.empty(len(heights))
    plain, change, moved = 0.0, 0.0, False
    for i in range(len(row)):
        if i == 0 or row[i] != row[i - 1]:
            plain = _total(squares[row[i]], heights, is_matern)
        if resumes[i] == start[i]:
            moved, change = False, 0.0
        is_stale = False
        for column in columns[resumes[i] : stop[i]]:
            old, new = x[row[i], column], x[donor[i], column]
            if old != new:
                before, centres = squares[row[i]], across[column]
                shift, slope = (new - old) * (new + old), 2 * (new - old)
                if moved:
                    for k in range(len(now)):
                        now[k] += shift - slope * centres[k]
                else:
                    for k in range(len(now)):
                        now[k] = before[k] + shift - slope * centres[k]
                moved = is_stale = True
        if is_stale:
            change = _total(now, heights, is_matern) - plain
        changes[i] = change
    return changes


@partial(inner, fastmath=True)
def _total(squares: Floats, heights: Floats, is_matern: bool) -> float:
    """As `kernels.bump(shape, squares) @ heights`, in one pass."""
    total = 0.0
    if is_matern:
        for k in range(len(heights)):
            distance = np.sqrt(max(squares[k], 0.0))
            total += heights[k] * (1.0 + distance) * _decay(distance)
    else:
        for k in range(len(heights)):
            total += heights[k] * _decay(squares[k])
    return total


@partial(inner, fastmath=True)
def _decay(x: float) -> float:
    """exp(-x) to within 1e-14. A call to the library's would keep the loop from using vectors."""
    x, root = min(x, FARTHEST), 0.0
    for coefficient in SERIES:
        root = root * x + coefficient
    for _ in range(6):
        root *= root
    return root
