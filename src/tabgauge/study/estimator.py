"""The procedure as a scikit-learn estimator, without the outer evaluation and the report."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from tabgauge.analysis.scores import blend_of
from tabgauge.core.errors import InputError
from tabgauge.core.findings import listing
from tabgauge.core.inputs import Floats, Inputs
from tabgauge.steps.intervals import Calibrated, rows_needed
from tabgauge.study.arrays import training_set
from tabgauge.study.executor import open_context
from tabgauge.study.options import Study
from tabgauge.study.plan import Plan
from tabgauge.study.predictions import Request
from tabgauge.tables import Kinds, Reading, read_table, respelled

# Below this many cells, starting workers takes longer than it saves.
FEWEST_CELLS_FOR_WORKERS = 2_500

Levels = Sequence[float] | float


def quantile_request(quantiles: Levels) -> Request:
    levels = np.ravel(quantiles)
    if not levels.size or levels.dtype.kind not in "iuf":
        raise InputError(f"quantiles is a number or a list of numbers; got {quantiles!r}.")
    return Request(0.5, tuple(levels.tolist()))


class Regressor(RegressorMixin, BaseEstimator):
    """Takes arrays, and frames with numbers, categories, dates and gaps. It uses every column.

    The parameters are the options of `tabgauge.fit` with the same names. Intervals are calibrated
    on inner folds, cross-fitted over selection and blending.
    """

    def __init__(
        self,
        effort: str = "standard",
        *,
        models: Sequence[Any] | None = None,
        settings: dict[str, dict[str, Any]] | None = None,
        metric: str = "rmse",
        target_transform: str = "auto",
        select: bool = False,
        split: str = "auto",
        trials: int | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        self.effort = effort
        self.models = models
        self.settings = settings
        self.metric = metric
        self.target_transform = target_transform
        self.select = select
        self.split = split
        self.trials = trials
        self.seed = seed
        self.jobs = jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        options = self.get_params(deep=False) | {"target": "y"}
        options["transform"] = options.pop("target_transform")
        study = Study.of(options)
        y = validate_data(self, y=y if y is None else column_or_1d(y, warn=True), y_numeric=True)
        frame = self._frame(X, None)
        check_consistent_length(frame, y, groups)
        weight = _check_sample_weight(sample_weight, y, dtype=np.float64, ensure_non_negative=True)
        self.schema_, data = training_set(study, frame, np.asarray(y, np.float64), weight, groups)
        if data.inputs.values.size < FEWEST_CELLS_FOR_WORKERS and self.jobs is None:
            study = study.model_copy(update={"jobs": 1})
        with open_context(study, data.inputs) as context:
            model = Plan(study, data).learner().fit(data, context)
        assert isinstance(model, Calibrated)
        self.model_, self.weights_ = model, blend_of(model).weights
        return self

    def predict(self, X: Any) -> Floats:
        inputs = self._inputs(X)
        return self.model_.predict(inputs)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Shape (rows, 2): lower and upper bounds."""
        inputs = self._inputs(X, Request(coverage))
        return self.model_.outlook(inputs).interval(coverage)

    def predict_quantiles(self, X: Any, quantiles: Levels = (0.1, 0.5, 0.9)) -> Floats:
        """Shape (rows, quantiles)."""
        request = quantile_request(quantiles)
        inputs = self._inputs(X, request)
        outlook = self.model_.outlook(inputs)
        return np.column_stack([outlook.quantile(level) for level in request.quantiles])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _inputs(self, X: Any, request: Request | None = None) -> Inputs:
        check_is_fitted(self)
        if request and (have := len(self.model_.scores)) < rows_needed(request.level):
            needed = rows_needed(request.level)
            warnings.warn(f"A finite bound needs {needed} rows; there were {have}.", stacklevel=3)
        kinds: Any = {n: "number" if k == "amount" else k for n, k in self.schema_.kinds.items()}
        frame = respelled(self._frame(X, kinds), self.schema_.levels)
        return self.schema_.encode(frame, self.model_.features)

    def _frame(self, X: Any, kinds: Kinds | None) -> pd.DataFrame:
        """Columns go by position, as everywhere in scikit-learn, which checks their names."""
        is_fitting, is_table = kinds is None, hasattr(X, "columns") or _holds_text(X)
        X = validate_data(
            self, X, reset=is_fitting, skip_check_array=is_table, ensure_all_finite="allow-nan"
        )
        names = [f"x{position:06}" for position in range(self.n_features_in_)]
        if is_fitting:
            self.reading_: Reading | None = None
        if not is_table:
            X = pd.DataFrame(np.asarray(X, dtype=np.float64), columns=names, copy=False)
            if kinds is None or set(kinds.values()) == {"number"}:
                return X
        is_arrow = not isinstance(X, pd.DataFrame | np.ndarray)
        given = pd.DataFrame.from_arrow(X) if is_arrow else pd.DataFrame(X)
        table = read_table(
            given.set_axis(names, axis=1), Reading(missing=()), kinds=kinds, trained=self.reading_
        )
        if len(table.frame) != len(given):
            raise InputError("X has rows that are wholly empty.")
        if is_fitting:
            # A few new rows may not show whether 03/04 is in March, or 1,234 over a thousand.
            self.reading_ = table.settled
        frame = table.frame.reindex(columns=names)
        # An estimator has no findings, so this is its only way to say that cells were lost.
        if len(lost := given.columns[frame.count().to_numpy() < given.count().to_numpy()]):
            message = f"Some values of {listing(list(lost))} could not be read, and count as gaps."
            warnings.warn(message, stacklevel=3)
        return frame


def _holds_text(X: Any) -> bool:
    """As the array does that a ColumnTransformer makes of a frame with categories."""
    if not isinstance(X, np.ndarray) or X.ndim != 2 or X.dtype.kind not in "OU":
        return False
    return any(isinstance(cell, str) for cell in X.flat)
