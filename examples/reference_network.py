"""The plain network of reference_network.toml on one fixed split of the cars, with each head.

Run it with `python examples/reference_network.py`. Each figure is the mean of five seeds. 59 test
cars say little about coverage, so the intervals are then scored under cross-validation too.
"""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.inspection import permutation_importance
from sklearn.model_selection import train_test_split

import tabgauge

HERE = Path(__file__).parent
STUDY = HERE / "reference_network.toml"
SETTINGS = tomllib.loads(STUDY.read_text())["settings"]["mlp"]
PUBLISHED = {
    "point": {"RMSE": "2.25-2.30", "MAE": "1.65-1.68", "R2": "0.893"},
    "quantile": {"RMSE": "2.334", "MAE": "1.651", "raw cover": "0.966", "raw width": "8.91"},
    "gaussian": {
        "RMSE": "2.734",
        "MAE": "1.969",
        "NLL": "2.649",
        "raw cover": "0.983",
        "raw width": "13.91",
    },
}
PUBLISHED_IMPORTANCE = {
    "model_year": 2.44,
    "weight": 1.96,
    "horsepower": 1.95,
    "cylinders": 0.53,
    "displacement": 0.45,
    "acceleration": 0.44,
    "origin": 0.07,
}

cars = pd.read_csv(HERE / "mpg.csv").dropna().drop(columns="name")
train, rest = train_test_split(cars, test_size=0.30, random_state=42)
validation, test = train_test_split(rest, test_size=0.50, random_state=42)
X, y = test.drop(columns="mpg"), test["mpg"].to_numpy()


def fit(head, seed):
    """Stop early on the validation cars, then train again with them included."""
    seen = pd.concat([train, validation])
    return tabgauge.MlpRegressor(**SETTINGS, head=head, seed=seed).fit(
        seen.drop(columns="mpg"), seen["mpg"], validation=seen.index.isin(validation.index)
    )


def scores(model):
    miss = model.predict(X) - y
    found = {"RMSE": np.sqrt(np.mean(miss**2)), "MAE": np.abs(miss).mean(), "R2": model.score(X, y)}
    if model.head == "gaussian":
        found["NLL"] = -norm.logpdf(y, *model.predict(X, return_std=True, raw=True)).mean()
    for kind in ("raw", "calibrated") if model.head != "point" else ():
        lower, upper = model.predict_interval(X, 0.8, raw=kind == "raw").T
        found[f"{kind} cover"] = np.mean((lower <= y) & (y <= upper))
        found[f"{kind} width"] = np.mean(upper - lower)
    return found


def importance(model):
    rmse = "neg_root_mean_squared_error"
    rises = permutation_importance(model, X, y, scoring=rmse, n_repeats=10, random_state=model.seed)
    return pd.Series(rises.importances_mean, X.columns)


def cross_validated(head):
    run = tabgauge.fit(study=STUDY, settings={"mlp": {"head": head}}, jobs=1)
    network = run.parts["all"].networks["mlp"]
    return pd.DataFrame({"raw": vars(network.raw), "calibrated": vars(network.calibrated)})


def show(title, by_seed, published, order=None):
    table = pd.DataFrame(by_seed).agg(["mean", "std"]).T.round(3)
    table = table.sort_values(order, ascending=False) if order else table
    print(f"\n{title}\n{table.assign(published=pd.Series(published)).to_string(na_rep='')}")


if __name__ == "__main__":
    models = {head: [fit(head, seed) for seed in range(5)] for head in PUBLISHED}
    for head, published in PUBLISHED.items():
        show(f"{head} head", map(scores, models[head]), published)
    show("Rise in RMSE", map(importance, models["point"]), PUBLISHED_IMPORTANCE, "mean")
    for head in ("quantile", "gaussian"):
        print(
            f"\n80% intervals of the {head} head, cross-validated\n{cross_validated(head).round(3)}"
        )
