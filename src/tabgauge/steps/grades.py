"""Grades from a numeric prediction: where to cut it, and how to attend to rare grades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Bools, Floats, Ints
from tabgauge.core.learner import Learner, Model, Rehearsal
from tabgauge.core.splitting import Fold
from tabgauge.core.stored import Stored

MOST_POINTS = 1_000
FEWEST_ROWS = 30


def grade_of(values: Floats, cuts: Sequence[float]) -> Ints:
    """A value on a cut takes the upper grade."""
    return np.searchsorted(cuts, values, side="right")


@dataclass(frozen=True)
class Grading(Stored):
    thresholds: tuple[float, ...]
    """The user's, which define the true grades."""
    cuts: tuple[float, ...]
    """Applied to predictions."""

    def true(self, target: Floats) -> Ints:
        return grade_of(target, self.thresholds)

    def given(self, predicted: Floats) -> Ints:
        return grade_of(predicted, self.cuts)


@dataclass(frozen=True)
class Grades(Stored):
    thresholds: tuple[float, ...]
    learn_cuts: bool = True

    def learn(self, predicted: Floats, actual: Floats, weight: Floats) -> Grading:
        """The cuts with the best expected Macro-F1 on these held-out predictions.

        Regression shrinks toward the middle, so the user's own thresholds miss the outer grades.
        The Macro-F1 of a few hundred rows is too jagged to maximise; its expectation is smooth.
        """
        if not self.learn_cuts or len(actual) < FEWEST_ROWS:
            return Grading(self.thresholds, self.thresholds)
        order = np.argsort(predicted, kind="stable")
        # As many rows again, in which each appears in proportion to its weight.
        reached = np.cumsum(weight[order]) / weight.mean()
        order = order[np.searchsorted(reached, np.arange(len(order)) + 0.5)]
        points, chances = self._chances(predicted[order], actual[order])
        running = np.vstack([np.zeros(chances.shape[1]), np.cumsum(chances, axis=0)])
        start = np.searchsorted(points, self.thresholds)
        # No cut can part the equal predictions that pile up at a bound.
        in_pile = (points[1:] == points[0]) | (points[:-1] == points[-1])
        is_open = np.r_[True, ~in_pile, True]
        edges = _best_edges(running, np.r_[0, start, len(points)], is_open)[1:-1]
        between = (
            points[np.maximum(edges - 1, 0)] + points[np.minimum(edges, len(points) - 1)]
        ) / 2
        cuts = np.maximum.accumulate(np.where(edges == start, self.thresholds, between))
        return Grading(self.thresholds, tuple(cuts.tolist()))

    def _chances(self, predicted: Floats, actual: Floats) -> tuple[Floats, Floats]:
        """Some of the ascending predictions, and their grades' chances, from neighbours' errors."""
        misses = actual - predicted
        at = np.linspace(0, len(misses) - 1, min(len(misses), MOST_POINTS)).astype(int)
        width = min(len(misses) // 2, MOST_POINTS)
        first = np.clip(at - width // 2, 0, len(misses) - width)
        points = predicted[at]
        grades = grade_of(
            points[:, None] + misses[first[:, None] + np.arange(width)], self.thresholds
        )
        count = len(self.thresholds) + 1
        chances = np.column_stack([(grades == grade).mean(axis=1) for grade in range(count)])
        # A grade that no training row has earns no predictions.
        return points, chances * np.isin(np.arange(count), grade_of(actual, self.thresholds))


def _best_edges(running: Floats, edges: Ints, is_open: Bools) -> Ints:
    """Move each edge between two grades in turn, to where their expected F1 is highest."""

    def f1(grade: int, start: Ints, end: Ints) -> Floats:
        hits = running[end, grade] - running[start, grade]
        return 2 * hits / np.maximum(end - start + running[-1, grade], 1e-9)

    for _ in range(5):
        for grade in range(1, len(edges) - 1):
            low, high = edges[grade - 1], edges[grade + 1]
            options = np.arange(low, high + 1)
            score = is_open[options] * (f1(grade - 1, low, options) + f1(grade, options, high))
            if score.max() > score[edges[grade] - low] + 1e-12:
                edges[grade] = options[np.argmax(score)]
    return edges


def rare_grade_weights(train: Dataset, thresholds: Sequence[float], power: float) -> Floats:
    """At a power of 1, every grade weighs the same in all."""
    grades = grade_of(train.target, thresholds)
    return train.weight * (train.weight.sum() / np.bincount(grades, train.weight)[grades]) ** power


@dataclass(frozen=True)
class RareGradesWeighted(Learner):
    learner: Learner
    thresholds: tuple[float, ...]

    def fit(self, train: Dataset, context: Context) -> Model:
        return self.learner.fit(self._weighted(train), context)

    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> Rehearsal:
        inner = self.learner.rehearse(self._weighted(train), folds, context)
        return inner.wrapped(lambda learner: replace(self, learner=learner), inner.forecast)

    def cost(self, train: Dataset) -> float:
        return self.learner.cost(train)

    def _weighted(self, train: Dataset) -> Dataset:
        return replace(train, weight=rare_grade_weights(train, self.thresholds, 0.5))
