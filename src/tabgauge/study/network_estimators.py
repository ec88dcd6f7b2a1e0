"""Each network as a scikit-learn estimator, whose parameters are the network's settings."""

import warnings
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    validate_data,
)
from threadpoolctl import threadpool_limits

from tabgauge.core.dataset import Dataset
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.learner import Forecast
from tabgauge.core.splitting import Fold
from tabgauge.models import create
from tabgauge.models.neural import Mlp, TabNet, Transformer, WideDeep
from tabgauge.models.neural.fitted import NetworkModel
from tabgauge.models.neural.network import Network
from tabgauge.models.neural.training import Examples, train_for
from tabgauge.steps.intervals import Calibrated, Outlook, rows_needed
from tabgauge.study.arrays import training_set
from tabgauge.study.copies import row_hashes
from tabgauge.study.estimator import Levels, Regressor, quantile_request
from tabgauge.study.options import Study
from tabgauge.study.predictions import Request


class NetworkRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """With several targets, every result gains an axis for them after the one for rows.

    Intervals, quantiles and deviations are calibrated on the rows that early stopping held out.
    `folds=1` holds out a fifth; more folds use every row, and take that many times as long.
    """

    kind: ClassVar[type[Network]]
    folds: int
    seed: int

    def __init_subclass__(cls, kind: type[Network] | None = None, **others: Any) -> None:
        if kind is not None:
            parameters = {field.name: field.default for field in fields(kind)}
            parameters |= {"folds": 1, "seed": 0}
            cls.kind, cls.__annotations__ = kind, dict.fromkeys(parameters, Any)
            for name, default in parameters.items():
                setattr(cls, name, default)
            dataclass(cls, kw_only=True, eq=False, repr=False)
        super().__init_subclass__(**others)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, validation: Any = None
    ) -> Self:
        """`validation` is true for the rows to hold out, in place of a split by `folds`."""
        study = Study.of({"target": "y", "seed": self.seed})
        y, weight = self._target(y, sample_weight)
        frame = self._frame(X, None)
        check_consistent_length(frame, y, groups, validation)
        self.flat_, y = y.ndim == 1, y.reshape(len(y), -1)
        # With groups, no rows are merged, so they stay in step with `y`.
        groups = np.arange(len(y)) if groups is None else groups
        self.schema_, data = training_set(study, frame, y[:, 0], weight, groups)
        network, train = self._network(frame), Examples(data, y[weight > 0])
        self.scores_, curve = np.empty((0, y.shape[1], 2)), None
        with threadpool_limits(1):
            if network.early_stopping or validation is not None:
                folds = self._folds(data, validation, weight > 0)
                models = network.watched(train, folds, self.seed)
                for self.model_, fold in zip(models, folds, strict=True):
                    self._score(train.sides(fold)[1])
                curve = self.model_.curve
            if curve is None or network.refit or len(folds) > 1:
                self.model_ = network.trained(train, self.seed, curve)
        self.history_, self.best_epoch_ = _history(self.model_), self.model_.curve.best_epoch
        self.seen_ = np.unique(self._keys(train))
        return self

    def partial_fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        epochs: int = 20,
        learning_rate: float | None = None,
    ) -> Self:
        """Train further on new rows, by default at a tenth of the learning rate or less.

        The encoding stays. Errors from before the training join the calibration, of those rows
        that the network has never seen. Before any `fit`, this is `fit`.
        """
        if not hasattr(self, "model_"):
            return self.fit(X, y, sample_weight)
        inputs, ensemble = self._inputs(X), self.model_.function
        y, weight = self._target(y, sample_weight)
        check_consistent_length(inputs.values, y)
        y, targets = y.reshape(len(y), -1), self.scores_.shape[1]
        if y.shape[1] != targets:
            raise InputError(f"The network was fitted on {targets} targets; got {y.shape[1]}.")
        counted = np.flatnonzero(weight > 0)
        inputs, y, weight = inputs.take(counted), y[counted], weight[counted]
        if (y != ensemble.scale.centre)[:, ensemble.scale.spread == 0].any():
            raise InputError(
                "The network was fitted on a constant target, which gives no scale for other "
                "values. Call fit on all the rows."
            )
        # Adam's steps are as long for one row as for a full batch, and would undo the rest.
        share = min(len(y) / ensemble.network.batch_for(len(y)), 1) / 10
        rate = share * ensemble.network.learning_rate if learning_rate is None else learning_rate
        create(self.kind.name, {"epochs": epochs, "learning_rate": rate})
        gentle = replace(ensemble, network=replace(ensemble.network, learning_rate=rate))
        new = Examples(Dataset.of(inputs, y[:, 0], weight), y)
        with threadpool_limits(1):
            trained = train_for(replace(self.model_, function=gentle), new, epochs, self.seed)
        # Errors on rows that it was trained on are too small, and would narrow the intervals.
        keys = self._keys(new)
        if len(fresh := np.flatnonzero(~np.isin(keys, self.seen_))):
            self._score(Examples(new.data.take(fresh), y[fresh]))
        self.seen_ = np.union1d(self.seen_, keys)
        self.model_ = replace(trained, function=replace(trained.function, network=ensemble.network))
        more = _history(trained, after=self.history_.index[-1])
        self.history_ = pd.concat([self.history_, more])
        return self

    def predict(self, X: Any, return_std: bool = False, raw: bool = False) -> Any:
        inputs = self._inputs(X)
        head, out = self.model_.head, self.model_.pooled(inputs)
        if not return_std:
            return self._shaped(head.middle(out))
        if raw:
            deviation = np.diff(head.quantiles(out, (0.1, 0.9)))[..., 0] / (2 * ndtri(0.9))
        else:
            # The factor under which the held-out errors are likeliest.
            factor = np.sqrt(np.mean(self._scores()[..., 1] ** 2, axis=0))
            deviation = factor * np.column_stack([_reach(f) for f in self._forecasts(inputs)])
        return self._shaped(head.middle(out)), self._shaped(deviation)

    def predict_interval(self, X: Any, coverage: float = 0.9, raw: bool = False) -> Floats:
        """Shape (rows, 2): lower and upper bounds."""
        request = Request(coverage)
        if raw:
            return self.predict_quantiles(X, (0.5 - coverage / 2, 0.5 + coverage / 2), raw)
        bounds = [outlook.interval(coverage) for outlook in self._outlooks(X, request)]
        return self._shaped(self.model_.in_range(np.stack(bounds, axis=1)))

    def predict_quantiles(
        self, X: Any, quantiles: Levels = (0.1, 0.5, 0.9), raw: bool = False
    ) -> Floats:
        """Shape (rows, quantiles)."""
        request = quantile_request(quantiles)
        if raw:
            inputs = self._inputs(X)
            values = self.model_.head.quantiles(self.model_.pooled(inputs), request.quantiles)
        else:
            outlooks = self._outlooks(X, request)
            values = np.array([[o.quantile(q) for o in outlooks] for q in request.quantiles]).T
        return self._shaped(self.model_.in_range(values))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _network(self, frame: pd.DataFrame) -> Network:
        settings = {field.name: getattr(self, field.name) for field in fields(self.kind)}
        if settings.get("crosses"):
            # Inside, columns are named by their position.
            given = getattr(self, "feature_names_in_", range(self.n_features_in_))
            names = dict(zip(given, frame.columns, strict=True))
            settings["crosses"] = [[names.get(a, a) for a in pair] for pair in settings["crosses"]]
        network = create(self.kind.name, settings)
        assert isinstance(network, Network)
        return network

    def _target(self, y: Any, sample_weight: Any) -> tuple[Floats, Floats]:
        # On a blank estimator, since this one would miss the column names that it knows.
        y = validate_data(type(self)(), y=y, multi_output=True, y_numeric=True)
        weight = _check_sample_weight(sample_weight, y, dtype=np.float64, ensure_non_negative=True)
        return np.asarray(y, np.float64), weight

    def _folds(self, data: Dataset, validation: Any, counted: np.ndarray) -> list[Fold]:
        if validation is None:
            if not isinstance(self.folds, int | np.integer) or self.folds < 1:
                raise InputError(f"folds is a whole number, 1 or more; got {self.folds!r}.")
            return data.folds(self.folds, self.seed)
        held = np.asarray(validation)[counted]
        if held.dtype != bool or held.all() or not held.any():
            raise InputError("validation holds True for some rows, and False for the others.")
        return [Fold(np.flatnonzero(~held), np.flatnonzero(held))]

    def _keys(self, rows: Examples) -> np.ndarray:
        """Equal for rows that are equal in their targets and in all that the network reads."""
        cells = np.hstack([rows.data.inputs.select(self.model_.features).dense(), rows.y])
        names = tuple(map(str, range(cells.shape[1])))
        return row_hashes(Inputs(names, tuple("number" for _ in names), cells))

    def _score(self, unseen: Examples) -> None:
        """Add each error, as a share of the band's reach on its side and of its mean reach."""
        blank = Calibrated(self.model_, None, np.empty(0), False, None)
        inputs, scores = unseen.data.inputs, []
        for forecast, y in zip(self._forecasts(inputs), unseen.y.T, strict=True):
            sided = blank.outlook(inputs, forecast).score(y)
            scores.append([sided, (y - forecast.value) / _reach(forecast)])
        self.scores_ = np.concatenate([self.scores_, np.transpose(scores, (2, 0, 1))])

    def _scores(self) -> Floats:
        if not len(self.scores_):
            raise InputError(
                "Calibration needs held-out rows. Fit with early_stopping=True, or pass raw=True."
            )
        return self.scores_

    def _forecasts(self, inputs: Inputs) -> list[Forecast]:
        """One per target. A point head gets the same band for every row."""
        return [
            replace(each, band=each.value[:, None] + [-spread, spread])
            if each.band is None
            else each
            for each, spread in zip(
                self.model_.forecasts(inputs), self.model_.function.scale.spread, strict=True
            )
        ]

    def _outlooks(self, X: Any, request: Request) -> list[Outlook]:
        inputs, scores = self._inputs(X), self._scores()[..., 0]
        if len(scores) < (needed := rows_needed(request.level)):
            warnings.warn(f"A finite bound needs {needed} rows; got {len(scores)}.", stacklevel=3)
        return [
            Calibrated(self.model_, None, np.sort(own), False, None).outlook(inputs, forecast)
            for forecast, own in zip(self._forecasts(inputs), scores.T, strict=True)
        ]

    def _shaped(self, values: Floats) -> Floats:
        return values[:, 0] if self.flat_ else values

    _inputs, _frame = Regressor._inputs, Regressor._frame


