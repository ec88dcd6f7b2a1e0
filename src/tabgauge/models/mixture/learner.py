"""Each ingredient has a few learned effects. A recipe sums them by dose, and a network takes over.

Process columns, and optionally the commonest ingredients, go to the network directly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Model, Rehearsal
from tabgauge.core.splitting import Fold
from tabgauge.models.candidate import Candidate, Preparation
from tabgauge.models.encoding import Encoder, Takes
from tabgauge.models.mixture.doses import Doses, amounts_of, usual_amounts
from tabgauge.models.mixture.kinds import Beliefs
from tabgauge.models.mixture.perceptron import Perceptron
from tabgauge.models.mixture.training import Schedule, deal, fit_together

ROWS_PER_CHUNK = 1_024
BATCHES_PER_PASS, FEWEST_BATCH_ROWS = 5, 256
ROWS_FOR_DIRECT = 30


@dataclass(frozen=True, eq=False)
class MixtureModel(Model):
    doses: Doses
    effects: Floats
    """Shape (codes, members, effects)."""
    encoder: Encoder
    networks: tuple[Perceptron, ...]
    centre: float
    spread: float

    @cached_property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.encoder.features + self.doses.codes))

    def predict(self, inputs: Inputs) -> Floats:
        codes, members, effects = self.effects.shape
        # In double precision, so that a row's prediction does not depend on the rows beside it.
        doses = self.doses(amounts_of(inputs, self.doses.codes))
        sums = doses @ self.effects.reshape(codes, members * effects).astype(float)
        direct, total = self.encoder.matrix(inputs), np.zeros(len(inputs))
        for start in range(0, len(inputs), ROWS_PER_CHUNK):
            at = slice(start, start + ROWS_PER_CHUNK)
            for network, own in zip(self.networks, np.hsplit(sums[at], members), strict=True):
                total[at] += network(np.hstack([own, direct[at]]))
        return self.centre + self.spread * total / members


@dataclass(frozen=True)
class Mixture(Candidate):
    name: ClassVar = "mixture"
    space: ClassVar = {
        "effects": (2, 3, 5, 8),
        "relative": (True, False),
        "penalty": (0.2, 0.5, 2.0),
    }

    effects: PositiveInt = 3
    """How many numbers describe an ingredient."""
    kinds: PositiveInt = 6
    """How many kinds of ingredient are learned."""
    relative: bool = True
    """Whether an amount counts against the ingredient's usual one, as an additive's does, or as a
    share of the whole, as in a blend."""
    hidden: tuple[PositiveInt, ...] = (32, 32)
    direct: NonNegativeInt = 0
    """How many of the most used ingredients the network also sees one by one."""
    members: PositiveInt = 3
    """Models from different starts, which are averaged."""
    steps: PositiveInt = 600
    batch: PositiveInt | None = None
    """Rows per step. None takes a fifth of the table, which rare ingredients need."""
    learning_rate: PositiveFloat = 0.02
    penalty: NonNegativeFloat = 0.5
    """The prior precision of the network's weights."""
    huber: PositiveFloat = 1.5
    """Beyond this many noise deviations, a miss counts in proportion, not squared."""
    ingredients: tuple[tuple[str, tuple[float, ...]], ...] | None = field(default=None, repr=False)
    """Pairs of a code and its traits, which tell of its kind before any recipe does."""

    def fit(self, train: Dataset, context: Context) -> Model:
        inputs = train.inputs
        usage = dict(zip(inputs.names, inputs.usage(), strict=True))
        seen = [code for code in inputs.of_kind("amount") if usage[code]]
        common = sorted(
            (code for code in seen if usage[code] >= ROWS_FOR_DIRECT), key=usage.__getitem__
        )
        direct = inputs.of_kind("number", "category", "date") + common[::-1][: self.direct]
        prepared = Preparation.of(train.select(direct), Takes(one_hot=12, warp=True), context.seed)
        rows = prepared.train
        if not rows.y.any() or not (seen or rows.x.shape[1]):
            return prepared.model()

        codes, traits = self._with_listed(seen, inputs.of_kind("amount"))
        amounts = amounts_of(inputs, codes)
        usual = usual_amounts(amounts, traits) if self.relative else np.full(len(codes), 100.0)
        doses = Doses.of(codes, amounts, usual)
        random = np.random.default_rng(context.seed)
        schedule = self._schedule(len(train))
        batches = deal(doses(amounts), rows.x, rows.y, rows.weight, schedule.batches, random)
        networks, effects = [], []
        for _ in range(self.members):
            network = Perceptron.random((self.effects + rows.x.shape[1], *self.hidden, 1), random)
            beliefs = Beliefs(
                self.effects, self.kinds, traits, np.arange(len(codes)) < len(seen), random
            )
            fit_together(network, beliefs, batches, schedule, random)
            networks.append(network)
            effects.append(beliefs.mean.T)
        stacked = np.stack(effects, axis=1)
        return MixtureModel(
            doses, stacked, prepared.encoder, tuple(networks), prepared.centre, prepared.spread
        )

    def rehearse(self, train: Dataset, folds: Sequence[Fold], context: Context) -> Rehearsal:
        """One member stands for all: averaging gains too little to change a weight or a setting."""
        alone = Candidate.rehearse(replace(self, members=1), train, folds, context)
        return Rehearsal(alone.forecast, self)

    def cost(self, train: Dataset) -> float:
        rows = len(train) / self._schedule(len(train)).batches
        weights = sum(np.multiply((self.direct + self.effects, *self.hidden), (*self.hidden, 1)))
        beliefs = self.kinds * self.effects * len(train.inputs.of_kind("amount"))
        return (
            self.members * self.steps * (1.5e-4 + rows * (2e-7 + 6e-11 * weights) + 4e-9 * beliefs)
        )

    def _schedule(self, rows: int) -> Schedule:
        size = self.batch or max(rows // BATCHES_PER_PASS, FEWEST_BATCH_ROWS)
        return Schedule(
            self.steps, max(rows // size, 1), self.learning_rate, self.penalty, self.huber
        )

    def _with_listed(self, seen: list[str], every: list[str]) -> tuple[tuple[str, ...], Floats]:
        """The codes seen in training, then those only listed, and a row of traits for each."""
        if not self.ingredients or not seen:
            return tuple(seen), np.empty((len(seen), 0))
        listed = dict(self.ingredients)
        codes = tuple(dict.fromkeys([*seen, *(code for code in every if code in listed)]))
        typical = np.mean(list(listed.values()), axis=0)
        return codes, np.array([listed.get(code, typical) for code in codes])
