"""Along one column, a row's prediction by trees is a staircase. Build all those of 64 rows at once.

A swap of a single column is then a look-up, however many values are tried. Each column's values
are numbered by stair, and all columns' stairs stand in one line. A row is on its path to a node
if it passes every question on the way, and on a detour if it fails those about just one column.
Sets of rows are the bits of one word.
"""

import numpy as np

from tabgauge.core.inputs import Floats, Ints
from tabgauge.models.compiled.bits import NONE, ONE, WORD, bit, first_bits, lowest_bit
from tabgauge.models.compiled.jit import inner, loop
from tabgauge.models.compiled.swapped_trees import Nodes, SwapArrays

# The branch into a node: the one before it on the same column, and the stairs that get through.
ABOVE, LOW, HIGH, GAP = range(4)
# A visit to a node: the visit before it, and sets of rows. LEAF lists the visits to leaves.
NODE, FROM, FAILING, ON_PATH, ON_DETOUR, LEAF = range(6)
MOST_HEIGHTS = 2**21


@loop
def number_stairs(x: Floats, ordered: Floats, roots: Ints, nodes: Nodes) -> tuple[Ints, Ints, int]:
    """Each cell's stair, each node's branch, and the count of stairs.

    `ordered` holds each column of `x` as a sorted row. Nobody stands on stair 0, which is the GAP
    of a branch that no gap gets through.

    """
    children, column, threshold, gap, _ = nodes
    width, rows = ordered.shape
    # By rank within a column. After the last rank come the stair of gaps, and its end.
    stair, cut = np.zeros((width, rows + 2), np.uint32), np.zeros(len(column), np.uint32)
    for node in range(len(column)):
        if children[node, 0] != node:
            cut[node] = _count_at_most(ordered[column[node]], threshold[node])
            stair[column[node], cut[node]] = 1
    count = 1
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
    branch = np.zeros((len(column) + width, 4), np.uint32)
    latest = np.empty(width, np.int64)
    for j in range(width):
        whole = latest[j] = len(column) + j
        branch[whole, LOW], branch[whole, HIGH] = stair[j, 0], stair[j, rows]
        branch[whole, GAP] = stair[j, rows] * np.isnan(ordered[j, rows - 1])
    # Depth first. An entry sets a column's latest branch, and may go on into a node.
    stack = np.empty((2 * len(column) + 2, 3), np.int64)
    for root in roots:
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
                branch[child, ABOVE] = above
                branch[child, LOW], branch[child, HIGH] = (middle, high) if side else (low, middle)
                branch[child, GAP] = branch[above, GAP] * (gap[node] == side)
                size += 1
                stack[size, 0], stack[size, 1], stack[size, 2] = j, child, child
            size += 1
    return cells, branch, count + 1


