"""What each column is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from tabgauge.analysis.designs import MOST_LEVELS, MOST_STEPS, is_crossed, is_factor
from tabgauge.analysis.suspects import FEWEST_ROWS, is_computed_from, is_identifier
from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding, listing
from tabgauge.core.splitting import Rule
from tabgauge.study.options import Study
from tabgauge.tables import expand_columns, resolve_column
from tabgauge.tables.dates import are_numbered_dates

Role = Literal[
    "target", "input", "identifier", "group", "time", "by", "weight", "batch",
    "dropped", "constant", "from target",
]  # fmt: skip

# Fewer distinct dates than this cannot order both outer and inner folds.
FEWEST_STAMPS = 6
FAMILIES_CHECKED = 3


@dataclass(frozen=True)
class Named:
    """The columns that options name, spelled as the table spells them."""

    target: str
    group: str | None
    time: str | None
    by: str | None
    weight: str | None
    batch: str | None
    merges: tuple[str, ...]
    rule: Rule
    kept: frozenset[str]
    dropped: frozenset[str]
    """Those that --drop names and --keep does not."""
    offered: frozenset[str]
    """Those that --features and --drop leave."""

    @classmethod
    def of(
        cls, study: Study, frame: pd.DataFrame, codes: Sequence[str], per_line: Sequence[str]
    ) -> "Named":
        """Beside the frame's columns, the user's table may have had `codes` and `per_line`."""
        columns = list(frame.columns)

        def find(name: str | None, option: str) -> str | None:
            return None if name is None else resolve_column(name, columns, option)

        target = resolve_column(study.target, columns, "--target")
        by = [part for item in study.by for part in _by_items(item, columns)]
        drop = _to_drop(study, [*columns, *per_line], codes)
        kept = frozenset(expand_columns(study.keep, columns, "--keep"))
        chosen = expand_columns(study.features, [*columns, *codes], "--features") or columns
        time = find(study.time, "--time") or _timestamp(study, frame, target, drop)
        if time is not None and frame[time].dtype.kind not in "fM":
            raise InputError(
                f"--time needs dates or numbers, but '{time}' holds text such as "
                f"'{frame[time].dropna().iloc[0]}'. To keep its values together, use --group."
            )
        named = cls(
            target,
            find(study.group, "--group"),
            time,
            find(by[0] if by else None, "--by"),
            find(study.weight, "--weight"),
            find(study.batch, "--batch"),
            tuple(filter(None, by[1:])),
            ("time" if time else "shuffle") if study.split == "auto" else study.split,
            kept,
            drop - kept,
            frozenset(chosen) - drop,
        )
        for role in ("group", "time", "by", "weight"):
            if getattr(named, role) == target:
                raise InputError(f"'{target}' is the target, so it cannot also be --{role}.")
        return named


def assign_roles(
    study: Study, named: Named, frame: pd.DataFrame, recipe_id: str | None
) -> tuple[dict[str, Role], list[Finding]]:
    """`frame` holds the rows that are trained on."""
    columns, offered = list(frame.columns), named.offered
    duties: dict[str | None, Role] = {
        recipe_id: "identifier",
        named.batch: "batch",
        named.weight: "weight",
        named.group: "group",
        named.time: "time",
        named.by: "by",
    }
    target = frame[named.target].to_numpy()

    # Each family may have grade limits of its own, which the table as a whole does not follow.
    families = [] if named.by is None else frame.groupby(named.by).indices.values()
    largest = sorted(families, key=len, reverse=True)[:FAMILIES_CHECKED]

    def is_derived(column: pd.Series) -> bool:
        return is_computed_from(column, target) or any(
            is_computed_from(column.iloc[at], target[at])
            for at in largest
            if len(at) >= FEWEST_ROWS
        )

    def role_of(name: str, column: pd.Series) -> Role:
        if name == named.target:
            return "target"
        if name in named.kept:
            return "input"
        if name in duties:
            return duties[name]
        if name not in named.dropped and is_identifier(column):
            return "identifier"
        if name not in offered:
            return "dropped"
        if column.nunique(dropna=False) < 2:
            return "constant"
        return "from target" if column.dtype.kind != "M" and is_derived(column) else "input"

    roles = {name: role_of(name, column) for name, column in frame.items()}
    if suspects := [name for name in columns if roles[name] == "from target"]:
        # The strongest factor of a designed experiment sorts the target just as a grade does.
        factors = [frame[n] for n in columns if roles[n] == "input" and is_factor(frame[n])]
        if not is_crossed(frame[named.target], factors):
            roles |= {name: "input" for name in suspects if is_crossed(frame[name], factors)}

    def having(role: Role) -> tuple[str, ...]:
        return tuple(n for n in columns if roles[n] == role and n in offered and n != recipe_id)

    findings = _findings(having("identifier"), having("from target"), having("constant"))
    doses = [
        name for name in having("identifier") if _may_be_dose(frame[name], frame[named.target])
    ]
    findings += map(_dose_finding, doses)
    findings += [
        _split_finding(name, role)
        for name, role in roles.items()
        if role in ("by", "group") and _is_grade(frame[name], frame[named.target])
    ]
    if study.split == "auto" and named.time is None:
        numbered = [name for name in columns if roles[name] == "input" and _may_date(frame[name])]
        findings += map(_dates_finding, numbered[:1])
    return roles, findings


def date_columns(frame: pd.DataFrame) -> list[str]:
    """Those that could order the rows."""
    dates = [name for name, dtype in frame.dtypes.items() if dtype.kind == "M"]
    return [name for name in dates if frame[name].nunique() >= FEWEST_STAMPS]


def _may_date(column: pd.Series) -> bool:
    """Whether sorted numbers would be read as dates, if only the column's name said so."""
    if column.dtype.kind != "f" or not column.is_monotonic_increasing:
        return False
    return column.nunique() >= FEWEST_STAMPS and are_numbered_dates("date", column.to_numpy())


