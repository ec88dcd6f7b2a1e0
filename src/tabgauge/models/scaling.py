"""Bring columns to a common scale, so that 1e9 ± 1 is learned as well as 0 ± 1."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tabgauge.core.inputs import Bools, Floats
from tabgauge.core.stored import Stored

# Beyond this many deviations, values grow like their logarithm, which tames outliers.
LINEAR_RANGE = 4.0
STRONG_SKEW = 1.5
COLUMNS_PER_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Scaler(Stored):
    """Per column: fill gaps, subtract `origin`, bend at `knee` if it is finite, standardise."""

    fill: Floats
    origin: Floats
    knee: Floats
    centre: Floats
    spread: Floats
    for_trees: bool

    @classmethod
    def identity(cls) -> "Scaler":
        nothing = np.empty(0)
        return cls(nothing, nothing, nothing, nothing, nothing, for_trees=False)

    def __call__(self, x: Floats) -> Floats:
        if len(self.fill) == 0:
            return x
        x = x - self.origin
        np.copyto(x, self.fill - self.origin, where=np.isnan(x))
        if self.for_trees:
            return np.clip(x / self.spread, -1e30, 1e30).astype(np.float32)
        x = (_bend(x, self.knee) - self.centre) / self.spread
        far = np.abs(x) > LINEAR_RANGE
        x[far] = np.sign(x[far]) * (LINEAR_RANGE + np.log1p(np.abs(x[far]) - LINEAR_RANGE))
        return x

    def column(self, position: int) -> "Scaler":
        arrays = ("fill", "origin", "knee", "centre", "spread")
        return replace(self, **{name: getattr(self, name)[[position]] for name in arrays})


def learn_scaler(x: Any, is_amount: Bools, for_trees: bool, warp: bool) -> Scaler:
    blocks: list[Floats] = [np.empty((5, 0))]
    for start in range(0, x.shape[1], COLUMNS_PER_BLOCK):
        at = slice(start, start + COLUMNS_PER_BLOCK)
        block = x[:, at] if isinstance(x, np.ndarray) else x[:, at].toarray()
        blocks.append(_statistics(block, is_amount[at], for_trees, warp))
    fill, origin, knee, centre, spread = np.concatenate(blocks, axis=1)
    # Amounts keep zero at zero, and share one scale: a rare one's own spread is nearly nothing.
    if is_amount.any():
        centre[is_amount], spread[is_amount] = 0.0, spread[is_amount].max()
    return Scaler(fill, origin, knee, centre, spread, for_trees)


def _statistics(x: Floats, is_amount: Bools, for_trees: bool, warp: bool) -> Floats:
    gaps = np.isnan(x)
    median = np.where(is_amount, 0.0, _median(x))
    x = np.where(gaps, median, x) - median
    origin, knee = median, np.full(len(median), np.inf)
    if warp:
        lowest = x.min(axis=0)
        usual = _median(np.where(x > lowest, x - lowest, np.nan))
        bent = _skew(np.log1p((x - lowest) / np.where(usual > 0, usual, 1.0)))
        helps = (_skew(x) > STRONG_SKEW) & (np.abs(bent) < 0.7 * _skew(x))
        chosen = (helps | is_amount) & (usual > 0)
        offset = np.where(chosen & ~is_amount, lowest, 0.0)
        origin, knee = median + offset, np.where(chosen, usual, np.inf)
        x = _bend(x - offset, knee)
    spread = x.std(axis=0)
    # Trees route the gaps that they were trained on; any other gap is a typical value.
    fill = np.where(gaps.any(axis=0) & for_trees, np.nan, median)
    return np.array([fill, origin, knee, x.mean(axis=0), np.where(spread > 0, spread, 1.0)])


def _bend(x: Floats, knee: Floats) -> Floats:
    bent = np.flatnonzero(np.isfinite(knee))
    if len(bent):
        x[:, bent] = np.sign(x[:, bent]) * np.log1p(np.abs(x[:, bent]) / knee[bent])
    return x


def _median(x: Floats) -> Floats:
    """The lower median of each column's values, or 0. Far faster than nanmedian on wide tables."""
    middle = np.maximum((~np.isnan(x)).sum(axis=0) - 1, 0) // 2
    return np.nan_to_num(np.sort(x, axis=0)[middle, np.arange(x.shape[1])])


def _skew(x: Floats) -> Floats:
    z = x - x.mean(axis=0)
    z /= np.maximum(z.std(axis=0), 1e-300)
    return (z * z * z).mean(axis=0)
