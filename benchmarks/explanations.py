"""Explanations beside scikit-learn's and shap's, on the same fitted models, on one core.

    python benchmarks/explanations.py DATA_FOLDER [--tables concrete ames] [--parts importance ...]
    python benchmarks/explanations.py DATA_FOLDER --share mpg ames [--jobs N]

The first needs the `shap` package. The peers call our compiled `predict`, except
shap.TreeExplainer, which reads the LightGBM booster that our trees were taken from.
To time the first run after an install, set NUMBA_CACHE_DIR to an empty folder for the second.
"""

import argparse
import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn import inspection
from sklearn.base import BaseEstimator, RegressorMixin
from threadpoolctl import threadpool_limits

import tabgauge
from tabgauge.analysis import explain
from tabgauge.analysis.explain import choose_background, dependences, shap_values
from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Inputs
from tabgauge.core.learner import Model
from tabgauge.core.schema import Schema
from tabgauge.models import create
from tabgauge.models.candidate import Preparation
from tabgauge.models.lightgbm import read_trees
from tabgauge.models.trees import Trees
from tabgauge.steps.blend import Blend
from tabgauge.steps.permutation import permutation_rises
from tabgauge.steps.transform import LogTarget

# Target, held-out rows that are shuffled, and rows that get SHAP values.
TABLES = {"concrete": ("compressive_strength", 100, 8), "ames": ("Sale_Price", 100, 8)}
RUNS = {"mpg": {"target": "mpg", "drop": ["name"]}, "ames": {"target": "Sale_Price"}}
# The members of a default blend, with set sizes so that fitting is quick.
MEMBERS = {
    "lightgbm": create("lightgbm", {"rounds": 600}),
    "catboost": create("catboost", {"rounds": 600}),
    "extra_trees": create("extra_trees", {}),
    "gp (pieces)": create("gp", {"iterations": 10, "pieces": 5, "length_spread": 0.7}),
    "gp (log)": LogTarget(create("gp", {"iterations": 10})),
    "ridge (pieces)": create("ridge", {"penalty": 10.0, "pieces": 6}),
}


@dataclass
class Case:
    train: Dataset
    unseen: Dataset
    schema: Schema
    blend: Blend
    explained: Inputs

    @classmethod
    def of(cls, folder: Path, table: str) -> "Case":
        target, shuffled, explained = TABLES[table]
        frame = pd.read_csv(folder / "data/tables" / f"{table}.csv")
        frame = frame.astype(dict.fromkeys(frame.select_dtypes("number"), float))
        actual, schema = frame.pop(target).to_numpy(), Schema.of(frame)
        data = Dataset.of(schema.encode(frame, sorted(frame)), actual)
        train, unseen = data.sides(data.folds(1, 0)[0])
        members = {name: learner.fit(train, Context()) for name, learner in MEMBERS.items()}
        blend = Blend(members, {"": dict.fromkeys(members, 1 / len(members))}, "", {}, {})
        train, unseen = train.select(blend.features), unseen.select(blend.features)
        return cls(
            train, unseen.sample(shuffled, 0), schema, blend, unseen.sample(explained, 0).inputs
        )


class AsEstimator(RegressorMixin, BaseEstimator):
    def __init__(self, model: Model, like: Inputs) -> None:
        self.model, self.like, self.fitted_ = model, like, True

    def fit(self, x: np.ndarray, y: np.ndarray) -> "AsEstimator":
        raise NotImplementedError("The model is already fitted.")

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.model.predict(replace(self.like, values=np.asarray(x)))


def timed(work, *args, warm: bool = False, **keywords):
    """Seconds and result. With `warm`, of a second call, so that compiling is left out."""
    if warm:
        work(*args, **keywords)
    start = time.perf_counter()
    result = work(*args, **keywords)
    return time.perf_counter() - start, result


def show(what: str, ours: float, theirs: float, check: str) -> None:
    print(f"  {what:34} {ours:7.3f} s {theirs:8.2f} s {theirs / ours:7.1f}x  {check}", flush=True)


def importance(case: Case) -> None:
    rows, estimator = case.unseen, AsEstimator(case.blend, case.unseen.inputs)
    alone = [[name] for name in rows.inputs.names]
    for repeats in (5, 20):
        ours, rises = timed(permutation_rises, case.blend, rows, alone, repeats, 0, warm=True)
        theirs, peer = timed(
            inspection.permutation_importance,
            estimator,
            rows.inputs.values,
            rows.target,
            scoring="neg_root_mean_squared_error",
            n_repeats=repeats,
            random_state=0,
        )
        r = np.corrcoef(rises.mean(axis=1), peer.importances_mean)[0, 1]
        show(f"importance, {repeats} repeats", ours, theirs, f"r = {r:.4f}")


