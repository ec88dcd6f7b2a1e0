"""Many recipes at once, each as a few slots, so that the work follows a recipe's size."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy import sparse

from tabgauge.analysis.design.space import EMPTY, Space
from tabgauge.core.inputs import Bools, Floats, Inputs, Ints

HALVINGS = 60


@dataclass(frozen=True, eq=False)
class Drafts:
    codes: Ints
    """Shape (drafts, slots): positions in `Space.codes`."""
    steps: Floats
    """The amounts. An empty slot has 0."""
    settings: Floats
    home: Floats
    """The settings of the recipe that each draft descends from."""

    @classmethod
    def of(cls, space: Space, amounts: sparse.csr_array, settings: Floats) -> "Drafts":
        """The closest to these recipes, given in steps, that the rules allow."""
        shape = (len(settings), space.sizes[1])
        codes, steps = np.full(shape, EMPTY), np.zeros(shape)
        needed, usual = np.flatnonzero(space.is_needed), space.known[1].clip(*space.limits)
        for row, ends in enumerate(zip(amounts.indptr, amounts.indptr[1:], strict=False)):
            own, given = amounts.indices[slice(*ends)], amounts.data[slice(*ends)]
            largest = np.argsort(-given, kind="stable")
            kept = dict(zip(needed, usual[needed], strict=True))
            kept |= {own[at]: given[at] for at in largest if space.is_open[own[at]]}
            codes[row, : len(kept)] = list(kept)[: shape[1]]
            steps[row, : len(kept)] = list(kept.values())[: shape[1]]
        return cls(codes, steps, settings, settings).balanced(space)

    @classmethod
    def join(cls, parts: Sequence["Drafts"]) -> "Drafts":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, at: Ints | Bools) -> "Drafts":
        return Drafts(self.codes[at], self.steps[at], self.settings[at], self.home[at])

    def balanced(self, space: Space) -> "Drafts":
        """Within the limits, in whole steps, and totalling 100 wherever the limits let it.

        The filler absorbs the difference. What it cannot, the others share in proportion.
        """
        low, high = space.limits[:, self.codes]
        steps = self.steps.clip(low, high)
        if space.filler is not None:
            rest = space.total - steps.round().sum(axis=1, keepdims=True)
            steps = (steps.round() + (self.codes == space.filler) * rest).clip(low, high)
        off = np.flatnonzero(np.abs(steps.sum(axis=1) - space.total) > 1e-6)
        steps[off] = _scaled(steps[off], low[off], high[off], space.total)

        whole = np.floor(steps + 1e-6)
        ranks = np.argsort(
            np.argsort(whole - steps + (whole >= high), axis=1, kind="stable"), axis=1
        )
        whole += (ranks < space.total - whole.sum(axis=1, keepdims=True)) & (whole < high)
        return replace(self, steps=whole)

    def matrix(self, space: Space, values: Floats) -> sparse.csr_array:
        """One value per slot, as a matrix with a column per code."""
        rows, slots = np.nonzero(self.codes != EMPTY)
        shape = (len(self), len(space.codes))
        return sparse.csr_array((values[rows, slots], (rows, self.codes[rows, slots])), shape)

    def amounts(self, space: Space) -> Inputs:
        shares = self.matrix(space, self.steps / 10**space.decimals)
        return Inputs.of_amounts(space.codes, shares)

    def cost(self, space: Space) -> Floats:
        """Per unit of product, in the unit of the prices."""
        assert space.prices is not None
        return np.asarray((space.prices[self.codes] * self.steps).sum(axis=1) / space.total)

    def change(self, space: Space) -> tuple[Floats, Ints]:
        """The points of 100 that moved since the start, and the ingredients added or removed."""
        assert space.start is not None
        before = space.start[self.codes]
        moved = np.maximum(self.steps - before, 0).sum(axis=1) / 10**space.decimals
        kept = (before > 0).sum(axis=1)
        return moved, (self.steps > 0).sum(axis=1) + np.count_nonzero(space.start) - 2 * kept


def _scaled(steps: Floats, low: Floats, high: Floats, total: float) -> Floats:
    """Each row times the factor that, after clipping, gives the total."""
    logs, reach = np.zeros((len(steps), 1)), np.log(total)
    for _ in range(HALVINGS if len(steps) else 0):
        reach /= 2
        sums = np.minimum(np.maximum(steps * np.exp(logs), low), high).sum(axis=1, keepdims=True)
        logs += reach * np.sign(total - sums)
    return (steps * np.exp(logs)).clip(low, high)
