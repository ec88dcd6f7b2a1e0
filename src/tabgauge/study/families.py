"""Which product families get a model of their own."""

import difflib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding, listing
from tabgauge.core.inputs import Floats
from tabgauge.tables import respelled

FEWEST_ROWS = 25
MOST_FAMILIES = 50
BLANK = "(blank)"


def route_families(
    values: pd.Series, merges: Sequence[str], filled: pd.DataFrame, target: Floats
) -> tuple[dict[str, str], list[Finding]]:
    """The part that each value of the --by column goes to. `filled` marks the inputs' non-gaps."""
    column, values = str(values.name), values.fillna(BLANK)
    routes = {value: value for value in sorted(values.unique())}
    for merge in merges:
        routes |= _merged(merge, list(routes), column)
    families = values.map(routes).to_numpy()
    sizes = pd.Series(target).groupby(families).agg(["size", "nunique", "mean"])
    is_able = (sizes["size"] >= FEWEST_ROWS) & (sizes["nunique"] > 1)
    if not is_able.any() or is_able.sum() > MOST_FAMILIES:
        raise InputError(
            f"--by needs 1 to {MOST_FAMILIES} values with at least {FEWEST_ROWS} rows and a varying "
            f"target, but '{column}' has {is_able.sum()}. Merge values (AB=A+B), or leave --by out "
            "to use it as an input."
        )

    profile, findings = filled.groupby(families).mean(), []
    for family in sizes.index[~is_able]:
        unlike = (profile[is_able] - profile.loc[family]).abs().sum(axis=1).round()
        apart = (sizes["mean"][is_able] - sizes["mean"][family]).abs()
        host = unlike.index[np.lexsort((apart, unlike))[0]]
        routes = {value: host if part == family else part for value, part in routes.items()}
        findings.append(_joined_finding(column, family, host, int(sizes["size"][family])))
    return routes, findings


def families_of(values: pd.Series, routes: dict[str, str]) -> pd.Series:
    """Each value's part, or a gap if it has none. Spellings are matched as in any category."""
    if not values.dropna().isin(routes).all():
        values = respelled(values.to_frame("by"), {"by": tuple(routes)})["by"]
    return values.fillna(BLANK).map(routes)


def _merged(merge: str, values: list[str], column: str) -> dict[str, str]:
    name, _, members = (part.strip() for part in merge.partition("="))
    if not name or not members:
        raise InputError(
            f"After its column, --by takes merges such as TO=T_31+O_31, not '{merge}'."
        )
    routes = {member.strip(): name for member in members.split("+")}
    for member in routes.keys() - values:
        close = difflib.get_close_matches(member, values, 5, 0.0)
        raise InputError(f"'{column}' has no value '{member}'. The closest are: {listing(close)}.")
    return routes


def _joined_finding(column: str, family: str, host: str, rows: int) -> Finding:
    is_small = rows < FEWEST_ROWS
    why = f"only {rows} rows" if is_small else "a constant target"
    why_korean = f"행이 {rows}개뿐이어서" if is_small else "목표값이 일정해서"
    return Finding(
        code="family-joined",
        columns=(column,),
        part=host,
        message=f"Family {family} has {why}, so it shares the model of {host}, whose filled "
        "columns match it best.",
        korean=f"{family} 제품군은 {why_korean}, 채워진 열이 가장 비슷한 {host} 제품군의 모델을 "
        "함께 씁니다.",
    )
