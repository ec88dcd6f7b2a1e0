"""The recipes as data: totals, each code's usage, and how two batches differ."""

import numpy as np
from scipy import sparse

from tabgauge.analysis.recipes.book import RecipeBook
from tabgauge.analysis.recipes.summary import Batches, BatchRank, CodeEntry, Totals
from tabgauge.core.inputs import Floats, Ints

MOST_ENTRIES = 5_000
TOP_CODES = 30
FEWEST_FOR_SLOPE = 3


def totals(book: RecipeBook) -> Totals:
    values = sparse.csr_array(book.amounts.values)
    sizes = (values != 0).sum(axis=1)
    fingerprints = values @ np.random.default_rng(0).random(values.shape[1])
    return Totals(
        len(book.ids),
        len(np.unique(fingerprints.round(9))),
        int((book.usage > 0).sum()),
        int((book.usage == 1).sum()),
        int(sizes.sum()),
        (int(sizes.min()), int(np.median(sizes)), int(sizes.max())),
        book.filler,
    )


def linear_relations(book: RecipeBook, target: Floats) -> tuple[Floats, Floats]:
    """Each code's slope and correlation with the target; NaN where its amount never varies."""
    values, centred = book.amounts.values, target - target.mean()
    squares = (values**2).sum(axis=0)
    spread = squares - values.sum(axis=0) ** 2 / len(target)
    spread = np.where(spread > 1e-10 * squares, spread, np.nan)
    products = centred @ values
    return products / spread, products / np.sqrt(spread * (centred @ centred or np.nan))


def codebook(book: RecipeBook, target: Floats) -> tuple[CodeEntry, ...]:
    slopes, correlations = linear_relations(book, target)
    is_told = (book.usage >= FEWEST_FOR_SLOPE) & np.isfinite(correlations)
    return tuple(
        CodeEntry(
            book.codes[at],
            int(book.usage[at]),
            *(round(amount, 6) for amount in book.quantiles[at].tolist()),
            *((float(slopes[at]), float(correlations[at])) if is_told[at] else (None, None)),
        )
        for at in np.argsort(-book.usage, kind="stable")[:MOST_ENTRIES]
        if book.usage[at]
    )


def compare_batches(book: RecipeBook, labels: np.ndarray | None) -> Batches | None:
    """The two largest batches, or with no labels the table's halves. None with only one batch."""
    from scipy.stats import rankdata

    names, sides = None, np.array_split(np.arange(len(book.ids)), 2)
    if labels is not None:
        text = np.array([_label(label) for label in labels])
        distinct, first, sizes = np.unique(text, return_index=True, return_counts=True)
        largest = [at for at in np.argsort(-sizes, kind="stable") if distinct[at]][:2]
        if len(largest) < 2:
            return None
        earlier, later = distinct[sorted(largest, key=first.__getitem__)].tolist()
        names, sides = (earlier, later), [np.flatnonzero(text == n) for n in (earlier, later)]
    usage = np.array([book.amounts.take(rows).usage() for rows in sides])
    ranks = rankdata(-usage, method="min", axis=1)
    top = int(min(TOP_CODES, (usage > 0).sum(axis=1).min()))
    tops = np.argsort(-usage, axis=1, kind="stable")[:, :top]
    shown = sorted(np.unique(tops), key=lambda at: tuple(ranks[:, at]))

    def entry(at: int) -> BatchRank:
        one, other = (int(ranks[side, at]) if usage[side, at] else None for side in (0, 1))
        shares = (usage[:, at] / [len(rows) for rows in sides]).tolist()
        return BatchRank(book.codes[at], (one, other), (shares[0], shares[1]))

    alone = ((usage > 0) & (usage[::-1] == 0)).sum(axis=1)
    return Batches(
        names,
        (len(sides[0]), len(sides[1])),
        tuple(entry(at) for at in shown),
        top,
        len(np.intersect1d(*tops)),
        _correlation(rankdata(usage[:, shown], axis=1)),
        (int(alone[0]), int(alone[1])),
    )


def _label(value: object) -> str:
    """An empty string for a gap."""
    if value is None or value != value:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _correlation(ranks: Ints) -> float | None:
    if not (ranks.size and np.ptp(ranks, axis=1).all()):
        return None
    return float(np.asarray(np.corrcoef(ranks))[0, 1])
