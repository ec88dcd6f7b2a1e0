"""The way between the user's columns and the numbers that models take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from tabgauge.core.inputs import Floats, Inputs, Kind
from tabgauge.core.stored import Stored

EPOCH, DAY = np.datetime64(0, "s"), np.timedelta64(1, "D")


@dataclass(frozen=True, eq=False)
class Schema(Stored):
    """Codes are only labels: a learner never sees this, nor a value that its rows lack."""

    kinds: dict[str, Kind]
    """In the user's order."""
    levels: dict[str, tuple[str, ...]]
    """Each category's values; a value's code is its position."""

    @classmethod
    def of(cls, frame: pd.DataFrame, ingredients: Sequence[str] = ()) -> "Schema":
        kinds: dict[str, Kind] = {name: kind_of(dtype) for name, dtype in frame.dtypes.items()}
        levels = {
            name: tuple(sorted(frame[name].dropna().unique()))
            for name, kind in kinds.items()
            if kind == "category"
        }
        return cls(kinds | dict.fromkeys(ingredients, "amount"), levels)

    def encode(
        self, frame: pd.DataFrame, names: Sequence[str], amounts: Inputs | None = None
    ) -> Inputs:
        """These columns. If `amounts` holds the rows' recipes, ingredients come from there."""
        own = [name for name in names if amounts is None or self.kinds[name] != "amount"]
        values = np.empty((len(frame), len(own)))
        # For one row, asking pandas column by column would take longer than the model does.
        columns = (
            dict(zip(frame.columns.tolist(), frame.to_numpy(object).T, strict=True))
            if len(frame) == 1
            else frame
        )
        for position, name in enumerate(own):
            if self.kinds[name] == "category":
                values[:, position] = self._coded(name, columns[name])
            else:
                is_date = self.kinds[name] == "date"
                values[:, position] = days(frame[name]) if is_date else np.asarray(columns[name])
        if amounts is None:
            return Inputs(tuple(own), tuple(self.kinds[name] for name in own), values)

        absent = [n for n in names if self.kinds[n] == "amount" and n not in amounts.positions]
        blocks = [values, amounts.values, (len(frame), len(absent))]
        joined = sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        every = (*own, *amounts.names, *absent)
        kinds = tuple(self.kinds.get(name, "amount") for name in every)
        return Inputs(every, kinds, joined).select(names)

    def decode(self, name: str, values: Floats) -> list[float | str | None]:
        """One column's values as the user knows them. A gap or an unseen category is None."""
        if self.kinds[name] == "category":
            return [self.levels[name][int(code)] if code >= 0 else None for code in values]
        if self.kinds[name] == "date":
            stamps = pd.to_datetime(np.round(values * 86_400), unit="s")
            return [None if pd.isna(at) else str(at).removesuffix(" 00:00:00") for at in stamps]
        return [None if np.isnan(value) else value for value in values.tolist()]

    @cached_property
    def _codes(self) -> dict[str, dict[str, int]]:
        return {
            name: {level: code for code, level in enumerate(levels)}
            for name, levels in self.levels.items()
        }

    def _coded(self, name: str, column: pd.Series | np.ndarray) -> Floats:
        # A gap is at -1, the last place.
        at, distinct = pd.factorize(column)
        codes = self._codes[name]
        return np.array([*(codes.get(value, -1) for value in distinct.tolist()), np.nan])[at]


def kind_of(dtype: np.dtype) -> Literal["number", "category", "date"]:
    return "number" if dtype.kind == "f" else "date" if dtype.kind == "M" else "category"


def days(stamps: pd.Series) -> Floats:
    return (stamps.to_numpy() - EPOCH) / DAY
