"""Errors, and how far they would move on another sample of rows."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Ints

Error = Literal["rmse", "mae", "rmse_log"]

RESAMPLES = 1_000
MOST_UNITS = 2_000
# Neighbouring rows of an ordered table err alike, so they are resampled in runs.
ORDERED_UNITS = 20


@lru_cache(maxsize=4)
def _resamples(count: int) -> Floats:
    """How often each unit is drawn, one row per resample, after a row of ones."""
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.vstack([np.ones(count), draws])


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores predictions of these rows. Entry 0 of a result is the score; the rest are resamples.

    Each row counts by its weight. Groups are resampled whole, and alike for all predictions, so
    differences are paired.
    """

    rows: Dataset

    @cached_property
    def _units(self) -> Ints:
        if self.rows.rule == "shuffle":
            return np.unique(self.rows.groups, return_inverse=True)[1] % MOST_UNITS
        rank = np.argsort(np.argsort(self.rows.order, kind="stable"))
        return rank * min(ORDERED_UNITS, len(rank)) // len(rank)

    @cached_property
    def _draws(self) -> Floats:
        return _resamples(int(self._units.max()) + 1)

    def total(self, per_row: np.ndarray | float) -> Floats:
        return self._draws @ np.bincount(self._units, per_row * self.rows.weight)

    def mean(self, per_row: Floats) -> Floats:
        return self.total(per_row) / self.total(1.0)

    def error(self, metric: Error, predicted: Floats) -> Floats:
        actual = self.rows.target
        if metric == "mae":
            return self.mean(np.abs(actual - predicted))
        if metric == "rmse_log":
            actual, predicted = np.log(actual), np.log(np.maximum(predicted, 0.01 * actual.min()))
        return np.sqrt(self.mean((actual - predicted) ** 2))

    def r2(self, predicted: Floats) -> Floats:
        centred = self.rows.target - np.average(self.rows.target, weights=self.rows.weight)
        variance = self.mean(centred**2) - self.mean(centred) ** 2
        unexplained = self.error("rmse", predicted) ** 2
        return 1 - np.divide(unexplained, variance, out=np.ones_like(variance), where=variance > 0)

    def macro_f1(self, actual: Ints, predicted: Ints) -> Floats:
        """The mean F1 of the grades that occur or are predicted."""
        grades = np.union1d(actual, predicted)
        hits = np.array([self.total((actual == g) & (predicted == g)) for g in grades])
        both = np.array([self.total(actual == g) + self.total(predicted == g) for g in grades])
        return (2 * hits / np.where(both > 0, both, 1)).sum(axis=0) / (both > 0).sum(axis=0)


def bounds(scores: Floats) -> tuple[float, float]:
    """The 95% range of the resamples."""
    low, high = np.quantile(scores[1:], [0.025, 0.975])
    return float(low), float(high)


def beats(loss: Floats, other: Floats, errors: float) -> bool:
    """Whether `loss` is lower by more than this many standard errors of the difference."""
    gain = other - loss
    return bool(gain[0] > errors * gain[1:].std())


def neighbour_correlation(errors: Floats, rows: Dataset) -> tuple[float, int]:
    """The rank correlation between the errors of adjacent rows, and the number of such pairs.

    Copies err alike wherever they stand, so pairs within a group do not count.
    """
    order = np.argsort(rows.order, kind="stable")
    ranks = np.argsort(np.argsort(errors[order]))
    # In a holdout most neighbours are not scored, and rows further apart say less.
    steps = np.diff(rows.order[order])
    is_adjacent = steps <= max(float(np.quantile(steps, 0.1)), 1.0)
    pairs = np.flatnonzero(is_adjacent & (np.diff(rows.groups[order]) != 0))
    if len(pairs) < 10 or np.ptp(errors) == 0:
        return 0.0, len(pairs)
    return float(np.corrcoef(ranks[pairs], ranks[pairs + 1])[0, 1]), len(pairs)