def dependence(case: Case) -> None:
    rows = case.train.sample(300, 0).inputs
    numbers = [name for name in rows.of_kind("number") if len(np.unique(rows.column(name))) > 25]
    for columns in (numbers[:1], numbers[:10]):
        ours, curves = timed(dependences, case.blend, rows, case.schema, columns, warm=True)
        theirs, gap = 0.0, 0.0
        for curve in curves:
            at = rows.positions[curve.column]
            seconds, peer = timed(
                inspection.partial_dependence,
                AsEstimator(case.blend, rows),
                rows.values,
                [at],
                custom_values={at: curve.values},
                kind="both",
            )
            theirs, gap = theirs + seconds, max(gap, np.abs(peer["average"][0] - curve.mean).max())
        show(f"dependence, {len(columns)} column(s)", ours, theirs, f"largest difference {gap:.0e}")


def any_model(case: Case) -> None:
    import shap

    background, rows = choose_background(case.train, 0), case.explained
    ours, (_, values) = timed(shap_values, case.blend, rows, background, 0, warm=True)
    # On few columns the peer is exact, and so the reference. Otherwise a long sampling is.
    explainer = shap.Explainer(AsEstimator(case.blend, rows).predict, background.values, seed=0)
    explainer(rows.values[:1], silent=True)
    theirs, peer = timed(explainer, rows.values, silent=True)
    is_exact = isinstance(explainer, shap.ExactExplainer)
    truth = peer.values if is_exact else shap_values(case.blend, rows, background, 1, rounds=30)[1]
    our_error, their_error = (
        np.std(each - truth) / np.std(truth) for each in (values, peer.values)
    )
    show(
        f"SHAP, {type(explainer).__name__}",
        ours,
        theirs,
        f"error {our_error:.1e} against {their_error:.1e}",
    )


def booster(case: Case) -> None:
    import shap

    learner = MEMBERS["lightgbm"]
    prepared = Preparation.of(case.train, learner.takes, 0)
    native = learner.for_shape(*prepared.train.x.shape).train(prepared.train, 0)
    # The peer rounds thresholds to the nearest single-precision number, so both sides get those.
    trees = [tree._replace(threshold=np.float32(tree.threshold)) for tree in read_trees(native)]
    model = prepared.model(Trees.of(trees))
    background, rows = choose_background(case.train, 0), case.unseen.inputs
    ours, (_, values) = timed(shap_values, model, rows, background, 0, warm=True)
    explainer = shap.TreeExplainer(native, model.encoder.matrix(background))
    theirs, peer = timed(explainer.shap_values, model.encoder.matrix(rows), check_additivity=False)
    gap = np.abs(values[:, model.encoder.source] / model.spread - peer).max() / peer.max()
    show("SHAP, TreeExplainer", ours, theirs, f"largest relative difference {gap:.0e}")


def share(folder: Path, table: str, jobs: int) -> None:
    """Of a default run."""
    spent = []

    def explain_run(*arguments):
        seconds, explanations = timed(explain.explain_run, *arguments)
        spent.append(seconds)
        return explanations

    with mock.patch("tabgauge.study.run.explain_run", explain_run):
        file = folder / "data/tables" / f"{table}.csv"
        fitting, run = timed(tabgauge.fit, file, jobs=jobs, progress=False, **RUNS[table])
    explaining, reporting = sum(spent), timed(run.report)[0]
    print(
        f"{table}: explanations {explaining:.1f} s and report {reporting:.1f} s are "
        f"{(explaining + reporting) / (fitting + reporting):.0%} of {fitting + reporting:.1f} s"
    )


PARTS = {part.__name__: part for part in (importance, dependence, any_model, booster)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--share", nargs="+", choices=RUNS, help="time default runs instead")
    parser.add_argument("--jobs", type=int, default=1, help="cores for those runs")
    options = parser.parse_args()
    if options.share:
        for table in options.share:
            share(options.data, table, options.jobs)
        return
    warnings.simplefilter("ignore", FutureWarning)
    with threadpool_limits(1):
        for table in options.tables:
            case = Case.of(options.data, table)
            print(f"{table}, {len(case.blend.features)} columns: ours, the peer, ratio")
            for part in options.parts:
                PARTS[part](case)


if __name__ == "__main__":
    main()
