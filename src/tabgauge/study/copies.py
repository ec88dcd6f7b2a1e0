"""Which rows must stay together, so that no model is scored on a row that it has in effect seen."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Inputs, Ints

FEWEST_GROUPS = 3


def row_hashes(inputs: Inputs) -> np.ndarray:
    """Equal for rows that are equal in every input; for recipes, in composition."""
    if amounts := inputs.of_kind("amount"):
        lines = sparse.coo_array(inputs.select(amounts).values)
        hashes = np.zeros(len(inputs), dtype=np.uint64)
        # Rescaling to a total of 100 leaves equal recipes unequal in their last digits.
        np.add.at(hashes, lines.row, _mixed(_mixed(lines.col) ^ _mixed(lines.data.round(6))))
        return hashes
    hashes = np.zeros(len(inputs), dtype=np.uint64)
    for column in inputs.dense().T:
        hashes = _mixed(hashes ^ _mixed(np.nan_to_num(column + 0.0, nan=np.inf)))
    return hashes


def copy_groups(data: Dataset, folds: int) -> Ints:
    """A number per row, shared by copies and by the rows of each of the data's own groups."""
    target, rule, given = data.target, data.rule, np.unique(data.groups, return_inverse=True)[1]
    by_inputs = row_hashes(data.inputs)
    with_target = _mixed(by_inputs ^ _mixed(target + 0.0))
    # Forward in time, meeting the same settings again is what a plant does, not a copy.
    choices = [with_target] if rule == "time" else [by_inputs, with_target]
    fewest = max(2 * folds, len(target) // 10 if rule == "time" else 0)
    for hashes in choices:
        groups, distinct = pd.factorize(hashes)
        if len(distinct) >= fewest and not _has_fused(groups := _joined(groups, given), given):
            return groups
    return given


def _has_fused(groups: Ints, given: Ints) -> bool:
    """A control that is run in every batch would chain all the batches into one group."""
    sizes, own = np.bincount(groups), np.bincount(given)
    if len(own) == len(given):
        return False
    return bool(len(sizes) < FEWEST_GROUPS or sizes.max() > (len(given) + own.max()) / 2)


def _joined(first: Ints, second: Ints) -> Ints:
    """The groups in which rows that share either number are together."""
    size = first.max() + second.max() + 2
    links = sparse.coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), (size, size))
    return connected_components(links, directed=False)[1][first]


def _mixed(values: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(np.ascontiguousarray(values))
