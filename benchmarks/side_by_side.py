"""One side of a comparison on the suite's first fold: error, and the time to fit and predict.

    taskset -c 0 python benchmarks/side_by_side.py DATA_FOLDER SIDE [TABLE ...]

The sides are tabgauge and thorough, or autogluon, autogluon-10min and mapie in an environment with
autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3 and mapie==1.6.0.
"""

import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from suite_tables import coverage, definitions, fold_masks, interval_score, load, rmse

MANY_ROWS = 100_000
# On wider tables, so many rows would measure the memory more than the model.
MOST_COLUMNS_TIMED = 100


def ours(effort, x, y, folder):
    from tabgauge import Regressor

    model = Regressor(effort, jobs=1).fit(x, y)
    return model.predict, model.predict_interval


def autogluon(seconds, x, y, folder):
    from autogluon.tabular import TabularPredictor

    model = TabularPredictor("target", problem_type="regression", path=folder, verbosity=0).fit(
        x.assign(target=y),
        presets="best_quality",
        time_limit=seconds,
        num_cpus=1,
        dynamic_stacking=False,
        num_stack_levels=0,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    model.persist()
    return model.predict, None


def mapie(x, y, folder):
    from lightgbm import LGBMRegressor
    from mapie.regression import CrossConformalRegressor

    levels = {name: x[name].astype("category").dtype for name in x.select_dtypes(exclude="number")}

    def encoded(rows):
        codes = {name: rows[name].astype(kind).cat.codes for name, kind in levels.items()}
        return rows.assign(**codes).to_numpy(float)

    booster = LGBMRegressor(n_jobs=1, verbose=-1)
    model = CrossConformalRegressor(booster, 0.9, method="plus", cv=5, random_state=0)
    model.fit_conformalize(encoded(x), y)
    return (
        lambda rows: model.predict(encoded(rows)),
        lambda rows: model.predict_interval(encoded(rows))[1][:, :, 0],
    )


SIDES = {
    "tabgauge": partial(ours, "standard"),
    "thorough": partial(ours, "thorough"),
    "autogluon": partial(autogluon, 90),
    "autogluon-10min": partial(autogluon, 600),
    "mapie": mapie,
}


def measure(side, x, y, folder):
    is_test, start = fold_masks(len(y))[0], time.process_time()
    predict, interval = SIDES[side](x[~is_test], y[~is_test], folder)
    row = {"fit cpu s": time.process_time() - start}
    x, y = x[is_test], y[is_test]
    row["rmse"] = rmse(y, np.asarray(predict(x)))
    if interval:
        row["coverage"] = coverage(y, interval(x))
        row["interval score"] = interval_score(y, interval(x))
    if side in ("tabgauge", "autogluon") and x.shape[1] <= MOST_COLUMNS_TIMED:
        many = x.sample(MANY_ROWS, replace=True, random_state=0, ignore_index=True)
        row["one row ms"] = 1e3 * np.median(timeit.repeat(lambda: predict(x[:1]), number=1))
        row["many rows s"] = timeit.timeit(lambda: predict(many), number=1)
    return row


if __name__ == "__main__":
    shared, side = Path(sys.argv[1]), sys.argv[2]
    for name in sys.argv[3:] or definitions(shared):
        with tempfile.TemporaryDirectory() as folder:
            row = measure(side, *load(shared, name), folder)
        print(side, name, *(f"{key} {value:.5g};" for key, value in row.items()), flush=True)
