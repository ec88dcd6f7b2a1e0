"""Which columns of a table of lines hold the recipe id, the ingredient and the amount."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabgauge.core.errors import InputError
from tabgauge.tables.cells import cell_text
from tabgauge.tables.names import expand_columns, folded, match_columns, quoted
from tabgauge.tables.recipes.amounts import TOTALS, Cells, is_near
from tabgauge.tables.table import Table

LINES_FOR_ROLES = 5_000
MOST_ID_CANDIDATES = 8
DISTINCT, FAIRLY_DISTINCT = 0.7, 0.4
_THING = "(?:ingredient|(?:raw)?material|component|item|원료|원재료|재료|성분|자재|품목)"
_CODE_HEADING = re.compile(rf"{_THING}?(?:code|코드)|{_THING}(?:id|no|번호)|품번")
_NAME_HEADING = re.compile(rf"{_THING}(?:name|명)?|inci(?:name|명)?|품명")


class Roles(NamedTuple):
    id: str
    code: str
    amount: str


class Guess(NamedTuple):
    roles: Roles
    adds_up: bool = True
    """Whether most lines belong to recipes of several ingredients that make a whole."""
    rivals: tuple[str, ...] = ()
    """Other columns that could be the ingredient or the amount."""


def named_roles(named: Sequence[str], table: Table) -> Roles:
    names = expand_columns(named, list(table.frame), "--recipe-columns")
    if len(names) != len(Roles._fields):
        raise InputError(
            "--recipe-columns takes three different columns, for the recipe id, the ingredient "
            f"and the amount, not {quoted(names)}."
        )
    return Roles(*names)


def guess_roles(table: Table, not_roles: Sequence[str], known: Sequence[str]) -> Guess:
    """The id and amount under which recipes add up, and the column that differs within a recipe.

    Where that does not decide, the `known` codes do, then the headings, then the columns' order.
    """
    others = match_columns(not_roles, list(table.frame)).values()
    head = table.frame.head(LINES_FOR_ROLES).drop(columns=list(others)).dropna(axis=1, how="all")
    cells = {
        name: _as_amounts(column, table.settled.decimal)
        for name, column in head.items()
        if column.dtype.kind != "M"
    }
    numeric = [name for name, own in cells.items() if own.is_unreadable.mean() < 0.5]
    recipes = {name: pd.factorize(head[name].ffill())[0] + 1 for name in head}
    fits = {
        (id_, amount): _adding_up(recipes[id_], cells[amount])
        for id_ in list(head)[:MOST_ID_CANDIDATES]
        for amount in reversed(numeric)
        if id_ != amount
    }
    if not fits or head.shape[1] < len(Roles._fields):
        raise InputError(
            f"{table.name} needs columns for the recipe id, the ingredient and a numeric amount, "
            f"but has values in {quoted(head, 12)}. For one column per ingredient, use --mixture."
        )
    _, amount = max(fits, key=lambda pair: fits[pair][0])
    id_, _ = max((pair for pair in fits if pair[1] == amount), key=fits.__getitem__)

    recipe, codes = recipes[id_], {folded(code) for code in known}
    rest = head.drop(columns=[id_, amount])
    distinct = rest.groupby(recipe).nunique().sum() / len(head)

    def likeness_to_codes(name: str) -> tuple[float, ...]:
        column, heading = rest[name].dropna(), re.sub(r"[\W_]", "", folded(name))
        values = {folded(cell_text(value) or "") for value in column.unique()}
        is_number = column.dtype.kind == "f"
        return (
            distinct[name] > FAIRLY_DISTINCT,
            not (is_number and _counts_lines(rest[name], recipe)),
            len(values & codes) > len(values) / 2,
            distinct[name] > DISTINCT,
            bool(_CODE_HEADING.fullmatch(heading)),
            bool(_NAME_HEADING.fullmatch(heading)),
            not is_number,
            not (is_number and (column % 1).any()),
        )

    code = max(rest, key=likeness_to_codes)
    rivals = tuple(name for name in rest if name != code and distinct[name] > DISTINCT)
    adds_up = fits[id_, amount][0] >= 0.5 and len(np.unique(recipe)) < 0.75 * len(head)
    return Guess(Roles(id_, code, amount), adds_up, rivals)


def _counts_lines(column: pd.Series, recipe: np.ndarray) -> bool:
    """Whether it is a line's number, such as 1, 2, 3 or 10, 20, 30 in every recipe."""
    steps = column.groupby(recipe).diff().dropna()
    return len(steps) > 2 and bool(max((steps == step).mean() for step in (1, 10)) > 0.9)


def _as_amounts(column: pd.Series, decimal: str | None) -> Cells:
    """A few `q.s.` among numbers have been read as gaps, so there a gap may be a balance."""
    cells = Cells.of(column, decimal)
    is_gap = column.isna().to_numpy()
    may_balance = column.dtype.kind == "f" and is_gap.mean() < 0.5
    return replace(cells, is_balance=is_gap) if may_balance else cells


def _adding_up(recipe: np.ndarray, cells: Cells) -> tuple[float, float]:
    """Roughly what share of the lines are in recipes that add up, and exactly how many do so once.

    The second tells an id from a date that some recipes share.
    """
    sizes, sums = np.bincount(recipe), np.bincount(recipe, cells.value).astype(float)
    balances = np.bincount(recipe, cells.is_balance)
    balanced = (balances == 1) & (sums < TOTALS[0]) & (sizes > 1)
    # A line for the total doubles a recipe's sum. A lone 1 is more often an id than a recipe.
    once, twice = (
        max(
            float(sizes[is_near(sums, n * total) * (sizes > n - (total > 1)) | balanced].sum())
            for total in TOTALS
        )
        for n in (1, 2)
    )
    return round(max(once, twice) / len(recipe), 1), once
