"""From amounts as users write them to shares of 100."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from tabgauge.core.inputs import Bools, Floats, Ints
from tabgauge.tables import parse_numbers

TOLERANCE = 0.01
TOTALS = (100.0, 1.0)
MOST_SLIPS = 0.1
_QS = r"q\.?\s*s\.?(?:\s*p\.?)?"
BALANCE = re.compile(
    rf"(?:{_QS}|bal\.?|balance|rest|remainder|잔량|잔부|나머지|적량)"
    rf"|(?:{_QS}\s*)?(?:(?:up\s*)?to|add?|{_QS})\.?\s*(?:100|1)(?:[.,]0+)?\s*%?",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Cells:
    """A column of amounts. `value` is 0 where a cell is empty, a balance or unreadable."""

    value: Floats
    is_balance: Bools
    is_unreadable: Bools
    named_total: float | None = None
    """What a balance that is written as `to 100` or `to 1` says of the total."""
    has_percent_signs: bool = False

    @classmethod
    def of(cls, column: pd.Series, decimal: str | None) -> "Cells":
        if column.dtype.kind == "f":
            none = np.zeros(len(column), dtype=bool)
            return cls(np.nan_to_num(column.to_numpy(), posinf=0, neginf=0), none, none)
        text = column.astype("str").str.strip()
        is_balance = text.str.fullmatch(BALANCE.pattern, case=False).fillna(False).to_numpy(bool)
        value = parse_numbers(text.mask(is_balance).str.rstrip("% "), decimal)
        is_empty = (text.isna() | text.isin(["", "-", "–"])).to_numpy()
        is_unreadable = ~np.isfinite(value) & ~is_balance & ~is_empty
        named = (t for t in TOTALS if text[is_balance].str.contains(f"{t:g}").any())
        signs = bool(text[~is_balance].str.endswith("%").any())
        value = np.nan_to_num(value, posinf=0, neginf=0)
        return cls(value, is_balance, is_unreadable, next(named, None), signs)

    @classmethod
    def join(cls, parts: Sequence["Cells"]) -> "Cells":
        return cls(
            np.concatenate([part.value for part in parts]),
            np.concatenate([part.is_balance for part in parts]),
            np.concatenate([part.is_unreadable for part in parts]),
            max(part.named_total or 0 for part in parts) or None,
            any(part.has_percent_signs for part in parts),
        )

    def take(self, at: Ints | Bools) -> "Cells":
        return replace(
            self,
            value=self.value[at],
            is_balance=self.is_balance[at],
            is_unreadable=self.is_unreadable[at],
        )


@dataclass(frozen=True, eq=False)
class Shares:
    """One row per recipe. Each row with any amount totals 100."""

    values: sparse.csr_array
    total: float
    """What the amounts add up to in the file."""
    sums: Floats
    """Each recipe's total as written."""
    faults: dict[str, Bools]
    """The recipes that cannot be taken as they are, by cause."""
    is_total_shown: bool
    """False where every recipe has a balance, and the other amounts fit 1 as well as 100."""


def is_near(sums: Floats, total: float) -> Bools:
    return np.abs(sums - total) <= (TOLERANCE + 1e-9) * total


def to_shares(
    recipe: Ints, code: Ints, cells: Cells, shape: tuple[int, int], usual_total: float | None
) -> Shares:
    """Sum repeated codes, fill in balances, and rescale."""

    def per_recipe(values: np.ndarray) -> Floats:
        return np.asarray(np.bincount(recipe, values, minlength=shape[0]), float)

    value = np.maximum(cells.value, 0.0)
    given, balances = per_recipe(value), per_recipe(cells.is_balance)
    shown = _total(given, balances > 0) or (TOTALS[0] if cells.has_percent_signs else None)
    total = shown or cells.named_total or usual_total or TOTALS[0]
    rest = np.maximum(total - given, 0.0) / np.maximum(balances, 1)
    value = np.where(cells.is_balance, rest[recipe], value)
    sums = per_recipe(value)

    values = sparse.csr_array((value, (recipe, code)), shape=shape)
    values.eliminate_zeros()
    scale = 100 / np.where(sums > 0, sums, 1.0)
    # Rounding makes one composition the same numbers, in whatever order its lines come.
    values.data = (values.data * np.repeat(scale, np.diff(values.indptr))).round(10)

    marked = sparse.csr_array((cells.is_balance * 1.0, (recipe, code)), shape=shape)
    negative = per_recipe(cells.value < 0) > 0
    # A balance would hide an amount that could not be read.
    unclear = ((marked > 0).sum(axis=1) > 1) | (balances * per_recipe(cells.is_unreadable) > 0)
    faults = {
        "negative": negative,
        "balance": unclear & ~negative,
        "total": ~is_near(sums, total) & ~negative & ~unclear,
    }
    return Shares(values, total, sums, faults, shown is not None)


def _total(given: Floats, has_balance: Bools) -> float | None:
    """The total that most recipes have. A recipe with a balance fits any total above its sum."""
    votes = [is_near(given[~has_balance], total).sum() for total in TOTALS]
    above_one = (given[has_balance] > 1 + TOLERANCE).sum()
    # Among fractions, a slip such as 5 for 5% must not turn every other recipe into water.
    votes[0] += above_one * (above_one > MOST_SLIPS * has_balance.sum())
    return TOTALS[int(np.argmax(votes))] if max(votes) else None
