"""The published sensor protocol as one would first write it, with pandas and scikit-learn."""

import numpy as np
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.inspection import permutation_importance
from sklearn.model_selection import KFold, RandomizedSearchCV, cross_val_score
from xgboost import XGBRegressor

from tabgauge.models import create
from tabgauge.models.boosting import Booster
from tabgauge.steps.select import COUNTS, COUNTS_OF_PATIENCE

INNER = KFold(5, shuffle=True, random_state=0)
RMSE = "neg_root_mean_squared_error"
# Each library's names for depth, column share, row share and L2 penalty.
DIALS = {
    "lightgbm": ("max_depth", "colsample_bytree", "subsample", "reg_lambda"),
    "xgboost": ("max_depth", "colsample_bytree", "subsample", "reg_lambda"),
    "catboost": ("depth", "rsm", "subsample", "l2_leaf_reg"),
}
ALIASES = {"num_iterations": "n_estimators", "feature_fraction": "colsample_bytree"}
ALIASES |= {"bagging_fraction": "subsample", "lambda_l2": "reg_lambda", "nthread": "n_jobs"}


def at_defaults(name, shape):
    if name == "catboost":
        return CatBoostRegressor(thread_count=1, silent=True, allow_writing_files=False)
    return LGBMRegressor(n_jobs=1, verbose=-1) if name == "lightgbm" else XGBRegressor(n_jobs=1)


def with_our_settings(name, shape):
    """tabgauge stops early. The script cannot, so it gets 200 rounds."""
    settings = create(name, {"rounds": 200}).for_shape(*shape).parameters(0)
    settings = {ALIASES.get(key, key): value for key, value in settings.items()}
    if name == "catboost":
        return CatBoostRegressor(**settings)
    if name == "lightgbm":
        return LGBMRegressor(**settings)
    return XGBRegressor(n_estimators=200, **settings)


def screen(x):
    x = x.loc[:, [x[c].value_counts(dropna=False, normalize=True).max() < 0.999 for c in x]]
    closeness, kept = x.corr().abs(), []
    for column in x.isna().sum().sort_values(kind="stable").index:
        if not (closeness.loc[column, kept] >= 0.9).any():
            kept.append(column)
    return x[kept]


def select(make, x, y):
    rises = 0
    for seen, unseen in INNER.split(x):
        model = make(x.shape).fit(x.iloc[seen], y[seen])
        found = permutation_importance(
            model, x.iloc[unseen], y[unseen], scoring=RMSE, random_state=0
        )
        rises += found.importances_mean
    ranking, curve = x.columns[np.argsort(-rises)], []
    for count in COUNTS:
        few = x[ranking[:count]]
        curve.append(-cross_val_score(make(few.shape), few, y, cv=INNER, scoring=RMSE))
        # The same early end as tabgauge's curve, so that both sides do the same work.
        if len(curve) - 1 - np.argmin(np.mean(curve, axis=1)) >= COUNTS_OF_PATIENCE:
            break
    means = np.mean(curve, axis=1)
    bound = means.min() + np.std(curve[means.argmin()], ddof=1) / 5**0.5
    at = int(np.argmax(means <= bound))
    return ranking[: COUNTS[at]], means[at]


def predict(booster, train, y, test, trials):
    """Each booster's prediction after tuning, and their average."""
    x, centre, spread = screen(train), y.mean(), y.std()
    y, predicted = (y - centre) / spread, {}
    for name, dials in DIALS.items():
        columns, default_error = select(lambda shape, name=name: booster(name, shape), x, y)
        default = booster(name, x[columns].shape)
        ours = ("depth", "column_share", "row_share", "l2")
        space = {dial: Booster.space[key] for dial, key in zip(dials, ours, strict=True)}
        search = RandomizedSearchCV(
            clone(default), space, n_iter=trials, cv=INNER, scoring=RMSE, random_state=0
        ).fit(x[columns], y)
        default.fit(x[columns], y)
        chosen = search if -search.best_score_ < default_error else default
        predicted[name] = centre + spread * chosen.predict(test[columns])
    return predicted | {"average": np.mean(list(predicted.values()), axis=0)}
