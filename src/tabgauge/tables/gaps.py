"""Round values that instruments write in place of a reading, such as -200 or -9999."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd

from tabgauge.core.findings import Finding
from tabgauge.tables.cells import cell_text
from tabgauge.tables.notes import finding
from tabgauge.tables.numbers import parse_numbers

# Positive round values such as 1000 are common settings, so only nines and full scale count.
_CODE = re.compile(r"-[1-9]00+|-99+(\.9+)?|999+(\.9+)?|-3276[78]|32767|65535")
# No quantity happens to be this, so one column is evidence enough.
_UNMISTAKABLE = re.compile(r"-999+(\.9+)?")
_MOST_CODES = 3

Columns = Mapping[str, np.ndarray]


def blank_found_codes(columns: Columns) -> tuple[list[str], set[str], list[Finding]]:
    """Turn codes into gaps in place. Gives the codes, the columns that they spare, and findings."""
    codes: list[str] = []
    spared: set[str] = set()
    findings = []
    # One code can hide another, as -9999 does -999.
    for _ in range(_MOST_CODES):
        outliers = {code: names for code, names in _outliers(columns).items() if code not in codes}
        sure = [c for c, names in outliers.items() if len(names) > 1 or _UNMISTAKABLE.fullmatch(c)]
        if not sure:
            break
        for code in sure:
            real = {name for name, values in columns.items() if _plausible(float(code), values)}
            findings += blank_codes({n: v for n, v in columns.items() if n not in real}, [code])
            spared |= real
        codes += sure
    findings += [
        finding("possible-missing-code", names, codes=code)
        for code, names in outliers.items()
        if code not in codes and (columns[names[0]] == float(code)).sum() > 1
    ]
    return codes, spared, findings


def blank_codes(columns: Columns, codes: Sequence[str]) -> list[Finding]:
    """Turn the given codes into gaps in place."""
    findings = []
    for code, number in zip(codes, code_numbers(tuple(codes)), strict=True):
        counts = {}
        for name, values in columns.items():
            if (cells := values == number).any():
                values[cells] = np.nan
                counts[name] = int(cells.sum())
        if counts:
            total = sum(counts.values())
            findings.append(finding("missing-code", list(counts), codes=code, count=total))
    return findings


@cache
def code_numbers(codes: tuple[str, ...]) -> tuple[float, ...]:
    return tuple(parse_numbers(pd.Series(codes, dtype=object))) if codes else ()


def _outliers(columns: Columns) -> dict[str, list[str]]:
    """For each round value, the columns in which it lies further out than the rest is wide."""
    found = defaultdict(list)
    for name, values in columns.items():
        for end in (np.fmin.reduce(values), np.fmax.reduce(values)):
            code = cell_text(end)
            if code is None or not _CODE.fullmatch(code):
                continue
            rest = _rest(values, end)
            if len(np.unique(rest[:10_000])) < 3:
                continue
            low, high = np.quantile(rest, [0.05, 0.95])
            distance = np.abs(rest - end).min()
            lone_negative = end < 0 <= rest.min() and distance > (high - low) / 4
            if lone_negative or distance > max(2 * (high - low), abs(end) / 4):
                found[code].append(name)
    return found


def _rest(values: np.ndarray, code: float) -> np.ndarray:
    """The values other than the code and the unmistakable codes."""
    return np.asarray(values[~np.isnan(values) & ~np.isin(values, [code, -999, -9999, -99999])])


def _plausible(code: float, values: np.ndarray) -> bool:
    """Whether a column could really hold this value."""
    rest = _rest(values, code)
    if not len(rest) or code < 0 <= rest.min():
        return False
    margin = (rest.max() / 2 - rest.min() / 2) / 2
    return bool(rest.min() - margin <= code <= rest.max() + margin)
