"""Put columns in order of importance, from training rows only."""

from collections.abc import Sequence

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats
from tabgauge.core.learner import Learner
from tabgauge.core.splitting import Fold
from tabgauge.models.candidate import Preparation
from tabgauge.models.lightgbm import LightGbm

SCOUT = LightGbm(rounds=120, learning_rate=0.08, depth=4, bins=31)
SHORTLIST = 40
PERMUTATIONS = 5


def gain_ranking(train: Dataset, seed: int) -> list[str]:
    """By the error that each column's splits remove in LightGBM.

    Among thousands of columns, chance splits take gain from weak drivers. So the leaders are
    ranked again among themselves.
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
    from tabgauge.steps.permutation import permutation_rises

    alone = [[name] for name in train.inputs.names]
    rises = np.zeros(len(alone))
    for fold in folds:
        seen, unseen = train.sides(fold)
        model = learner.fit(seen, context)
        rises += permutation_rises(model, unseen, alone, PERMUTATIONS, context.seed).mean(axis=1)
    return _ranked(train.inputs.names, rises)


def _gains(train: Dataset, seed: int) -> Floats:
    prepared = Preparation.of(train, SCOUT.takes, seed)
    if prepared.is_empty:
        return np.zeros(len(train.inputs.names))
    booster = SCOUT.for_shape(*prepared.train.x.shape).train(prepared.train, None, seed)
    owners = np.array([train.inputs.positions[name] for name in prepared.encoder.features])
    gains = booster.feature_importance("gain")
    return np.bincount(owners[prepared.encoder.source], gains, len(train.inputs.names)).astype(
        float
    )


def _ranked(names: Sequence[str], importance: Floats) -> list[str]:
    return [names[at] for at in np.argsort(-importance, kind="stable")]
