"""Explanations as plain values, in the user's names, labels and units. They hold no NaN."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

Label = float | str | None
"""An input value: a number, a category or a date as text, or None for a gap."""
ColumnKind = Literal["number", "category", "date", "amount"]
Numbers = tuple[float, ...]


@dataclass(frozen=True)
class GroupImportance:
    """The rise in error when these correlated columns are shuffled together."""

    columns: tuple[str, ...]
    """The most important first; of a very large group, only the first few."""
    size: int
    mean: float
    spread: float


@dataclass(frozen=True)
class Importance:
    """The rise in held-out error when a column is shuffled, largest first."""

    columns: tuple[str, ...]
    means: Numbers
    spreads: Numbers
    """The standard deviation over the repeats."""
    groups: tuple[GroupImportance, ...]
    least_correlation: float
    """What it took for columns to form a group."""
    metric: Literal["rmse", "mae", "rmse_log"]
    error: float
    """On the same rows, with nothing shuffled."""
    shuffling: Literal["rows", "groups", "time"]
    """Values moved between single rows, between whole groups, or along the rows' order."""
    rows: int
    repeats: int
    """For a slow model with many columns, all but the leading ones get fewer rows and repeats."""

    def by_name(self) -> dict[str, float]:
        return dict(zip(self.columns, self.means, strict=True))

    def frame(self) -> Any:
        return _frame({"column": self.columns, "rise": self.means, "spread": self.spreads})

    def group_frame(self) -> Any:
        return _records(self.groups, GroupImportance).rename(columns={"mean": "rise"})


@dataclass(frozen=True)
class ShapRow:
    """`base + sum(effects) + rest` is the prediction."""

    row: int
    """The position in the run's whole table."""
    prediction: float
    actual: float
    columns: tuple[int, ...]
    """Positions in `Shap.columns`: the first `Shap.leading`, then this row's own largest."""
    inputs: tuple[Label, ...]
    effects: Numbers
    rest: float
    """The sum over the columns that are not listed."""


@dataclass(frozen=True)
class Shap:
    """The shipped model's interventional SHAP values for a sample of the rows."""

    base: float
    columns: tuple[str, ...]
    """By mean absolute effect, largest first. Only those that some row lists."""
    kinds: tuple[ColumnKind, ...]
    mean_absolute: Numbers
    leading: int
    """How many of the first columns every row lists, in this order."""
    column_count: int
    """How many the model has in all."""
    rows: tuple[ShapRow, ...]
    exact: bool
    background_rows: int

    def frame(self) -> Any:
        cells = [
            (row.row, self.columns[column], value, effect)
            for row in self.rows
            for column, value, effect in zip(row.columns, row.inputs, row.effects, strict=True)
        ]
        return _frame(cells, columns=["row", "column", "value", "effect"])


@dataclass(frozen=True)
class Dependence:
    """Predictions with one column set to each value in turn, and all others left as they are."""

    column: str
    kind: ColumnKind
    values: tuple[Label, ...]
    """Ascending; a category's most common values, most common first."""
    mean: Numbers
    lines: tuple[Numbers, ...]
    """ICE lines: one row's prediction at each value."""
    shares: Numbers
    """Where the data lies: the share of rows at or nearest to each value."""
    gap_share: float

    def frame(self, lines: bool = False) -> Any:
        """One row per value; with `lines`, one per ICE line and value."""
        if not lines:
            return _frame({"value": self.values, "prediction": self.mean, "share": self.shares})
        cells = [
            (number, value, prediction)
            for number, line in enumerate(self.lines)
            for value, prediction in zip(self.values, line, strict=True)
        ]
        return _frame(cells, columns=["line", "value", "prediction"])


@dataclass(frozen=True)
class Surface:
    """The mean prediction with two columns set. Tables are indexed [first][second]."""

    columns: tuple[str, str]
    kinds: tuple[ColumnKind, ColumnKind]
    first_values: tuple[Label, ...]
    second_values: tuple[Label, ...]
    mean: tuple[Numbers, ...]
    shares: tuple[Numbers, ...]
    """The share of rows nearest to each cell. Where it is 0, the model extrapolates."""
    strength: float
    """The root mean square of what the two columns' separate effects leave unexplained."""

    def frame(self) -> Any:
        cells = [
            (first, second, self.mean[i][j], self.shares[i][j])
            for i, first in enumerate(self.first_values)
            for j, second in enumerate(self.second_values)
        ]
        return _frame(cells, columns=["first", "second", "prediction", "share"])


@dataclass(frozen=True)
class Slope:
    """What moving one column from `low` to `high` does to one row's prediction."""

    column: str
    kind: ColumnKind
    value: Label
    low: Label
    high: Label
    """For a category, `low` is the row's own value and `high` the one that changes most."""
    change: float
    slope: float | None
    """The change per unit, or per day. A category has none."""


@dataclass(frozen=True)
class Sensitivity:
    prediction: float
    slopes: tuple[Slope, ...]
    """Largest change first. A number that the row lacks is left out."""
    row: int | None = None
    """The position in the run's whole table, if the row is from there."""

    def frame(self) -> Any:
        return _records(self.slopes, Slope)


@dataclass(frozen=True)
class Explanations:
    importance: Importance
    shap: Shap
    dependences: tuple[Dependence, ...]
    """For the most important columns, in that order."""
    surfaces: tuple[Surface, ...]
    """Strongest first; none if the columns hardly interact."""
    sensitivity: Sensitivity
    """At the row of `shap.rows` with the middle prediction."""


def _records(items: tuple[Any, ...], kind: type) -> Any:
    return _frame([asdict(item) for item in items], columns=[field.name for field in fields(kind)])


def _frame(data: Any, columns: list[str] | None = None) -> Any:
    import pandas as pd

    return pd.DataFrame(data, columns=columns)
