"""From a study's tables to the data sets that are learned from. Nothing here fits a model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tabgauge.analysis.gaps import category_codes
from tabgauge.core.dataset import Dataset
from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding, listing
from tabgauge.core.inputs import Floats, Inputs, Ints
from tabgauge.core.schema import Schema, days, kind_of
from tabgauge.study.families import BLANK, families_of, route_families
from tabgauge.study.options import Study
from tabgauge.study.overlaps import copy_findings, group_findings
from tabgauge.study.roles import Named, Role, assign_roles
from tabgauge.study.rows import Rows, read_ingredients, read_rows, usable
from tabgauge.study.shares import WHOLE, Share, check_time_folds, share_of
from tabgauge.tables import Kinds, Reading, respelled, unified
from tabgauge.tables.recipes import Ingredients, notes

FEWEST_ROWS = 10


@dataclass(frozen=True, eq=False)
class Prepared:
    table_name: str
    reading: Reading
    named: Named
    roles: dict[str, Role]
    kinds: Kinds
    """Of every column, whatever its role."""
    gaps: dict[str, int]
    spans: dict[str, tuple[Any, Any]]
    schema: Schema
    inputs: Inputs
    """The whole table, which `Dataset.rows` refers to."""
    labels: pd.DataFrame
    """The columns that tell the rows apart."""
    lines: Ints
    recipe_id: str | None
    routes: dict[str, str]
    shares: dict[str, Share]
    findings: tuple[Finding, ...]
    categories: pd.DataFrame
    """Codes of the columns with few values, whatever their role."""
    ingredients: Ingredients | None
    recipe_total: float | None

    def row_names(self, rows: Ints) -> list[str]:
        """Each row's recipe id or first identifier, or else its number in the file."""
        ids = [self.recipe_id] if self.recipe_id in self.labels else self.of_role("identifier")
        if not ids:
            return [f"row {line}" for line in self.lines[rows]]
        return [str(name).removesuffix(".0") for name in self.labels[ids[0]].iloc[rows]]

    def of_role(self, role: Role) -> list[str]:
        return [name for name, own in self.roles.items() if own == role]


def prepare(study: Study) -> Prepared:
    if study.table is None:
        raise InputError("Give a table, or a study file that names one.")
    rows = read_rows(study, study.table, study.recipes, _label_kinds(study))
    used = rows.amounts.names if rows.amounts else ()
    named = Named.of(study, rows.frame, used, notes.line_columns(rows.table.findings))
    rows = replace(rows, table=unified(rows.table, named.dropped))
    rows = usable(rows, named)
    _check_target(study, rows.frame[named.target])
    roles, findings = assign_roles(study, named, rows.frame, rows.recipe_id)
    columns = [name for name, role in roles.items() if role == "input"]
    if not columns and rows.amounts is None:
        reasons = " ".join(finding.message for finding in findings)
        raise InputError(f"No column is left to predict '{named.target}' from. {reasons}".strip())
    kinds: Kinds = {name: kind_of(dtype) for name, dtype in rows.frame.dtypes.items()}

    routes: dict[str, str] = {}
    if named.by is not None:
        filled, target = rows.frame[columns].notna(), rows.frame[named.target].to_numpy()
        routes, joins = route_families(rows.frame[named.by], named.merges, filled, target)
        findings += joins
        is_wanted = named.by in named.offered
        if len(set(routes.values())) < len(routes) and is_wanted and named.by not in columns:
            # Within a merged family, the original value is worth knowing.
            columns.append(named.by)
    ingredients = read_ingredients(study, rows)
    # A code that is only listed gets an empty column, so that a new recipe can bring it.
    codes = [*used, *dict(ingredients or ())]
    schema = Schema.of(rows.frame[columns], codes)
    sources = [rows]
    if study.test is not None:
        sources.append(_test_rows(study, rows, named, columns, kinds))
    findings = [finding for source in sources for finding in source.table.findings] + findings
    findings += _unused_lines(sources, shares_lines=study.test_recipes is None)

    # Sorted by name, so that the order of a file's columns changes nothing.
    names, known = sorted(schema.kinds), schema.levels
    inputs = _stacked([schema.encode(respelled(s.frame, known), names, s.amounts) for s in sources])
    others = [name for name, role in roles.items() if role not in ("input", "dropped", "constant")]
    others += [name for name in (named.by, named.time, named.group, named.weight) if name]
    frames = [source.frame.filter(dict.fromkeys(others)) for source in sources]
    frame = pd.concat(frames, ignore_index=True)
    data = _dataset(named, frame, inputs)
    is_test = data.rows >= len(rows.frame)
    family = families_of(frame[named.by], routes) if named.by else pd.Series(WHOLE, frame.index)
    if family.isna().any():
        unknown = frame[named.by][family.isna()].fillna(BLANK).unique().tolist()
        raise InputError(
            f"--test has values of '{named.by}' with no training rows: {listing(unknown)}."
        )
    shares = {
        name: share_of(study, name, data, (family == name).to_numpy(), is_test)
        for name in sorted(family.unique())
    }
    for share in shares.values():
        check_time_folds(study, share, named)
    labelling = ("identifier", "group", "time", "by", "batch")
    # Models, recipes and batches are known by the values of these.
    hidden = named.dropped - {named.target, named.by, rows.recipe_id, named.batch}
    labels = [name for name, role in roles.items() if role in labelling and name not in hidden]
    return Prepared(
        rows.table.name,
        rows.table.settled,
        named,
        roles,
        kinds,
        rows.frame.isna().sum().to_dict(),
        {name: span for name, span in _spans(rows.frame).items() if name not in hidden},
        schema,
        inputs,
        frame.filter(labels),
        np.concatenate([source.table.lines for source in sources]),
        rows.recipe_id,
        routes,
        shares,
        (
            *findings,
            *copy_findings(list(shares.values()), named),
            *group_findings(data, is_test, named),
        ),
        category_codes(rows.frame.drop(columns=named.target)),
        ingredients,
        rows.total,
    )


