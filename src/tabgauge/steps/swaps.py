"""Rows with some of their columns taken from other rows: what every explanation asks about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from tabgauge.core.inputs import Bools, Ints

# Stands for a gap where two gaps must compare as equal.
GAP = 1.2345e300


@dataclass(frozen=True, eq=False)
class Swaps:
    """Swap i is row `row[i]` with `columns[start[i]:stop[i]]` taken from row `donor[i]`.

    They are in order of row. One that only adds columns to the one before it costs only those.
    """

    row: Ints
    donor: Ints
    start: Ints
    stop: Ints
    columns: Ints

    @classmethod
    def of(cls, row: Ints, donor: Ints, group: Ints, groups: Sequence[Sequence[int]]) -> "Swaps":
        """Swap i takes the columns `groups[group[i]]`."""
        edges, columns = _packed(groups)
        return cls(row, donor, edges[group], edges[group + 1], columns)

    @classmethod
    def every(cls, rows: int, donors: Ints, groups: Sequence[Sequence[int]]) -> "Swaps":
        """In the shape (rows, groups, donors). `donors` may differ by row and by group."""
        shape = (rows, len(groups), donors.shape[-1])
        row, group, _ = np.indices(shape).reshape(3, -1)
        return cls.of(row, np.broadcast_to(donors, shape).flatten(), group, groups)

    def __len__(self) -> int:
        return len(self.row)

    def take(self, at: Ints | Bools | slice) -> "Swaps":
        return Swaps(self.row[at], self.donor[at], self.start[at], self.stop[at], self.columns)

    def through(self, source: Ints) -> "Swaps":
        """The same swaps in a matrix whose column k derives from column `source[k]`, or none."""
        order = np.argsort(source, kind="stable")
        first, last = (np.searchsorted(source[order], self.columns + more) for more in (0, 1))
        edges = np.r_[0, np.cumsum(last - first)]
        columns = order[spans(first, last)[1]]
        return replace(self, start=edges[self.start], stop=edges[self.stop], columns=columns)

    def resumes(self) -> Ints:
        """Where each swap's own columns begin: after those of the last, if it builds on that."""
        builds = (np.diff(self.start) == 0) & (np.diff(self.stop) >= 0)
        builds &= (np.diff(self.row) == 0) & (np.diff(self.donor) == 0)
        return np.r_[self.start[:1], np.where(builds, self.stop[:-1], self.start[1:])]

    def apply(self, values: Any) -> Any:
        """One row per swap, dense or sparse as `values` is."""
        swap, at = spans(self.start, self.stop)
        column, rows = self.columns[at], values[self.row]
        if isinstance(values, np.ndarray):
            rows[swap, column] = values[self.donor[swap], column]
            return rows
        taken = swap * values.shape[1] + column
        parts = []
        for cells, is_donor in ((rows.tocoo(), False), (values[self.donor].tocoo(), True)):
            keys = cells.row.astype(np.int64) * values.shape[1] + cells.col
            kept = np.isin(keys, taken) == is_donor
            parts.append((cells.data[kept], cells.row[kept], cells.col[kept]))
        data, *where = map(np.concatenate, zip(*parts, strict=True))
        return sparse.csr_array((data, where), shape=rows.shape)


def differences(values: Any, row: Ints, donor: Ints) -> Bools | sparse.csr_array:
    """Shape (pairs, columns): where a swap would change anything. Sparse if `values` is."""
    own, other = values[row], values[donor]
    if isinstance(values, np.ndarray):
        return (own != other) & ~(np.isnan(own) & np.isnan(other))
    for rows in (own, other):
        rows.data[np.isnan(rows.data)] = GAP
    return own != other


def membership(groups: Sequence[Sequence[int]], width: int) -> sparse.csc_array:
    """Shape (columns, groups)."""
    edges, columns = _packed(groups)
    return sparse.csc_array((np.ones(len(columns), bool), columns, edges), (width, len(groups)))


def spans(start: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """For every position in every range: the range's number, and the position."""
    sizes = stop - start
    number = np.repeat(np.arange(len(sizes)), sizes)
    return number, np.arange(len(number)) + (stop - np.cumsum(sizes))[number]


def _packed(groups: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    edges = np.cumsum([0, *map(len, groups)])
    return edges, np.array([column for group in groups for column in group], dtype=np.int64)
