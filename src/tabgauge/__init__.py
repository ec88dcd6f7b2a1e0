"""Regression on tables: a score you can trust, calibrated intervals, explanations and a report."""

import importlib
from typing import TYPE_CHECKING, Any

from tabgauge.core.errors import InputError

if TYPE_CHECKING:
    from tabgauge.api.checking import check
    from tabgauge.api.design import design
    from tabgauge.api.fitting import fit
    from tabgauge.api.run import Run, load
    from tabgauge.study.estimator import Regressor
    from tabgauge.study.network_estimators import (
        MlpRegressor,
        TabNetRegressor,
        TransformerRegressor,
        WideDeepRegressor,
    )

__all__ = [
    "InputError",
    "MlpRegressor",
    "Regressor",
    "Run",
    "TabNetRegressor",
    "TransformerRegressor",
    "WideDeepRegressor",
    "check",
    "design",
    "fit",
    "load",
]

# Imported on first use, so that `tabgauge --help` does not wait for pandas.
_HOMES = {
    "check": "api.checking",
    "design": "api.design",
    "fit": "api.fitting",
    "load": "api.run",
    "Run": "api.run",
    "Regressor": "study.estimator",
    "MlpRegressor": "study.network_estimators",
    "TabNetRegressor": "study.network_estimators",
    "TransformerRegressor": "study.network_estimators",
    "WideDeepRegressor": "study.network_estimators",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tabgauge' has no attribute '{name}'")
    return getattr(importlib.import_module(f"tabgauge.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
