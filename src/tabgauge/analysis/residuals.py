"""The held-out errors and intervals, boiled down to what a report shows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tabgauge.core.inputs import Floats, Ints
from tabgauge.evaluation.evaluate import Evaluation
from tabgauge.steps.intervals import Calibrated, Outlook

MOST_POINTS, WORST_ROWS, BINS = 2_000, 10, 41
LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True, eq=False)
class Outlooks:
    """Each fold's intervals, calibrated within that fold's training rows."""

    evaluation: Evaluation

    @cached_property
    def per_fold(self) -> list[Outlook]:
        evaluation, outlooks = self.evaluation, []
        for number, model in enumerate(evaluation.models):
            assert isinstance(model, Calibrated)
            at = np.flatnonzero(evaluation.fold_numbers == number)
            inputs = evaluation.scored.inputs.take(at)
            outlooks.append(model.outlook(inputs, evaluation.forecast.take(at)))
        return outlooks

    def interval(self, coverage: float) -> Floats:
        return np.concatenate([outlook.interval(coverage) for outlook in self.per_fold])

    def scores(self, shipped: Calibrated) -> Floats:
        """Of the folds that measure errors the way the shipped model does."""
        target, folds = self.evaluation.data.target, self.evaluation.folds
        scores = [
            outlook.score(target[fold.test])
            for outlook, fold in zip(self.per_fold, folds, strict=True)
            if (outlook.model.spread is None) == (shipped.spread is None)
        ]
        return np.concatenate(scores) if 2 * len(scores) > len(folds) else shipped.scores

    def grades(self) -> Ints:
        return np.concatenate(
            [o.model.grading.given(o.value) for o in self.per_fold if o.model.grading]
        )


@dataclass(frozen=True)
class RowName:
    row: int
    """As a spreadsheet numbers it."""
    label: str


@dataclass(frozen=True)
class Point(RowName):
    actual: float
    prediction: float
    lower: float | None
    upper: float | None


@dataclass(frozen=True)
class Coverage:
    claimed: float
    covered: float | None
    width: float | None
    """Both are None where there were too few rows for a finite interval."""


@dataclass(frozen=True)
class FoldScore:
    training_rows: int
    rows: int
    rmse: float
    coverage: float | None


@dataclass(frozen=True)
class Residuals:
    points: tuple[Point, ...]
    """An even sample of the held-out rows, in the order of time or of the file."""
    worst: tuple[Point, ...]
    bin_edges: tuple[float, ...]
    """Of actual minus prediction; under a log, of their logarithms. The end bins hold the tails."""
    bin_counts: tuple[int, ...]
    coverage: tuple[Coverage, ...]
    coverage_by_width: tuple[Coverage, ...]
    """At the run's coverage, for the narrowest, middle and widest third of the intervals."""
    folds: tuple[FoldScore, ...]
    worst_shares: tuple[float, ...]
    """The share of the squared error that each of the worst rows holds."""


def name_rows(rows: Ints, lines: Ints, labels: pd.DataFrame) -> dict[int, RowName]:
    """By position in the whole table."""
    texts = labels.iloc[rows, :2].astype("str").fillna("").to_numpy()
    return {
        row: RowName(int(lines[row]), " ".join(text.removesuffix(".0") for text in own))
        for row, own in zip(rows.tolist(), texts, strict=True)
    }


def coverage_of(claimed: float, interval: Floats, actual: Floats) -> Coverage:
    if not len(actual) or not np.isfinite(interval).all():
        return Coverage(claimed, None, None)
    covered = (interval[:, 0] <= actual) & (actual <= interval[:, 1])
    return Coverage(claimed, float(covered.mean()), float(np.diff(interval).mean()))


def describe_residuals(
    outlooks: Outlooks, coverage: float, log: bool, lines: Ints, labels: pd.DataFrame
) -> Residuals:
    evaluation = outlooks.evaluation
    scored, predicted = evaluation.scored, evaluation.forecast.value
    actual, interval = scored.target, outlooks.interval(coverage)
    misses = (
        np.log(actual / np.maximum(predicted, 0.01 * actual.min())) if log else actual - predicted
    )

    def points(at: Ints) -> tuple[Point, ...]:
        names = name_rows(scored.rows[at], lines, labels).values()
        ends = np.where(np.isfinite(interval[at]), interval[at], None).tolist()  # type: ignore[call-overload]
        rows = zip(names, actual[at].tolist(), predicted[at].tolist(), ends, strict=True)
        return tuple(Point(name.row, name.label, a, p, *pair) for name, a, p, pair in rows)

    def fold_score(number: int) -> FoldScore:
        own = evaluation.fold_numbers == number
        rmse = np.sqrt(np.average((actual - predicted)[own] ** 2, weights=scored.weight[own]))
        covered = coverage_of(coverage, interval[own], actual[own]).covered
        return FoldScore(len(evaluation.folds[number].train), int(own.sum()), float(rmse), covered)

    reach = float(np.quantile(np.abs(misses), 0.995)) or 1.0
    bins = min(BINS, 2 * round(np.sqrt(len(misses)) / 2) + 1)
    counts, edges = np.histogram(np.clip(misses, -reach, reach), bins, (-reach, reach))
    thirds = np.array_split(np.argsort(interval[:, 1] - interval[:, 0], kind="stable"), 3)
    worst = np.argsort(-np.abs(misses), kind="stable")[:WORST_ROWS]
    squares = scored.weight * misses**2
    return Residuals(
        points(np.argsort(scored.order, kind="stable")[:: -(-len(actual) // MOST_POINTS)]),
        points(worst),
        tuple(edges.tolist()),
        tuple(counts.tolist()),
        tuple(coverage_of(c, outlooks.interval(c), actual) for c in sorted({*LEVELS, coverage})),
        tuple(coverage_of(coverage, interval[at], actual[at]) for at in thirds),
        tuple(map(fold_score, range(len(evaluation.folds)))),
        tuple((squares[worst] / (squares.sum() or 1.0)).tolist()),
    )
