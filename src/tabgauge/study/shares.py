"""The rows that one model learns from, and their outer folds."""

from dataclasses import dataclass, replace

import numpy as np

from tabgauge.analysis.suspects import stand_ins
from tabgauge.core.dataset import Dataset
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Ints
from tabgauge.core.splitting import Fold
from tabgauge.steps.screening import varied_columns
from tabgauge.study.copies import FEWEST_GROUPS, copy_groups
from tabgauge.study.options import Study
from tabgauge.study.roles import Named

WHOLE = "all"
FOLDS = 5
# Above this, one holdout scores precisely enough.
MOST_ROWS_FOR_FOLDS = 20_000
# Of the rows before a time fold, once those of its own groups are taken away.
LEAST_SHARE_LEFT = 0.2


@dataclass(frozen=True, eq=False)
class Share:
    """The rows of one product family, or all of them."""

    data: Dataset
    own_test: Fold | None
    """The user's split, if there is one."""
    stand_ins: dict[str, float]

    @property
    def train(self) -> Dataset:
        return self.data if self.own_test is None else self.data.take(self.own_test.train)

    def folds(self, study: Study) -> list[Fold]:
        if self.own_test is not None:
            return [self.own_test]
        count = study.folds or (FOLDS if len(self.data) <= MOST_ROWS_FOR_FOLDS else 1)
        folds = self.data.folds(count, study.seed)
        if self.data.rule == "shuffle":
            return folds
        # Training rows of a single time, such as the first year, leave no inner fold.
        folds = [fold for fold in folds if np.ptp(self.data.order[fold.train]) > 0]
        if not folds:
            raise InputError(
                "Folds in time order need rows from at least 3 different times, in every family. "
                "Choose another --time, or leave it out and use --split shuffle."
            )
        return folds


def check_time_folds(study: Study, share: Share, named: Named) -> None:
    """A group that runs through the whole period, as a machine does, leaves no earlier rows."""
    data = share.train
    if data.rule != "time" or named.group is None:
        return
    count = study.folds or FOLDS
    folds = replace(data, groups=data.rows).folds(count, study.seed)
    earlier = [data.groups[fold.train] for fold in folds]
    later = [data.groups[fold.test] for fold in folds]
    left = sum(np.isin(*pair, invert=True).sum() for pair in zip(earlier, later, strict=True))
    if left < LEAST_SHARE_LEFT * sum(map(len, earlier)):
        order = f"'{named.time}'" if named.time else "the rows"
        raise InputError(
            f"Folds follow the order of {order}, but the same values of --group '{named.group}' "
            "occur early and late, so keeping each together leaves too little to train on. To "
            "score later rows of known groups, leave out --group. To score new groups, use "
            "--split shuffle without --time."
        )


def share_of(study: Study, name: str, data: Dataset, own: np.ndarray, is_test: np.ndarray) -> Share:
    at = np.flatnonzero(own)
    at = at[np.argsort(data.order[at], kind="stable")]
    if not np.array_equal(at, data.rows):
        data = data.take(at)
    data = replace(data, groups=_groups(data, is_test[at], study.folds or FOLDS))
    if name != WHOLE:
        varied = varied_columns(data.inputs.take(np.flatnonzero(~is_test[at])), 1.0)
        # An ingredient stays even if its amount never varies, or recipes would not total 100.
        kept = {*varied, *data.inputs.of_kind("amount")} or set(data.inputs.names[:1])
        data = data.select([column for column in data.inputs.names if column in kept])
    own_test = None
    if study.test is not None:
        own_test = Fold(np.flatnonzero(~is_test[at]), np.flatnonzero(is_test[at]))
        if len(own_test.test) < 2:
            raise InputError(f"--test needs at least 2 rows with a target in part '{name}'.")
    share = Share(data, own_test, {})
    if own_test is None and len(np.unique(data.groups)) < FEWEST_GROUPS:
        where = "" if name == WHOLE else f" in family {name}"
        raise InputError(
            f"Folds need at least {FEWEST_GROUPS} groups of rows{where}. Choose another --group."
        )
    return replace(share, stand_ins=stand_ins(share.train))


def _groups(data: Dataset, is_test: np.ndarray, folds: int) -> Ints:
    """The user's test rows have no say in which training rows stay together."""
    if not is_test.any():
        return copy_groups(data, folds)
    groups = np.empty(len(data), dtype=np.int64)
    for side, first in ((~is_test, 0), (is_test, len(data))):
        groups[side] = first + copy_groups(data.take(np.flatnonzero(side)), folds)
    return groups
