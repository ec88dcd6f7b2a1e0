"""The training set of an estimator, which gets X and y where `fit` gets a table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tabgauge.core.dataset import Dataset
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats
from tabgauge.core.schema import Schema, days
from tabgauge.core.splitting import Rule
from tabgauge.study.copies import copy_groups, row_hashes
from tabgauge.study.options import Study
from tabgauge.study.roles import date_columns
from tabgauge.study.shares import FOLDS


def training_set(
    study: Study, frame: pd.DataFrame, target: Floats, weight: Floats, groups: Any
) -> tuple[Schema, Dataset]:
    counted = np.flatnonzero(weight > 0)
    if len(counted) < 2:
        raise InputError(
            f"Fitting needs 2 rows with a weight above zero; got {len(counted)} sample."
        )
    if target.min() <= 0 and (study.transform == "log" or study.metric == "rmse_log"):
        raise InputError(
            f"A logarithm needs a target above 0, but y goes down to {target.min():g}."
        )
    frame, target, weight = frame.iloc[counted], target[counted], weight[counted]
    schema = Schema.of(frame)
    schema = replace(
        schema, kinds=schema.kinds | dict.fromkeys(_shares_of_a_whole(frame), "amount")
    )
    inputs = schema.encode(frame, list(schema.kinds))

    dates = [name for name in date_columns(frame) if frame[name].notna().all()]
    order = days(frame[dates[0]]) if len(dates) == 1 and study.split in ("auto", "time") else None
    rule: Rule = ("shuffle" if order is None else "time") if study.split == "auto" else study.split
    data = Dataset.of(inputs, target, weight, rule, order=order)
    if rule == "shuffle" and groups is None:
        data = _merged(data)
    if groups is not None:
        codes = pd.factorize(np.asarray(groups)[counted], use_na_sentinel=False)[0]
        data = replace(data, groups=codes)
    return schema, replace(data, groups=copy_groups(data, FOLDS))


def _merged(data: Dataset) -> Dataset:
    """Equal rows as one heavier row, in an order that follows from their content.

    So neither the order of the rows matters, nor whether a row is repeated or weighted.
    """
    hashes = row_hashes(replace(data.inputs, kinds=tuple("number" for _ in data.inputs.kinds)))
    keys = pd.util.hash_array(hashes ^ pd.util.hash_array(data.target + 0.0))
    _, first, place = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) < 2:
        return data
    weight = np.bincount(place, data.weight).astype(np.float64)
    return Dataset.of(data.inputs.take(first), data.target[first], weight)


def _shares_of_a_whole(frame: pd.DataFrame) -> list[str]:
    """All the columns, if they are amounts that total 100 in nearly every row."""
    if frame.shape[1] < 3 or any(dtype.kind != "f" for dtype in frame.dtypes):
        return []
    values = frame.to_numpy()
    is_whole = np.abs(values.sum(axis=1) - 100) <= 1
    return list(frame.columns) if (values >= 0).all() and is_whole.mean() >= 0.95 else []
