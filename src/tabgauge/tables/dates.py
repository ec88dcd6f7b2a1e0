"""Dates and times of day. Patterns only cut a cell into its parts; pandas reads the parts."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabgauge.tables.cells import matching

STAMP = np.dtype("datetime64[us]")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR = r"(?:[0-9]{4}|[0-9]{2})"
_DAY = (
    r"[0-9]{4} ?[-/.년] ?[0-9]{1,2} ?[-/.월] ?[0-9]{1,2}[.일]?"
    r"|[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{4}"
    r"|[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2}|[0-9]{2}\.[0-9]{2}\.[0-9]{2}"
    rf"|[0-9]{{1,2}}(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}[-/, ]*{_YEAR}"
    rf"|{_MONTH}[-/ ][0-9]{{1,2}}(?:st|nd|rd|th)?[-/, ]+{_YEAR}"
    rf"|[0-9]{{4}}[-/ ]{_MONTH}[-/ ][0-9]{{1,2}}|{_MONTH}[- ][0-9]{{4}}"
    r"|(?:19|20)[0-9]{2}(?:[-/][01][0-9]|년 ?[0-9]{1,2}월)"
)
CLOCK = (
    r"(?:오[전후] ?)?[0-9]{1,2}(?::[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?|\.[0-9]{2}\.[0-9]{2}"
    r"|시(?: ?[0-9]{1,2}분)?(?: ?[0-9]{1,2}초)?)(?: ?(?:[AaPp]\.?[Mm]\.?|오[전후]))?"
)
DATE = (
    rf"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{_DAY})"
    r"(?: ?\(.\)| .요일)?"
    rf"(?:(?:,? +|[T:_])(?P<clock>{CLOCK})"
    r" ?(?P<zone>Z|(?:UTC|GMT)?(?:[+-][0-9]{2}(?::?[0-9]{2})?)?))?"
)
_FORMATS = {"dmy": "%d-%m-%{}", "mdy": "%m-%d-%{}", "ymd": "%{}-%m-%d"}
_DAY_NAME = re.compile(r"(?<![a-z])date|Date|DATE|(?i:timestamp)|일자|날짜|일시|월일")
_DATE_NAME = re.compile(rf"{_DAY_NAME.pattern}|(?i:date|time|ymd|(?:^|_)(?:dt|day)$)|일$")


@dataclass(frozen=True, eq=False)
class Dates:
    """A column's stamps under each order of day, month and year."""

    readings: dict[str, np.ndarray]

    def best_orders(self) -> list[str]:
        """The orders under which the most cells are dates."""
        counts = {order: (~np.isnat(stamps)).sum() for order, stamps in self.readings.items()}
        return [order for order, count in counts.items() if count == max(counts.values())]

    def agree(self, orders: list[str]) -> bool:
        first, *others = (self.readings[order].view("i8") for order in orders)
        return all(np.array_equal(first, other) for other in others)

    def sort_alike(self, orders: list[str]) -> bool:
        first, *others = (
            np.unique(self.readings[order].view("i8"), return_inverse=True)[1] for order in orders
        )
        return all(np.array_equal(first, other) for other in others)


def certain(stamps: np.ndarray) -> Dates:
    return Dates(dict.fromkeys(_FORMATS, stamps.astype(STAMP)))


def scan_dates(text: pa.Array) -> Dates:
    """A stamp with a time zone is moved to UTC."""
    try:
        text[:20].cast(pa.timestamp("us"))
        return certain(text.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        parts = pc.extract_regex(pc.replace_substring_regex(text, r"\p{Zs}+", " "), f"^{DATE}$")
    day, clock, zone = (part.fill_null("") for part in parts.flatten())
    shift = times_of_day(clock) - _offsets(zone)
    shift[pc.equal(clock, "").to_numpy(zero_copy_only=False)] = 0
    which, distinct = pd.factorize(day.to_pandas())
    return Dates({order: _days(distinct, order)[which] + shift for order in _FORMATS})


def _days(days: pd.Index, order: str) -> np.ndarray:
    named = days.str.contains("[A-Za-z]")
    digits = days.str.replace("[^0-9]+", "-", regex=True).str.strip("-")
    # A day that starts with its year needs no order, and one that ends with it is not ymd.
    stamps = np.full(len(days), "NaT", STAMP)
    for layout in ("%Y-%m-%d", "%Y-%m", _FORMATS[order].format("Y"), _FORMATS[order].format("y")):
        open_ = np.isnat(stamps) & ~named
        stamps[open_] = pd.to_datetime(digits[open_], format=layout, errors="coerce").to_numpy()
    if named.any():
        stamps[named] = pd.to_datetime(days[named], format="mixed", errors="coerce").to_numpy()
    return stamps


def times_of_day(text: pa.Array) -> np.ndarray:
    """Each cell as the time since midnight, or NaT."""
    which, distinct = pd.factorize(pc.if_else(matching(text, CLOCK), text, "").to_pandas())
    fields = distinct.str.extract(r"(\d+)\D*(\d+)?\D*(\d+(?:[.,]\d+)?)?")
    hours, minutes, seconds = (
        fields[i].astype("str").str.replace(",", ".").astype(float).to_numpy() for i in range(3)
    )
    morning = distinct.str.contains("오전|[Aa]")
    afternoon = distinct.str.contains("오후|[Pp]")
    hours = np.where(morning | afternoon, hours % 12 + 12 * afternoon, hours)
    total = hours * 3600 + np.nan_to_num(minutes) * 60 + np.nan_to_num(seconds)
    total[(total > 86_400) | (minutes > 59) | (seconds >= 61)] = np.nan
    return np.rint(total * 1e6).astype("timedelta64[us]")[which]


def _offsets(zones: pa.Array) -> np.ndarray:
    which, distinct = pd.factorize(zones.to_pandas())
    found = (re.search(r"([+-])(\d\d):?(\d\d)?", zone) for zone in distinct)
    minutes = [int(f"{z[1]}1") * (int(z[2]) * 60 + int(z[3] or 0)) if z else 0 for z in found]
    return np.array(minutes, "timedelta64[m]")[which]


def dates_from_numbers(values: np.ndarray) -> np.ndarray:
    """Dates written as 20240131 or 20240131093000, or left as a spreadsheet's day count."""
    stamps = np.full(len(values), "NaT", STAMP)
    for length, layout in ((8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
        fits = (values >= 19 * 10 ** (length - 2)) & (values < 22 * 10 ** (length - 2))
        if fits.any():
            digits = values[fits].astype("i8").astype(str)
            stamps[fits] = pd.to_datetime(digits, format=layout, errors="coerce").to_numpy()
    counts = (values > 20_000) & (values < 80_000)
    seconds = np.rint(values[counts] * 86_400).astype("timedelta64[s]")
    stamps[counts] = np.datetime64("1899-12-30") + seconds
    return stamps


def are_numbered_dates(name: str, values: np.ndarray) -> bool:
    """Whether numbers are dates (20240131, 45322). Lot numbers look alike, so the name must fit."""
    if not _DATE_NAME.search(name):
        return False
    filled = values[~np.isnan(values)]
    if not len(filled):
        return False
    if _DAY_NAME.search(name) and filled.min() > 32_000 and filled.max() < 60_000:
        return True
    if filled.min() < 19_000_000 or (filled != np.floor(filled)).any():
        return False
    return not np.isnat(dates_from_numbers(filled)).any()
