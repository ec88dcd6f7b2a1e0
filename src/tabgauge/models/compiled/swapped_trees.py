"""Swap any columns of a row, and walk again only the trees whose path asked about them."""

import numpy as np
from numba import njit

from tabgauge.core.inputs import Bools, Floats, Ints

Nodes = tuple[Ints, Ints, Floats, Bools, Floats]
"""The children, column, threshold, gap_goes_right and value of `Trees`."""
SwapArrays = tuple[Ints, Ints, Ints, Ints, Ints, Ints]
"""The row, donor, start, resumes, stop and columns of `Swaps`."""


@njit(inline="always")
def goes_right(cell: float, threshold: float, gap_goes_right: bool) -> np.uint32:
    return np.uint32((cell > threshold) | ((cell != cell) & gap_goes_right))


@njit(cache=True, nogil=True)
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
    waiting, total = np.empty(count + 1, np.uint32), 0.0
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
                for tree in user[edges[column] : edges[column + 1]]:
                    hit = (asked[1, tree] >> np.uint64(column & 63)) & np.uint64(1)
                    asked[1, tree] &= hit - np.uint64(1)
                    waiting[stale] = tree
                    stale += np.int64(hit)
        for tree in waiting[:stale]:
            total -= value[leaf[1, tree]]
            leaf[1, tree] = roots[tree]
        total += _descend(cells, nodes, waiting, stale, leaf[1], asked[1])
        changes[i] = total
    return changes


@njit(cache=True, nogil=True)
def _descend(
    cells: Floats, nodes: Nodes, waiting: Ints, count: int, at: Ints, asked: Ints
) -> float:
    """Take the first `count` waiting trees down side by side. Returns the sum of their leaves."""
    children, column, threshold, gap, value = nodes
    total = 0.0
    while count:
        moving = np.uint64(0)
        for tree in waiting[:count]:
            node = at[tree]
            about = column[node]
            child = children[node, goes_right(cells[about], threshold[node], gap[node])]
            at[tree], waiting[moving] = child, tree
            asked[tree] |= np.uint64(1) << np.uint64(about & 63)
            is_split = children[child, 0] != child
            moving += np.uint64(is_split)
            # Only a leaf has a value other than zero.
            total += value[child]
        count = np.int64(moving)
    return total


@njit(cache=True, nogil=True)
def parents(children: Ints) -> Ints:
    """A root is its own parent."""
    parent = np.empty(len(children), np.uint32)
    for node in range(len(children)):
        parent[node] = node
    for node in range(len(children)):
        if children[node, 0] != node:
            parent[children[node, 0]] = parent[children[node, 1]] = node
    return parent
