"""The values at which a column is tried, and where its data lies among them."""

import difflib
from dataclasses import dataclass

import numpy as np

from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats, Inputs, Ints, Kind

TAILS = (0.05, 0.95)


@dataclass(frozen=True, eq=False)
class Grid:
    column: str
    kind: Kind
    values: Floats
    """Within the observed range; empty if the column has only gaps."""

    @classmethod
    def of(cls, sample: Inputs, column: str, points: int) -> "Grid":
        check_column(sample, column)
        if points < 2:
            raise InputError(f"A curve needs at least 2 points; got {points}.")
        kind = sample.kinds[sample.positions[column]]
        return cls(column, kind, grid_values(sample.column(column), kind, points))

    def nearest(self, sample: Inputs) -> Ints:
        """Each row's place on the grid; -1 for a gap, or a category that is not on it."""
        seen = sample.column(self.column)
        if self.kind == "category":
            matches = seen[:, None] == self.values
            return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)
        between = (self.values[1:] + self.values[:-1]) / 2
        return np.where(np.isnan(seen), -1, np.searchsorted(between, seen))


def check_column(sample: Inputs, column: str) -> None:
    if column not in sample.positions:
        close = difflib.get_close_matches(column, sample.names, 3)
        hint = f" The closest names are: {', '.join(close)}." if close else ""
        raise InputError(f"The model does not use a column '{column}'.{hint}")


def grid_values(seen: Floats, kind: Kind, points: int) -> Floats:
    seen = seen[seen >= 0] if kind == "category" else seen[~np.isnan(seen)]
    distinct, counts = np.unique(seen, return_counts=True)
    if kind == "category":
        return distinct[np.argsort(-counts, kind="stable")[:points]]
    if len(distinct) <= points:
        return distinct
    low, high = np.quantile(seen, TAILS)
    if kind == "amount":
        # Most recipes lack most ingredients, so the range is that of the ones that have it.
        high = np.quantile(seen[seen != 0], TAILS[1])
    if low == high:
        low, high = np.quantile(distinct, TAILS)
    values = np.linspace(low, high, points)
    if kind == "date" and (distinct % 1 == 0).all():
        return np.unique(values.round())
    return values
