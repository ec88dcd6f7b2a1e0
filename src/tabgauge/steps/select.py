"""Find the fewest columns that predict as well, and learn from those alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tabgauge.core.context import Context, Task
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats
from tabgauge.core.learner import Chooser, Learner, Model, Rehearsal, Wrapper
from tabgauge.core.splitting import Fold
from tabgauge.core.stored import Stored
from tabgauge.models.lightgbm import LightGbm
from tabgauge.models.ridge import Ridge
from tabgauge.steps.portfolio import Portfolio
from tabgauge.steps.ranking import gain_ranking, permutation_ranking
from tabgauge.steps.screening import representatives, varied_columns

COUNTS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20, 25, 32, 48, 64, 128, 256)
# The curve ends once this many counts in a row bring no gain.
COUNTS_OF_PATIENCE = 7
ROWS_FOR_CORRELATION = 3_000
# Trees alone are too coarse to show what a weak, smooth driver adds; lines alone miss interactions.
TRACER: Learner = Portfolio(
    {
        "additive": Ridge(pieces=4),
        "trees": LightGbm(
            learning_rate=0.12, most_rounds=300, random_splits=True, column_share=1.0
        ),
    }
)


@dataclass(frozen=True, eq=False)
class Selection(Stored):
    columns: tuple[str, ...]
    """Most important first."""
    funnel: tuple[int, int, int]
    """Columns at the start, then after dropping the nearly constant, then the redundant."""
    counts: tuple[int, ...]
    errors: tuple[float, ...]
    """Inner RMSE with each count of columns."""
    standard_errors: tuple[float, ...]
    stands_for: dict[str, tuple[str, ...]]
    fold_columns: tuple[tuple[str, ...], ...]
    """What each inner fold's training rows would choose, at the same count."""


@dataclass(frozen=True)
class Selector(Stored):
    constant_share: float = 0.999
    correlation: float = 0.9
    tolerance: float = 1.0
    """In standard errors above the best inner RMSE."""
    judge: Learner | None = None
    """Rank by this learner's permutation importance, and trace its error. None is by gain."""
    log: bool = False

    def choose(self, folds: Sequence[Fold], train: Dataset, context: Context) -> Selection:
        varied = varied_columns(train.inputs, self.constant_share) or train.inputs.names[:1]
        sample = train.select(varied).sample(ROWS_FOR_CORRELATION, context.seed)
        stands_for = representatives(sample.inputs, self.correlation)
        data = train.select(list(stands_for))
        if self.log:
            data = replace(data, target=np.log(data.target))
        if self.judge is None:
            # A ranking that saw a fold's held-out rows would make every added column look useful.
            rankings = [gain_ranking(data.take(fold.train), context.seed) for fold in folds]
            ranking, tracer = gain_ranking(data, context.seed), TRACER
        else:
            settled = self.judge.rehearse(data, folds[:1], context).settled
            ranking, tracer = permutation_ranking(settled, data, folds, context), self.judge
            rankings = [ranking] * len(folds)

        counts, errors, standard_errors = _curve(tracer, data, folds, rankings, context)
        best = int(np.argmin(errors))
        good_enough = errors <= errors[best] + self.tolerance * standard_errors[best]
        count = counts[int(np.argmax(good_enough))]
        return Selection(
            tuple(ranking[:count]),
            (len(train.inputs.names), len(varied), len(stands_for)),
            tuple(counts),
            tuple(errors.tolist()),
            tuple(standard_errors.tolist()),
            {name: tuple(stands_for[name]) for name in ranking[:count]},
            tuple(tuple(sorted(each[:count])) for each in rankings),
        )


def _curve(
    learner: Learner,
    data: Dataset,
    folds: Sequence[Fold],
    rankings: list[list[str]],
    context: Context,
) -> tuple[list[int], Floats, Floats]:
    """Counts of columns, with the mean and standard error of the inner RMSE at each."""
    total = len(data.inputs.names)
    counts, errors = [], []
    for count in [*(count for count in COUNTS if count < total), total]:
        narrowed = [
            replace(f, columns=tuple(r[:count])) for f, r in zip(folds, rankings, strict=True)
        ]
        predicted = learner.rehearse(data, narrowed, context).forecast.value
        counts.append(count)
        errors.append(_error_per_part(data, folds, predicted))
        if len(counts) - 1 - np.argmin(np.mean(errors, axis=1)) >= COUNTS_OF_PATIENCE:
            break
    table = np.array(errors)
    return counts, table.mean(axis=1), table.std(axis=1) / np.sqrt(max(table.shape[1] - 1, 1))


def _error_per_part(data: Dataset, folds: Sequence[Fold], predicted: Floats) -> list[float]:
    """Per fold; a single holdout is cut in five, so that its error too has a spread."""
    tests = [fold.test for fold in folds]
    parts = tests if len(tests) > 1 else np.array_split(tests[0], min(5, len(tests[0])))
    pieces = np.split(predicted, np.cumsum([len(part) for part in parts])[:-1])
    return [
        float(np.sqrt(np.average((data.target[part] - piece) ** 2, weights=data.weight[part])))
        for part, piece in zip(parts, pieces, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Narrowed(Wrapper):
    selection: Selection


@dataclass(frozen=True)
class OnSelection(Learner):
    learner: Learner
    selection: Selection

    def fit(self, train: Dataset, context: Context) -> Model:
        return Narrowed(self.learner.fit(self._narrowed(train), context), self.selection)

    def cost(self, train: Dataset) -> float:
        return self.learner.cost(self._narrowed(train))

    def _narrowed(self, train: Dataset) -> Dataset:
        return train.select(sorted(self.selection.columns))


@dataclass(frozen=True)
class Selecting(Chooser):
    learner: Learner
    selector: Selector = Selector()

    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> Rehearsal:
        task = Task(partial(self.selector.choose, folds), train)
        (selection,) = context.portion(0.4).run([task])
        narrowed = [
            replace(f, columns=c) for f, c in zip(folds, selection.fold_columns, strict=True)
        ]
        chosen = sorted(set(selection.columns).union(*selection.fold_columns))
        inner = self.learner.rehearse(train.select(chosen), narrowed, context.portion(0.6))
        return inner.wrapped(lambda learner: OnSelection(learner, selection), inner.forecast)

    def cost(self, train: Dataset) -> float:
        few = train.select(train.inputs.names[:10])
        return 0.3 + 2 * TRACER.cost(train) + self.learner.cost(few)
