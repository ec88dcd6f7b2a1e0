"""Put columns in order of importance, from training rows only."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats
from tabgauge.core.learner import Learner
from tabgauge.core.splitting import Fold
from tabgauge.models.candidate import Arrays, Preparation
from tabgauge.models.lightgbm import LightGbm
from tabgauge.models.scaling import LINEAR_RANGE

SCOUT = LightGbm(rounds=120, learning_rate=0.08, depth=4, bins=31)
SHORTLIST = 40
PERMUTATIONS = 5


def gain_ranking(train: Dataset, seed: int) -> list[str]:
    """By the error that each column removes: as a straight line, then by LightGBM's splits.

    Trees alone spend many splits on a smooth effect, and so lose weak drivers among thousands of
    columns. Chance splits take gain too, so the leaders are ranked again among themselves.
    """
    ranked = _ranked(train.inputs.names, _gains(train, seed))
    return (
        ranked
        if len(ranked) <= 2 * SHORTLIST
        else (gain_ranking(train.select(ranked[:SHORTLIST]), seed) + ranked[SHORTLIST:])
    )


def permutation_ranking(
    learner: Learner, train: Dataset, folds: Sequence[Fold], context: Context
) -> list[str]:
    """By the rise in the learner's error on each inner fold when the column is shuffled."""
    from tabgauge.steps.permutation import permutation_rises, shuffling, with_lenders

    alone = [[name] for name in train.inputs.names]
    rises = np.zeros(len(alone))
    for fold in folds:
        seen, unseen = train.sides(fold)
        model = learner.fit(seen, context)
        rows = with_lenders(unseen, train, fold, shuffling(train), context.seed)
        rises += permutation_rises(model, rows, alone, PERMUTATIONS, context.seed).mean(axis=1)
    return _ranked(train.inputs.names, rises)


def _gains(train: Dataset, seed: int) -> Floats:
    prepared = Preparation.of(train, SCOUT.takes, seed)
    if prepared.is_empty:
        return np.zeros(len(train.inputs.names))
    linear_gains, residuals = _forward_selection(prepared.train)
    scout = SCOUT.for_shape(*prepared.train.x.shape)
    booster = scout.train(replace(prepared.train, y=residuals), seed)
    # A split's gain is what a whole step would remove, and boosting takes only part of each step.
    gains = linear_gains + booster.feature_importance("gain") * (1 - (1 - scout.learning_rate) ** 2)
    owners = np.array([train.inputs.positions[name] for name in prepared.encoder.features])
    return np.bincount(owners[prepared.encoder.source], gains, len(train.inputs.names)).astype(
        float
    )


def _forward_selection(train: Arrays) -> tuple[Floats, Floats]:
    """The squared error that each column removes as it joins a linear fit, and what is left.

    Columns join while the best one does more than the best of so many noise columns would.
    """
    x = train.x.astype(np.float64)
    x = x if isinstance(x, np.ndarray) else sparse.csr_array(x)
    cells = x if isinstance(x, np.ndarray) else x.data
    np.clip(np.nan_to_num(cells, copy=False), -LINEAR_RANGE, LINEAR_RANGE, out=cells)
    (rows, columns), weight, residuals = x.shape, train.weight, train.y
    gains, basis = np.zeros(columns), np.full((1, rows), rows**-0.5)
    whole = unexplained = weight @ (x * x)
    for _ in range(min(SHORTLIST, rows // 5)):
        unexplained = unexplained - ((weight * basis[-1]) @ x) ** 2
        is_new = unexplained > 1e-6 * whole
        offers = ((weight * residuals) @ x) ** 2 / np.where(is_new, unexplained, np.inf)
        best = int(np.argmax(offers))
        if offers[best] <= 2 * np.log(columns + 1) * np.mean(weight * residuals**2) + 1e-12:
            break
        column = x @ np.eye(1, columns, best)[0]
        column = (column - (basis @ (weight * column)) @ basis) / np.sqrt(unexplained[best])
        residuals = residuals - column * (column @ (weight * residuals))
        gains[best], basis = offers[best], np.vstack([basis, column])
    return gains, residuals


def _ranked(names: Sequence[str], importance: Floats) -> list[str]:
    return [names[at] for at in np.argsort(-importance, kind="stable")]
