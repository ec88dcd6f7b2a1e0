"""All the explanations of one run, in a time that follows from the sizes of table and model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from tabgauge.analysis.explain.curves import (
    LINES,
    POINTS,
    SURFACE_POINTS,
    SURFACE_ROWS,
    as_dependence,
    as_surface,
    curves,
    interactions,
    sheet,
)
from tabgauge.analysis.explain.grids import Grid
from tabgauge.analysis.explain.importance import importance
from tabgauge.analysis.explain.pool import cells_per_row, some
from tabgauge.analysis.explain.results import Dependence, Explanations, Shap, ShapRow, Surface
from tabgauge.analysis.explain.shapley import is_exact, seconds_per_row, shap_values
from tabgauge.analysis.explain.slopes import sensitivity
from tabgauge.core.context import Context, Task
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Model
from tabgauge.core.schema import Schema
from tabgauge.evaluation.evaluate import Evaluation
from tabgauge.evaluation.metrics import Error
from tabgauge.steps.probes import stripped, swap_seconds

SAMPLE_ROWS = 2_000
FEWEST_SHAP_ROWS, MOST_SHAP_ROWS, SECONDS_PER_TASK = 8, 192, 1.5
LEADING_COLUMNS, OWN_COLUMNS = 15, 8
CURVES, FEWEST_CURVE_ROWS, MOST_CURVE_ROWS = 10, 20, 400
PAIRED_COLUMNS, SURFACES = 6, 3
# An interaction below this share of the predictions' standard deviation gets no surface.
WEAKEST_INTERACTION = 0.01
SLOPES = 20


def explain_run(
    evaluation: Evaluation,
    shipped: Model,
    schema: Schema,
    background: Inputs,
    metric: Error,
    context: Context,
    thrift: float = 1.0,
) -> Explanations:
    """`thrift` scales the work: at 1/3, about a third is done."""
    data = evaluation.data.select(shipped.features)
    model = stripped(shipped)
    # Fitting takes about the root of the table's size, and explaining keeps to a part of that.
    seconds = thrift * float(np.clip(0.04 * np.sqrt(evaluation.data.inputs.values.size), 2.5, 40))
    plans: list[Callable[[Context], Any]] = [
        partial(importance, evaluation, shipped.features, metric, 0.35 * seconds),
        partial(_shap, model, data, schema, background, 0.45 * seconds),
    ]
    ranked, shap = context.portion(0.85).together(plans)

    sample = data.sample(SAMPLE_ROWS, context.seed)
    leaders = [name for name in ranked.columns if name in data.inputs.positions]
    grids = [Grid.of(sample.inputs, name, POINTS) for name in leaders[: 2 * CURVES]]
    grids = [grid for grid in grids if len(grid.values) > 1][:CURVES]
    scale = float(np.std([row.prediction for row in shap.rows]))
    dependences, surfaces = _shapes(
        model, sample, schema, grids, scale, 0.2 * seconds, context.portion(0.15)
    )

    middle = sorted(shap.rows, key=lambda row: row.prediction)[len(shap.rows) // 2].row
    row = data.inputs.take(np.flatnonzero(data.rows == middle)[:1])
    slopes = sensitivity(model, row, sample.inputs, schema, leaders[:SLOPES])
    return Explanations(ranked, shap, dependences, surfaces, replace(slopes, row=middle))


def _shap(
    model: Model,
    data: Dataset,
    schema: Schema,
    background: Inputs,
    seconds: float,
    context: Context,
) -> Shap:
    background = background.select(model.features)
    each = seconds_per_row(model, background)
    count = int(np.clip(seconds / each, FEWEST_SHAP_ROWS, MOST_SHAP_ROWS))
    rows = data.select(model.features).sample(count, context.seed)
    pieces = int(np.clip(np.ceil(len(rows) * each / SECONDS_PER_TASK), 1, len(rows)))
    parts = [rows.take(at) for at in np.array_split(np.arange(len(rows)), pieces)]
    work = partial(_shap_task, model, background)
    bases, blocks, predicted = zip(*context.run([Task(work, part) for part in parts]), strict=True)
    base, values, predictions = bases[0], np.vstack(blocks), np.concatenate(predicted)

    sizes = np.abs(values).mean(axis=0)
    order = np.argsort(-sizes, kind="stable")
    values, leading = values[:, order], min(LEADING_COLUMNS, len(order))
    listed = [
        [*range(leading), *(at for at in largest if at >= leading and effects[at] != 0)]
        for effects, largest in zip(
            values, np.argsort(-np.abs(values))[:, :OWN_COLUMNS].tolist(), strict=True
        )
    ]
    kept = sorted(set().union(*listed))
    place = {at: number for number, at in enumerate(kept)}
    shown = rows.inputs.select([model.features[at] for at in order[kept]])
    labels = [schema.decode(*pair) for pair in zip(shown.names, shown.dense().T, strict=True)]
    explained = [
        ShapRow(
            int(rows.rows[i]),
            float(predictions[i]),
            float(rows.target[i]),
            tuple(place[at] for at in own),
            tuple(labels[place[at]][i] for at in own),
            tuple(values[i, own].tolist()),
            float(np.delete(values[i], own).sum()),
        )
        for i, own in enumerate(listed)
    ]
    return Shap(
        base,
        shown.names,
        shown.kinds,
        tuple(sizes[order[kept]].tolist()),
        leading,
        len(order),
        tuple(explained),
        is_exact(model, background),
        len(background),
    )


def _shapes(
    model: Model,
    sample: Dataset,
    schema: Schema,
    grids: list[Grid],
    scale: float,
    seconds: float,
    context: Context,
) -> tuple[tuple[Dependence, ...], tuple[Surface, ...]]:
    """Curves for these grids, and surfaces for the pairs among the first that interact most."""
    affordable = seconds / 2 / swap_seconds(model, 0.2, cells_per_row(sample.inputs))
    count = int(np.clip(affordable / (CURVES * POINTS), FEWEST_CURVE_ROWS, MOST_CURVE_ROWS))
    paired = [grid.column for grid in grids[:PAIRED_COLUMNS]]
    tasks = [_task(curves, model, sample, count, grids)]
    if len(paired) > 1:
        tasks.append(_task(interactions, model, sample, count, paired))
    predicted, *found = context.portion(0.5).run(tasks)
    dependences = [
        as_dependence(*pair, sample.inputs, schema, LINES)
        for pair in zip(grids, predicted, strict=True)
    ]

    strengths, pairs = found[0] if found else np.empty(0), list(combinations(paired, 2))
    strongest = [
        [Grid.of(sample.inputs, name, SURFACE_POINTS) for name in pairs[at]]
        for at in np.argsort(-strengths, kind="stable")[:SURFACES]
        if strengths[at] > WEAKEST_INTERACTION * scale
    ]
    count = int(
        np.clip(affordable / (SURFACES * SURFACE_POINTS**2), FEWEST_CURVE_ROWS, SURFACE_ROWS)
    )
    sheets = context.portion(0.5).run(
        [_task(sheet, model, sample, count, pair) for pair in strongest]
    )
    surfaces = [
        as_surface(*pair, sample.inputs, schema) for pair in zip(strongest, sheets, strict=True)
    ]
    return tuple(dependences), tuple(sorted(surfaces, key=lambda each: -each.strength))


def _shap_task(
    model: Model, background: Inputs, rows: Dataset, context: Context
) -> tuple[float, Floats, Floats]:
    return *shap_values(model, rows.inputs, background, context.seed), model.predict(rows.inputs)


def _task(
    ask: Callable[..., Any], model: Model, sample: Dataset, count: int, about: Any
) -> Task[Any]:
    return Task(partial(_ask, ask, model, count, about), sample)


def _ask(
    ask: Callable[..., Any], model: Model, count: int, about: Any, sample: Dataset, context: Context
) -> Any:
    return ask(model, some(sample.inputs, count, context.seed), about)
