"""The top-N study: a tree, SVR and a forest on the N most used codes, each tuned per N."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from tabgauge.analysis.recipes.summary import Errors, Setting, TopScore, TopStudy, TreeNode
from tabgauge.core.context import Context, Task
from tabgauge.core.dataset import Dataset, held_out
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.schema import Schema
from tabgauge.core.stored import Stored
from tabgauge.evaluation.evaluate import Evaluation
from tabgauge.models.candidate import Candidate, Encoded
from tabgauge.models.forests import DecisionTree, Forest
from tabgauge.models.svr import Svr
from tabgauge.models.trees import Trees
from tabgauge.steps.tune import Tuned

BINS = 30
TREE_LEVELS = 4
ROWS_FOR_TRAINING_ERROR = 1_000


@dataclass(frozen=True)
class Plan:
    counts: tuple[int, ...]
    trials: int
    trees: int
    search_rows: int
    most_rows: int
    """The most that one model is trained on."""
    all_rows: int
    """The training rows of all folds together. Further folds are left out."""


PLANS = {
    "quick": Plan((10, 40, 300), 2, 25, 400, 2_000, 2_000),
    "standard": Plan((10, 20, 40, 100, 300), 5, 50, 1_000, 10_000, 8_000),
    "thorough": Plan((5, 10, 20, 40, 100, 200, 300), 16, 150, 3_000, 30_000, 60_000),
}


@dataclass(frozen=True, eq=False)
class TopFit(Stored):
    """One model of the study in one fold, on the scale that it learned."""

    settings: dict[str, Setting]
    seen_actual: Floats
    seen_weight: Floats
    seen: Floats
    unseen: Floats
    tree: Encoded | None


def top_study(
    evaluation: Evaluation, schema: Schema, log: bool, effort: str, context: Context
) -> TopStudy:
    plan, data = PLANS[effort], evaluation.data
    scaled = replace(data, target=np.log(data.target)) if log else data
    # The last folds, since forward ones have the most training rows there.
    sizes = np.cumsum([len(fold.train) for fold in evaluation.folds[::-1]])
    folds = evaluation.folds[-max(int((sizes <= plan.all_rows).sum()), 1) :]
    codes = len(data.inputs.of_kind("amount"))
    counts = sorted({min(count, codes) for count in plan.counts})
    models = (DecisionTree(), Svr(), Forest(trees=plan.trees, column_share=0.33))

    tasks = []
    for model, count, fold in product(models, counts, folds):
        rows = scaled.take(np.concatenate([fold.train, fold.test]))
        work = partial(_fit, model, count, len(fold.train), plan)
        tasks.append(
            Task(work, rows, len(fold.train) * (20 + count) * (0.2 + (model != models[0])))
        )
    done = iter(context.run(tasks))
    fits = {(m.name, count): [next(done) for _ in folds] for m, count in product(models, counts)}

    scored = scaled.take(held_out(folds))
    unseen = {key: np.concatenate([fit.unseen for fit in own]) for key, own in fits.items()}
    reach = np.quantile(np.abs(np.array(list(unseen.values())) - scored.target), 0.99) or 1.0
    edges = np.linspace(-reach, reach, BINS + 1)
    scores = []
    for (name, count), own in fits.items():
        seen = np.concatenate([(fit.seen_actual, fit.seen, fit.seen_weight) for fit in own], axis=1)
        misses = np.clip(scored.target - unseen[name, count], -reach, reach)
        scores.append(
            TopScore(
                name,
                count,
                _errors(seen[0], seen[1], log, seen[2]),
                _errors(scored.target, unseen[name, count], log, scored.weight),
                tuple(np.histogram(misses, edges)[0].tolist()),
                tuple(fit.settings for fit in own),
            )
        )

    default = evaluation.forecast.value[-len(scored) :]
    best = min(scores[: len(counts)], key=lambda score: score.test.rmse_log or score.test.rmse)
    tree = fits[best.model, best.count][0].tree
    assert tree is not None
    return TopStudy(
        tuple(scores),
        _errors(scored.target, np.log(default) if log else default, log, scored.weight),
        len(folds),
        len(evaluation.folds),
        plan.most_rows if len(folds[-1].train) > plan.most_rows else None,
        tuple(edges.tolist()),
        _tree_nodes(tree, scaled.take(folds[0].train), schema, log),
        best.count,
    )


def _fit(
    model: Candidate, count: int, cut: int, plan: Plan, rows: Dataset, context: Context
) -> TopFit:
    """The rows before `cut` train, and choose the codes and the settings."""
    train = rows.take(np.arange(cut))
    names = train.inputs.most_used(count)
    train = train.select(names).sample(plan.most_rows, context.seed)
    if len(np.unique((searched := train.sample(plan.search_rows, context.seed)).groups)) >= 10:
        folds = searched.folds(1 if len(searched) > 300 else 3, context.seed)
        light = replace(model, trees=plan.trees // 3) if isinstance(model, Forest) else model
        settled = Tuned(light, plan.trials, margin=0.0).rehearse(searched, folds, context).settled
        model = replace(model, **{key: getattr(settled, key) for key in model.space})
    fitted = model.fit(train, context)
    seen = train.sample(ROWS_FOR_TRAINING_ERROR, context.seed)
    return TopFit(
        {key: getattr(model, key) for key in model.space},
        seen.target,
        seen.weight,
        fitted.predict(seen.inputs),
        fitted.predict(rows.inputs.take(slice(cut, None))),
        fitted if isinstance(model, DecisionTree) and isinstance(fitted, Encoded) else None,
    )


def _errors(actual: Floats, predicted: Floats, log: bool, weight: Floats) -> Errors:
    def root_mean_square(misses: Floats) -> float:
        return float(np.sqrt(np.average(misses**2, weights=weight)))

    misses = np.exp(predicted) - np.exp(actual) if log else predicted - actual
    return Errors(
        root_mean_square(misses),
        float(np.average(np.abs(misses), weights=weight)),
        root_mean_square(predicted - actual) if log else None,
    )


def _tree_nodes(model: Encoded, train: Dataset, schema: Schema, log: bool) -> tuple[TreeNode, ...]:
    tree, encoder = model.function, model.encoder
    nodes: list[TreeNode] = []

    def visit(node: int, inputs: Inputs, target: Floats, level: int) -> int:
        place, mean = len(nodes), float(target.mean())
        nodes.append(TreeNode(len(target), float(np.exp(mean)) if log else mean))
        if not isinstance(tree, Trees) or level == TREE_LEVELS or tree.children[node, 0] == node:
            return place
        output = tree.column[node]
        name = encoder.features[encoder.source[output]]
        cells = np.concatenate([x[:, output] for x in encoder.chunks(inputs)])
        right = (cells > tree.threshold[node]) | (np.isnan(cells) & tree.gap_goes_right[node])
        threshold = None
        if inputs.kinds[inputs.positions[name]] in ("amount", "number"):
            scaler = encoder.scaler
            threshold = float(tree.threshold[node] * scaler.spread[output] + scaler.origin[output])
        codes, levels = inputs.column(name), schema.levels.get(name, ())
        values = tuple(level for at, level in enumerate(levels) if at in codes[~right])
        left_at, right_at = (
            visit(child, inputs.take(np.flatnonzero(side)), target[side], level + 1)
            for child, side in zip(tree.children[node], (~right, right), strict=True)
        )
        nodes[place] = replace(
            nodes[place],
            column=name,
            threshold=threshold,
            values=values,
            left=left_at,
            right=right_at,
        )
        return place

    visit(0, train.inputs.select(model.features), train.target, 0)
    return tuple(nodes)
