"""Join a table's rows to their recipes."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding
from tabgauge.core.inputs import Bools, Inputs, Ints
from tabgauge.tables import read_table
from tabgauge.tables.names import expand_columns, folded, match_columns, quoted
from tabgauge.tables.recipes import notes
from tabgauge.tables.recipes.amounts import Cells, Shares, to_shares
from tabgauge.tables.recipes.lines import Lines, one_row_per_recipe, read_lines
from tabgauge.tables.table import Kinds, Reading, Source, Table

CLASH_SUFFIX = " (ingredient)"
"""Added to a code that is also the name of a column."""

ReadAsText = Callable[[Sequence[str]], Table]


@dataclass(frozen=True, eq=False)
class Recipes:
    table: Table
    amounts: Inputs
    """Sparse shares of 100, for the rows of `table`."""
    id_column: str | None
    warnings: np.ndarray
    """Per row, what is wrong with its amounts, or an empty string."""
    total: float
    """What amounts add up to in the file: 1 or 100."""
    without_row: tuple[str, ...]
    """The ids that have lines but no row in the table."""


@dataclass(frozen=True, eq=False)
class _Joined:
    """The rows of `table`, and the amounts of their recipes as written."""

    table: Table
    id_column: str | None
    recipe_of_row: Ints
    recipe: Ints
    codes: pd.Series
    cells: Cells
    without_row: tuple[str, ...] = ()
    nameless: Ints | tuple[()] = ()
    """The recipes that have an amount with no ingredient beside it."""


def read_recipes(
    source: Source | None,
    lines: Source | None,
    *,
    mixture: Sequence[str] = (),
    roles: Sequence[str] = (),
    reading: Reading,
    wanted: Sequence[str] = (),
    kinds: Kinds | None = None,
    trained: Reading | None = None,
    predicting: bool = False,
    total: float | None = None,
    known: Sequence[str] = (),
    unquoted: Sequence[str] = (),
    lang: str = "en",
) -> Recipes:
    """The rows of `source` with their amounts, from `lines` or from the `mixture` columns.

    When predicting, `mixture` holds the model's ingredients, and a faulty recipe is kept with a
    warning in `lang`. `total` settles whether amounts beside a `q.s.` are out of 1 or 100, and
    `known` codes settle the spelling of test lines.
    """
    if lines is not None and mixture and not predicting:
        raise InputError("--recipes and --mixture both give the amounts. Use one of them.")
    known = mixture if predicting else known
    read = partial(_read, reading, kinds or {}, trained, unquoted)
    if lines is None:
        # Codes may look like numbers, and only their being wanted tells them from a row of data.
        sought = [*(wanted or kinds or ()), *mixture] if predicting else wanted
        joined = _from_columns(partial(read, source, sought), mixture, predicting)
        is_workbook = joined.table.settled.is_of_workbook
    else:
        not_roles = wanted if predicting else wanted[:1]
        long = read_lines(lines, roles, reading, not_roles, known, predicting)
        rows = (long.source, [long.roles.code]) if source is None else (source, wanted)
        joined = _from_lines(partial(read, *rows), long, [*wanted, *(kinds or ())])
        is_workbook = long.is_workbook

    columns = list(kinds or ()) if predicting and mixture else list(joined.table.frame)
    code, codes = _number_codes(joined.codes, columns, known)
    shape = (joined.recipe_of_row.max(initial=-1) + 1, len(codes))
    shares = to_shares(joined.recipe, code, joined.cells, shape, total)
    if not shares.is_total_shown and joined.cells.is_balance.any() and joined.cells.value.any():
        _check_total(joined.cells, shares.total, total, is_workbook)
    at = joined.recipe_of_row
    empty = (shares.sums[at] == 0) & ~shares.faults["negative"][at]
    faults = {cause: found[at] & ~empty for cause, found in shares.faults.items()}
    faults |= {"no-lines": empty, "nameless": np.isin(at, joined.nameless) & ~empty}
    amounts = Inputs.of_amounts(codes, shares.values[at])
    if predicting:
        faults["unreadable"] = np.isin(at, joined.recipe[joined.cells.is_unreadable])
        warnings = notes.row_warnings(faults, shares.sums[at], shares.total, lang)
        table = _with(joined.table, notes.without_row(joined.without_row, len(at)))
        return Recipes(table, amounts, joined.id_column, warnings, shares.total, ())
    return _without_faults(joined, shares, amounts, faults)


def _check_total(cells: Cells, total: float, trained: float | None, is_workbook: bool) -> None:
    """For amounts that fit 1 as well as 100. `to 100` stands beside cells that show 5%, too."""
    if cells.named_total == 1 or (total == trained and (total == 1 or not is_workbook)):
        return
    raise InputError(
        "Beside their balance, the recipes' amounts total 1 or less, so they may be out of 1 or of "
        "100. If they are fractions, as in cells formatted as percentages, write the balances as "
        "'to 1'. If they are out of 100, write one recipe's balance as a number, such as 99.5."
    )


def _read(
    reading: Reading,
    kinds: Kinds,
    trained: Reading | None,
    unquoted: Sequence[str],
    source: Source | None,
    wanted: Sequence[str],
    as_text: Sequence[str],
) -> Table:
    if source is None:
        raise InputError("There is nothing to read. Give a table, or lines with --recipes.")
    kinds = {**kinds, **dict.fromkeys(as_text, "category")}
    return read_table(
        source, reading, wanted=wanted, kinds=kinds, trained=trained, unquoted=unquoted
    )


def _from_columns(read: ReadAsText, mixture: Sequence[str], predicting: bool) -> _Joined:
    table = read(())
    if predicting:
        names = list(match_columns(mixture, list(table.frame)).values())
        if not names:
            raise InputError(
                f"{table.name} has no column for any ingredient, such as {quoted(mixture, 3)}. "
                "Give the recipes' lines with --recipes."
            )
    elif len(names := expand_columns(mixture, list(table.frame), "--mixture")) < 2:
        raise InputError(f"--mixture needs at least two columns, not {quoted(names)}.")
    decimal, percents = table.settled.decimal, table.settled.percents
    # A gap in a numeric column may have been a `q.s.`
    noted = {name for finding in table.findings for name in finding.columns}
    if doubtful := [name for name in names if name in noted]:
        table = read(doubtful)
    rows, parts = [], []
    for name in names:
        cells = Cells.of(table.frame[name], decimal)
        cells = replace(cells, has_percent_signs=cells.has_percent_signs or name in percents)
        is_filled = (cells.value != 0) | cells.is_balance | cells.is_unreadable
        # An empty column stays an ingredient, or its amounts in new rows would go unread.
        is_filled[:1] = True
        rows.append(np.flatnonzero(is_filled))
        parts.append(cells.take(rows[-1]))
    codes = pd.Series(np.repeat(names, [len(own) for own in rows]), dtype="str")
    table = replace(table, frame=table.frame.drop(columns=names))
    each = np.arange(len(table.frame))
    return _Joined(table, None, each, np.concatenate(rows), codes, Cells.join(parts))


def _from_lines(read: ReadAsText, lines: Lines, needed: Sequence[str]) -> _Joined:
    table = read(lines.roles[:1])
    if set(lines.roles) <= set(table.frame) and len(table.frame) != lines.count:
        ids = table.frame[lines.roles.id]
        if ids.nunique() < 0.75 * len(ids) and table.frame[lines.roles.code].nunique() > 1:
            raise InputError(
                f"{table.name} holds recipes' lines of its own, which are not those of {lines.name}. "
                "Give it as --recipes too or, if it is the --test table, as --test-recipes."
            )
    elif set(lines.roles) <= set(table.frame):
        table, per_line = one_row_per_recipe(read(lines.roles), lines.roles, needed)
        table = _with(table, [notes.per_line(per_line)] if per_line else [])
    id_column = lines.roles.id
    if id_column not in table.frame or not table.frame[id_column].isin(lines.ids).any():
        table = read([id_column := _id_column(table, lines)])

    ids = table.frame[id_column]
    recipe_of_row, known = pd.factorize(ids, use_na_sentinel=False)
    recipe = known.get_indexer(lines.ids)
    own, others = recipe >= 0, tuple(lines.ids[recipe < 0].unique())
    return _Joined(
        _with(table, lines.findings),
        id_column,
        recipe_of_row,
        recipe[own],
        lines.codes[own],
        lines.cells.take(own),
        others,
        known.get_indexer(lines.nameless),
    )


def _id_column(table: Table, lines: Lines) -> str:
    """The column that holds the most of the lines' ids, whatever its name."""
    ids = pd.Series(lines.ids.unique())
    numbers = pd.to_numeric(ids, errors="coerce").dropna()
    shared = {
        name: int((numbers if column.dtype.kind == "f" else ids).isin(column).sum())
        for name, column in table.frame.items()
    }
    best = max(shared, key=shared.__getitem__)
    if shared[best] < 0.5 * min(len(ids), len(table.frame)):
        raise InputError(
            f"No column of {table.name} holds the recipe ids of {lines.name}, such as "
            f"{quoted(ids, 3)} in {lines.roles.id!r}. Write the ids alike in both, or name the "
            "lines' columns with --recipe-columns ID,CODE,AMOUNT."
        )
    # A running number holds most of the ids 1, 2, 3 too, but on other rows.
    rivals = [name for name, count in shared.items() if count >= 0.9 * shared[best]]
    if table.frame[rivals].astype("str").nunique(axis=1).max() > 1:
        raise InputError(
            f"In {table.name}, each of {quoted(rivals)} could hold the recipe ids of {lines.name}. "
            f"Name the right column {lines.roles.id!r}, as the lines do."
        )
    return best


