"""From a study's tables to the data sets that are learned from. Nothing here fits a model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tabgauge.analysis.gaps import category_codes
from tabgauge.analysis.suspects import stand_ins
from tabgauge.core.dataset import Dataset
from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding, listing
from tabgauge.core.inputs import Floats, Inputs, Ints
from tabgauge.core.schema import Schema, days, kind_of
from tabgauge.core.splitting import Fold
from tabgauge.steps.screening import varied_columns
from tabgauge.study.copies import FEWEST_GROUPS, copy_groups, row_hashes
from tabgauge.study.families import BLANK, families_of, route_families
from tabgauge.study.options import Study
from tabgauge.study.roles import Named, Role, assign_roles
from tabgauge.study.rows import Rows, read_ingredients, read_rows, usable
from tabgauge.tables import Kinds, Reading, respelled, unified
from tabgauge.tables.recipes import Ingredients, notes

WHOLE = "all"
FEWEST_ROWS = 10
FOLDS = 5
# Above this, one holdout scores precisely enough.
MOST_ROWS_FOR_FOLDS = 20_000


@dataclass(frozen=True, eq=False)
class Share:
    """The rows of one product family, or all of them."""

    data: Dataset
    own_test: Fold | None
    """The user's split, if there is one."""
    stand_ins: dict[str, float]

    @property
    def train(self) -> Dataset:
        return self.data if self.own_test is None else self.data.take(self.own_test.train)

    def folds(self, study: Study) -> list[Fold]:
        if self.own_test is not None:
            return [self.own_test]
        count = study.folds or (FOLDS if len(self.data) <= MOST_ROWS_FOR_FOLDS else 1)
        folds = self.data.folds(count, study.seed)
        if self.data.rule == "shuffle":
            return folds
        # Training rows of a single time, such as the first year, leave no inner fold.
        folds = [fold for fold in folds if np.ptp(self.data.order[fold.train]) > 0]
        if not folds:
            raise InputError(
                "Folds in time order need rows from at least 3 different times, in every family. "
                "Choose another --time, or leave it out and use --split shuffle."
            )
        return folds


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
    rows = replace(rows, table=unified(rows.table))
    named = Named.of(study, rows.frame)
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
        if len(set(routes.values())) < len(routes) and named.by not in columns:
            # Within a merged family, the original value is worth knowing.
            columns.append(named.by)
    ingredients = read_ingredients(study, rows)
    # A code that is only listed gets an empty column, so that a new recipe can bring it.
    codes = [*(rows.amounts.names if rows.amounts else ()), *dict(ingredients or ())]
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
        name: _share(study, name, data, (family == name).to_numpy(), is_test)
        for name in sorted(family.unique())
    }
    labelling = ("identifier", "group", "time", "by", "batch")
    return Prepared(
        rows.table.name,
        rows.table.settled,
        named,
        roles,
        kinds,
        rows.frame.isna().sum().to_dict(),
        _spans(rows.frame),
        schema,
        inputs,
        frame.filter([name for name, role in roles.items() if role in labelling]),
        np.concatenate([source.table.lines for source in sources]),
        rows.recipe_id,
        routes,
        shares,
        (
            *findings,
            *_copy_findings(list(shares.values()), named),
            *_group_findings(data, is_test, named),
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
    return test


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


def _share(study: Study, name: str, data: Dataset, own: np.ndarray, is_test: np.ndarray) -> Share:
    at = np.flatnonzero(own)
    at = at[np.argsort(data.order[at], kind="stable")]
    if not np.array_equal(at, data.rows):
        data = data.take(at)
    data = replace(data, groups=_groups(data, is_test[at], study.folds or FOLDS))
    if name != WHOLE:
        varied = varied_columns(data.inputs.take(np.flatnonzero(~is_test[at])), 1.0)
        # An ingredient stays even if its amount never varies, or recipes would not total 100.
        kept = {*varied, *data.inputs.of_kind("amount")} or set(data.inputs.names[:1])
        data = data.select([column for column in data.inputs.names if column in kept])
    own_test = None
    if study.test is not None:
        own_test = Fold(np.flatnonzero(~is_test[at]), np.flatnonzero(is_test[at]))
        if len(own_test.test) < 2:
            raise InputError(f"--test needs at least 2 rows with a target in part '{name}'.")
    share = Share(data, own_test, {})
    if own_test is None and len(np.unique(data.groups)) < FEWEST_GROUPS:
        where = "" if name == WHOLE else f" in family {name}"
        raise InputError(
            f"Folds need at least {FEWEST_GROUPS} groups of rows{where}. Choose another --group."
        )
    return replace(share, stand_ins=stand_ins(share.train))


def _groups(data: Dataset, is_test: np.ndarray, folds: int) -> Ints:
    """The user's test rows have no say in which training rows stay together."""
    if not is_test.any():
        return copy_groups(data, folds)
    groups = np.empty(len(data), dtype=np.int64)
    for side, first in ((~is_test, 0), (is_test, len(data))):
        groups[side] = first + copy_groups(data.take(np.flatnonzero(side)), folds)
    return groups


def _group_findings(data: Dataset, is_test: np.ndarray, named: Named) -> list[Finding]:
    if named.group is None:
        return []
    count = int(np.isin(data.groups[is_test], data.groups[~is_test]).sum())
    finding = Finding(
        code="test-overlap",
        columns=(named.group,),
        level="warning",
        message=f"{count:,} of the test rows share their '{named.group}' with a training row, so "
        "the score may flatter the model.",
        korean=f"시험 행 {count:,}개의 '{named.group}' 값이 학습 행과 같아서 점수가 실제보다 좋을 수 "
        "있습니다.",
    )
    return [finding] if count else []


def _seen_in_training(share: Share) -> int:
    assert share.own_test is not None
    hashes = row_hashes(share.data.inputs)
    return int(np.isin(hashes[share.own_test.test], hashes[share.own_test.train]).sum())


def _recurring(data: Dataset) -> int:
    """The rows whose inputs also occur in another group."""
    spread = pd.Series(data.groups).groupby(row_hashes(data.inputs)).transform("nunique")
    return int((spread > 1).sum())


def _copy_findings(shares: list[Share], named: Named) -> list[Finding]:
    if shares[0].own_test is not None:
        count = sum(map(_seen_in_training, shares))
        finding = Finding(
            code="test-overlap",
            level="warning",
            message=f"{count:,} of the test rows have the same inputs as a training row, so the "
            "score may flatter the model.",
            korean=f"시험 행 {count:,}개의 입력이 학습 행과 같아서 점수가 실제보다 좋을 수 있습니다.",
        )
    elif named.group is not None:
        count = 0 if named.rule == "time" else sum(_recurring(share.data) for share in shares)
        finding = Finding(
            code="copies",
            columns=(named.group,),
            message=f"{count:,} of the rows have inputs that recur under too many values of "
            f"'{named.group}' to stay in one fold. Their score is that of a new '{named.group}' "
            "at known inputs.",
            korean=f"{count:,}개 행은 같은 입력이 여러 '{named.group}' 값에 걸쳐 있어 한 폴드에 모을 수 "
            f"없었습니다. 이 행들의 점수는 이미 본 입력을 새 '{named.group}'에서 예측한 결과입니다.",
        )
    else:
        count = sum(len(share.data) - len(np.unique(share.data.groups)) for share in shares)
        finding = Finding(
            code="copies",
            message=f"{count:,} of the rows repeat another row's inputs or recipe. Copies were never "
            "split between training and scoring.",
            korean=f"{count:,}개 행이 다른 행과 입력(또는 배합)이 같습니다. 같은 행은 학습과 평가에 "
            "나뉘지 않도록 했습니다.",
        )
    return [finding] if count else []