def _reach(forecast: Forecast) -> Floats:
    assert forecast.band is not None
    return np.diff(forecast.band)[:, 0] / 2 + 1e-300


def _history(model: NetworkModel, after: int = 0) -> pd.DataFrame:
    curve = model.curve
    losses = {"training": curve.training, "validation": curve.validation or np.nan}
    return pd.DataFrame(losses, pd.Index(curve.epochs, name="epoch") + after)


class MlpRegressor(NetworkRegressor, kind=Mlp):
    """An ensemble of multilayer perceptrons."""


class WideDeepRegressor(NetworkRegressor, kind=WideDeep):
    """Wide & Deep. `crosses` names columns, or for an array gives their positions."""


class TabNetRegressor(NetworkRegressor, kind=TabNet):
    """TabNet, whose masks show which columns each step used."""

    def masks(self, X: Any) -> Floats:
        """Shape (rows, steps, columns of X). Each row's mask at a step sums to 1."""
        inputs = self._inputs(X)
        own = self.model_.masks(inputs)
        masks = np.zeros((*own.shape[:2], self.n_features_in_))
        masks[..., pd.Index(self.schema_.kinds).get_indexer(self.model_.features)] = own
        return masks


class TransformerRegressor(NetworkRegressor, kind=Transformer):
    """The FT-Transformer."""