def _may_be_dose(column: pd.Series, target: pd.Series) -> bool:
    """Whole-number steps of a setting look just like a running number."""
    if column.dtype.kind != "f" or len(column) > MOST_STEPS:
        return False
    return bool(abs(column.rank().corr(target.rank())) > max(0.6, 2.6 / len(column) ** 0.5))


def _is_grade(column: pd.Series, target: pd.Series) -> bool:
    """Lots with one measurement each sort the target too, but they were not cut from it."""
    has_ranges = column.nunique() <= MOST_LEVELS and target.groupby(column).nunique().max() > 1
    return has_ranges and is_computed_from(column, target.to_numpy())


def _split_finding(name: str, option: str) -> Finding:
    effect, effect_korean = (
        ("each model is told the range of its answer", "각 모델이 정답의 범위를 미리 알게 되므로")
        if option == "by"
        else (
            "whole ranges of the target are held out",
            "목표값의 한 구간이 통째로 학습에서 빠지므로",
        )
    )
    return Finding(
        code="split-by-target",
        columns=(name,),
        level="warning",
        message=f"--{option} '{name}' looks like a grade of the target, so {effect} and the score "
        f"will not hold on new rows. Unless it is known before the target is, leave out --{option}.",
        korean=f"--{option}에 지정한 '{name}' 열은 목표값의 등급으로 보입니다. {effect_korean} 새 행에서는 "
        f"이 점수가 나오지 않습니다. 목표값보다 먼저 알 수 있는 값이 아니라면 --{option} 옵션을 빼세요.",
    )


def _dose_finding(name: str) -> Finding:
    return Finding(
        code="possible-setting",
        columns=(name,),
        level="warning",
        message=f"'{name}' was left out as a running number, but the target follows it. If it is a "
        "setting, such as a dose or a temperature, name it in --keep.",
        korean=f"'{name}' 열은 순번으로 보여 제외했지만 목표값이 이 열을 따라 변합니다. 투입량이나 온도 "
        "같은 설정값이라면 --keep으로 지정하세요.",
    )


def _dates_finding(name: str) -> Finding:
    return Finding(
        code="possible-dates",
        columns=(name,),
        level="warning",
        message=f"'{name}' rises from row to row, and its numbers could be dates as a spreadsheet "
        "stores them. If they are, name it in --time, so that later rows are held out.",
        korean=f"'{name}' 열은 행마다 증가하며 스프레드시트의 날짜 값일 수 있습니다. 날짜라면 "
        "--time으로 지정해 나중 행으로 평가하세요.",
    )


def _by_items(item: str, columns: list[str]) -> list[str]:
    return [item] if item in columns else [part.strip() for part in item.split(",")]


def _to_drop(study: Study, columns: list[str], codes: Sequence[str]) -> frozenset[str]:
    try:
        return frozenset(expand_columns(study.drop, columns, "--drop"))
    except InputError:
        if ingredients := expand_columns(study.drop, codes, None):
            raise InputError(
                f"--drop cannot leave out an ingredient ({listing(ingredients)}), because a "
                "recipe's amounts must make up the whole."
            ) from None
        raise


def _timestamp(study: Study, frame: pd.DataFrame, target: str, drop: frozenset[str]) -> str | None:
    if study.split not in ("auto", "time"):
        return None
    # Rows with no time are left out, so a date that few rows have, as of a repair, is an input.
    has_target = frame[target].notna()
    dates = [name for name in date_columns(frame) if name != target]
    dates = [name for name in dates if 2 * frame[name][has_target].count() >= has_target.sum()]
    # Leaving the only timestamp out of the inputs does not make the rows independent.
    dates = [name for name in dates if name not in drop] or dates
    if len(dates) > 1:
        raise InputError(
            f"The table has several date columns ({listing(dates)}). Name the one that orders the "
            "rows with --time, or use --split shuffle if their order does not matter."
        )
    return dates[0] if dates else None


def _findings(
    identifiers: tuple[str, ...], derived: tuple[str, ...], constant: tuple[str, ...]
) -> list[Finding]:
    findings = [
        Finding(
            code="identifier",
            columns=identifiers,
            message=f"Not used, because it only names or counts the rows: {listing(identifiers)}. "
            "If it is a real input, name it in --keep.",
            korean=f"행의 이름이나 순번이어서 사용하지 않은 열: {listing(identifiers)}. "
            "실제 입력이라면 --keep으로 지정하세요.",
        ),
        Finding(
            code="computed-from-target",
            columns=derived,
            level="warning",
            message=f"Left out, because it looks computed from the target: {listing(derived)}. "
            "If it is known before the target is, name it in --keep.",
            korean=f"목표값에서 계산된 것으로 보여 제외한 열: {listing(derived)}. "
            "목표값보다 먼저 알 수 있는 값이라면 --keep으로 지정하세요.",
        ),
        Finding(
            code="constant-column",
            columns=constant,
            message=f"Not used, because it is empty or never varies: {listing(constant)}.",
            korean=f"비어 있거나 값이 변하지 않아 사용하지 않은 열: {listing(constant)}.",
        ),
    ]
    return [finding for finding in findings if finding.columns]
