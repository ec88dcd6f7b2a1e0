"""Sensors whose gaps tell which production line, or other category, a row came from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tabgauge.core.dataset import Dataset
from tabgauge.core.findings import Finding

MOST_VALUES = 20
EXPLAINED = 0.7


def category_codes(frame: pd.DataFrame) -> pd.DataFrame:
    """The columns with few values, numbers such as line 1, 2, 3 included, as small codes."""
    head = frame.head(2_000)
    few = [
        name for name, column in head.items() if 1 < len(column.dropna().unique()) <= MOST_VALUES
    ]
    codes = {name: np.minimum(pd.factorize(frame[name])[0], MOST_VALUES) for name in few}
    return pd.DataFrame(codes, index=frame.index, dtype=np.int8)


def gap_findings(data: Dataset, sensors: Sequence[str], categories: pd.DataFrame) -> list[Finding]:
    """`categories` has a row for each of the data's rows."""
    # A column with many gaps of its own is one more sensor of that line, not its name.
    categories = categories.loc[:, (categories < 0).mean() < 0.05]
    findings = []
    for sensor in sensors:
        values = data.inputs.column(sensor)
        gaps = np.isnan(values)
        if not 0.05 <= gaps.mean() <= 0.95:
            continue
        explained = {
            str(name): _explained(gaps, codes.to_numpy() + 1)
            for name, codes in categories.items()
            if name != sensor
        }
        category = max(explained, key=explained.__getitem__, default=None)
        if category is not None and explained[category] >= EXPLAINED:
            findings.append(_finding(sensor, category, _matters(values[~gaps], data.target[~gaps])))
    return findings


def _explained(values: np.ndarray, codes: np.ndarray) -> float:
    """The share of the variance that the codes explain, beyond what chance would give."""
    counts = np.bincount(codes)
    means = np.bincount(codes, values) / np.maximum(counts, 1)
    within = ((values - means[codes]) ** 2).sum() / max(len(values) - np.count_nonzero(counts), 1)
    return float(1 - within / values.var(ddof=1)) if np.ptp(values * 1.0) else 0.0


def _matters(values: np.ndarray, target: np.ndarray) -> bool:
    """Whether the target differs between the quarters of the readings."""
    quarters = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values)
    return _explained(target, quarters) > 8 / len(values)


def _finding(sensor: str, category: str, values_matter: bool) -> Finding:
    english, korean = (
        (
            "Its readings matter too, but only where it is filled.",
            "측정값도 관련이 있지만, 값이 있는 행에만 해당합니다.",
        )
        if values_matter
        else (
            f"Its readings show no link to the target, so '{category}' is the likelier driver.",
            f"측정값 자체는 목표값과 관련이 보이지 않으므로, 실제 요인은 '{category}'일 가능성이 큽니다.",
        )
    )
    return Finding(
        code="gaps-identify-category",
        columns=(sensor, category),
        level="note" if values_matter else "warning",
        message=f"Whether '{sensor}' is empty tells the model the row's '{category}'. {english}",
        korean=f"'{sensor}' 열이 비어 있는지만 보아도 '{category}' 값을 알 수 있습니다. {korean}",
    )
