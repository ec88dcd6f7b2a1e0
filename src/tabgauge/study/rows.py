"""Read a study's rows, and leave out those that cannot be learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pandas as pd

from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding, listing
from tabgauge.core.inputs import Bools, Inputs
from tabgauge.study.options import Study
from tabgauge.study.roles import Named
from tabgauge.tables import (
    Kinds,
    Reading,
    Source,
    Table,
    expand_columns,
    read_table,
    recipes,
    rescaled,
)


@dataclass(frozen=True, eq=False)
class Rows:
    """A table, with each row's recipe where there are recipes."""

    table: Table
    amounts: Inputs | None = None
    recipe_id: str | None = None
    warnings: np.ndarray | None = None
    """What was odd about each row's recipe."""
    total: float | None = None
    """What a recipe's amounts add up to in the file."""
    without_row: tuple[str, ...] = ()
    """The recipes that have lines but no row."""

    @property
    def frame(self) -> pd.DataFrame:
        return self.table.frame

    def without(self, unwanted: Bools, finding: Finding) -> "Rows":
        if not unwanted.any():
            return self
        at = np.flatnonzero(~unwanted)
        table = replace(
            self.table,
            frame=self.frame.iloc[at].reset_index(drop=True),
            lines=self.table.lines[at],
            findings=(*self.table.findings, finding),
        )
        return replace(self, table=table, amounts=self.amounts and self.amounts.take(at))


def reading_of(study: Study) -> Reading:
    options = (field.name for field in fields(Reading) if field.name in Study.model_fields)
    return Reading(**{name: getattr(study, name) for name in options})


def read_rows(
    study: Study, source: Source, lines: Source | None, kinds: Kinds, like: Rows | None = None
) -> Rows:
    """What a file of test rows leaves open is read `like` the training rows."""
    source, reading, wanted = _with_named_index(study, source), reading_of(study), [study.target]
    if not isinstance(source, str | Path):
        # These hold numbers even where a frame declares them categorical.
        wanted += filter(None, (study.time, study.weight))
    trained, total = (like.table.settled, like.total) if like else (None, None)
    if not study.has_recipes:
        table = read_table(
            source, reading, wanted=wanted, kinds=kinds, trained=trained, unquoted=study.drop
        )
        return Rows(_scaled(table, like))
    read = recipes.read_recipes(
        source,
        lines,
        mixture=study.mixture,
        roles=study.recipe_columns,
        reading=reading,
        wanted=wanted,
        kinds=kinds,
        trained=trained,
        total=total,
        known=like.amounts.names if like and like.amounts else (),
        unquoted=study.drop,
    )
    table = _scaled(read.table, like)
    return Rows(table, read.amounts, read.id_column, None, read.total, read.without_row)


def _with_named_index(study: Study, source: Source) -> Source:
    """A pandas index is a column if an option names it."""
    if not isinstance(source, pd.DataFrame):
        return source
    levels = [name for name in source.index.names if isinstance(name, str) and name not in source]
    named = [study.time or "", study.weight or "", *study.keep, *study.features]
    asked = expand_columns(named, levels, None)
    return source.reset_index(asked) if asked else source


def _scaled(table: Table, like: Rows | None) -> Table:
    if like is None:
        return table
    numbers = like.frame.select_dtypes(float)
    return rescaled(table, like.table.settled, lambda name: np.asarray(numbers.get(name, [])))


def read_ingredients(study: Study, rows: Rows) -> recipes.Ingredients | None:
    if study.ingredients is None or rows.amounts is None:
        return None
    columns = set(rows.frame.columns)
    return recipes.read_ingredients(
        study.ingredients, reading_of(study), rows.amounts.names, columns
    )


def usable(rows: Rows, named: Named) -> Rows:
    """The rows that have a target, a time where one is needed, and a weight above zero."""
    _require(rows, [named.target, named.weight, named.time, named.by])
    _require_numbers(rows, named.target, "The target")
    if named.group is not None and named.group in rows.frame:
        rows = _with_groups_filled(rows, named.group)
    rows = _without(rows, named.target, rows.frame[named.target].isna(), "missing-target")
    if named.time is not None:
        rows = _without(rows, named.time, rows.frame[named.time].isna(), "missing-time")
    if named.weight is not None:
        _require_numbers(rows, named.weight, "The weight")
        weight = rows.frame[named.weight].to_numpy()
        if len(wrong := np.flatnonzero(~(weight >= 0))):
            raise InputError(
                f"Weights must be 0 or more, but '{named.weight}' is empty or negative in row "
                f"{listing(rows.table.lines[wrong].tolist())}."
            )
        rows = _without(rows, named.weight, pd.Series(weight == 0), "zero-weight")
    return rows


def _with_groups_filled(rows: Rows, name: str) -> Rows:
    """A lot that is written on its first row only would otherwise keep no two rows together."""
    column = rows.frame[name]
    if pd.isna(column.iloc[0]) or column.isna().mean() < 1 / 3 or not column.dropna().is_unique:
        return rows
    finding = Finding(
        code="group-filled",
        columns=(name,),
        message=f"Each value of '{name}' is written once, so the empty cells below it were read as "
        "the same group.",
        korean=f"'{name}' 열의 값이 한 번씩만 적혀 있어, 그 아래의 빈 셀을 같은 그룹으로 읽었습니다.",
    )
    frame = rows.frame.copy(deep=False)
    frame[name] = column.ffill()
    table = replace(rows.table, frame=frame, findings=(*rows.table.findings, finding))
    return replace(rows, table=table)


def _require(rows: Rows, names: Sequence[str | None]) -> None:
    if absent := [name for name in names if name is not None and name not in rows.frame]:
        raise InputError(f"--test lacks the column {listing(absent)}.")


def _require_numbers(rows: Rows, name: str, duty: str) -> None:
    column = rows.frame[name]
    if column.count() == 0:
        raise InputError(f"{duty} '{name}' is empty in every row of {rows.table.name}.")
    if column.dtype.kind != "f":
        texts = column.dropna().astype(str)
        words = texts[pd.to_numeric(texts, errors="coerce").isna()]
        at = (words if len(words) else texts).index[0]
        raise InputError(
            f"{duty} '{name}' must hold numbers, but row {rows.table.lines[at]} holds "
            f"'{texts[at]}'."
        )


def _without(rows: Rows, column: str, unwanted: pd.Series, code: str) -> Rows:
    at = unwanted.to_numpy()
    count, first = int(at.sum()), listing(rows.table.lines[at].tolist())
    state, state_korean = ("0", "0인") if code == "zero-weight" else ("empty", "비어 있는")
    finding = Finding(
        code=code,
        columns=(column,),
        message=f"Left out {count:,} of the rows, because '{column}' is {state} (row {first}).",
        korean=f"'{column}' 값이 {state_korean} {count:,}개 행을 제외했습니다({first}행).",
    )
    return rows.without(at, finding)
