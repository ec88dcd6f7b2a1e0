"""Drop columns without looking at the target: the nearly constant, then the redundant."""

import numpy as np

from tabgauge.core.inputs import Floats, Inputs

BLOCK = 512
FEWEST_SHARED_ROWS = 10


def varied_columns(inputs: Inputs, most_common_share: float) -> list[str]:
    """Those in which no one value, a gap included, fills this share of the rows."""
    kept: list[str] = []
    run = max(int(np.ceil(most_common_share * len(inputs) - 1e-9)), 1)
    for start in range(0, len(inputs.names), BLOCK):
        block = inputs.select(inputs.names[start : start + BLOCK])
        values = np.sort(np.nan_to_num(block.dense(), nan=np.inf), axis=0)
        is_flat = (values[run - 1 :] == values[: len(values) - run + 1]).any(axis=0)
        kept += [name for name, flat in zip(block.names, is_flat, strict=True) if not flat]
    return kept


def correlations(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Pearson's r of each pair of columns over the rows that both have, and those rows' count."""
    (a, has_a), (b, has_b) = _standardised(left), _standardised(right)
    rows = has_a.T @ has_b
    count = np.maximum(rows, 1)
    sum_a, sum_b = a.T @ has_b, has_a.T @ b
    spread_a = (a * a).T @ has_b - sum_a * sum_a / count
    spread_b = has_a.T @ (b * b) - sum_b * sum_b / count
    varies = (spread_a > 1e-4 * count) & (spread_b > 1e-4 * count)
    product = np.sqrt(np.where(varies, spread_a * spread_b, np.inf))
    return (a.T @ b - sum_a * sum_b / count) / product, rows


def representatives(inputs: Inputs, least_correlation: float) -> dict[str, list[str]]:
    """Each column that is kept, and the redundant ones that it stands for.

    Of correlated columns, the one with the fewest gaps is kept. It must have values in at least
    half of the other's rows, because a sensor cannot stand for one on another production line.
    """
    numeric = inputs.select(inputs.of_kind("number", "amount"))
    values = numeric.dense()
    filled = (~np.isnan(values)).sum(axis=0)
    needed = np.maximum(filled / 2, min(FEWEST_SHARED_ROWS, len(values)))
    order = np.argsort(-filled, kind="stable")
    kept: dict[int, list[str]] = {}
    for start in range(0, len(order), BLOCK):
        block = order[start : start + BLOCK]
        others = np.r_[list(kept), block].astype(int)
        r, shared = correlations(values[:, block], values[:, others])
        closeness = np.abs(r) * (shared >= needed[block, None])
        is_kept = np.arange(len(others)) < len(kept)
        for row, column in enumerate(block):
            nearest = int(np.argmax(closeness[row] * is_kept))
            if is_kept[nearest] and closeness[row, nearest] >= least_correlation:
                kept[others[nearest]].append(numeric.names[column])
            else:
                kept[column], is_kept[len(others) - len(block) + row] = [], True
    named = {numeric.names[column]: stood_for for column, stood_for in kept.items()}
    return {n: named.get(n, []) for n in inputs.names if n in named or n not in numeric.positions}


def _standardised(values: Floats) -> tuple[Floats, Floats]:
    """Centred and scaled, so that single precision is enough, with gaps as 0; and the mask."""
    has = ~np.isnan(values)
    count = np.maximum(has.sum(axis=0), 1)
    centred = np.where(has, values - np.where(has, values, 0).sum(axis=0) / count, 0)
    spread = np.sqrt((centred * centred).sum(axis=0) / count)
    return (centred / np.where(spread > 0, spread, 1)).astype(np.float32), has.astype(np.float32)
