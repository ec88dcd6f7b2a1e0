"""From inputs to the matrix that an algorithm takes. Each output depends on one input column."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse as sp

from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Inputs, Ints
from tabgauge.core.stored import Stored
from tabgauge.models.categories import category_tables, cross_fitted_means, slots
from tabgauge.models.scaling import Scaler, learn_scaler

CELLS_PER_CHUNK = 2**19
ROWS_FOR_STATISTICS = 20_000
# An algorithm that cannot take a sparse matrix gets only the most used ingredients.
MOST_DENSE_AMOUNTS = 300

# What an output does with its input column.
NUMBER, LOOKUP, GAP_FLAG, TIME_OF_DAY, WEEKDAY, SEASON, RAMP = range(7)
# Period and offset in days; day 0 was a Thursday.
CALENDAR = {TIME_OF_DAY: (1.0, 0.0), WEEKDAY: (7.0, 3.0), SEASON: (365.2425, 0.0)}


@dataclass(frozen=True)
class Takes:
    """What an algorithm can take. The encoder makes up for the rest."""

    gaps: bool = False
    """Trees do. They get float32, neither filled nor clipped."""
    one_hot: int = 0
    """Categories with at most this many values get a column each; others get their target mean."""
    warp: bool = False
    """Whether skewed columns should be put on a log-like scale."""
    sparse: bool = False
    pieces: int = 1
    """Each number also gets one ramp per piece of its range, so that a linear model can bend."""


@dataclass(frozen=True, eq=False)
class Encoder(Stored):
    features: tuple[str, ...]
    source: Ints
    """For each output, the position in `features` of its input column."""
    action: Ints
    tables: Floats
    """The lookup outputs' values per slot, one table after another."""
    table_sizes: Ints
    scaler: Scaler
    ramps: Floats
    """Where each ramp output starts and ends."""

    @cached_property
    def _derived(self) -> dict[int, Ints]:
        actions = set(self.action.tolist()) - {NUMBER}
        return {action: np.flatnonzero(self.action == action) for action in actions}

    def __call__(self, values: Floats) -> Floats:
        """Encode dense values whose columns are `features`."""
        return self.scaler(self.unscaled(values))

    def unscaled(self, values: Floats) -> Floats:
        x = np.take(values, self.source, axis=1)
        for action, outputs in self._derived.items():
            if action == LOOKUP:
                starts = np.cumsum(self.table_sizes) - self.table_sizes
                x[:, outputs] = self.tables[starts + slots(x[:, outputs], self.table_sizes)]
            elif action == RAMP:
                x[:, outputs] = np.clip(x[:, outputs], *self.ramps)
            elif action == GAP_FLAG:
                x[:, outputs] = np.isnan(x[:, outputs])
            else:
                period, offset = CALENDAR[action]
                x[:, outputs] = (x[:, outputs] + offset) % period
        return x

    def chunks(self, inputs: Inputs) -> Iterator[Floats]:
        """The encoded rows, a few at a time so that sparse or long inputs stay small."""
        step = max(CELLS_PER_CHUNK // max(len(self.source), 1), 1)
        for start in range(0, max(len(inputs), 1), step):
            part = inputs if len(inputs) <= step else inputs.take(slice(start, start + step))
            yield self(part.select(self.features).dense())

    def matrix(self, inputs: Inputs, sparse: bool = False) -> Any:
        if sparse:
            return sp.vstack([sp.csr_matrix(x) for x in self.chunks(inputs)], format="csr")
        kind = np.float32 if self.scaler.for_trees else np.float64
        matrix, start = np.empty((len(inputs), len(self.source)), kind), 0
        for x in self.chunks(inputs):
            matrix[start : start + len(x)] = x
            start += len(x)
        return matrix


def learn_encoding(train: Dataset, takes: Takes, seed: int) -> tuple[Encoder, Any]:
    """An encoder, and the training matrix, in which no row's own target shows through."""
    is_sparse = takes.sparse and not isinstance(train.inputs.values, np.ndarray)
    data = train.select(_informative(train.inputs, every_amount=takes.sparse))
    sample = data.sample(ROWS_FOR_STATISTICS, seed).inputs
    outputs, tables, ramps, cross_fitted = [], [], [], {}
    for position, (name, kind) in enumerate(zip(sample.names, sample.kinds, strict=True)):
        if kind != "category":
            outputs.append((position, NUMBER))
            if kind == "date":
                outputs += [(position, action) for action in _cycles(sample.column(name))]
            elif kind == "number" and takes.pieces > 1:
                own_ramps = _ramps(sample.column(name), takes.pieces)
                outputs += [(position, RAMP)] * len(own_ramps)
                ramps += own_ramps
            continue
        codes = data.inputs.column(name)
        own_tables, gives_target_away = category_tables(codes, data, takes.one_hot)
        if gives_target_away:
            cross_fitted[len(outputs)] = cross_fitted_means(codes, data, seed)
        outputs += [(position, LOOKUP)] * len(own_tables)
        tables += own_tables
    if not takes.gaps:
        outputs += [(position, GAP_FLAG) for position in _gap_patterns(sample)]

    source, action = np.array(outputs, dtype=np.int64).reshape(-1, 2).T.copy()
    sizes = np.array([len(table) for table in tables], dtype=np.int64)
    flat = np.concatenate([np.empty(0), *tables])
    ends = np.array(ramps).reshape(-1, 2).T
    encoder = Encoder(sample.names, source, action, flat, sizes, Scaler.identity(), ends)
    is_amount = np.array([sample.kinds[position] == "amount" for position in source], dtype=bool)
    scaler = learn_scaler(encoder.matrix(sample, is_sparse), is_amount, takes.gaps, takes.warp)
    encoder = replace(encoder, scaler=scaler)

    x = encoder.matrix(data.inputs, is_sparse)
    for output, means in cross_fitted.items():
        x[:, [output]] = scaler.column(output)(means[:, None])
    return encoder, x


def _informative(inputs: Inputs, every_amount: bool) -> list[str]:
    """The columns that vary, counting a gap as a value."""
    values = inputs.values
    if isinstance(values, np.ndarray):
        varies = ((values != values[0]) & ~(np.isnan(values) & np.isnan(values[0]))).any(axis=0)
    else:
        varies = inputs.usage() > 0
    names = inputs.names if every_amount else inputs.most_used(MOST_DENSE_AMOUNTS)
    return [name for name in names if varies[inputs.positions[name]]]


def _ramps(values: Floats, pieces: int) -> list[tuple[float, float]]:
    """Ranges that hold about equally many of the values."""
    values = values[~np.isnan(values)]
    levels = np.linspace(0, 1, pieces + 1)
    knots: Any = np.unique(np.quantile(values, levels, method="nearest")) if len(values) else []
    return list(itertools.pairwise(knots)) if len(knots) > 2 else []


def _cycles(days: Floats) -> list[int]:
    """The calendar cycles that the dates go through more than once."""
    days = days[~np.isnan(days)]
    span = np.ptp(days) if len(days) else 0.0
    return [
        action
        for action, (period, _) in CALENDAR.items()
        if span > 1.5 * period and np.ptp(days % period) > 0
    ]


def _gap_patterns(inputs: Inputs) -> list[int]:
    """One numeric column for each distinct pattern of gaps that is common enough to learn from."""
    numeric = inputs.select(inputs.of_kind("number", "date"))
    gaps = np.isnan(numeric.dense()).T
    common = np.flatnonzero(gaps.sum(axis=1) >= max(5, 0.02 * len(inputs)))
    patterns = {gaps[j].tobytes(): inputs.positions[numeric.names[j]] for j in common[::-1]}
    return sorted(patterns.values())
