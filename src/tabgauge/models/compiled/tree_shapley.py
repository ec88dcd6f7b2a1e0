"""Exact interventional Shapley values of trees, for 64 rows against 64 background rows at once.

A mixture of a row and a background row reaches a leaf if each column on the way comes from one
that passes its questions. With p columns that only the row passes and q that only the background
row does, each of the p gains (p-1)! q! / (p+q)! of the leaf, and each of the q loses
p! (q-1)! / (p+q)!. Sets of rows are the bits of one word, and rows that fail alike share the work.
"""

import numpy as np

from tabgauge.core.inputs import Floats, Ints
from tabgauge.models.compiled.bits import NONE, ONE, bit, count_bits, first_bits, lowest_bit
from tabgauge.models.compiled.jit import inner, loop
from tabgauge.models.compiled.swapped_trees import Nodes, goes_right


@loop
def leaf_shares(
    rows: Floats, others: Floats, nodes: Nodes, parent: Ints, source: Ints, values: Floats
) -> None:
    """Add the sum over the background rows `others` to `values` (rows, input columns).

    `rows` and `others` are transposed, and `source` is the input column of each of their rows.
    """
    children, column, _, _, value = nodes
    all_rows, all_others = first_bits(rows.shape[1]), first_bits(others.shape[1])
    rows_right, others_right = np.empty(len(value), np.uint64), np.empty(len(value), np.uint64)
    _going_right(rows, nodes, rows_right)
    _going_right(others, nodes, others_right)
    width = values.shape[1]
    # Per input column on the way to the leaf: which it is, and who fails it.
    asked, place = np.empty(width, np.uint64), np.empty(width, np.uint64)
    place[:] = 0
    rows_fail, others_fail = np.empty(width, np.uint64), np.empty(width, np.uint64)
    failing, shares = np.empty(width + 2, np.uint64), np.empty(width)
    chance: Floats = np.empty((0, 0))
    for leaf in range(len(value)):
        if value[leaf] == 0:
            continue
        count, child = 0, np.uint32(leaf)
        while parent[child] != child:
            above = parent[child]
            j = np.uint64(source[column[above]])
            flip = NONE - np.uint64(children[above, 1] == child)
            if place[j] >= np.uint64(count) or asked[place[j]] != j:
                place[j], asked[count], rows_fail[count], others_fail[count] = count, j, NONE, NONE
                count += 1
            rows_fail[place[j]] |= (rows_right[above] ^ flip) & all_rows
            others_fail[place[j]] |= (others_right[above] ^ flip) & all_others
            child = above
        if count >= len(chance):
            chance = np.empty((2 * count + 1, 2 * count + 1))
            _fill_chances(chance)

        # failing[p] is the background rows that fail p columns.
        failing[0], most, left = all_others, 0, all_rows
        for k in range(count):
            left &= ~rows_fail[k] if others_fail[k] == all_others else all_rows
            failing[most + 1] = NONE
            for p in range(most, -1, -1):
                failing[p + 1] |= failing[p] & others_fail[k]
                failing[p] &= ~others_fail[k]
            most += failing[most + 1] != NONE

        while left:
            first, alike, partners, q = left & (NONE - left), left, all_others, 0
            for k in range(count):
                fails = NONE - np.uint64((rows_fail[k] & first) != NONE)
                alike &= ~(rows_fail[k] ^ fails)
                partners &= ~(others_fail[k] & fails)
                q += fails != NONE
            left &= ~alike
            if not partners:
                continue
            loss = 0.0
            for k in range(count):
                shares[k] = 0.0
            for p in range(most + 1):
                these = partners & failing[p]
                if these:
                    loss += count_bits(these) * chance[p, q - 1] if q else 0.0
                    for k in range(count if p else 0):
                        shares[k] += count_bits(these & others_fail[k]) * chance[p - 1, q]
            for k in range(count):
                shares[k] = value[leaf] * (shares[k] - loss * ((rows_fail[k] & first) != NONE))
            while alike:
                own = values[lowest_bit(alike)]
                for k in range(count):
                    own[asked[k]] += shares[k]
                alike &= alike - ONE


def parents(children: Ints) -> Ints:
    """A root is its own parent."""
    parent = np.arange(len(children), dtype=np.uint32)
    splits = np.flatnonzero(children[:, 0] != parent)
    parent[children[splits]] = splits[:, None]
    return parent


@inner
def _going_right(across: Floats, nodes: Nodes, sets: Ints) -> None:
    children, column, threshold, gap, _ = nodes
    for node in range(len(column)):
        if children[node, 0] != node:
            cells, bits = across[column[node]], NONE
            for i in range(len(cells)):
                bits |= bit(goes_right(cells[i], threshold[node], gap[node]), i)
            sets[node] = bits


@inner
def _fill_chances(chance: Floats) -> None:
    """[a, b] is a! b! / (a + b + 1)!."""
    size = len(chance)
    for a in range(size):
        chance[a, 0] = 1 / (a + 1)
        for b in range(1, size):
            chance[a, b] = chance[a, b - 1] * b / (a + b + 1)
