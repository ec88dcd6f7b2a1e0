"""One category typed in several ways: north, North, NORTH. and ｎｏｒｔｈ."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

import pandas as pd

from tabgauge.tables.names import folded, quoted
from tabgauge.tables.notes import finding
from tabgauge.tables.table import Table

# Slips are rare. Where they would fill more of a column, the case means something, as in Aa and aa.
MOST_SLIPS = 0.1
LEAST_LEAD = 3
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?")
_CLOCK = re.compile(r"0?([0-9]{1,2}:[0-5][0-9])(:00)?")


def unified(table: Table, unquoted: Collection[str] = ()) -> Table:
    """The training table with rare spellings of a category replaced by its usual one."""
    frame, merged, kept = table.frame.copy(deep=False), {}, {}
    for name in frame.columns[[dtype.kind not in "fM" for dtype in frame.dtypes]]:
        counts = frame[name].value_counts()
        if not (counts > 1).any():
            continue
        usual = {rare: alike[0] for alike in _alike(counts.index).values() for rare in alike[1:]}
        if not usual:
            continue
        slips, meant = counts[list(usual)].to_numpy(), counts[list(usual.values())].to_numpy()
        if slips.sum() <= MOST_SLIPS * counts.sum() and (meant >= LEAST_LEAD * slips).all():
            frame[name], merged[name] = frame[name].replace(usual), usual
        else:
            kept[name] = usual
    findings = [
        finding(code, list(columns), pairs=_pairs(columns, unquoted))
        for code, columns in (("spellings-merged", merged), ("similar-categories", kept))
        if columns
    ]
    return replace(table, frame=frame, findings=(*table.findings, *findings))


def respelled(frame: pd.DataFrame, levels: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """New rows, with each unknown category that fits exactly one known one spelled as that."""
    present = [name for name in levels if name in frame]
    if not present:
        return frame
    for name, values in zip(present, _distinct(frame, present), strict=True):
        if unknown := [v for v in set(values).difference(levels[name]) if isinstance(v, str)]:
            known = _alike(levels[name])
            fitting = {value: known.get(_key(value), ()) for value in unknown}
            usual = {value: alike[0] for value, alike in fitting.items() if len(alike) == 1}
            if usual := _restored(unknown, levels[name]) | usual:
                frame = frame.copy(deep=False)
                frame[name] = frame[name].replace(usual)
    return frame


def level_of(value: object, levels: Sequence[str]) -> str:
    """The category that is meant, in any spelling that a file may use, or an empty string."""
    text = respelled(pd.DataFrame({"": [str(value)]}), {"": levels}).iloc[0, 0]
    by_key = {folded(level): level for level in levels} | {level: level for level in levels}
    return by_key.get(text, by_key.get(folded(text), ""))


def _restored(unknown: Sequence[str], levels: Sequence[str]) -> dict[str, str]:
    """The known codes that a spreadsheet has rewritten, as it does 007 to 7."""
    known = {_cell_value(level): level for level in levels}
    # Where training has both 007 and 7, the digits count.
    if len(known) < len(levels):
        return {}
    return {value: known[key] for value in unknown if (key := _cell_value(value)) in known}


def _cell_value(text: str) -> Decimal | str:
    text = {"True": "1", "False": "0"}.get(text, text)
    if clock := _CLOCK.fullmatch(text):
        return clock[1]
    return Decimal(text) if _NUMBER.fullmatch(text) else text


def _distinct(frame: pd.DataFrame, names: list[str]) -> Iterable[Iterable[object]]:
    # For one row, asking pandas column by column would take longer than the model does.
    if len(frame) == 1:
        return frame.to_numpy(object).T[[frame.columns.get_loc(name) for name in names]]
    return (frame[name].array.unique() for name in names)


def _alike(values: Iterable[str]) -> dict[str, list[str]]:
    alike = defaultdict(list)
    for value in values:
        alike[_key(value)].append(value)
    return alike


def _key(value: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", value).split())
    # In a code or a formula every sign counts: c1ccccc1 is benzene, and C1CCCCC1 is not.
    return value if any(map(str.isdigit, text)) else text.casefold().removesuffix(".")


def _pairs(columns: dict[str, dict[str, str]], unquoted: Collection[str]) -> str:
    pairs = [pair for name in columns if name not in unquoted for pair in columns[name].items()]
    return "; ".join(map(quoted, pairs[:3])) + ("; ..." if len(pairs) > 3 else "") or "..."
