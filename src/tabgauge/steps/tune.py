"""Randomised search that keeps the defaults unless a trial beats them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset, fold_numbers, held_out
from tabgauge.core.inputs import Bools
from tabgauge.core.learner import Chooser, Forecast, Rehearsal
from tabgauge.core.splitting import Fold
from tabgauge.evaluation.metrics import Error, Scorer, beats
from tabgauge.models.candidate import Candidate


@dataclass(frozen=True)
class Tuned(Chooser):
    candidate: Candidate
    trials: int
    metric: Error = "rmse"
    margin: float = 1.0
    """The best of many trials is partly lucky, so it must win by this many standard errors."""
    fixed: tuple[str, ...] = ()
    """Settings that the user chose."""

    def draw(self, seed: int) -> list[Candidate]:
        """Distinct settings, none of them the default ones."""
        space = {
            key: values for key, values in self.candidate.space.items() if key not in self.fixed
        }
        grid = list(itertools.product(*space.values()))
        drawn = (
            replace(self.candidate, **dict(zip(space, grid[at], strict=True)))
            for at in np.random.default_rng(seed).permutation(len(grid))
        )
        return list(itertools.islice((c for c in drawn if c != self.candidate), self.trials))

    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> Rehearsal:
        """Each fold's forecast is from the trial that the other folds choose.

        The winner's own forecast is lucky: it would get too much weight and too narrow intervals.
        """
        candidates = [self.candidate, *self.draw(context.seed)]
        done = [candidate.rehearse(train, folds, context) for candidate in candidates]
        scored, fold_of = train.take(held_out(folds)), fold_numbers(folds)

        def choose(rows: Bools) -> Rehearsal:
            scorer = Scorer(scored.take(np.flatnonzero(rows)))
            losses = [scorer.error(self.metric, each.forecast.value[rows]) for each in done]
            best = np.argmin([np.nan_to_num(loss[0], nan=np.inf) for loss in losses])
            return done[best if beats(losses[best], losses[0], self.margin) else 0]

        chosen = replace(choose(fold_of >= 0), untuned=done[0].settled)
        if len(folds) == 1:
            return chosen
        parts = [
            choose(fold_of != number).forecast.take(np.flatnonzero(fold_of == number))
            for number in range(len(folds))
        ]
        return replace(chosen, forecast=Forecast.join(parts))

    def cost(self, train: Dataset) -> float:
        return self.candidate.cost(train) * (1 + len(self.draw(0)))
