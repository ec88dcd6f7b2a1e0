"""How large each row's error is likely to be, learned from held-out errors."""

from dataclasses import dataclass, replace

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset, held_out
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Forecast, Model
from tabgauge.core.stored import Stored
from tabgauge.models.forests import ExtraTrees

ROWS_FOR_TREND, ROWS_FOR_FOREST, MOST_ROWS = 40, 120, 20_000
PRIOR_ROWS = 15.0
FOREST_SHARES = (0.0, 0.25, 0.5, 0.75, 0.9)


@dataclass(frozen=True, eq=False)
class Trend(Stored):
    """The typical error, as a log-linear function of the prediction and the model's doubt."""

    values: Floats
    """Quantiles of the training predictions; a prediction enters by its rank among them."""
    usual_doubt: float
    slopes: Floats

    def terms(self, forecast: Forecast) -> Floats:
        rank = np.interp(forecast.value, self.values, np.linspace(-1.7, 1.7, len(self.values)))
        doubt = np.zeros(len(rank))
        if forecast.doubt is not None and self.usual_doubt > 0:
            doubt = 2 * np.log(0.3 + 0.7 * forecast.doubt / self.usual_doubt)
        return np.column_stack([np.ones(len(rank)), rank, rank**2 - 1, doubt])

    def __call__(self, forecast: Forecast) -> Floats:
        return np.exp((self.terms(forecast) * self.slopes).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Spread(Stored):
    trend: Trend
    forest: Model | None = None
    """Where in the inputs the errors are larger or smaller than the trend says."""
    forest_share: float = 0.0

    def __call__(self, inputs: Inputs, forecast: Forecast) -> Floats:
        if self.forest is None:
            return self.trend(forecast)
        return self.trend(forecast) * _mixed(self.forest.predict(inputs), self.forest_share)


@dataclass(frozen=True, eq=False)
class LearnedSpread(Stored):
    spread: Spread
    held_out: Floats
    """Each row's spread, from a forest that did not see the row."""


def learn_spread(forecast: Forecast, rows: Dataset, context: Context) -> LearnedSpread:
    """`forecast` is held out, and on the scale of `rows.target`."""
    size = np.abs(rows.target - forecast.value)
    trend = _learn_trend(forecast, size)
    usual = trend(forecast)
    if len(np.unique(rows.groups)) < ROWS_FOR_FOREST or np.ptp(rows.order) == 0:
        return LearnedSpread(Spread(trend), usual)

    ratios = replace(rows, target=np.minimum(size / usual, 8.0), weight=np.ones(len(rows)))
    forest = ExtraTrees(
        trees=40,
        column_share=min(0.7, 20 / max(len(rows.inputs.names), 1)),
        min_leaf=max(5, round(min(len(rows), MOST_ROWS) ** 0.5 / 5)),
    )
    folds, guessed = ratios.folds(3, context.seed), np.ones(len(rows))
    bounded = [replace(f, train=f.train[:: -(-len(f.train) // MOST_ROWS)]) for f in folds]
    guessed[held_out(folds)] = forest.rehearse(ratios, bounded, context).forecast.value
    share = min(FOREST_SHARES, key=lambda s: _laplace_loss(ratios.target, _mixed(guessed, s)))
    fitted = forest.fit(ratios.sample(MOST_ROWS, context.seed), context) if share else None
    return LearnedSpread(Spread(trend, fitted, share), usual * _mixed(guessed, share))


def _learn_trend(forecast: Forecast, size: Floats) -> Trend:
    typical = max(float(size.mean()), 1e-12 * float(np.abs(forecast.value).max()), 1e-300)
    doubt = 0.0 if forecast.doubt is None else float(np.median(forecast.doubt))
    trend = Trend(np.quantile(forecast.value, np.linspace(0, 1, 21)), doubt, np.zeros(4))
    terms, slopes = trend.terms(forecast), np.zeros(4)
    prior = np.diag([1e-6, PRIOR_ROWS, 3 * PRIOR_ROWS, PRIOR_ROWS])
    # Fisher scoring of a Laplace likelihood; the caps keep a wild miss from steering it.
    for _ in range(25 if len(size) >= ROWS_FOR_TREND else 0):
        surprise = np.clip(size / typical / np.exp(terms @ slopes), 0.01, 8.0) - 1
        slopes += 0.7 * np.linalg.solve(
            terms.T @ terms + prior, terms.T @ surprise - prior @ slopes
        )
    slopes[0] += np.log(typical)
    return replace(trend, slopes=slopes)


def _mixed(ratio: Floats, share: float) -> Floats:
    return 1 - share + share * ratio


def _laplace_loss(size: Floats, scale: Floats) -> float:
    return float(np.log(np.mean(size / scale) + 1e-300) + np.mean(np.log(scale)))
