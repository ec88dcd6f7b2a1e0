"""The long table of recipe, ingredient and amount, and which of its columns is which."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding
from tabgauge.tables import read_table, unified
from tabgauge.tables.names import expand_columns, match_columns, quoted
from tabgauge.tables.recipes.amounts import TOTALS, Cells, is_near
from tabgauge.tables.table import Kinds, Reading, Source, Table

LINES_FOR_ROLES = 5_000
MOST_ID_CANDIDATES = 8
SUM_LABELS = ("total", "totals", "subtotal", "sum", "합계", "총합", "총계", "소계", "계")
NAME_THEM = "Name them with --recipe-columns ID,CODE,AMOUNT."


class Roles(NamedTuple):
    id: str
    code: str
    amount: str


@dataclass(frozen=True, eq=False)
class Lines:
    """One entry per line that names an ingredient."""

    name: str
    roles: Roles
    ids: pd.Series
    codes: pd.Series
    cells: Cells
    count: int
    """The rows of the table, those without an ingredient included."""
    findings: tuple[Finding, ...]


def read_lines(
    source: Source,
    named: Sequence[str],
    reading: Reading,
    not_roles: Sequence[str],
    predicting: bool,
) -> Lines:
    """`not_roles` are columns known to be something else, such as the target.

    When predicting, `named` is what the training lines called their columns, and these need not.
    """
    first = read_table(source, reading, wanted=[n for item in named for n in item.split(",")][:1])
    if predicting and len(match_columns(named, list(first.frame))) < len(named):
        named = ()
    roles = _named(named, first) if named else _guessed(first, not_roles)
    amounts = first.frame[roles.amount]
    is_plain = amounts.dtype.kind == "f" and amounts.notna().all() and (amounts >= 0).all()
    as_text: Kinds = dict.fromkeys(roles[:2] if is_plain else roles, "category")
    table = first
    if any(first.frame[name].dtype.kind in "fM" for name in as_text):
        # Ids and codes are text however they look, and `q.s.` is not a gap.
        table = read_table(source, reading, wanted=[roles.code], kinds=as_text)
    frame = table.frame

    # Merged cells hold the id on a recipe's first line only.
    ids, codes = frame[roles.id].ffill(), frame[roles.code]
    cells = Cells.of(frame[roles.amount], first.settled.decimal)
    is_sum = codes.str.lower().isin(SUM_LABELS) | ids.str.lower().isin(SUM_LABELS)
    kept = (codes.notna() & ~is_sum).to_numpy()
    if (orphans := kept & ids.isna().to_numpy()).any():
        raise InputError(
            f"{table.name} has no recipe id in {roles.id!r} on line {table.lines[orphans][0]}. "
            "Write the id on the first line of each recipe."
        )
    if not kept.any():
        raise InputError(f"{table.name} names no ingredient in {roles.code!r}. {NAME_THEM}")
    spelled = replace(table, frame=codes[kept].to_frame(), findings=())
    # New lines are matched against the model's codes instead.
    spelled = spelled if predicting else unified(spelled)
    merged = tuple(found for found in spelled.findings if found.code == "spellings-merged")
    codes = spelled.frame[roles.code]
    return Lines(table.name, roles, ids[kept], codes, cells.take(kept), len(frame), merged)


def _named(named: Sequence[str], table: Table) -> Roles:
    names = expand_columns(named, list(table.frame), "--recipe-columns")
    if len(names) != len(Roles._fields):
        raise InputError(
            "--recipe-columns takes three different columns, for the recipe id, the ingredient "
            f"and the amount, not {quoted(names)}."
        )
    return Roles(*names)


def _guessed(table: Table, not_roles: Sequence[str]) -> Roles:
    """The id and amount under which recipes add up, and the column that differs within a recipe.

    Where that does not decide, the order of the columns does.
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
    pairs = [
        (id_, amount)
        for id_ in list(head)[:MOST_ID_CANDIDATES]
        for amount in reversed(numeric)
        if id_ != amount
    ]
    if not pairs or head.shape[1] < len(Roles._fields):
        raise InputError(
            f"{table.name} needs columns for the recipe id, the ingredient and a numeric amount, "
            f"but has values in {quoted(head, 12)}. For one column per ingredient, use --mixture."
        )
    id_, amount = max(pairs, key=lambda pair: _adding_up(recipes[pair[0]], cells[pair[1]]))

    def likeness_to_codes(name: str) -> tuple[bool, bool, bool]:
        distinct = head[name].groupby(recipes[id_]).nunique().sum() / len(head)
        return distinct > 0.7, distinct > 0.4, name not in numeric

    return Roles(id_, max(head.columns.drop([id_, amount]), key=likeness_to_codes), amount)


def _as_amounts(column: pd.Series, decimal: str | None) -> Cells:
    """A few `q.s.` among numbers have been read as gaps, so there a gap may be a balance."""
    cells = Cells.of(column, decimal)
    is_gap = column.isna().to_numpy()
    may_balance = column.dtype.kind == "f" and is_gap.mean() < 0.5
    return replace(cells, is_balance=is_gap) if may_balance else cells


def _adding_up(recipe: np.ndarray, cells: Cells) -> float:
    """Roughly what share of the lines are in recipes that add up."""
    sizes, sums = np.bincount(recipe), np.bincount(recipe, cells.value).astype(float)
    balances = np.bincount(recipe, cells.is_balance)
    balanced = (balances == 1) & (sums < TOTALS[0]) & (sizes > 1)
    # A line for the total doubles a recipe's sum. A lone 1 is more often an id than a recipe.
    whole = [
        is_near(sums, n * total) * (sizes > n - (total > 1)) for total in TOTALS for n in (1, 2)
    ]
    return round(max(float(sizes[fits | balanced].sum()) for fits in whole) / len(recipe), 1)


def one_row_per_recipe(
    table: Table, roles: Roles, needed: Sequence[str]
) -> tuple[Table, list[str]]:
    """A sheet of lines as a table of recipes, and the columns that describe lines instead."""
    frame = table.frame.drop(columns=[roles.code, roles.amount])
    ids = frame[roles.id].ffill()
    ids = ids.mask(ids.str.lower().isin(SUM_LABELS))
    groups = frame.drop(columns=roles.id).groupby(ids, sort=False)
    differs = groups.nunique() > 1
    per_line = [name for name in differs if differs[name].any()]
    for name in match_columns(needed, per_line).values():
        raise InputError(
            f"{name!r} must be the same on every line of a recipe, but differs within "
            f"{quoted(differs.index[differs[name]])}. Give each measurement its own recipe id."
        )
    rows = groups.first().reset_index()[list(frame)].drop(columns=per_line)
    first_lines = table.lines[(ids.notna() & ~ids.duplicated()).to_numpy()]
    return replace(table, frame=rows, lines=first_lines), per_line
