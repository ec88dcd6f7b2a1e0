"""What a swap changes in each fitted form, without predicting afresh where the form allows."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from tabgauge.core.inputs import Floats, Ints
from tabgauge.models.candidate import Function, Linear
from tabgauge.models.kernels import Bumps, squared_distances
from tabgauge.models.trees import Trees
from tabgauge.steps.swaps import Swaps, spans

CELLS_PER_CALL = 2**20
MOST_ROWS_PER_CALL = 2**14

Changes = Callable[[Swaps], Floats]


def changes_of(function: Function, x: Floats, base: Floats) -> Changes:
    """For swaps among the encoded rows `x`, whose values are `base`."""
    if isinstance(function, Linear):
        return partial(_linear_changes, function, x)
    if isinstance(function, Trees):
        return _TreeChanges(function, np.ascontiguousarray(x, dtype=np.float32))
    if isinstance(function, Bumps):
        return _bump_changes(function, x * function.inverse_lengths)
    return by_predicting(function, x, base)


def by_predicting(predict: Callable[[Any], Floats], values: Any, base: Floats) -> Changes:
    step = int(np.clip(CELLS_PER_CALL * len(base) // max(values.size, 1), 1, MOST_ROWS_PER_CALL))

    def changes(swaps: Swaps) -> Floats:
        parts = [swaps.take(slice(at, at + step)) for at in range(0, len(swaps), step)]
        return np.concatenate([predict(part.apply(values)) for part in parts]) - base[swaps.row]

    return changes


def node_arrays(trees: Trees) -> tuple[Any, ...]:
    return trees.children, trees.column, trees.threshold, trees.gap_goes_right, trees.value


def _linear_changes(linear: Linear, x: Floats, swaps: Swaps) -> Floats:
    resumes = swaps.resumes()
    swap, at = spans(resumes, swaps.stop)
    column = swaps.columns[at]
    moves = linear.slopes[column] * (x[swaps.donor[swap], column] - x[swaps.row[swap], column])
    own = np.asarray(np.bincount(swap, moves, len(swaps)), dtype=np.float64)
    if (resumes == swaps.start).all():
        return own
    first = np.maximum.accumulate(np.where(resumes == swaps.start, np.arange(len(swaps)), 0))
    before = np.cumsum(own) - own
    return own + (before - before[first])


def _bump_changes(bumps: Bumps, x: Floats) -> Changes:
    from tabgauge.models.compiled.swapped_bumps import bump_changes

    x, across = np.ascontiguousarray(x), np.ascontiguousarray(bumps.centres.T)
    squares, is_matern = squared_distances(x, bumps.centres), bumps.shape == "matern"
    return lambda swaps: bump_changes(x, _arrays(swaps), squares, across, bumps.heights, is_matern)


class _TreeChanges:
    def __init__(self, trees: Trees, x: Floats) -> None:
        self.x, self.roots, self.nodes = x, trees.roots, node_arrays(trees)

    def __call__(self, swaps: Swaps) -> Floats:
        is_single = swaps.stop - swaps.start == 1
        if is_single.all():
            return self._by_stairs(swaps)
        # Swaps that build on each other stay together, and need no staircases.
        if is_single.mean() < 0.5:
            return self._by_walking(swaps)
        changes = np.empty(len(swaps))
        changes[is_single] = self._by_stairs(swaps.take(is_single))
        changes[~is_single] = self._by_walking(swaps.take(~is_single))
        return changes

    def _by_stairs(self, swaps: Swaps) -> Floats:
        from tabgauge.models.compiled.tree_steps import stair_changes

        edges = np.flatnonzero(np.diff(swaps.row, prepend=-1, append=-1))
        return stair_changes(_arrays(swaps), edges, self.roots, self.nodes, self.stairs)

    def _by_walking(self, swaps: Swaps) -> Floats:
        from tabgauge.models.compiled.swapped_trees import tree_changes

        return tree_changes(self.x, _arrays(swaps), self.roots, self.nodes, self.users)

    @cached_property
    def stairs(self) -> tuple[Ints, Ints, int]:
        from tabgauge.models.compiled.tree_steps import number_stairs

        ordered = self.x.T.copy()
        ordered.sort(axis=1)
        return number_stairs(self.x, ordered, self.roots, self.nodes)

    @cached_property
    def users(self) -> tuple[Ints, Ints]:
        children, column = self.nodes[:2]
        splits = np.flatnonzero(children[:, 0] != children[:, 1])
        tree = np.searchsorted(self.roots, splits, side="right") - 1
        shape = (self.x.shape[1], len(self.roots))
        uses = sparse.csr_array((np.ones(len(splits), bool), (column[splits], tree)), shape)
        return uses.indptr.astype(np.int64), uses.indices.astype(np.uint32)


def _arrays(swaps: Swaps) -> Any:
    """All of one type, so that each loop is compiled once."""
    arrays = (swaps.row, swaps.donor, swaps.start, swaps.resumes(), swaps.stop, swaps.columns)
    return tuple(np.ascontiguousarray(array, dtype=np.int64) for array in arrays)
