"""Along one column, a row's prediction by trees is a staircase. Build all of a row's at once.

A swap of a single column is then a look-up, however many values are tried. Each column's values
are numbered by stair, and all columns' stairs stand in one line.
"""

from typing import Any

import numpy as np

from tabgauge.core.inputs import Bools, Floats, Ints
from tabgauge.models.compiled.bits import NONE, ONE, WORD, append, bit, first_bits
from tabgauge.models.compiled.jit import inner, loop
from tabgauge.models.compiled.swapped_trees import Nodes, SwapArrays, goes_right

# What is known of the branch into a node: its tree, its column, and the stairs that get there.
TREE, COLUMN, LOW, HIGH, GAP = range(5)
HALF = np.uint64(32)


@loop
def number_stairs(x: Floats, ordered: Floats, roots: Ints, nodes: Nodes) -> tuple[Ints, Ints, int]:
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

    # After the nodes comes one branch per column that all its stairs get through.
    branch = np.zeros((len(column) + width, 5), np.uint32)
    latest = np.empty(width, np.int64)
    for j in range(width):
        whole = latest[j] = len(column) + j
        branch[whole, LOW], branch[whole, HIGH] = stair[j, 0], stair[j, rows]
        branch[whole, GAP] = stair[j, rows] * np.isnan(ordered[j, rows - 1])
    # Depth first. An entry sets a column's latest branch, and may go on into a node.
    stack = np.empty((2 * len(column) + 2, 3), np.int64)
    for tree, root in enumerate(roots):
        branch[root, TREE] = tree
        stack[0, 0], stack[0, 1], stack[0, 2], size = 0, latest[0], root, 1
        while size:
            size -= 1
            latest[stack[size, 0]], node = stack[size, 1], stack[size, 2]
            if node < 0 or children[node, 0] == node:
                continue
            j = column[node]
            above = latest[j]
            low, high = branch[above, LOW], branch[above, HIGH]
            middle = min(max(stair[j, cut[node]], low), high)
            stack[size, 0], stack[size, 1], stack[size, 2] = j, above, -1
            for side in range(2):
                child = children[node, side]
                branch[child, TREE], branch[child, COLUMN] = tree, j
                branch[child, LOW], branch[child, HIGH] = (middle, high) if side else (low, middle)
                branch[child, GAP] = branch[above, GAP] * (gap[node] == side)
                size += 1
                stack[size, 0], stack[size, 1], stack[size, 2] = j, child, child
            size += 1
    return cells, branch, count + 1


@loop
def stair_changes(
    x: Floats, swaps: SwapArrays, roots: Ints, nodes: Nodes, stairs: tuple[Ints, Ints, int]
) -> Floats:
    """For swaps of one column each."""
    row, donor, start, _, _, columns = swaps
    cells, branch, count = stairs
    # A branch is worth following only if it leads to a stair that some swap asks for.
    below = np.zeros(count + 1, np.uint32)
    for i in range(len(row)):
        below[cells[donor[i], columns[start[i]]] + 1] = 1
    for stair in range(count):
        below[stair + 1] += below[stair]
    is_tried = np.empty(len(branch), np.bool_)
    for node in range(len(branch)):
        low, high, gap = branch[node, LOW], branch[node, HIGH], branch[node, GAP]
        is_tried[node] = (below[high] > below[low]) | ((gap > 0) & (below[gap + 1] > below[gap]))

    changes, heights = np.empty(len(row)), np.empty(count)
    # No node is reached twice for one row, so this is room enough.
    queue, work = np.empty(len(branch), np.uint64), np.empty(len(branch), np.uint64)
    room = queue, work, np.empty(3 * WORD, np.uint64), np.empty(len(roots))
    first = 0
    while first < len(row):
        last = first
        while last < len(row) and row[last] == row[first]:
            last += 1
        _climb(x[row[first]], roots, nodes, branch, is_tried, room, heights)
        for i in range(first, last):
            j = columns[start[i]]
            changes[i] = heights[cells[donor[i], j]] - heights[cells[row[i], j]]
        first = last
    return changes


@inner
def _climb(
    cells: Floats,
    roots: Ints,
    nodes: Nodes,
    branch: Ints,
    is_tried: Bools,
    room: tuple[Ints, Ints, Ints, Floats],
    heights: Floats,
) -> None:
    """Set one row's `heights`, which are right for its own stairs and for those that are tried.

    Queues stand in for recursion, so that the processor has no jump to guess. An entry holds a
    node in its lower half.
    """
    children, column, threshold, gap, value = nodes
    queue, work, found, plain = room
    ahead, aside, ends = found[:WORD], found[WORD : 2 * WORD], found[2 * WORD :]

    def fork(node: Any) -> Any:
        side = goes_right(cells[column[node]], threshold[node], gap[node])
        return children[node, side], children[node, side ^ ONE]

    # Follow the row's own paths. Each branch that is not taken begins a detour.
    head, tail, detours = 0, len(roots), 0
    for tree in range(len(roots)):
        work[tree] = roots[tree]
    while head < tail:
        wave, going, turning = work[head : min(head + WORD, tail)], NONE, NONE
        for i in range(len(wave)):
            taken, other = fork(wave[i])
            ahead[i], aside[i] = taken, other | other << HALF
            going |= bit(children[taken, 0] != taken, i)
            turning |= bit(is_tried[other] & (taken != other), i)
        head += len(wave)
        tail = append(ahead, going, work, tail)
        detours = append(aside, turning, queue, detours)
        for leaf in ends[: append(ahead, ~going & first_bits(len(wave)), ends, 0)]:
            plain[branch[leaf, TREE]] = value[leaf]

    # A detour follows the row, except that it goes both ways when asked about its own column.
    # Its upper half is the last such branch.
    head, tail, leaves = 0, detours, 0
    while head < tail:
        wave, going, turning, ended = queue[head : min(head + WORD, tail)], NONE, NONE, NONE
        for i in range(len(wave)):
            node, via = np.uint32(wave[i]), np.uint32(wave[i] >> HALF)
            taken, other = fork(node)
            forks = (column[node] == branch[via, COLUMN]) & (taken != other)
            via = np.uint32(via + forks * (taken - via))
            ahead[i], aside[i] = taken | via << HALF, other | other << HALF
            going |= bit(is_tried[via], i)
            ended |= bit(children[taken, 0] == taken, i)
            turning |= bit(forks & is_tried[other], i)
        head += len(wave)
        tail = append(aside, turning, queue, append(ahead, going & ~ended, queue, tail))
        leaves = append(ahead, going & ended, work, leaves)

    for stair in range(len(heights)):
        heights[stair] = 0.0
    for entry in work[:leaves]:
        via = entry >> HALF
        rise = value[np.uint32(entry)] - plain[branch[via, TREE]]
        heights[branch[via, LOW]] += rise
        heights[branch[via, HIGH]] -= rise
        if branch[via, GAP]:
            heights[branch[via, GAP]] += rise
            heights[branch[via, GAP] + ONE] -= rise
    height = 0.0
    for stair in range(len(heights)):
        height += heights[stair]
        heights[stair] = height


@inner
def _count_at_most(ascending: Floats, value: float) -> int:
    """Gaps stand last, and are never counted."""
    low, size = 0, len(ascending)
    while size > 1:
        half = size >> 1
        low += half * (ascending[low + half - 1] <= value)
        size -= half
    return low + (ascending[low] <= value)