def _spans(frame: pd.DataFrame) -> dict[str, tuple[Any, Any]]:
    """The lowest and the highest of each column of numbers, and of dates as text."""
    spans = {}
    for name, column in frame.items():
        if (kind := column.dtype.kind) in "fM":
            ends = np.fmin.reduce(column.to_numpy()), np.fmax.reduce(column.to_numpy())
            if not np.isnan(ends[0]):
                low, high = (
                    float(end) if kind == "f" else str(pd.Timestamp(end)).removesuffix(" 00:00:00")
                    for end in ends
                )
                spans[name] = low, high
    return spans


def _label_kinds(study: Study) -> Kinds:
    """Labels are text even where they look like numbers."""
    by = [name for item in study.by[:1] for name in (item, item.split(",")[0])]
    labels = [name for name in (study.group, study.batch, *by) if name not in (None, study.time)]
    return {name: "category" for name in labels if name and name != study.target}


def _check_target(study: Study, target: pd.Series) -> None:
    name, low, high = target.name, target.min(), target.max()
    if len(target) < FEWEST_ROWS:
        raise InputError(
            f"At least {FEWEST_ROWS} rows with a value of '{name}' are needed, but there are "
            f"{len(target)}."
        )
    if low == high:
        raise InputError(
            f"The target '{name}' is {low:g} in every row, so there is nothing to learn."
        )
    if low <= 0 and (study.transform == "log" or study.metric == "rmse_log"):
        raise InputError(f"A logarithm needs a target above 0, but '{name}' goes down to {low:g}.")
    if study.grades and not any(low < cut <= high for cut in study.grades):
        raise InputError(
            f"--grades {listing(study.grades)} puts every row in one grade: '{name}' runs from "
            f"{low:g} to {high:g}."
        )


def _test_rows(study: Study, rows: Rows, named: Named, columns: list[str], kinds: Kinds) -> Rows:
    lines = study.recipes if study.test_recipes is None else study.test_recipes
    test = usable(read_rows(study, study.test, lines, kinds, rows), named)
    if absent := [name for name in columns if name not in test.frame]:
        raise InputError(f"--test lacks the column {listing(absent)}.")
    if study.metric == "rmse_log" and (low := test.frame[named.target].min()) <= 0:
        raise InputError(
            f"--metric rmse_log needs a target above 0, but in --test '{named.target}' goes down "
            f"to {low:g}."
        )
    if named.group is None or kinds[named.group] != "category":
        return test
    # Excel may have saved lot 007 as 7 in one of the two files.
    frame = respelled(test.frame, {named.group: tuple(rows.frame[named.group].dropna().unique())})
    return replace(test, table=replace(test.table, frame=frame))


def _unused_lines(sources: list[Rows], shares_lines: bool) -> list[Finding]:
    """Where the table and the test rows share one file of lines, each uses a part of it."""
    ids = pd.Series([id_ for source in sources for id_ in source.without_row], dtype="str")
    unused = ids[ids.duplicated()] if shares_lines and len(sources) > 1 else ids
    return notes.without_row(unused.tolist(), sum(len(source.frame) for source in sources))


def _stacked(parts: list[Inputs]) -> Inputs:
    values = [part.values for part in parts]
    if len(parts) == 1:
        return parts[0]
    is_dense = isinstance(values[0], np.ndarray)
    return replace(parts[0], values=np.vstack(values) if is_dense else sparse.vstack(values, "csr"))


def _dataset(named: Named, frame: pd.DataFrame, inputs: Inputs) -> Dataset:
    # A view would keep the reader's whole block of numbers alive.
    target = frame[named.target].to_numpy().copy()
    groups: Ints | None = None
    if named.group is not None:
        codes = pd.factorize(frame[named.group])[0]
        # A row with no group is a group of its own.
        groups = np.where(codes < 0, codes.max() + 1 + frame.index, codes)
    order: Floats | None = None
    if named.time is not None:
        stamps = frame[named.time]
        order = days(stamps) if stamps.dtype.kind == "M" else stamps.to_numpy().copy()
    weight = None if named.weight is None else frame[named.weight].to_numpy().copy()
    return Dataset.of(inputs, target, weight, named.rule, groups, order)
