"""Numbers as people write them: either decimal mark, grouped digits, bounds, signs and units."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabgauge.tables.cells import EXACT_INTEGERS, as_text, column_of, flags, matching

# What people and programs put where they have no value.
GAP_WORDS = (
    r"(?i:n\.?/?[ad]\.?|nan|nat|<na>|null|none|nil|missing|unknown|error|err|tbd|bdl|<lo[dq]|\\n"
    r"|[-–—.?*_/]+|[+-]?(?:inf|infinity|∞)|#[a-z/0_!?]+|#+|없음|결측|미측정|불검출|해당 ?없음)"
)
_BASE_UNIT = (
    r"(?:[kMGmμnc]?(?:m|g|l|L|s|Pa|N|J|W|Wh|V|A|Hz|Ω|mol|bar|S)|°[CFK]?|deg ?[CF]?|K|h|hrs?|min"
    r"|sec|days?|rpm|pp[mb]|psi|cP|cps|cSt|lbs?|ft|in|hp|mph|t|dB|NTU|phr)\^?[23]?"
)
UNIT = rf"(?:(?:wt|vol|mol)? ?%|‰|[$€£¥₩원]|USD|EUR|KRW|{_BASE_UNIT}(?:[/·.]{_BASE_UNIT})*)"

_PLAIN = r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
# 1,234 and 1.234 are each a thousand times larger under one decimal mark than under the other.
_TWO_READINGS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_DRESSED = re.compile(
    r"(?P<bound>[<>]=?|[≤≥])? ?(?P<open>\()?(?P<sign>[+-])? ?(?P<before>[$€£¥₩\\])? ?(?P<late>-)?"
    r"(?P<digits>[0-9.,](?:[0-9.,'’ ]*[0-9])?(?:[eE][+-]?[0-9]+)?)(?P<minus>-)?"
    rf"(?P<after> ?{UNIT})?(?(open)\))"
)
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?:(?:,[0-9]{2})+(?=,))?(?P<group>[.,'’ ])[0-9]{3}"
    r"(?:(?P=group)[0-9]{3})*)(?P<fraction>(?!(?P=group))[.,][0-9]+)?"
)
_DURATION = re.compile(r"([0-9]{1,6}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)")
# Normalising would turn 10³ into 103.
_SIGNS = str.maketrans({"−": "-", "–": "-"} | {c: f"^{n}" for n, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")})


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column of text read as numbers.

    `values` takes a lone mark as a decimal mark, `unsure` holds for each mark the cells where it
    could group thousands instead, and `marks` are the decimal marks that other cells prove.
    `remarks` gives the cells behind each finding.
    """

    values: np.ndarray
    unsure: dict[str, np.ndarray]
    marks: frozenset[str]
    remarks: dict[str, np.ndarray]
    unit: str = ""

    def under(self, decimal: str) -> np.ndarray:
        grouped = self.unsure.get("," if decimal == "." else ".")
        if grouped is None:
            return self.values
        return np.where(grouped, np.rint(self.values.clip(-1e3, 1e3) * 1000), self.values)


def parse_numbers(text: pd.Series, decimal: str | None = None) -> np.ndarray:
    """Each cell's number, or NaN. `decimal` settles cells such as 1,234 that fit both marks."""
    numbers = scan_numbers(as_text(column_of(text.tolist())))
    values = numbers.under(sole(numbers.marks) or decimal or ".")
    return np.where(np.isfinite(values), values, np.nan)


def sole(items: frozenset[str] | set[str]) -> str | None:
    return next(iter(items)) if len(items) == 1 else None


def plain_numbers(text: pa.Array, decimal: str = ".") -> np.ndarray | None:
    """The values, if every cell is a bare number with this decimal mark."""
    if decimal == ",":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    try:
        # A failing cast builds an error for each cell, so a few cells are tried first.
        text[:20].cast(pa.float64())
        return np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def holds_codes(text: pa.Array, values: np.ndarray) -> bool:
    """Whether a number would lose something of these cells: a leading zero or a last digit."""
    if (values != np.floor(values))[~np.isnan(values)].any():
        return False
    suspects = flags(pc.starts_with(text, "0")) | (np.abs(values) >= EXACT_INTEGERS)
    return bool(matching(text.filter(suspects).unique(), r"0[0-9]+|[+-]?[0-9]{16,}").any())


