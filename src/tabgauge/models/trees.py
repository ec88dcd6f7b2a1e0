"""Decision trees as plain arrays: the fitted form of every tree model, whichever library grew it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabgauge.core.inputs import Bools, Floats, Ints
from tabgauge.models.candidate import Function


class Tree(NamedTuple):
    """One tree, by node, with the root first. A leaf has a negative `left`."""

    left: Ints
    right: Ints
    column: Ints
    threshold: Floats
    gap_goes_right: Bools
    value: Floats


@dataclass(frozen=True, eq=False)
class Trees(Function):
    """`base` plus one leaf value per tree. A row goes right when it is above the threshold."""

    roots: Ints
    children: Ints
    """Shape (nodes, 2). Both children of a leaf are the leaf itself."""
    column: Ints
    threshold: Floats
    gap_goes_right: Bools
    value: Floats
    base: float

    @classmethod
    def of(cls, trees: Sequence[Tree], base: float = 0.0) -> "Trees":
        sizes = np.array([len(tree.left) for tree in trees])
        roots = np.cumsum(sizes) - sizes
        left, right, column, threshold, gap, value = map(np.concatenate, zip(*trees, strict=True))
        is_leaf = left < 0
        children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        return cls(
            roots.astype(np.uint32),
            children.astype(np.uint32),
            np.where(is_leaf, 0, column).astype(np.uint32),
            _float32_at_most(np.where(is_leaf, 0.0, threshold)),
            gap.astype(bool),
            np.where(is_leaf, value, 0.0).astype(np.float32),
            float(base),
        )

    def __call__(self, x: Floats) -> Floats:
        from tabgauge.models.compiled.traversal import sum_leaves

        x = np.ascontiguousarray(x, dtype=np.float32)
        nodes = (self.children, self.column, self.threshold, self.gap_goes_right, self.value)
        return self.base + sum_leaves(x, self.roots, *nodes)


def _float32_at_most(threshold: Floats) -> Floats:
    """Rounding down keeps `x <= threshold` the same for every float32 x."""
    threshold = np.clip(threshold, -3e38, 3e38)
    rounded = threshold.astype(np.float32)
    return np.where(rounded > threshold, np.nextafter(rounded, np.float32(-np.inf)), rounded)
