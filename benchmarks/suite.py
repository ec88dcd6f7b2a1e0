"""One side of the comparison with AutoGluon and MAPIE: error, intervals, and time.

    taskset -c 0 python benchmarks/suite.py DATA_FOLDER SIDE [TABLE ...]

The sides are standard and thorough, or autogluon, autogluon-10min and mapie in an environment with
autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3 and mapie==1.6.0. The tables are those of
suite.json unless named; `aside` names all of kept_aside.py.
"""

import argparse
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import kept_aside
import numpy as np
from suite_tables import FOLDS, coverage, definitions, fold_masks, interval_score, load, rmse

MANY_ROWS = 100_000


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
    "standard": partial(ours, "standard"),
    "thorough": partial(ours, "thorough"),
    "autogluon": partial(autogluon, 90),
    "autogluon-10min": partial(autogluon, 600),
    "mapie": mapie,
}


def measure(side, x, y, folds, times_prediction):
    """Scores pool the held-out rows of all the folds."""
    actual, predicted, intervals, seconds, row = [], [], [], [], {}
    for is_test in fold_masks(len(y))[:folds]:
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            predict, interval = SIDES[side](x[~is_test], y[~is_test], folder)
            seconds.append(time.process_time() - start)
            actual.append(y[is_test])
            predicted.append(np.asarray(predict(x[is_test])))
            intervals += [interval(x[is_test])] if interval else []
            if times_prediction and not row:
                row = prediction_times(predict, x[is_test])
    row |= {
        "fit cpu s": np.mean(seconds),
        "first fold's rmse": rmse(actual[0], predicted[0]),
        "rmse": rmse(np.concatenate(actual), np.concatenate(predicted)),
    }
    if intervals:
        row["coverage"] = coverage(np.concatenate(actual), np.concatenate(intervals))
        row["interval score"] = interval_score(np.concatenate(actual), np.concatenate(intervals))
    return row


def prediction_times(predict, x):
    many = x.sample(MANY_ROWS, replace=True, random_state=0, ignore_index=True)
    return {
        "one row ms": 1e3 * np.median(timeit.repeat(lambda: predict(x[:1]), number=1)),
        "many rows s": timeit.timeit(lambda: predict(many), number=1),
    }


def against_the_record(row, record):
    ratios = {"rmse ratio": row["rmse"] / record["autogluon_rmse"]}
    if "interval score" in row:
        ratios["interval ratio"] = row["interval score"] / record["mapie_interval_score"]
    return ratios


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("side", choices=SIDES)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--folds", type=int, default=FOLDS, help="score only the first so many")
    parser.add_argument("--predict", action="store_true", help="time 1 and 100,000 rows too")
    asked = parser.parse_args()
    records, ratios = definitions(asked.data), []
    for name in kept_aside.TABLES if asked.tables == ["aside"] else asked.tables or records:
        row = measure(asked.side, *load(asked.data, name), asked.folds, asked.predict)
        if name in records and asked.folds == FOLDS:
            ratios.append(against_the_record(row, records[name]))
            row |= ratios[-1]
        print(asked.side, name, *(f"{key} {value:.5g};" for key, value in row.items()), flush=True)
    for key in ratios[0] if ratios else ():
        print(f"Geometric mean {key}: {np.exp(np.mean([np.log(r[key]) for r in ratios])):.3f}")
