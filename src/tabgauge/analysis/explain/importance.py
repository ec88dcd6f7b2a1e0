"""Permutation importance of the fold models on their held-out rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tabgauge.analysis.explain.pool import cells_per_row
from tabgauge.analysis.explain.results import GroupImportance, Importance
from tabgauge.core.context import Context, Task
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats
from tabgauge.core.learner import Model
from tabgauge.evaluation.evaluate import Evaluation
from tabgauge.evaluation.metrics import Error
from tabgauge.steps.permutation import (
    Shuffling,
    as_error,
    permutation_losses,
    shuffling,
    with_lenders,
)
from tabgauge.steps.probes import stripped, swap_seconds
from tabgauge.steps.screening import representatives

LEAST_CORRELATION = 0.8
ROWS_FOR_CORRELATION = 1_000
FEWEST_REPEATS, MOST_REPEATS = 3, 20
FEWEST_FOLD_ROWS, MOST_FOLD_ROWS = 8, 2_000
# Where the rows must be few to afford all columns, the leaders are measured again on more.
LEADERS = 40
MOST_COLUMNS, MOST_GROUPS, MOST_NAMES_PER_GROUP = 4_000, 20, 12


def importance(
    evaluation: Evaluation, features: Sequence[str], metric: Error, seconds: float, context: Context
) -> Importance:
    """For these columns and any other that a fold's model uses, in about this much CPU time."""
    used = set(features).union(*(model.features for model in evaluation.models))
    names = [name for name in evaluation.data.inputs.names if name in used]
    sample = evaluation.data.select(names).sample(ROWS_FOR_CORRELATION, context.seed)
    (leader_of,) = context.portion(0.05).run([Task(_leaders, sample)])
    together = [
        [names[at] for at in np.flatnonzero(leader_of == leader)]
        for leader in np.flatnonzero(np.bincount(leader_of) > 1)
    ]
    groups = [[name] for name in names] + together

    # A swap that changes no value is not made, so only what differs between rows costs time.
    sparse_share = min(2 * cells_per_row(sample.inputs) / max(len(names), 1), 1.0)
    measure = partial(_measure, evaluation, metric, cells_per_row(sample.inputs))
    errors, rows = measure(groups, len(groups) * sparse_share, seconds, context.portion(0.75))
    means, spreads = _summary(errors)
    if rows < min(len(evaluation.scored), MOST_FOLD_ROWS) and len(groups) > 4 * LEADERS:
        best = np.argsort(-means, kind="stable")[:LEADERS]
        again = [groups[at] for at in best]
        errors, rows = measure(again, LEADERS, seconds / 3, context.portion(0.2))
        means[best], spreads[best] = _summary(errors)

    order = np.argsort(-means, kind="stable")
    alone, joint = order[order < len(names)][:MOST_COLUMNS], order[order >= len(names)]
    rise = dict(zip(names, means, strict=False))
    return Importance(
        tuple(names[at] for at in alone),
        _short(means[alone]),
        _short(spreads[alone]),
        tuple(
            GroupImportance(
                tuple(sorted(groups[at], key=lambda name: -rise[name])[:MOST_NAMES_PER_GROUP]),
                len(groups[at]),
                float(means[at]),
                float(spreads[at]),
            )
            for at in joint[:MOST_GROUPS]
        ),
        LEAST_CORRELATION,
        metric,
        float(errors[0, 0]),
        shuffling(evaluation.data),
        rows,
        errors.shape[1],
    )


def _measure(
    evaluation: Evaluation,
    metric: Error,
    cells: float,
    groups: list[list[str]],
    swaps_per_row: float,
    seconds: float,
    context: Context,
) -> tuple[Floats, int]:
    """Errors over all folds together (1 + groups, repeats), and on how many rows."""
    data, models = evaluation.data, evaluation.models
    costs = [swap_seconds(m, 1 / max(min(len(m.features), 2 * cells), 1), cells) for m in models]
    row_repeats = seconds / (max(swaps_per_row, 1) * sum(costs))
    size = int(np.clip(row_repeats / FEWEST_REPEATS, FEWEST_FOLD_ROWS, MOST_FOLD_ROWS))
    parts = [data.take(fold.test).sample(size, context.seed) for fold in evaluation.folds]
    repeats = int(np.clip(row_repeats / max(map(len, parts)), FEWEST_REPEATS, MOST_REPEATS))
    how, tasks = shuffling(data), []
    for number, (model, fold) in enumerate(zip(models, evaluation.folds, strict=True)):
        rows = with_lenders(parts[number].select(model.features), data, fold, how, context.seed)
        work = partial(_fold_losses, groups, repeats, metric, how, stripped(model), number)
        tasks.append(Task(work, rows, costs[number] * len(parts[number])))
    weight = sum(part.weight.sum() for part in parts)
    return as_error(np.sum(context.run(tasks), axis=0) / weight, metric), sum(map(len, parts))


def _fold_losses(
    groups: list[list[str]],
    repeats: int,
    metric: Error,
    how: Shuffling,
    model: Model,
    number: int,
    unseen: Dataset,
    context: Context,
) -> Floats:
    return permutation_losses(model, groups, repeats, context.seed + number, metric, unseen, how)


def _leaders(data: Dataset, context: Context) -> np.ndarray:
    """For each column, the position of the one that leads its group of correlated columns."""
    inputs = data.inputs
    # Two rare ingredients correlate perfectly by sharing one recipe.
    common = (inputs.usage() >= 10) | (np.array(inputs.kinds) != "amount")
    candidates = inputs.select([inputs.names[at] for at in np.flatnonzero(common)])
    leader_of = np.arange(len(inputs.names))
    for leader, others in representatives(candidates, LEAST_CORRELATION).items():
        leader_of[[inputs.positions[name] for name in others]] = inputs.positions[leader]
    return leader_of


def _summary(errors: Floats) -> tuple[Floats, Floats]:
    rises = errors[1:] - errors[0]
    return rises.mean(axis=1), rises.std(axis=1, ddof=1)


def _short(numbers: Floats) -> tuple[float, ...]:
    return tuple(float(f"{number:.5g}") for number in numbers)
