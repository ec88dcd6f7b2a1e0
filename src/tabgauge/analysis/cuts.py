"""How nearly a column's few levels are ranges of the target, as grades and verdicts are."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tabgauge.analysis.designs import MOST_LEVELS
from tabgauge.core.inputs import Floats, Ints

# As shares of the rows. A strong cause misses near the limits too, so fewer may do so there.
MOST_MISSES, MOST_NEAR_MISSES = 0.06, 0.035
# Fewer rows than this in a range of the target are strays, not a grade.
FEWEST_IN_RANGE = 3


@dataclass(frozen=True)
class Cuts:
    """The limits on the target that give the most rows their own level."""

    misses: int
    chance: float
    """Roughly how often an unrelated column would fit as well."""
    are_sharp: bool
    """Whether the rows that miss lie far from the limits. Those of a cause crowd around them."""
    lie_in_valleys: bool
    """Whether rows are scarce at the limits, as between the clusters that a cause makes."""

    @classmethod
    def of(cls, values: Floats, target: Floats) -> "Cuts | None":
        """None unless all rows but a few fit. Neither array has gaps."""
        from scipy.special import gammaln

        if len(np.unique(values[:100])) > MOST_LEVELS:
            return None
        _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
        rows, levels = len(level), len(counts)
        if not 2 <= levels <= MOST_LEVELS:
            return None
        allowed = min(max(MOST_MISSES * rows, 1), (rows - counts.max()) / 3)
        order = np.argsort(target)
        level, target = level[order], target[order]
        if np.count_nonzero(np.diff(level)) > levels + 2 * allowed:
            return None

        rising = np.argsort([np.median(np.flatnonzero(level == own)) for own in range(levels)])
        # Pass or fail between two limits has one level at both ends.
        sequences = [rising, *([[0, 1, 0], [1, 0, 1]] if levels == 2 else [])]
        fits = [_fitted(level, target, np.array(sequence)) for sequence in sequences]
        fitted = min(
            fits, key=lambda fit: (fit != level).sum() + FEWEST_IN_RANGE * len(_edges(fit))
        )
        missed, edges = np.flatnonzero(fitted != level), _edges(fitted)
        if len(missed) > allowed or len(edges) < 3:
            return None

        misses, limits = len(missed), edges[1:-1]
        ways = gammaln(levels + 1) + (len(limits) >= levels) * np.log(rows)
        ways += gammaln(rows + 1) - gammaln(misses + 1) - gammaln(rows - misses + 1)
        ways += misses * np.log(levels - 1)
        chance = np.exp(min(ways + gammaln(counts + 1).sum() - gammaln(rows + 1), 0))
        depths = np.abs(missed[:, None] + 0.5 - limits).min(axis=1)
        near = 3 + (2 * misses + 0.1 * rows) / len(limits)
        are_sharp = bool(misses and np.median(depths) > near)
        if not are_sharp and misses > max(MOST_NEAR_MISSES * rows, 2):
            return None
        return cls(misses, float(chance), are_sharp, _lie_in_valleys(np.split(target, limits)))


def _fitted(level: Ints, target: Floats, sequence: Ints) -> Ints:
    """Each row's level, if these follow each other along the sorted target and miss the fewest."""
    places = np.flatnonzero(np.diff(target, prepend=-np.inf, append=np.inf))
    best, gains = np.where(places == 0, 0, -np.inf), []
    for own in sequence:
        hits = np.append(0, np.cumsum(level == own))[places]
        gains.append(best - hits)
        best = np.maximum.accumulate(gains[-1]) + hits
    starts = [len(places) - 1]
    for gain in reversed(gains):
        starts.insert(0, int(gain[: starts[0] + 1].argmax()))
    return np.repeat(sequence, np.diff(places[starts]))


def _edges(fitted: Ints) -> Ints:
    return np.flatnonzero(np.diff(fitted, prepend=-1, append=-1))


def _lie_in_valleys(ranges: list[Floats]) -> bool:
    """Whether the target's steps are clearly wider around the limits than on either side."""
    excesses = []
    for lower, upper in pairwise(ranges):
        if (fewest := min(len(lower), len(upper))) < FEWEST_IN_RANGE:
            continue
        reach = max(fewest // 8, 1)
        step = (upper[reach - 1] - lower[-reach]) / (2 * reach - 1)
        usual = max(2 * np.ptp(np.quantile(own, [0.25, 0.75])) / len(own) for own in (lower, upper))
        excesses.append(step - usual * (1 + 2.5 / np.sqrt(2 * reach - 1)))
    return not excesses or bool(np.median(excesses) > 0)
