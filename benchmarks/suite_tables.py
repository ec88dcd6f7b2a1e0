"""The data folder's tables and folds, and the scores that the benchmarks share."""

import importlib.util
import json

import kept_aside
import numpy as np
import pandas as pd

FOLDS = 3


def definitions(shared):
    return json.loads((shared / "suite.json").read_text())["tables"]


def generator(shared):
    """The module that makes the synthetic sensor and recipe tables."""
    spec = importlib.util.spec_from_file_location("synthetic", shared / "tools/synthetic.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load(shared, name):
    """The inputs as a frame, and the target as an array."""
    if name in kept_aside.TABLES:
        table, target = kept_aside.TABLES[name](shared)
        return table.drop(columns=target).reset_index(drop=True), table[target].to_numpy(float)
    entry, lines = definitions(shared)[name], None
    if entry.get("synthetic") == "sensors":
        table = generator(shared).sensors(0)[0].query("product == 'A'")
        table = table.drop(columns=["lot_id", "product"]).dropna(axis=1, how="all")
    elif entry.get("synthetic") == "recipes":
        lines, table, _ = generator(shared).recipes(0)
    else:
        table = pd.read_csv(shared / entry["table"])
        lines = pd.read_csv(shared / entry["lines"]) if "lines" in entry else None
    target = table[entry["target"]].to_numpy(float)
    if lines is None:
        inputs = table.drop(columns=[entry["target"], *entry.get("drop", [])])
    else:
        amounts = lines.groupby(["recipe", "code"]).amount.sum().unstack(fill_value=0.0)
        inputs = amounts.loc[table.recipe].rename(columns=str).rename_axis(columns=None)
    return inputs.reset_index(drop=True), np.log(target) if entry.get("log") else target


def uci_splits(shared, name):
    """Training inputs and target, then test ones: the first five splits, or one of protein."""
    x = pd.read_csv(shared / f"data/uci/{name}.csv")
    y = x.pop("y").to_numpy()
    splits = json.loads((shared / f"data/uci/{name}_test_rows.json").read_text())
    masks = [x.index.isin(rows) for rows in splits[: 1 if name == "protein" else 5]]
    return [(x[~is_test], y[~is_test], x[is_test], y[is_test]) for is_test in masks]


def fold_masks(rows):
    fold = np.random.RandomState(0).permutation(rows) % FOLDS
    return [fold == number for number in range(FOLDS)]


def rmse(actual, predicted):
    return float(np.sqrt(np.mean((actual - predicted) ** 2)))


def interval_score(actual, interval):
    """At 90%: the mean of the width plus 20 times the distance outside."""
    lower, upper = interval.T
    outside = np.maximum(lower - actual, 0) + np.maximum(actual - upper, 0)
    return float(np.mean(upper - lower + 20 * outside))


def coverage(actual, interval):
    return float(np.mean((interval[:, 0] <= actual) & (actual <= interval[:, 1])))
