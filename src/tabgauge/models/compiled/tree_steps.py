"""Along one column, a row's prediction by trees is a staircase. Build all of a row's at once.

A swap of a single column is then a look-up, however many values are tried. Each column's values
are numbered by stair, and all columns' stairs stand in one line.
"""

import numpy as np
from numba import njit

from tabgauge.core.inputs import Floats, Ints
from tabgauge.models.compiled.swapped_trees import Nodes, SwapArrays, goes_right

# What is known of the branch into a node: the column asked about, and the stairs that get there.
COLUMN, LOW, HIGH, GAP = range(4)


@njit(cache=True, nogil=True)
def number_stairs(x: Floats, ordered: Floats, nodes: Nodes, parent: Ints) -> tuple[Ints, Ints, int]:
    """Each cell's stair, each node's branch, and the count of stairs.

    `ordered` holds each column of `x` as a sorted row. A branch's GAP is 0 if no gap gets there.
    """
    children, column, threshold, gap, _ = nodes
    width, rows = ordered.shape
    # By rank within a column. After the last rank come the stair of gaps, and its end.
    stair, cut = np.zeros((width, rows + 2), np.uint32), np.zeros(len(column), np.uint32)
    for node in range(len(column)):
        if children[node, 0] != node:
            cut[node] = _count_at_most(ordered[column[node]], threshold[node])
            stair[column[node], cut[node]] = 1
    count = 0
    for j in range(width):
        for rank in range(rows + 2):
            count += (stair[j, rank] > 0) | (rank >= rows)
            stair[j, rank] = count

    cells = np.empty(x.shape, np.uint32)
    for j in range(width):
        for i in range(rows):
            rank = rows if np.isnan(x[i, j]) else _count_at_most(ordered[j], x[i, j]) - 1
            cells[i, j] = stair[j, rank]

    branch = np.zeros((len(column), 4), np.uint32)
    for node in range(len(column)):
        j, low, high, child = column[parent[node]], 0, rows, np.uint32(node)
        has_gap = np.isnan(ordered[j, rows - 1])
        while parent[child] != child:
            above = parent[child]
            if column[above] == j:
                is_right = children[above, 1] == child
                low = max(low, cut[above]) if is_right else low
                high = high if is_right else min(high, cut[above])
                has_gap &= gap[above] == is_right
            child = above
        branch[node, COLUMN], branch[node, GAP] = j, stair[j, rows] * has_gap
        branch[node, LOW], branch[node, HIGH] = stair[j, low], stair[j, max(low, high)]
    return cells, branch, count + 1


@njit(cache=True, nogil=True)
def stair_changes(
    x: Floats, swaps: SwapArrays, roots: Ints, nodes: Nodes, stairs: tuple[Ints, Ints, int]
) -> Floats:
    """For swaps of one column each."""
    row, donor, start, _, _, columns = swaps
    cells, branch, count = stairs
    changes, heights = np.empty(len(row)), np.empty(count)
    wanted = np.zeros(x.shape[1], np.uint8)
    # No node is reached twice for one row, so this is room enough.
    queue = np.empty((len(branch) + 2, 3), np.uint32)
    work = np.empty((len(branch) + 2, 3), np.uint32)
    first = 0
    while first < len(row):
        last = first
        while last < len(row) and row[last] == row[first]:
            wanted[columns[start[last]]] = 1
            last += 1
        _build(x[row[first]], roots, nodes, branch, wanted, queue, work, heights)
        for i in range(first, last):
            j = columns[start[i]]
            changes[i] = heights[cells[donor[i], j]] - heights[cells[row[i], j]]
            wanted[j] = 0
        first = last
    return changes


@njit(inline="always")
def _build(
    cells: Floats,
    roots: Ints,
    nodes: Nodes,
    branch: Ints,
    wanted: Ints,
    queue: Ints,
    work: Ints,
    heights: Floats,
) -> None:
    """Queues stand in for recursion, and their ends move by 0 or 1, so that nothing is guessed."""
    children, column, threshold, gap, value = nodes
    one, plain = np.uint64(1), np.empty(len(roots))

    # Follow the row's own paths. Each branch that is not taken begins a detour.
    head, tail, detours = np.uint64(0), np.uint64(len(roots)), np.uint64(0)
    for tree in range(len(roots)):
        work[tree, 0], work[tree, 1] = roots[tree], tree
    while head < tail:
        node, owner = work[head, 0], work[head, 1]
        side = goes_right(cells[column[node]], threshold[node], gap[node])
        taken, other = children[node, side], children[node, side ^ one]
        plain[owner] = value[taken]
        work[tail, 0], work[tail, 1] = taken, owner
        queue[detours, 0], queue[detours, 1], queue[detours, 2] = other, other, owner
        head += one
        tail += np.uint64(children[taken, 0] != taken)
        detours += np.uint64(wanted[column[node]] & (taken != node))

    # A detour follows the row, except that it goes both ways when asked about its own column.
    head, tail, leaves = np.uint64(0), detours, np.uint64(0)
    while head < tail:
        node, via, owner = queue[head, 0], queue[head, 1], queue[head, 2]
        side = goes_right(cells[column[node]], threshold[node], gap[node])
        taken, other = children[node, side], children[node, side ^ one]
        is_split, forks = taken != node, column[node] == branch[via, COLUMN]
        work[leaves, 0], work[leaves, 1], work[leaves, 2] = node, via, owner
        leaves += np.uint64(not is_split)
        queue[tail, 0], queue[tail, 1], queue[tail, 2] = taken, taken if forks else via, owner
        tail += np.uint64(is_split)
        queue[tail, 0], queue[tail, 1], queue[tail, 2] = other, other, owner
        tail += np.uint64(is_split & forks)
        head += one

    for stair in range(len(heights)):
        heights[stair] = 0.0
    for at in range(leaves):
        via, rise = work[at, 1], value[work[at, 0]] - plain[work[at, 2]]
        heights[branch[via, LOW]] += rise
        heights[branch[via, HIGH]] -= rise
        if branch[via, GAP]:
            heights[branch[via, GAP]] += rise
            heights[branch[via, GAP] + one] -= rise
    height = 0.0
    for stair in range(len(heights)):
        height += heights[stair]
        heights[stair] = height


@njit(inline="always")
def _count_at_most(ascending: Floats, value: float) -> int:
    """Gaps stand last, and are never counted."""
    low, size = 0, len(ascending)
    while size > 1:
        half = size >> 1
        low += half * (ascending[low + half - 1] <= value)
        size -= half
    return low + (ascending[low] <= value)
