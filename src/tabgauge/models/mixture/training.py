"""Learn the network by Adam and the ingredients' effects by natural gradient, side by side."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from tabgauge.core.inputs import Floats
from tabgauge.models.mixture.kinds import Beliefs
from tabgauge.models.mixture.perceptron import Perceptron

SHUFFLES = 4
BELIEF_RATE = 0.05
KINDS_FROM = 0.1
"""The share of the steps after which the prior is learned."""


@dataclass(frozen=True, eq=False)
class Batch:
    doses: sparse.csr_array
    squares: sparse.csr_array
    doses_by_code: Any
    squares_by_code: Any
    x: Floats
    y: Floats
    weight: Floats


@dataclass(frozen=True)
class Schedule:
    steps: int
    batches: int
    """Per pass over the rows."""
    learning_rate: float
    penalty: float
    huber: float


def deal(
    doses: sparse.csr_array,
    x: Floats,
    y: Floats,
    weight: Floats,
    count: int,
    random: np.random.Generator,
) -> list[Batch]:
    """A few shuffles, cut once: slicing sparse rows at each step would cost more than the step."""
    batches = []
    for _ in range(SHUFFLES if count > 1 else 1):
        for rows in np.array_split(random.permutation(len(y)), count):
            own = doses[rows].astype(np.float32)
            squares = own.power(2)
            dense = (part[rows].astype(np.float32) for part in (x, y, weight * len(y) / len(rows)))
            batches.append(Batch(own, squares, own.T, squares.T, *dense))
    return batches


def fit_together(
    network: Perceptron,
    beliefs: Beliefs,
    batches: list[Batch],
    schedule: Schedule,
    random: np.random.Generator,
) -> None:
    """Both change in place. The noise is learned too, so the priors weigh what they should."""
    parameters, (effects, codes) = network.parameters, beliefs.mean.shape
    momentum, power = np.zeros((2, len(parameters)), np.float32)
    noise = 0.5
    # Each ingredient's evidence must span a few passes, or a rare one would be forgotten.
    belief_rate = min(BELIEF_RATE, 1 / (3 * schedule.batches))
    for step in range(schedule.steps):
        batch = batches[step % len(batches)]
        sums = batch.doses @ beliefs.mean.T
        # The network sees each recipe's sums as uncertain as they are, so it cannot lean on luck.
        doubt = np.sqrt(batch.squares @ beliefs.variance.T)
        sums += doubt * random.standard_normal(sums.shape, np.float32)
        at = network.linearise(np.hstack([sums, batch.x]), effects)

        miss, reach = at.output - batch.y, schedule.huber * noise**0.5
        tamed = miss.clip(-reach, reach)
        variance = float((tamed * miss) @ batch.weight / batch.weight.sum())
        noise = max(noise + 0.05 * (variance - noise), 1e-6)
        pull = tamed * batch.weight / noise

        done = step / schedule.steps
        pace = min(1.0, 2 * (1 - done), (step + 1) / 10)
        gradient = at.gradient(pull) + schedule.penalty * parameters
        momentum += 0.1 * (gradient - momentum)
        power += 0.01 * (gradient * gradient - power)
        size = schedule.learning_rate * pace * (1 - 0.99 ** (step + 1)) ** 0.5
        parameters -= size * momentum / (np.sqrt(power) + 1e-4)
        # Unused weights would decay into subnormal numbers, which are very slow.
        parameters[np.abs(parameters) < 1e-6] = 1e-6

        if codes:
            slopes = at.by_leading
            by_mean = batch.doses_by_code @ (slopes * pull[:, None])
            curvature = batch.squares_by_code @ (slopes**2 * (batch.weight / noise)[:, None])
            rate = belief_rate * max(pace, 0.1)
            beliefs.update(by_mean.T.copy(), curvature.T.copy(), rate, done > KINDS_FROM)
