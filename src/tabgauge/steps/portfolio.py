"""Rehearse every candidate on the same inner folds, then blend them or pick one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from tabgauge.core.context import Context, Failure, Task
from tabgauge.core.dataset import Dataset, fold_numbers, held_out
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats
from tabgauge.core.learner import Chooser, Forecast, Learner, Rehearsal
from tabgauge.core.splitting import Fold
from tabgauge.evaluation.metrics import Error, Scorer, beats
from tabgauge.steps.blend import SettledBlend, Weights, blend_weights, combine
from tabgauge.steps.grades import Grades

BLEND, AVERAGE, UNTUNED = "blend", "average", " (default)"
Combine = Literal["blend", "average", "none"]


@dataclass(frozen=True, eq=False)
class Portfolio(Chooser):
    candidates: dict[str, Learner]
    metric: Error = "rmse"
    combine: Combine = "blend"
    grades: Grades | None = None
    """If given, Macro-F1 picks the winner."""
    averaged: tuple[str, ...] = ()
    """The candidates whose plain average is compared too."""

    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> Rehearsal:
        done, failures = self._rehearse_candidates(train, folds, context)
        scored = train.take(held_out(folds))
        forecasts = {name: rehearsal.forecast for name, rehearsal in done.items()}
        lineups: dict[str, Weights] = {name: {name: 1.0} for name in done}
        averaged = [name for name in self.averaged if name in done]
        if len(averaged) > 1:
            lineups[AVERAGE] = dict.fromkeys(averaged, 1 / len(averaged))
            equal = np.full(len(averaged), 1 / len(averaged))
            forecasts[AVERAGE] = combine([forecasts[name] for name in averaged], equal)
        if self.combine == "blend" and len(done) > 1:
            members = {name: forecasts[name] for name in done}
            lineups[BLEND], forecasts[BLEND] = self._blend(members, scored, folds)
        winner = self._winner(forecasts, scored)

        learners = {name: rehearsal.settled for name, rehearsal in done.items()}
        untuned = {name: r.untuned for name, r in done.items() if r.untuned is not None}
        learners |= {name + UNTUNED: learner for name, learner in untuned.items()}
        for name, weights in list(lineups.items()):
            if name != BLEND and weights.keys() <= untuned.keys():
                lineups[name + UNTUNED] = {member + UNTUNED: w for member, w in weights.items()}
        return Rehearsal(forecasts[winner], SettledBlend(learners, lineups, winner, failures))

    def cost(self, train: Dataset) -> float:
        return sum(candidate.cost(train) for candidate in self.candidates.values())

    def _rehearse_candidates(
        self, train: Dataset, folds: Sequence[Fold], context: Context
    ) -> tuple[dict[str, Rehearsal], dict[str, str]]:
        suited = {name: each for name, each in self.candidates.items() if each.suits(train)}
        tasks = [
            Task(partial(_rehearse, candidate, folds), train, candidate.cost(train))
            for candidate in suited.values()
        ]
        results = dict(zip(suited, context.attempt(tasks), strict=True))
        done = {name: r for name, r in results.items() if isinstance(r, Rehearsal)}
        failed = {name: r for name, r in results.items() if isinstance(r, Failure)}
        if not done:
            message = "; ".join(f"{name}: {failure.message}" for name, failure in failed.items())
            kind = InputError if any(f.users_fault for f in failed.values()) else RuntimeError
            raise kind(f"No candidate could be fitted. {message}")
        return done, {name: failure.message for name, failure in failed.items()}

    def _blend(
        self, members: dict[str, Forecast], scored: Dataset, folds: Sequence[Fold]
    ) -> tuple[Weights, Forecast]:
        """The weights from all folds, and each fold's forecast with weights from the others."""
        misses = np.column_stack([f.value - scored.target for f in members.values()])
        fold_of = fold_numbers(folds)

        def learn(rows: np.ndarray) -> Floats:
            return blend_weights(misses[rows], scored.weight[rows], self.metric == "mae")

        weights = learn(fold_of >= 0)
        parts = []
        for number in range(len(folds)):
            own = np.flatnonzero(fold_of == number)
            others = learn(fold_of != number) if len(folds) > 1 else weights
            parts.append(combine([forecast.take(own) for forecast in members.values()], others))
        named = {name: float(w) for name, w in zip(members, weights, strict=True) if w > 0}
        return named, Forecast.join(parts)

    def _winner(self, forecasts: dict[str, Forecast], scored: Dataset) -> str:
        if BLEND in forecasts and self.grades is None:
            return BLEND
        scorer = Scorer(scored)
        losses = {name: self._loss(scorer, f.value) for name, f in forecasts.items()}
        best = min(losses, key=lambda name: losses[name][0])
        # Macro-F1 is noisy, and the best of many is lucky: the blend stays unless clearly beaten.
        return BLEND if BLEND in losses and not beats(losses[best], losses[BLEND], 2.0) else best

    def _loss(self, scorer: Scorer, predicted: Floats) -> Floats:
        if self.grades is None:
            return scorer.error(self.metric, predicted)
        grading = self.grades.learn(predicted, scorer.rows.target, scorer.rows.weight)
        return -scorer.macro_f1(grading.true(scorer.rows.target), grading.given(predicted))


def _rehearse(
    learner: Learner, folds: Sequence[Fold], train: Dataset, context: Context
) -> Rehearsal:
    rehearsal = learner.rehearse(train, folds, context)
    if not np.isfinite(rehearsal.forecast.value).all():
        raise ArithmeticError("it predicted values that are not finite")
    return rehearsal
