"""Rows with their target and the rule by which they may be split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabgauge.core.inputs import Floats, Inputs, Ints
from tabgauge.core.splitting import Fold, Rule, split


@dataclass(frozen=True, eq=False)
class Dataset:
    """What a learner sees. It splits itself, and a part has no way back to the whole."""

    inputs: Inputs
    target: Floats
    weight: Floats
    rule: Rule
    groups: Ints
    """Rows with one number stay on one side of every split."""
    order: Floats
    """Each row's time, or its place in the file."""
    rows: Ints
    """Each row's position in the run's whole table."""

    @classmethod
    def of(
        cls,
        inputs: Inputs,
        target: Floats,
        weight: Floats | None = None,
        rule: Rule = "shuffle",
        groups: Ints | None = None,
        order: Floats | None = None,
    ) -> "Dataset":
        rows = np.arange(len(target))
        return cls(
            inputs,
            np.asarray(target, dtype=np.float64),
            np.ones(len(rows)) if weight is None else weight,
            rule,
            rows if groups is None else groups,
            rows.astype(np.float64) if order is None else order,
            rows,
        )

    def __len__(self) -> int:
        return len(self.target)

    def take(self, at: Ints) -> "Dataset":
        return Dataset(
            self.inputs.take(at),
            self.target[at],
            self.weight[at],
            self.rule,
            self.groups[at],
            self.order[at],
            self.rows[at],
        )

    def select(self, names: Sequence[str]) -> "Dataset":
        return replace(self, inputs=self.inputs.select(names))

    def folds(self, count: int, seed: int) -> list[Fold]:
        return split(self.rule, self.groups, self.order, count, seed)

    def sides(self, fold: Fold) -> tuple["Dataset", "Dataset"]:
        """A fold's training rows and its held-out rows."""
        data = self if fold.columns is None else self.select(fold.columns)
        return data.take(fold.train), data.take(fold.test)

    def sample(self, most: int, seed: int) -> "Dataset":
        """At most this many rows, in their order, to bound a cost."""
        if len(self) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self), most, False)))


def held_out(folds: Sequence[Fold]) -> Ints:
    """The positions that held-out predictions refer to: each fold's test rows, fold after fold."""
    return np.concatenate([fold.test for fold in folds])


def fold_numbers(folds: Sequence[Fold]) -> Ints:
    """The fold of each position in `held_out(folds)`."""
    return np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
