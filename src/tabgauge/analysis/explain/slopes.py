"""How one row's prediction answers a small move in each column."""

from collections.abc import Sequence

import numpy as np

from tabgauge.analysis.explain.grids import check_column, grid_values
from tabgauge.analysis.explain.pool import with_donors
from tabgauge.analysis.explain.results import Sensitivity, Slope
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats, Inputs, Kind
from tabgauge.core.learner import Model
from tabgauge.core.schema import Schema
from tabgauge.steps.probes import probe
from tabgauge.steps.swaps import Swaps, spans

# In standard deviations to each side. Trees are flat between splits, so a tiny step finds nothing.
STEP = 0.25
MOST_CATEGORIES = 25


def sensitivity(
    model: Model, row: Inputs, sample: Inputs, schema: Schema, columns: Sequence[str] | None = None
) -> Sensitivity:
    """The slopes at this one row, in these columns or all. The sample sets the size of a move."""
    if len(row) != 1:
        raise InputError(f"Sensitivity is found for one row at a time; got {len(row)} rows.")
    row = row.select(model.features)
    names = model.features if columns is None else columns
    for name in names:
        check_column(row, name)
    own, seen = row.select(names), sample.select(names).dense()
    values = own.dense()[0]
    tried = [_tries(values[j], seen[:, j], kind) for j, kind in enumerate(own.kinds)]
    sizes = np.array([len(each) for each in tried], dtype=np.int64)
    group, place = spans(np.zeros_like(sizes), sizes)
    table = np.tile(values, (sizes.max(initial=0), 1))
    table[place, group] = np.concatenate([np.empty(0), *tried])

    at = [row.positions[name] for name in names]
    probed = probe(model, with_donors(row, at, table))
    swaps = Swaps.of(np.zeros_like(group), 1 + place, group, [[column] for column in at])
    changes = np.split(probed.changes(swaps), np.cumsum(sizes)[:-1])
    slopes = [
        _slope(names[j], values[j], tried[j], changes[j], schema)
        for j in np.flatnonzero(sizes).tolist()
    ]
    slopes.sort(key=lambda slope: -abs(slope.change))
    return Sensitivity(float(probed.base[0]), tuple(slopes))


def _tries(value: float, seen: Floats, kind: Kind) -> Floats:
    """The other categories, or the two ends of a small move within the observed range."""
    if kind == "category":
        common = grid_values(seen, kind, MOST_CATEGORIES)
        return common[common != value]
    seen = seen[~np.isnan(seen)]
    if np.isnan(value) or len(seen) == 0:
        return np.empty(0)
    step = STEP * seen.std()
    # A move reaches at least the next observed value, or a count would go from 4 to 4.3.
    below, above = seen[seen < value], seen[seen > value]
    low = max(min(value - step, below.max()), below.min()) if len(below) else value
    high = min(max(value + step, above.min()), above.max()) if len(above) else value
    return np.array([low, high] if high > low else [])


def _slope(name: str, value: float, tried: Floats, changes: Floats, schema: Schema) -> Slope:
    kind = schema.kinds[name]
    if kind == "category":
        most = np.argmax(np.abs(changes))
        ends, change, slope = [value, tried[most]], float(changes[most]), None
    else:
        ends, change = list(tried), float(changes[1] - changes[0])
        slope = change / float(tried[1] - tried[0])
    own, low, high = schema.decode(name, np.array([value, *ends]))
    return Slope(name, kind, own, low, high, change, slope)
