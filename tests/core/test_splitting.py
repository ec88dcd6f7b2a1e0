import numpy as np
import pytest

from tabgauge import InputError
from tabgauge.core.splitting import split

ROWS = np.arange(120)
GROUPS = np.random.default_rng(0).integers(0, 25, 120)


@pytest.mark.parametrize("rule", ["shuffle", "blocks"])
def test_every_row_is_held_out_once_and_with_its_group(rule):
    folds = split(rule, GROUPS // 2 if rule == "shuffle" else ROWS // 4, ROWS, 5, 0)
    groups = GROUPS // 2 if rule == "shuffle" else ROWS // 4
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(ROWS)
    for fold in folds:
        assert len(fold.train) + len(fold.test) == 120
        assert not set(groups[fold.train]) & set(groups[fold.test])


def test_blocks_are_contiguous():
    assert [list(fold.test) for fold in split("blocks", ROWS, ROWS, 4, 0)] == ROWS.reshape(
        4, -1
    ).tolist()


def test_uneven_groups_still_fill_every_fold():
    groups = np.r_[np.zeros(100, int), np.arange(1, 21)]
    assert len(split("shuffle", groups, ROWS, 5, 0)) == 5


def test_forward_folds_train_only_on_the_past_and_keep_equal_stamps_together():
    stamps = np.random.default_rng(0).integers(0, 30, 120).astype(float)
    folds = split("time", ROWS, stamps, 5, 0)
    assert len(folds) == 5
    for fold in folds:
        assert stamps[fold.train].max() < stamps[fold.test].min()
        assert len(fold.test) == np.isin(stamps, stamps[fold.test]).sum()


def test_forward_folds_drop_the_earlier_rows_of_a_held_out_group():
    groups = (ROWS + 3) // 7
    for fold in split("time", groups, ROWS, 5, 0):
        assert not set(groups[fold.train]) & set(groups[fold.test])


@pytest.mark.parametrize("rule", ["shuffle", "blocks", "time"])
def test_one_fold_is_a_holdout_of_a_fifth(rule):
    (fold,) = split(rule, ROWS, ROWS, 1, 0)
    assert (len(fold.train), len(fold.test)) == (96, 24)


def test_the_seed_decides_the_shuffle():
    first, again, other = (split("shuffle", ROWS, ROWS, 5, seed)[0].test for seed in (1, 1, 2))
    assert list(first) == list(again) != list(other)


def test_one_group_cannot_be_split():
    with pytest.raises(InputError, match="--group"):
        split("shuffle", ROWS * 0, ROWS, 5, 0)
