"""From a network's last layer to points, quantiles or Gaussians, and the loss of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats
from tabgauge.core.stored import Stored
from tabgauge.models.neural.layers import Array

HeadKind = Literal["point", "quantile", "gaussian"]
Loss = Literal["squared", "absolute", "huber"]
Output = Literal["unbounded", "softplus", "exp", "sigmoid"]

LEAST_DEVIATION = 1e-4
MOST_EXPONENT = 20.0
HALF_LOG_TWO_PI = 0.9189385332046727


@dataclass(frozen=True, eq=False)
class TargetScale(Stored):
    """Per target, the units that a network learns in, and its output range."""

    centre: Floats
    spread: Floats
    mean: Floats
    low: float
    high: float

    @classmethod
    def of(
        cls, y: Floats, weight: Floats, standardise: bool, low: float, high: float
    ) -> "TargetScale":
        mean = y[0] + np.average(y - y[0], axis=0, weights=weight)
        spread = np.sqrt(np.average((y - mean) ** 2, axis=0, weights=weight))
        if standardise:
            return cls(mean, spread, mean, low, high)
        return cls(np.zeros_like(mean), np.ones_like(mean), mean, low, high)

    def standardised(self, y: Floats) -> Floats:
        return (y - self.centre) / np.where(self.spread > 0, self.spread, 1.0)

    def check(self, y: Floats) -> None:
        outside = y[(y < self.low) | (y > self.high)]
        if len(outside):
            raise InputError(
                f"The network's output range is {self.low:g} to {self.high:g}, but the target "
                f"has the value {outside[0]:g}. Change its settings 'output' and 'bounds'."
            )

    def link(self) -> Floats:
        """Shape (5, targets, 1): what `Head.bounded` needs, worked out in double precision."""
        mean = self.standardised(self.mean)
        if np.isinf(self.low):
            return np.zeros((5, len(mean), 1), np.float32)
        low, high = (self.standardised(np.full_like(mean, end)) for end in (self.low, self.high))
        below, above = np.maximum(mean - low, 1e-6), np.maximum(high - mean, 1e-6)
        share = below / (below + above)
        return np.array([low, mean, below * (1 - share), share, 1 - share], "f4")[..., None]


@dataclass(frozen=True)
class Head(Stored):
    """Its outputs have shape (rows, targets, width), in the units of a `TargetScale`."""

    kind: HeadKind
    loss: Loss
    levels: tuple[float, ...]
    output: Output

    @property
    def width(self) -> int:
        return {"point": 1, "quantile": len(self.levels), "gaussian": 2}[self.kind]

    def decode(self, last: Array, link: Array, xp: Any) -> Array:
        last = last.reshape(len(last), link.shape[1], self.width)
        first, rises = last[..., :1], xp.logaddexp(last[..., 1:], 0)
        if self.kind == "gaussian":
            return xp.concatenate([self.bounded(first, link, xp), rises + LEAST_DEVIATION], axis=-1)
        if self.kind == "quantile":
            first = xp.cumsum(xp.concatenate([first, rises], axis=-1), axis=-1)
        return self.bounded(first, link, xp)

    def bounded(self, free: Array, link: Array, xp: Any) -> Array:
        """A rising map into the output range, in forms that stay exact far from its ends."""
        if self.output == "unbounded":
            return free
        low, mean, slope, share, rest = link
        if self.output == "softplus":
            return xp.logaddexp(free, low)
        # A sigmoid through the mean. With no upper end, `share` is 0 and it is an exponential.
        power = xp.clip(free / xp.maximum(slope, 1), -MOST_EXPONENT, MOST_EXPONENT)
        return mean + slope * xp.expm1(power) / (rest + share * xp.exp(power))

    def losses(self, out: Array, y: Array, huber_delta: Array, xp: Any) -> Array:
        """One per row: the mean over targets and levels."""
        miss = y[..., None] - out
        if self.kind == "gaussian":
            each = xp.log(out[..., 1:]) + 0.5 * (miss[..., :1] / out[..., 1:]) ** 2
            each += HALF_LOG_TWO_PI
        elif self.kind == "quantile":
            levels = np.array(self.levels, out.dtype)
            each = xp.maximum(levels * miss, (levels - 1) * miss)
        elif self.loss == "huber":
            near = xp.minimum(xp.abs(miss), huber_delta)
            each = near * (xp.abs(miss) - 0.5 * near)
        else:
            each = miss**2 if self.loss == "squared" else xp.abs(miss)
        return each.mean(axis=(1, 2))

    def pooled(self, members: Floats) -> Floats:
        """The members' mean. Gaussians take the variance of their mixture."""
        out = members.mean(axis=0)
        if self.kind == "gaussian":
            out[..., 1] = np.sqrt((members[..., 1] ** 2).mean(axis=0) + members[..., 0].var(axis=0))
        return out

    def middle(self, out: Floats) -> Floats:
        return self.quantiles(out, [0.5])[..., 0] if self.kind == "quantile" else out[..., 0]

    def quantiles(self, out: Floats, levels: Sequence[float]) -> Floats:
        """Levels that were not trained lie on straight lines against the normal scores."""
        from scipy.special import ndtri

        if self.kind == "point":
            raise InputError(
                "A network with a point head has no quantiles of its own. "
                "Fit it with the setting head=quantile or head=gaussian."
            )
        for level in levels:
            if not 0 < level < 1:
                raise InputError(f"A quantile's level lies between 0 and 1; got {level:g}.")
        wanted = ndtri(np.array(levels, dtype=np.float64))
        if self.kind == "gaussian":
            return out[..., :1] + out[..., 1:] * wanted
        known = ndtri(self.levels)
        left = np.clip(np.searchsorted(known, wanted) - 1, 0, len(known) - 2)
        along = (wanted - known[left]) / (known[left + 1] - known[left])
        return out[..., left] + along * (out[..., left + 1] - out[..., left])

    @property
    def band_levels(self) -> tuple[float, float]:
        return (self.levels[0], self.levels[-1]) if self.kind == "quantile" else (0.1, 0.9)

    @property
    def band_coverage(self) -> float:
        return round(self.band_levels[1] - self.band_levels[0], 12)