def _number_codes(
    written: pd.Series, columns: Sequence[str], known: Sequence[str]
) -> tuple[Ints, tuple[str, ...]]:
    """Each line's position among the sorted ingredient names, and those names."""
    position, codes = pd.factorize(written)
    taken = {*columns, *(n.removesuffix(CLASH_SUFFIX) for n in known if n.endswith(CLASH_SUFFIX))}
    names = [code + CLASH_SUFFIX if code in taken else code for code in codes]
    spelling = known_spelling(names, known)
    names = [spelling.get(name, name) for name in names]
    distinct, place = np.unique(np.array(names, dtype=object), return_inverse=True)
    return place[position], tuple(distinct)


def known_spelling(names: Iterable[str], known: Sequence[str]) -> dict[str, str]:
    """The known code that each name stands for, in whatever case and spacing it is written."""
    keys = Counter(map(_key, known))
    alike = {_key(code): code for code in known if keys[_key(code)] == 1}
    exact = set(known)
    return {n: n if n in exact else alike[_key(n)] for n in names if n in exact or _key(n) in alike}


def _key(code: str) -> str:
    return folded(code).removesuffix(".")


def _without_faults(
    joined: _Joined, shares: Shares, amounts: Inputs, faults: dict[str, Bools]
) -> Recipes:
    table, sums = joined.table, shares.sums[joined.recipe_of_row]
    ids = np.array([f"line {line}" for line in table.lines], dtype=object)
    if joined.id_column:
        ids = np.where(table.frame[joined.id_column].isna(), ids, table.frame[joined.id_column])
    findings = notes.left_out(faults, ids, sums, shares.total)
    if faults["total"].sum() > 0.5 * (sums > 0).sum():
        raise InputError(
            "A recipe's amounts must total 1 or 100, but most here do not: "
            f"{ids[faults['total']][0]} totals {sums[faults['total']][0]:g}. Convert the amounts "
            "to shares, or add the filler with the amount q.s."
        )
    kept = np.flatnonzero(~np.any(list(faults.values()), axis=0))
    if not len(kept):
        raise InputError(" ".join(["No recipe can be used.", *(f.message for f in findings)]))

    amounts = amounts.take(kept)
    if joined.id_column:
        used = np.array(amounts.names, dtype=object)[amounts.usage() > 0]
        amounts = amounts.select(used.tolist())
    unreadable = np.isin(joined.recipe_of_row[kept], joined.recipe[joined.cells.is_unreadable])
    keys = pd.Index([_key(code) for code in amounts.names])
    alike = sorted(np.array(amounts.names)[keys.duplicated(keep=False)].tolist(), key=_key)
    rescaled = int((np.abs(sums[kept] / shares.total - 1) > 1e-4).sum())
    findings += [notes.rescaled(rescaled, shares.total)] if rescaled else []
    findings += [notes.fractions()] if shares.total == 1 else []
    findings += [notes.unreadable(ids[kept][unreadable].tolist())] if unreadable.any() else []
    findings += [notes.alike(alike)] if alike else []
    frame = table.frame.iloc[kept].reset_index(drop=True)
    table = _with(replace(table, frame=frame, lines=table.lines[kept]), findings)
    warnings = np.full(len(kept), "", object)
    return Recipes(table, amounts, joined.id_column, warnings, shares.total, joined.without_row)


def _with(table: Table, findings: Sequence[Finding]) -> Table:
    return replace(table, findings=(*table.findings, *findings))