def scan_numbers(text: pa.Array) -> Numbers:
    remarks: dict[str, np.ndarray] = {}
    values, possible, unit = plain_numbers(text), ".", ""
    if values is None:
        text, remarks, unit = _undressed(text)
        values, possible = plain_numbers(pc.replace_substring(text, ",", ".")), ".,"
        assert values is not None
    unsure, marks = {}, set()
    for mark in possible:
        marked = flags(pc.match_substring(text, mark))
        if not marked.any():
            continue
        if (
            possible == "."
            and not matching(text.take(np.flatnonzero(marked)[:50]), _TWO_READINGS).all()
        ):
            marks.add(mark)
            continue
        doubtful = marked & matching(text, _TWO_READINGS)
        if doubtful.any():
            unsure[mark] = doubtful
        if (marked & ~doubtful).any():
            marks.add(mark)
    return Numbers(values, unsure, frozenset(marks), remarks, unit)


def _undressed(text: pa.Array) -> tuple[pa.Array, dict[str, np.ndarray], str]:
    """Each cell as a bare number, or null; which cells had more to them; and the usual unit."""
    odd = flags(text.is_valid()) & ~matching(text, _PLAIN)
    if not odd.any():
        return text, {}, ""
    distinct = text.filter(odd).dictionary_encode()
    bare, bounds, units = zip(*map(_undress, distinct.dictionary.to_pylist()), strict=True)
    which = distinct.indices.to_numpy()
    unit = np.array(units, object)[which]
    # 5 g and 5 kg are not the same number, so only the usual unit can be dropped.
    usual = next((name for name, _ in Counter(unit).most_common(2) if name), "")
    kept = (unit == "") | (unit == usual)
    remarks = {}
    for code, cells in {
        "bounds-in-numbers": np.array(bounds)[which] & kept,
        "durations" if usual == ":" else "units-in-numbers": kept & (unit != ""),
    }.items():
        remarks[code] = np.zeros(len(text), bool)
        remarks[code][odd] = cells
    replacements = pc.if_else(kept, pa.array(bare, text.type).take(which), None)
    return pc.replace_with_mask(text, odd, replacements), remarks, usual


def _undress(cell: str) -> tuple[str | None, bool, str]:
    """A cell's bare number, whether that is a bound, and its unit."""
    cell = unicodedata.normalize("NFKC", cell.translate(_SIGNS))
    if clock := _DURATION.fullmatch(cell):
        seconds = int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
        # A decimal point here would pass for evidence of the file's decimal mark.
        return f"{round(seconds * 1e6)}e-6", False, ":"
    parts = _DRESSED.fullmatch(cell)
    # A lone letter against the digits, as in 1A, makes a code more often than a measurement.
    if not parts or re.fullmatch("[A-Za-z]", parts["after"] or ""):
        return None, False, ""
    digits = parts["digits"]
    if not re.fullmatch(_PLAIN, digits):
        grouped = _GROUPED.fullmatch(digits)
        if not grouped:
            return None, False, ""
        # The fraction keeps what the grouping proves about the decimal mark.
        fraction = grouped["fraction"] or {",": ".0", ".": ",0"}.get(grouped["group"], "")
        digits = re.sub("[^0-9]", "", grouped["whole"]) + fraction
    negative = parts["sign"] == "-" or parts["late"] or parts["minus"] or parts["open"]
    unit = (parts["before"] or "") + (parts["after"] or "").strip()
    return ("-" if negative else "") + digits, bool(parts["bound"]), unit


def looks_numeric(cell: str) -> bool:
    return _undress(cell)[0] is not None
