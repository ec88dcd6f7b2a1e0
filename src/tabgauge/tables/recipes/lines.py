"""The long table of recipe, ingredient and amount."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding
from tabgauge.core.inputs import Bools
from tabgauge.tables import read_table, unified
from tabgauge.tables.names import folded, match_columns, quoted
from tabgauge.tables.recipes import notes
from tabgauge.tables.recipes.amounts import TOTALS, Cells
from tabgauge.tables.recipes.roles import Guess, Roles, guess_roles, named_roles
from tabgauge.tables.table import Kinds, Reading, Source, Table
from tabgauge.tables.workbook import SeveralSheetsError

SUM_LABEL = re.compile(
    r"(?:(?:sub-?|grand)?totals?|sum|총?합계|총합|총계|소계|계)(?:\(\w*%\))?[.:]?"
)
NAME_THEM = "Name them with --recipe-columns ID,CODE,AMOUNT."


@dataclass(frozen=True, eq=False)
class Lines:
    """One entry per line that names an ingredient."""

    source: Source
    """With its sheet, where that had to be found."""
    name: str
    roles: Roles
    ids: pd.Series
    codes: pd.Series
    cells: Cells
    count: int
    """The rows of the table, those without an ingredient included."""
    findings: tuple[Finding, ...]
    nameless: tuple[str, ...]
    """The recipes that have an amount with no ingredient beside it."""
    is_workbook: bool


def read_lines(
    source: Source,
    named: Sequence[str],
    reading: Reading,
    not_roles: Sequence[str],
    known: Sequence[str],
    predicting: bool,
) -> Lines:
    """`not_roles` are columns known to be something else, such as the target.

    When predicting, `named` is what the training lines called their columns, and these need not.
    """
    wanted = [name for item in named for name in item.split(",")][1:]

    def look_at(source: Source) -> tuple[Table, Guess]:
        table = read_table(source, reading, wanted=wanted)
        are_absent = predicting and len(match_columns(named, list(table.frame))) < len(named)
        if named and not are_absent:
            return table, Guess(named_roles(named, table))
        return table, guess_roles(table, not_roles, known)

    try:
        first, guess = look_at(source)
    except SeveralSheetsError as error:
        source = _sheet_of_lines(str(source), error.sheets, look_at)
        first, guess = look_at(source)
    roles = guess.roles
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
    is_sum = _are_sums(codes) | _are_sums(ids)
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
    found = [found for found in spelled.findings if found.code == "spellings-merged"]
    found += [notes.columns_chosen(*roles, guess.rivals)] if guess.rivals else []
    codes = spelled.frame[roles.code]

    # Unlabelled totals and subtotals name no ingredient either, but leave the recipe whole.
    sums = pd.Series(cells.value * kept).groupby(ids.to_numpy()).transform("sum").to_numpy()
    is_whole = np.isclose(sums[:, None], TOTALS, rtol=1e-4).any(axis=1)
    is_total = np.isclose(cells.value, sums, rtol=1e-3) | (cells.value >= TOTALS[0])
    has_amount = ((cells.value != 0) & ~is_total | cells.is_balance) & ~is_whole
    nameless = tuple(ids[has_amount & ~kept & ~is_sum].dropna().unique())
    return Lines(
        source,
        table.name,
        roles,
        ids[kept],
        codes,
        cells.take(kept),
        len(frame),
        tuple(found),
        nameless,
        first.settled.is_of_workbook,
    )


def _sheet_of_lines(
    book: str, sheets: Sequence[str], look_at: Callable[[Source], tuple[Table, Guess]]
) -> str:
    """The only sheet whose lines add up to recipes."""
    guesses = {}
    for sheet in sheets:
        with suppress(InputError):
            guesses[sheet] = look_at(f"{book}#{sheet}")
    fitting = [sheet for sheet, (_, guess) in guesses.items() if guess.adds_up]
    if len(fitting) == 1:
        return f"{book}#{fitting[0]}"
    cause = f"has recipes' lines in {len(fitting)} sheets: {quoted(fitting, 20)}"
    if not fitting:
        cause = f"has no sheet whose lines total 1 or 100 per recipe, among {quoted(sheets, 20)}"
    longest = max(fitting or guesses, key=lambda s: len(guesses[s][0].frame), default=sheets[-1])
    raise InputError(f'{book} {cause}. Name the lines, as in --recipes "{book}#{longest}".')


def _are_sums(labels: pd.Series) -> Bools:
    sums = [label for label in labels.dropna().unique() if SUM_LABEL.fullmatch(folded(label))]
    return np.asarray(labels.isin(sums))


def one_row_per_recipe(
    table: Table, roles: Roles, needed: Sequence[str]
) -> tuple[Table, list[str]]:
    """A sheet of lines as a table of recipes, and the columns that describe lines instead."""
    frame = table.frame.drop(columns=[roles.code, roles.amount])
    ids = frame[roles.id].ffill()
    ids = ids.mask(_are_sums(ids))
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
