"""What is believed of each ingredient's effects, given that ingredients come in a few kinds.

The prior is a mixture of Gaussians that is learned from all the ingredients (empirical Bayes).
The rows' evidence on each effect is a Gaussian, kept by stochastic natural-gradient steps. A
common ingredient follows its evidence; a rare one is pulled to the kinds that its evidence fits.
"""

import numpy as np

from tabgauge.core.inputs import Bools, Floats

START_SPREAD, START_VARIANCE = 0.3, 0.5
LEAST_SQUARES = 0.02
"""Added to each kind's sum of squares, so that its variance stays above zero."""
TRAIT_PENALTY = 2.0
LEAST_CHANCE = 0.002


class Beliefs:
    """Arrays are (effects, codes), or (kinds, effects, codes), so that the long axis is last."""

    def __init__(
        self, effects: int, kinds: int, traits: Floats, is_seen: Bools, random: np.random.Generator
    ) -> None:
        """`traits` has a row per code, and may have no columns."""
        shape = (effects, len(traits))
        self.mean = random.normal(0, 0.01, shape).astype(np.float32)
        self.variance = np.full(shape, 0.1, np.float32)
        self._precision, self._shift = np.zeros((2, *shape), np.float32)
        self._centres: Floats = random.normal(0, START_SPREAD, (kinds, effects, 1)).astype(
            np.float32
        )
        self._centres[0] = 0.0
        self._variances: Floats = np.full_like(self._centres, START_VARIANCE)
        self._chances: Floats = np.full((kinds, 1), 1 / kinds, np.float32)

        self._is_seen = is_seen.astype(np.float32)
        centred = traits - is_seen @ traits / max(is_seen.sum(), 1)
        seen = centred.T * is_seen
        normal = seen @ centred + TRAIT_PENALTY * np.eye(len(seen))
        self._traits = centred.T.astype(np.float32)
        self._to_slopes = np.linalg.solve(normal, seen).T.astype(np.float32)

    def update(self, gradient: Floats, curvature: Floats, rate: float, learn_kinds: bool) -> None:
        """Take in the loss's gradient and Gauss-Newton diagonal, scaled to all the rows."""
        self._precision += rate * (curvature - self._precision)
        # Ingredients move at once, each as if alone; a step within one's own doubt cannot run away.
        most = np.sqrt(self._precision + 1 / self._variances.max(axis=0)) / rate
        self._shift += rate * (curvature * self.mean - gradient.clip(-most, most) - self._shift)

        prior_shift = self._centres / self._variances
        variance = 1 / (self._precision + 1 / self._variances)
        shift = self._shift + prior_shift
        mean = shift * variance
        fit = (shift * mean + np.log(variance)).sum(axis=1)
        fit -= (prior_shift * self._centres + np.log(self._variances)).sum(axis=1)
        # The floor keeps clear of subnormal numbers, which are very slow.
        chances = self._chances * np.exp(np.maximum(0.5 * (fit - fit.max(axis=0)), -30))
        chances /= chances.sum(axis=0)

        first = chances[:, None] * mean
        second = first * mean + chances[:, None] * variance
        self.mean = first.sum(axis=0)
        self.variance = np.maximum(second.sum(axis=0) - self.mean**2, 0)
        if learn_kinds:
            self._learn_kinds(chances, first, second)

    def _learn_kinds(self, chances: Floats, first: Floats, second: Floats) -> None:
        sizes = (chances @ self._is_seen + 1)[:, None]
        self._centres = (first @ self._is_seen / sizes)[..., None]
        squares = ((second @ self._is_seen + LEAST_SQUARES) / sizes)[..., None]
        self._variances = np.maximum(squares - self._centres**2, 1e-5)
        self._chances = sizes / sizes.sum()
        if len(self._traits):
            by_traits = chances @ self._to_slopes @ self._traits
            self._chances = np.maximum(self._chances + by_traits, LEAST_CHANCE)
