"""Gaussian process with a Matérn 3/2 kernel and one length scale per column.

It stands on SciPy: scikit-learn's version holds rows x rows x columns in memory for this gradient.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats
from tabgauge.models.candidate import Algorithm, Arrays, Function
from tabgauge.models.encoding import Takes
from tabgauge.models.kernels import Bumps, Rotated, bump, squared_distances

MOST_ROWS = 30_000
ROWS_PER_CHUNK = ROWS_FOR_AXES = 2_000
LOG_BOUNDS = {"inverse_length": (-9.0, 5.0), "signal": (-6.0, 9.0), "noise": (-13.0, 2.0)}


@dataclass(frozen=True)
class Gp(Algorithm):
    name: ClassVar = "gp"
    space: ClassVar = {"warp": (False, True), "length_spread": (0.5, 1.0, 2.0)}

    warp: bool = True
    pieces: PositiveInt = 1
    """Above 1, each piece of a column's range has a length scale too, so the fit can turn sharply."""
    axes: PositiveInt | None = None
    """If given, it works along at most this many principal axes instead of the columns."""
    length_spread: PositiveFloat = 1.0
    """How far the log length scales may stray from their shared mean, as a prior deviation."""
    search_rows: PositiveInt = 700
    """The length scales are fitted on at most this many rows."""
    exact_rows: PositiveInt = 4_000
    """Longer tables are projected onto half this many of their rows."""
    iterations: PositiveInt = 30

    @property
    def takes(self) -> Takes:
        return Takes(one_hot=4, warp=self.warp, pieces=self.pieces)

    def learn(self, train: Arrays, seed: int) -> Function:
        shuffled = np.random.default_rng(seed).permutation(len(train.y))[:MOST_ROWS]
        train = Arrays(train.x[shuffled], train.y[shuffled], train.weight[shuffled])
        if self.axes is None:
            return self._bumps(train)
        axes = _principal_axes(train.x[:ROWS_FOR_AXES], self.axes, seed)
        return Rotated(axes, self._bumps(replace(train, x=train.x @ axes)))

    def _bumps(self, train: Arrays) -> Bumps:
        x, y, weight, few = train.x, train.y, train.weight, slice(self.search_rows)
        found = self._search(Arrays(x[few], y[few], weight[few]))
        inverse_lengths, noise_to_signal = np.exp(found[:-2]), np.exp(found[-1] - found[-2])
        x, noise = x * inverse_lengths, max(noise_to_signal, 1e-9) / weight
        if len(y) <= self.exact_rows:
            return Bumps("matern", inverse_lengths, x, _exact(x, y, noise), 0.0)
        centres = x[: max(self.exact_rows // 2, 1)].copy()
        return Bumps("matern", inverse_lengths, centres, _projected(x, y, noise, centres), 0.0)

    def _search(self, train: Arrays) -> Floats:
        from scipy.optimize import minimize

        columns = train.x.shape[1]
        # Typical rows start about one length apart, however many columns there are.
        start = np.full(columns, -0.5 * np.log(max(2 * train.x.var(axis=0).sum(), 1e-3)))
        found = minimize(
            negative_log_posterior,
            np.r_[start, 0.5, -2.0],
            args=(train, self.length_spread),
            jac=True,
            method="L-BFGS-B",
            bounds=[LOG_BOUNDS[key] for key in ["inverse_length"] * columns + ["signal", "noise"]],
            options={"maxfun": self.iterations, "ftol": 1e-4},
        )
        return np.asarray(found.x)

    def cost(self, train: Dataset) -> float:
        searched, solved = min(len(train), self.search_rows), min(len(train), self.exact_rows)
        width = self.axes or self.pieces * len(train.inputs.names)
        return 0.02 + 1e-9 * searched**2 * (searched + 4 * width) + 2e-11 * solved**3


def negative_log_posterior(logs: Floats, train: Arrays, spread: float) -> tuple[float, Floats]:
    """Its value and gradient at the logs of the inverse lengths, signal and noise variance."""
    from scipy.linalg import lapack

    signal, x = np.exp(logs[-2]), train.x * np.exp(logs[:-2])
    noise = np.exp(logs[-1]) / train.weight + 1e-10 * signal
    distance = np.sqrt(squared_distances(x, x))
    decay = signal * np.exp(-distance)
    covariance = decay * (1.0 + distance)
    covariance[np.diag_indices_from(covariance)] += noise
    # The transposes of symmetric matrices spare LAPACK a copy.
    factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        return 1e12, np.zeros_like(logs)
    heights = lapack.dpotrs(factor, train.y, lower=True)[0]
    value = 0.5 * train.y @ heights + np.log(factor.diagonal()).sum()

    half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    sensitivity = half + half.T - np.outer(heights, heights)
    sensitivity[np.diag_indices_from(half)] -= half.diagonal()
    by_noise = 0.5 * sensitivity.diagonal() @ noise
    by_signal = 0.5 * (len(heights) - train.y @ heights) - by_noise
    sensitivity *= decay
    by_length = (x * (sensitivity @ x)).sum(axis=0) - sensitivity.sum(axis=1) @ (x * x)

    stray = (logs[:-2] - logs[:-2].mean()) / spread
    return value + 0.5 * stray @ stray, np.r_[by_length + stray / spread, by_signal, by_noise]


def _principal_axes(x: Floats, most: int, seed: int) -> Floats:
    """Scaled halfway to equal variance, since a faint axis may be noise or the whole signal.

    In a spectrum the strong axes are baseline and scatter, and distances would see nothing else.
    """
    from sklearn.utils.extmath import randomized_svd

    count = max(min(most, len(x) // 4), 1)
    _, sizes, axes = randomized_svd(x - x.mean(axis=0), count, random_state=seed)
    is_real = sizes > 1e-7 * sizes[0]
    if not is_real.any():
        return np.zeros((x.shape[1], 1))
    sizes = sizes[is_real]
    return np.asarray(axes[is_real].T * np.sqrt(len(x) / (sizes * sizes.mean())))


def _exact(x: Floats, y: Floats, noise: Floats) -> Floats:
    from scipy.linalg import cho_factor, cho_solve

    covariance = bump("matern", squared_distances(x, x))
    covariance[np.diag_indices_from(covariance)] += noise
    return np.asarray(cho_solve(cho_factor(covariance.T, overwrite_a=True, check_finite=False), y))


def _projected(x: Floats, y: Floats, noise: Floats, centres: Floats) -> Floats:
    """The subset-of-regressors solution: every row counts, but only the centres carry bumps."""
    from scipy.linalg import cho_factor, cho_solve

    normal = bump("matern", squared_distances(centres, centres))
    right = np.zeros(len(centres))
    for start in range(0, len(y), ROWS_PER_CHUNK):
        at = slice(start, start + ROWS_PER_CHUNK)
        block = bump("matern", squared_distances(x[at], centres)) / np.sqrt(noise[at, None])
        normal += block.T @ block
        right += block.T @ (y[at] / np.sqrt(noise[at]))
    normal[np.diag_indices_from(normal)] += 1e-12 * normal.diagonal().mean()
    return np.asarray(cho_solve(cho_factor(normal, overwrite_a=True), right))
