"""The process settings that a proposal may have, such as a temperature or a mixer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabgauge.analysis.design.goals import Aim
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats, Ints, Kind
from tabgauge.core.schema import days
from tabgauge.tables import level_of
from tabgauge.tables.names import match_columns, quoted

DIGITS_OF_RANGE = 3
FEW_VALUES = 2
"""A number with no more values than this is a switch, with nothing in between."""


@dataclass(frozen=True)
class Setting:
    """The search holds a number; for a choice, that is a position among `choices`."""

    name: str
    kind: Kind
    low: float
    high: float
    decimals: int = 0
    choices: tuple[Any, ...] = ()

    @classmethod
    def among(cls, name: str, kind: Kind, choices: Sequence[Any]) -> "Setting":
        return cls(name, kind, 0, len(choices) - 1, choices=tuple(choices))

    def allowed(self, numbers: Floats) -> Floats:
        return numbers.round(self.decimals).clip(self.low, self.high)

    def numbers(self, values: pd.Series) -> Floats:
        """The nearest that is allowed to each value. A gap takes the middle or the first choice."""
        if self.kind == "category":
            return pd.Index(self.choices).get_indexer(values).clip(0).astype(float)
        given = values.to_numpy(float)
        if self.choices:
            gaps = np.nan_to_num(np.abs(given[:, None] - self.choices))
            return gaps.argmin(axis=1).astype(float)
        return self.allowed(np.nan_to_num(given, nan=(self.low + self.high) / 2))

    def column(self, numbers: Floats) -> Any:
        values = np.array(self.choices)[numbers.astype(int)] if self.choices else numbers
        return (
            pd.to_datetime(np.round(values * 86_400), unit="s") if self.kind == "date" else values
        )


@dataclass(frozen=True, eq=False)
class Settings:
    each: tuple[Setting, ...]

    @classmethod
    def of(cls, aims: Sequence[Aim], rules: Mapping[str, Any]) -> "Settings":
        kinds = {name: aim.schema.kinds[name] for aim in aims for name in aim.settings}
        found = match_columns(rules, list(kinds))
        if unknown := [name for name in rules if name not in found]:
            there = f"It reads {quoted(kinds, 12)}." if kinds else "It reads ingredients only."
            raise InputError(f"The model has no process setting {quoted(unknown)}. {there}")
        asked = {found[name]: value for name, value in rules.items()}
        for aim in aims:
            for name in (other.target for other in aims):
                if name in aim.settings and name not in asked:
                    raise InputError(
                        f"The run for '{aim.target}' takes '{name}' as an input, but that is "
                        f"measured, and cannot be set. Fit it again with --drop {name}."
                    )
        settings = []
        for name, kind in kinds.items():
            seen = pd.concat([_known(aim, name) for aim in aims if name in aim.settings]).dropna()
            settings.append(_setting(name, kind, seen, asked.get(name)))
        return cls(tuple(settings))

    @property
    def free(self) -> Ints:
        return np.flatnonzero(self.spans)

    @property
    def spans(self) -> Floats:
        return np.array([setting.high - setting.low for setting in self.each], dtype=float)

    def known(self, aim: Aim, rows: Ints) -> Floats:
        """The settings nearest to those of these known recipes."""
        numbers = np.empty((len(rows), len(self.each)))
        for at, setting in enumerate(self.each):
            is_read = setting.name in aim.settings
            values = _known(aim, setting.name).iloc[rows] if is_read else [np.nan] * len(rows)
            numbers[:, at] = setting.numbers(pd.Series(values))
        return numbers

    def moves(self, numbers: Floats, origin: Floats) -> Floats:
        """Each setting's change, as a share of its range."""
        return (numbers - origin) / np.where(self.spans > 0, self.spans, 1.0)

    def frame(self, numbers: Floats) -> pd.DataFrame:
        columns = {own.name: own.column(numbers[:, at]) for at, own in enumerate(self.each)}
        return pd.DataFrame(columns, index=range(len(numbers)))


def _known(aim: Aim, name: str) -> pd.Series:
    values = aim.book.inputs.column(name)
    if aim.schema.kinds[name] == "category":
        return pd.Series(
            np.array([*aim.schema.levels[name], None])[np.nan_to_num(values, nan=-1).astype(int)]
        )
    return pd.Series(values)


def _setting(name: str, kind: Kind, seen: pd.Series, asked: Any) -> Setting:
    given = list(asked) if isinstance(asked, list | tuple) else [asked]
    if kind == "category":
        levels = seen.value_counts().index.tolist()
        return Setting.among(name, kind, levels if asked is None else _levels(name, given, levels))
    if kind == "date":
        try:
            day = seen.max() if asked is None else days(pd.Series([pd.Timestamp(str(asked))]))[0]
        except (TypeError, ValueError):
            raise InputError(f"The setting '{name}' takes a date; got {asked!r}.") from None
        return Setting.among(name, kind, [day])
    if asked is None:
        if seen.nunique() <= FEW_VALUES:
            return Setting.among(name, kind, sorted(seen.unique()) or [np.nan])
        given = [seen.min(), seen.max()]
    is_numeric = all(
        isinstance(end, int | float | np.number) and math.isfinite(end) for end in given
    )
    if not is_numeric or len(given) not in (1, 2) or given[0] > given[-1]:
        raise InputError(
            f"The setting '{name}' takes a number or [lowest, highest]; got {asked!r}."
        )
    low, high = float(given[0]), float(given[-1])
    fine = DIGITS_OF_RANGE - 1 - math.floor(math.log10((high - low) or 1))
    return Setting(name, kind, low, high, 0 if (seen % 1 == 0).all() else max(fine, 0))


def _levels(name: str, given: list[Any], levels: list[str]) -> list[str]:
    chosen = [level_of(value, levels) for value in given]
    if not chosen or not all(chosen):
        raise InputError(
            f"The setting '{name}' takes one or more of {quoted(levels, 12)}; got {given!r}."
        )
    return list(dict.fromkeys(chosen))