@loop
def stair_changes(
    swaps: SwapArrays, edges: Ints, roots: Ints, nodes: Nodes, stairs: tuple[Ints, Ints, int]
) -> Floats:
    """For swaps of one column each. A row's swaps lie between two `edges`."""
    row, donor, start, _, _, columns = swaps
    cells, branch, count = stairs
    # A branch is worth a detour only if it leads to a stair that some swap asks for.
    tried = np.empty(count + 1, np.uint64)
    tried[:] = 0
    for i in range(len(row)):
        tried[cells[donor[i], columns[start[i]]] + 1] = 1
    for stair in range(count):
        tried[stair + 1] += tried[stair]

    lanes = min(max(MOST_HEIGHTS // count, 1), WORD, len(edges))
    changes, plain, heights = np.empty(len(row)), np.empty(lanes), np.empty((count, lanes))
    below, visits = np.empty(count + 1, np.uint64), np.empty((len(branch) + 2, 6), np.uint64)
    for first in range(0, len(edges) - 1, lanes):
        own = edges[first : first + lanes + 1]
        # The rows that stand on an odd number of stairs below each.
        below[:], heights[:] = NONE, 0.0
        for lane in range(len(own) - 1):
            for j in range(cells.shape[1]):
                below[cells[row[own[lane]], j] + 1] ^= bit(1, lane)
        for stair in range(count):
            below[stair + 1] ^= below[stair]
        for root in roots:
            visits[0, NODE], visits[0, ON_PATH] = root, first_bits(len(own) - 1)
            leaves = _spread(nodes[0], branch, below, tried, visits)
            _add_rises(nodes[4], branch, visits, leaves, plain, heights)
        for stair in range(1, count):
            for lane in range(lanes):
                heights[stair, lane] += heights[stair - 1, lane]
        for lane in range(len(own) - 1):
            for i in range(own[lane], own[lane + 1]):
                j = columns[start[i]]
                changes[i] = heights[cells[donor[i], j], lane] - heights[cells[row[i], j], lane]
    return changes


@inner
def _spread(children: Ints, branch: Ints, below: Ints, tried: Ints, visits: Ints) -> int:
    """Send the rows of the first visit down its tree. Returns how many leaves they reach."""
    visits[0, ON_DETOUR] = NONE
    head, tail, leaves = 0, 1, 0
    while head < tail:
        node, on_path, on_detour = (
            visits[head, NODE],
            visits[head, ON_PATH],
            visits[head, ON_DETOUR],
        )
        if children[node, 0] == node:
            visits[leaves, LEAF] = head
            leaves += 1
        else:
            passed = _passing(branch, branch[children[node, 0], ABOVE], below)
            for side in range(2):
                child = children[node, side]
                failing = ~_passing(branch, child, below)
                # A row that fails a second column drops out.
                straying = (on_detour & ~(failing & passed)) | (on_path & failing)
                straying &= ~NONE if _is_tried(branch, child, tried) else ~failing
                visits[tail, NODE], visits[tail, FROM], visits[tail, FAILING] = child, head, failing
                visits[tail, ON_PATH], visits[tail, ON_DETOUR] = on_path & ~failing, straying
                tail += (on_path & ~failing | straying) != NONE
        head += 1
    return leaves


@inner
def _add_rises(
    value: Floats, branch: Ints, visits: Ints, leaves: int, plain: Floats, rises: Floats
) -> None:
    """Each leaf at the end of a detour replaces the row's own, on the stairs that lead to it."""
    for k in range(leaves):
        at = visits[k, LEAF]
        rows = visits[at, ON_PATH]
        while rows:
            plain[lowest_bit(rows)] = value[visits[at, NODE]]
            rows &= rows - ONE
    for k in range(leaves):
        at = visits[k, LEAF]
        reached, left = value[visits[at, NODE]], visits[at, ON_DETOUR]
        # On the way up, the first branch that a row fails is the narrowest on that column.
        while left:
            via, rows = visits[at, NODE], left & visits[at, FAILING]
            left, at = left & ~rows, visits[at, FROM]
            while rows:
                lane = lowest_bit(rows)
                rise = reached - plain[lane]
                rises[branch[via, LOW], lane] += rise
                rises[branch[via, HIGH], lane] -= rise
                if branch[via, GAP]:
                    rises[branch[via, GAP], lane] += rise
                    rises[branch[via, GAP] + ONE, lane] -= rise
                rows &= rows - ONE


@inner
def _passing(branch: Ints, at: int, below: Ints) -> np.uint64:
    gap = branch[at, GAP]
    return below[branch[at, HIGH]] ^ below[branch[at, LOW]] ^ below[gap + ONE] ^ below[gap]


@inner
def _is_tried(branch: Ints, at: int, tried: Ints) -> bool:
    gap = branch[at, GAP]
    return (tried[branch[at, HIGH]] > tried[branch[at, LOW]]) | (tried[gap + ONE] > tried[gap])


@inner
def _count_at_most(ascending: Floats, value: float) -> int:
    """Gaps stand last, and are never counted."""
    low, size = 0, len(ascending)
    while size > 1:
        half = size >> 1
        low += half * (ascending[low + half - 1] <= value)
        size -= half
    return low + (ascending[low] <= value)
