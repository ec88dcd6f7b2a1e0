"""Randomised search that keeps the defaults unless a trial beats them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset, held_out
from tabgauge.core.learner import Chooser, Rehearsal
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
        scorer = Scorer(train.take(held_out(folds)))
        default, *trials = (
            candidate.rehearse(train, folds, context)
            for candidate in [self.candidate, *self.draw(context.seed)]
        )
        losses = {r: scorer.error(self.metric, r.forecast.value) for r in [default, *trials]}
        best = min(losses, key=lambda rehearsal: np.nan_to_num(losses[rehearsal][0], nan=np.inf))
        chosen = best if beats(losses[best], losses[default], self.margin) else default
        return replace(chosen, untuned=default.settled)

    def cost(self, train: Dataset) -> float:
        return self.candidate.cost(train) * (1 + len(self.draw(0)))
