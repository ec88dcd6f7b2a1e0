"""Input rows as numbers: what every model predicts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tabgauge.core.stored import Stored

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Kind = Literal["number", "category", "date", "amount"]


@dataclass(frozen=True, eq=False)
class Inputs(Stored):
    """Named columns of float64 values. A gap is NaN.

    A category holds codes 0, 1, ... (-1 for one never seen), a date holds days since 1970, and
    an amount holds an ingredient's share of 100. With amounts, `values` may be a CSR array.
    """

    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    values: Floats | sparse.csr_array

    @classmethod
    def of_amounts(cls, codes: tuple[str, ...], values: Floats | sparse.csr_array) -> "Inputs":
        return cls(codes, tuple("amount" for _ in codes), values)

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def take(self, rows: Ints | slice) -> "Inputs":
        return Inputs(self.names, self.kinds, self.values[rows])

    def select(self, names: Sequence[str]) -> "Inputs":
        if tuple(names) == self.names:
            return self
        chosen = [self.positions[name] for name in names]
        values = self.values
        # Indexing would give column-major order, and sums would then depend on the route taken.
        values = (
            values.take(chosen, axis=1) if isinstance(values, np.ndarray) else values[:, chosen]
        )
        return Inputs(tuple(names), tuple(self.kinds[j] for j in chosen), values)

    def part(self, rows: Ints, names: Sequence[str]) -> "Inputs":
        """Some rows of some columns, by the way that copies less."""
        if len(names) / max(len(self.names), 1) < len(rows) / max(len(self), 1):
            return self.select(names).take(rows)
        return self.take(rows).select(names)

    def dense(self) -> Floats:
        return self.values if isinstance(self.values, np.ndarray) else self.values.toarray()

    def column(self, name: str) -> Floats:
        return self.select([name]).dense()[:, 0]

    def of_kind(self, *kinds: Kind) -> list[str]:
        return [name for name, kind in zip(self.names, self.kinds, strict=True) if kind in kinds]

    def usage(self) -> Ints:
        """How many rows have a value other than zero, per column."""
        return np.asarray((self.values != 0).sum(axis=0))

    def most_used(self, count: int) -> tuple[str, ...]:
        """Every column that is not an amount, and the `count` ingredients in the most rows."""
        kept = np.array([kind != "amount" for kind in self.kinds], dtype=bool)
        if len(amounts := np.flatnonzero(~kept)) <= count:
            return self.names
        kept[amounts[np.argsort(-self.usage()[amounts], kind="stable")[:count]]] = True
        return tuple(self.names[at] for at in np.flatnonzero(kept))
