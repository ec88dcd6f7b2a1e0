"""What the training rows looked like, so that unfamiliar rows and drift can be named."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabgauge.core.findings import listing
from tabgauge.core.inputs import Bools, Floats, Inputs, Ints
from tabgauge.core.stored import Stored

# A value is far outside when it is beyond the training range by this share of that range.
FAR = 0.2
BINS = 10


@dataclass(frozen=True, eq=False)
class Familiar(Stored):
    names: tuple[str, ...]
    low: Floats
    high: Floats
    seen: dict[str, Ints]
    """The codes of each category."""
    edges: Floats
    """Shape (BINS - 1, columns): deciles; for a category, its most common codes."""
    counts: Ints
    """Shape (BINS + 1, columns): training rows per bin, then gaps."""

    @classmethod
    def of(cls, inputs: Inputs) -> "Familiar":
        inputs = inputs.select(inputs.of_kind("number", "category", "date"))
        values, seen = inputs.dense(), {}
        edges = np.full((BINS - 1, len(inputs.names)), np.nan)
        for position, (name, kind) in enumerate(zip(inputs.names, inputs.kinds, strict=True)):
            column = values[:, position][~np.isnan(values[:, position])]
            if kind == "category":
                seen[name], rows = np.unique(column.astype(int), return_counts=True)
                common = seen[name][np.argsort(-rows, kind="stable")[: BINS - 1]]
                edges[: len(common), position] = common
            elif len(column):
                edges[:, position] = np.quantile(
                    column[:: len(column) // 50_000 + 1], np.arange(1, BINS) / BINS
                )
        low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
        return cls(inputs.names, low, high, seen, edges, _histogram(inputs, edges))

    def histogram(self, inputs: Inputs) -> Ints:
        return _histogram(inputs.select(self.names), self.edges)

    def drift(self, counts: Ints) -> dict[str, float]:
        """Each column's population stability index, less what sampling alone would give."""
        old, new = ((c + 0.5) / (c + 0.5).sum(axis=0) for c in (self.counts, counts))
        chance = 2 * BINS * (1 / self.counts.sum(axis=0) + 1 / counts.sum(axis=0))
        index = ((new - old) * np.log(new / old)).sum(axis=0) - chance
        return dict(zip(self.names, np.maximum(index, 0).tolist(), strict=True))

    def warnings(
        self, inputs: Inputs, frame: pd.DataFrame, at: Ints, say: Callable[[str, str], str]
    ) -> list[tuple[Ints, list[str]]]:
        """Positions in `inputs`, with a message for each. `frame.iloc[at]` is as the user gave it."""
        inputs = inputs.select(self.names)
        values, margin = inputs.dense(), FAR * (self.high - self.low)
        is_far = (values < self.low - margin) | (values > self.high + margin)
        messages: list[tuple[Ints, list[str]]] = []
        for name, codes in self.seen.items():
            column = values[:, inputs.positions[name]]
            is_far[:, inputs.positions[name]] = False
            if len(
                rows := np.flatnonzero(~np.isnan(column) & ~np.isin(column, codes, kind="sort"))
            ):
                given = frame[name].iloc[at[rows]]
                unseen = say(" was not in training", ": 학습 때 없던 값")
                messages.append((rows, [f"{name} '{value}'{unseen}" for value in given]))
        is_new_gap = np.isnan(values) & (self.counts[-1] == 0)
        far = say("far outside the training range", "학습 범위를 크게 벗어남")
        empty = say("empty, but never in training", "학습 때는 항상 값이 있었으나 비어 있음")
        return [*messages, self._naming(is_far, far), self._naming(is_new_gap, empty)]

    def _naming(self, flags: Bools, what: str) -> tuple[Ints, list[str]]:
        rows = np.flatnonzero(flags.any(axis=1))
        named = ([self.names[j] for j in flags[row].nonzero()[0]] for row in rows)
        return rows, [f"{what}: {listing(names, 3)}" for names in named]


def _histogram(inputs: Inputs, edges: Floats) -> Ints:
    counts, values = np.zeros((BINS + 1, len(inputs.names)), dtype=np.int64), inputs.dense()
    for position, kind in enumerate(inputs.kinds):
        column = np.ascontiguousarray(values[:, position])
        if kind == "category":
            matches = column[:, None] == edges[:, position]
            bins = np.where(matches.any(axis=1), matches.argmax(axis=1), BINS - 1)
        else:
            bins = (column > edges[:, position, None]).sum(axis=0, dtype=np.int8)
        counts[:, position] = np.bincount(
            np.where(np.isnan(column), BINS, bins), minlength=BINS + 1
        )
    return counts
