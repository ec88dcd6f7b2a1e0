"""Conformal intervals, quantiles and grade probabilities around any learner."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from tabgauge.core.context import Context, Task
from tabgauge.core.dataset import Dataset, held_out
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Forecast, Learner, Wrapper, inner_folds
from tabgauge.steps.grades import Grades, Grading
from tabgauge.steps.spread import Spread, learn_spread
from tabgauge.steps.transform import grow


def rows_needed(level: float) -> int:
    """The fewest calibration rows that give a finite bound at this level."""
    return math.ceil(level / (1 - level) - 1e-9)


def _order_statistic(ascending: Floats, level: float) -> float:
    rank = math.ceil((len(ascending) + 1) * level - 1e-9)
    return float(ascending[rank - 1]) if rank <= len(ascending) else math.inf


@dataclass(frozen=True, eq=False)
class Outlook:
    """Predictions, and all that follows from their calibrated errors.

    A score is an error divided by the row's own reach on that side, on the calibration scale.
    """

    value: Floats
    below: Floats
    above: Floats
    model: "Calibrated"

    def score(self, actual: Floats | float) -> Floats:
        miss = self.model.scale(actual) - self.model.scale(self.value)
        return miss / np.where(miss < 0, self.below, self.above)

    def interval(self, coverage: float) -> Floats:
        """Shape (rows, 2), always around the prediction."""
        tail = (1 - coverage) / 2
        if self.model.log and len(self.model.scores) >= rows_needed(1 - tail):
            # Errors in logs are lopsided, and the lower side's reach would inflate the upper bound.
            lower, upper = self.quantile(tail), self.quantile(1 - tail)
            return np.column_stack([np.minimum(lower, self.value), np.maximum(upper, self.value)])
        size = _order_statistic(self.model.sizes, coverage)
        return np.column_stack([self._at(-size), self._at(size)])

    def quantile(self, level: float) -> Floats:
        scores = self.model.scores
        if level >= 0.5:
            return self._at(_order_statistic(scores, level))
        return self._at(-_order_statistic(-scores[::-1], 1 - level))

    def grade_chances(self, thresholds: Sequence[float]) -> Floats:
        """Shape (rows, grades)."""
        scores, (low, high) = self.model.scores, self.model.limits
        ends = [-np.inf if cut <= low else np.inf if cut > high else cut for cut in thresholds]
        under = [np.searchsorted(scores, self.score(cut)) for cut in ends]
        counts = np.diff(np.column_stack(under), axis=1, prepend=0, append=len(scores))
        # One more row, spread evenly, so that no grade is called impossible.
        return (counts + 1 / counts.shape[1]) / (len(scores) + 1)

    def _at(self, score: float) -> Floats:
        if math.isinf(score):
            return np.full(len(self.value), score)
        step = score * (self.below if score < 0 else self.above)
        bound = self.value * grow(step) if self.model.log else self.value + step
        return np.clip(bound, *self.model.limits)


@dataclass(frozen=True, eq=False)
class Calibrated(Wrapper):
    spread: Spread | None
    """None where the model's own band gives each row's reach."""
    scores: Floats
    """Of held-out rows, ascending."""
    log: bool
    grading: Grading | None

    @cached_property
    def sizes(self) -> Floats:
        return np.sort(np.abs(self.scores))

    def scale(self, values: Floats | float) -> Floats:
        return _logarithm(values) if self.log else np.asarray(values)

    def outlook(self, inputs: Inputs, forecast: Forecast | None = None) -> Outlook:
        forecast = forecast or self.inner.forecast(inputs)
        scaled = forecast.mapped(self.scale)
        if self.spread is not None:
            reach = self.spread(inputs, scaled)
            return Outlook(forecast.value, reach, reach, self)
        assert scaled.band is not None
        least = 1e-3 * (scaled.band[:, 1] - scaled.band[:, 0]) + 1e-300
        below, above = np.maximum((scaled.band.T - scaled.value) * [[-1], [1]], least)
        return Outlook(forecast.value, below, above, self)

    def with_scores(self, scores: Floats) -> "Calibrated":
        return replace(self, scores=np.sort(scores))


@dataclass(frozen=True)
class Calibrating(Learner):
    learner: Learner
    log: bool = False
    grades: Grades | None = None
    inner_folds: int = 5

    def fit(self, train: Dataset, context: Context) -> Calibrated:
        folds = inner_folds(train, context.seed, self.inner_folds)
        rehearsal = self.learner.rehearse(train, folds, context.portion(0.78))
        inner = rehearsal.settled.fit(train, context.portion(0.18))
        forecast, rows = rehearsal.forecast, train.select(inner.features).take(held_out(folds))
        grades = self.grades
        grading = grades.learn(forecast.value, rows.target, rows.weight) if grades else None
        model = Calibrated(inner, None, np.empty(0), self.log, grading)
        if forecast.band is not None:
            return model.with_scores(model.outlook(rows.inputs, forecast).score(rows.target))

        work = partial(learn_spread, forecast.mapped(model.scale))
        scaled = replace(rows, target=model.scale(rows.target))
        (learned,) = context.portion(0.04).run([Task(work, scaled)])
        outlook = Outlook(forecast.value, learned.held_out, learned.held_out, model)
        return replace(model, spread=learned.spread).with_scores(outlook.score(rows.target))


def _logarithm(values: Floats | float) -> Floats:
    return np.log(np.maximum(values, 1e-300))
