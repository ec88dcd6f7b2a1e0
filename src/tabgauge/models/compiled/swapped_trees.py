"""Swap any columns of a row, and walk again only the trees whose path asked about them."""

import numpy as np

from tabgauge.core.inputs import Bools, Floats, Ints
from tabgauge.models.compiled.bits import NONE, WORD, append, bit
from tabgauge.models.compiled.jit import inner, loop

Nodes = tuple[Ints, Ints, Floats, Bools, Floats]
"""The children, column, threshold, gap_goes_right and value of `Trees`."""
SwapArrays = tuple[Ints, Ints, Ints, Ints, Ints, Ints]
"""The row, donor, start, resumes, stop and columns of `Swaps`."""


@inner
def goes_right(cell: float, threshold: float, gap_goes_right: bool) -> np.uint32:
    return np.uint32((cell > threshold) | ((cell != cell) & gap_goes_right))


@loop
def tree_changes(
    x: Floats, swaps: SwapArrays, roots: Ints, nodes: Nodes, users: tuple[Ints, Ints]
) -> Floats:
    """`users` holds the trees that ask about each column, as the edges and items of a CSR array."""
    row, donor, start, resumes, stop, columns = swaps
    (edges, user), value, count = users, nodes[4], len(roots)
    changes, cells = np.empty(len(row)), np.empty(x.shape[1], np.float32)
    # Per tree, [0] for the row as it is and [1] for the swap: the leaf, and the columns on the
    # way to it as bits. Columns 64 apart share a bit, which costs only a needless walk.
    leaf, asked = np.empty((2, count), np.uint32), np.empty((2, count), np.uint64)
    waiting, total = np.empty(count, np.uint32), 0.0
    for i in range(len(row)):
        if i == 0 or row[i] != row[i - 1]:
            for column in range(len(cells)):
                cells[column] = x[row[i], column]
            for tree in range(count):
                waiting[tree], leaf[0, tree], asked[0, tree] = tree, roots[tree], 0
            _descend(cells, nodes, waiting, count, leaf[0], asked[0])
        elif resumes[i] == start[i]:
            for column in columns[start[i - 1] : stop[i - 1]]:
                cells[column] = x[row[i], column]
        if resumes[i] == start[i]:
            total = 0.0
            for tree in range(count):
                leaf[1, tree], asked[1, tree] = leaf[0, tree], asked[0, tree]

        stale = 0
        for column in columns[resumes[i] : stop[i]]:
            if cells[column] != x[donor[i], column]:
                cells[column] = x[donor[i], column]
                for first in range(edges[column], edges[column + 1], WORD):
                    wave, hit = user[first : min(first + WORD, edges[column + 1])], NONE
                    for k, tree in enumerate(wave):
                        hit |= bit((asked[1, tree] & bit(1, column % WORD)) != NONE, k)
                    before, stale = stale, append(wave, hit, waiting, stale)
                    for tree in waiting[before:stale]:
                        total -= value[leaf[1, tree]]
                        leaf[1, tree], asked[1, tree] = roots[tree], NONE
        total += _descend(cells, nodes, waiting, stale, leaf[1], asked[1])
        changes[i] = total
    return changes


@inner
def _descend(
    cells: Floats, nodes: Nodes, waiting: Ints, count: int, at: Ints, asked: Ints
) -> float:
    """Take the first `count` waiting trees down side by side. Returns the sum of their leaves."""
    children, column, threshold, gap, value = nodes
    total = 0.0
    while count:
        moving = 0
        for first in range(0, count, WORD):
            wave, going = waiting[first : min(first + WORD, count)], NONE
            for i, tree in enumerate(wave):
                node = at[tree]
                about = column[node]
                child = children[node, goes_right(cells[about], threshold[node], gap[node])]
                at[tree] = child
                asked[tree] |= bit(1, about % WORD)
                going |= bit(children[child, 0] != child, i)
                # Only a leaf has a value other than zero.
                total += value[child]
            moving = append(wave, going, waiting, moving)
        count = moving
    return total
