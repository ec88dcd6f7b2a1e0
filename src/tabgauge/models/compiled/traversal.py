"""Walk rows down trees."""

import numpy as np

from tabgauge.core.inputs import Bools, Floats, Ints
from tabgauge.models.compiled.jit import loop

# Rows descend side by side, so that the processor overlaps their memory reads.
BLOCK = 64


@loop
def sum_leaves(
    x: Floats,
    roots: Ints,
    children: Ints,
    column: Ints,
    threshold: Floats,
    gap_goes_right: Bools,
    value: Floats,
) -> Floats:
    total = np.zeros(len(x))
    nodes = np.empty(BLOCK, np.uint32)
    for start in range(0, len(x), BLOCK):
        rows = x[start : start + BLOCK]
        sums = total[start : start + BLOCK]
        for root in roots:
            nodes[:] = root
            moving = True
            while moving:
                moving = False
                for i in range(len(rows)):
                    node = nodes[i]
                    cell = rows[i, column[node]]
                    right = (cell > threshold[node]) | ((cell != cell) & gap_goes_right[node])
                    nodes[i] = children[node, np.uint32(right)]
                    moving |= nodes[i] != node
            for i in range(len(rows)):
                sums[i] += value[nodes[i]]
    return total
