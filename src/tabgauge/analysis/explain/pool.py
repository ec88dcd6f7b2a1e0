"""Rows to explain and rows to take values from, as one table."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tabgauge.core.inputs import Floats, Inputs


def stacked(first: Inputs, second: Inputs) -> Inputs:
    """The rows of both, in the columns of the first."""
    blocks = [first.values, second.select(first.names).values]
    if all(isinstance(block, np.ndarray) for block in blocks):
        return Inputs(first.names, first.kinds, np.vstack(blocks))
    values = sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")
    return Inputs(first.names, first.kinds, values)


def with_donors(rows: Inputs, columns: Sequence[int], values: Floats) -> Inputs:
    """The rows, then one more for each row of `values`, which holds these columns."""
    donors = np.zeros((len(values), len(rows.names)))
    donors[:, columns] = values
    return stacked(rows, Inputs(rows.names, rows.kinds, donors))


def some(rows: Inputs, most: int, seed: int) -> Inputs:
    """At most this many, in random order."""
    return rows.take(np.random.default_rng(seed).permutation(len(rows))[:most])


def cells_per_row(rows: Inputs) -> float:
    return float(rows.values.size / max(len(rows), 1))
