"""How a model's predictions depend on its inputs."""

from tabgauge.analysis.explain.curves import dependence, dependences, surface
from tabgauge.analysis.explain.results import (
    Dependence,
    Explanations,
    GroupImportance,
    Importance,
    Sensitivity,
    Shap,
    ShapRow,
    Slope,
    Surface,
)
from tabgauge.analysis.explain.run import explain_run
from tabgauge.analysis.explain.shapley import choose_background, shap_values
from tabgauge.analysis.explain.slopes import sensitivity

__all__ = [
    "Dependence",
    "Explanations",
    "GroupImportance",
    "Importance",
    "Sensitivity",
    "Shap",
    "ShapRow",
    "Slope",
    "Surface",
    "choose_background",
    "dependence",
    "dependences",
    "explain_run",
    "sensitivity",
    "shap_values",
    "surface",
]
