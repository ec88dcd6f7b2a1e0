"""Wide & Deep (Cheng et al. 2016): a linear part that memorises, and a network that generalises."""

from dataclasses import dataclass
from itertools import chain, combinations
from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from tabgauge.core.inputs import Floats, Ints
from tabgauge.models.neural.encoding import Categories, Layout, NetworkEncoder, power_of_two
from tabgauge.models.neural.layers import Array, Pass, Tensors
from tabgauge.models.neural.network import Positive, Strength
from tabgauge.models.neural.stack import Stack, Widths
from tabgauge.models.neural.training import Examples

CROSSED_COLUMNS = 8
MOST_CELLS = 4096


@dataclass(frozen=True)
class WideDeep(Stack):
    """Both parts share one optimiser, where the paper gives the wide part FTRL."""

    name: ClassVar = "wide_deep"
    values: ClassVar = (*Stack.values, "wide_l1")
    space: ClassVar = {
        "learning_rate": (1e-3, 3e-3, 1e-2),
        "weight_decay": (0.01, 0.1, 0.3),
        "wide_l1": (1e-4, 1e-3, 1e-2),
    }

    layers: Widths = (128, 64, 32)
    categories: Categories = "embedding"
    learning_rate: Positive = 5e-3
    weight_decay: Strength = 0.1
    bins: PositiveInt = 10
    """The wide part sees a number as its quantile bin."""
    crosses: tuple[tuple[str, str], ...] | None = None
    """Pairs of column names. None crosses the columns that say most about the target alone."""
    wide_l1: Strength = 1e-3

    def facts(self, encoder: NetworkEncoder, layout: Layout, train: Examples) -> Tensors:
        for name in chain(*self.crosses or ()):
            if name not in train.data.inputs.positions:
                self._refuse("crosses", f"must name input columns, and '{name}' is not one")
        numbers, codes = layout.split(encoder.matrix(train.data.inputs))
        edges = np.quantile(numbers, np.arange(1, self.bins) / self.bins, axis=0).astype("f4")
        cells = _cells(numbers, codes, edges, np)
        least, most = cells.min(axis=0), cells.max(axis=0)
        sizes = most - least + 1
        pairs = self._pairs(encoder, layout, cells, train.y[:, 0])
        # A column's own one-hot form is its cross with itself.
        terms = np.array([(j, j) for j in range(len(sizes))] + pairs).T
        stride = np.where(terms[0] == terms[1], 0, sizes[terms[1]])
        room = np.minimum(np.maximum(stride * sizes[terms[0]], sizes[terms[1]]), MOST_CELLS)
        return {
            "edges": edges,
            "seen": np.array([least, most], "i4"),
            "terms": np.array([*terms, stride, room, np.cumsum(room) - room + 1], "i4"),
            "slots": np.zeros((power_of_two(int(room.sum()) + 1), 0), "f4"),
        }

    def _pairs(
        self, encoder: NetworkEncoder, layout: Layout, cells: Ints, y: Floats
    ) -> list[tuple[int, int]]:
        owners = encoder.owners(layout, 1)
        if self.crosses is None:
            firsts = owners.argmax(axis=1).tolist()
            ranked = sorted(firsts, key=lambda j: -_explained(cells[:, j], y))
            return list(combinations(ranked[:CROSSED_COLUMNS], 2))
        outputs = {
            name: np.flatnonzero(row).tolist()
            for name, row in zip(encoder.features, owners, strict=False)
        }
        return [
            (i, j) for a, b in self.crosses for i in outputs.get(a, ()) for j in outputs.get(b, ())
        ]

    def forward(self, net: Pass, numbers: Array, codes: Array, layout: Layout, width: int) -> Array:
        xp, (first, second, stride, room, start) = net.xp, net.facts["terms"]
        least, most = net.facts["seen"]
        cells = xp.minimum(_cells(numbers, codes, net.facts["edges"], xp), most) - least
        a, b = cells[:, first], cells[:, second]
        # A cross with more cells than room is hashed. A value never seen is below `least`.
        slots = xp.where((a < 0) | (b < 0), 0, start + (a * stride + b) % room)
        table = net.weight("wide", (len(net.facts["slots"]), width))
        if net.training:
            net.penalty += net.rates["wide_l1"] * (table * xp.sign(table)).sum()
        wide = table[slots].sum(axis=1)
        return wide + self.deep(net, self.with_categories(net, numbers, codes, layout), width)


def _cells(numbers: Array, codes: Array, edges: Array, xp: Array) -> Array:
    """Each number's bin, then each category's code."""
    return xp.concatenate([(numbers[:, None] > edges).sum(axis=1, dtype="i4"), codes], axis=1)


def _explained(cells: Ints, y: Floats) -> float:
    """The variance of the target between the cells, less what chance would give."""
    counts, sums = np.bincount(cells), np.bincount(cells, y - y.mean())
    return float((sums**2 / np.maximum(counts, 1)).sum() - np.count_nonzero(counts) * y.var())
