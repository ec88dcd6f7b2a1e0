"""Partial dependence on one column, with ICE lines, and on two."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from tabgauge.analysis.explain.grids import Grid
from tabgauge.analysis.explain.pool import some, with_donors
from tabgauge.analysis.explain.results import Dependence, Numbers, Surface
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Model
from tabgauge.core.schema import Schema
from tabgauge.steps.probes import probe
from tabgauge.steps.swaps import Swaps

POINTS, LINES = 25, 80
SURFACE_POINTS, SURFACE_ROWS = 12, 100
MOST_ROWS = 1_000
SIGNIFICANT_DIGITS = 5


def dependence(
    model: Model,
    sample: Inputs,
    schema: Schema,
    column: str,
    points: int = POINTS,
    lines: int = LINES,
    seed: int = 0,
) -> Dependence:
    return dependences(model, sample, schema, [column], points, lines, seed)[0]


def dependences(
    model: Model,
    sample: Inputs,
    schema: Schema,
    columns: Sequence[str],
    points: int = POINTS,
    lines: int = LINES,
    seed: int = 0,
) -> list[Dependence]:
    """For several columns, which is quicker than one after another."""
    grids = [_varied(Grid.of(sample, column, points)) for column in columns]
    predicted = curves(model, some(sample, MOST_ROWS, seed), grids)
    return [
        as_dependence(*pair, sample, schema, lines) for pair in zip(grids, predicted, strict=True)
    ]


def surface(
    model: Model,
    sample: Inputs,
    schema: Schema,
    first: str,
    second: str,
    points: int = SURFACE_POINTS,
    seed: int = 0,
) -> Surface:
    if first == second:
        raise InputError(f"A surface needs two different columns; got '{first}' twice.")
    grids = [_varied(Grid.of(sample, column, points)) for column in (first, second)]
    return as_surface(grids, sheet(model, some(sample, SURFACE_ROWS, seed), grids), sample, schema)


def curves(model: Model, rows: Inputs, grids: Sequence[Grid]) -> tuple[Floats, ...]:
    """For each grid, predictions in the shape (rows, values)."""
    if not grids:
        return ()
    points = max(len(grid.values) for grid in grids)
    columns = [rows.positions[grid.column] for grid in grids]
    table = np.column_stack([np.resize(grid.values, points) for grid in grids])
    sizes = np.array([len(grid.values) for grid in grids])
    needed = np.flatnonzero(np.tile(np.arange(points) < sizes[:, None], (len(rows), 1)))
    swaps = Swaps.every(len(rows), len(rows) + np.arange(points), [[at] for at in columns])
    predicted = probe(model, with_donors(rows, columns, table)).predict(swaps.take(needed))
    return tuple(np.split(predicted.reshape(len(rows), -1), np.cumsum(sizes)[:-1], axis=1))


def sheet(model: Model, rows: Inputs, grids: Sequence[Grid]) -> Floats:
    """Mean predictions in the shape (first's values, second's values)."""
    columns = [rows.positions[grid.column] for grid in grids]
    mesh = np.stack(np.meshgrid(*(grid.values for grid in grids), indexing="ij"), axis=-1)
    table = mesh.reshape(-1, 2)
    swaps = Swaps.every(len(rows), len(rows) + np.arange(len(table)), [columns])
    predicted = probe(model, with_donors(rows, columns, table)).predict(swaps)
    return predicted.reshape(len(rows), *mesh.shape[:2]).mean(axis=0)


def interactions(model: Model, rows: Inputs, columns: Sequence[str]) -> Floats:
    """For each of `combinations(columns, 2)`: what swapping both adds to swapping each alone."""
    at = [rows.positions[name] for name in columns]
    pairs = list(combinations(range(len(at)), 2))
    groups = [[column] for column in at] + [[at[i], at[j]] for i, j in pairs]
    donors = np.roll(np.arange(len(rows)), 1)[:, None, None]
    changes = probe(model, rows).changes(Swaps.every(len(rows), donors, groups))
    alone, both = np.split(changes.reshape(len(rows), -1), [len(at)], axis=1)
    # Four predictions make up each difference, so it is twice the size of the interaction.
    return np.sqrt(np.mean((both - alone[:, pairs].sum(axis=2)) ** 2, axis=0)) / 2


def as_dependence(
    grid: Grid, predicted: Floats, sample: Inputs, schema: Schema, lines: int
) -> Dependence:
    nearest = grid.nearest(sample)
    counts = np.bincount(nearest[nearest >= 0], minlength=len(grid.values))
    return Dependence(
        grid.column,
        grid.kind,
        tuple(schema.decode(grid.column, grid.values)),
        tuple(predicted.mean(axis=0).tolist()),
        _rounded(predicted[:lines]),
        tuple((counts / len(sample)).tolist()),
        float(np.isnan(sample.column(grid.column)).mean()),
    )


def as_surface(grids: Sequence[Grid], mean: Floats, sample: Inputs, schema: Schema) -> Surface:
    first, second = grids
    cells = np.array([grid.nearest(sample) for grid in grids])
    counts = np.zeros(mean.shape)
    np.add.at(counts, tuple(cells[:, (cells >= 0).all(axis=0)]), 1)
    joint = mean - mean.mean(axis=0) - mean.mean(axis=1, keepdims=True) + mean.mean()
    return Surface(
        (first.column, second.column),
        (first.kind, second.kind),
        tuple(schema.decode(first.column, first.values)),
        tuple(schema.decode(second.column, second.values)),
        tuple(map(tuple, mean.tolist())),
        _rounded(counts / len(sample)),
        float(np.sqrt(np.mean(joint**2))),
    )


def _varied(grid: Grid) -> Grid:
    if len(grid.values) < 2:
        hint = " For a rare ingredient, ask for a trace." if grid.kind == "amount" else ""
        raise InputError(
            f"A curve needs two values, but '{grid.column}' has {len(grid.values)} in the sample "
            f"of training rows.{hint}"
        )
    return grid


def _rounded(table: Floats) -> tuple[Numbers, ...]:
    """To a small part of the table's range, which halves its size as text."""
    reach = np.ptp(table) if table.size else 0.0
    if reach > 0:
        table = table.round(SIGNIFICANT_DIGITS - int(np.ceil(np.log10(reach))))
    return tuple(map(tuple, table.tolist()))
