"""What a run says about its recipes, as plain values. Amounts are shares of 100."""

from dataclasses import dataclass
from typing import Literal

How = Literal["keep-total", "zero-fill", "rest-fill", "dependence"]
Setting = float | int | bool | str | None


@dataclass(frozen=True)
class Totals:
    recipes: int
    compositions: int
    """How many of the recipes are distinct."""
    codes: int
    codes_used_once: int
    lines: int
    sizes: tuple[int, int, int]
    """The fewest, the median and the most ingredients in a recipe."""
    filler: str | None


@dataclass(frozen=True)
class CodeEntry:
    """One line of the codebook. The amounts are those of the recipes that use the code."""

    code: str
    recipes: int
    lowest: float
    usual_low: float
    """The 5th percentile."""
    median: float
    usual_high: float
    """The 95th percentile."""
    highest: float
    slope: float | None
    """The target's change (its log's, if `log`) per unit of the amount, over all recipes."""
    correlation: float | None


@dataclass(frozen=True)
class BatchRank:
    """A code's place by usage in each batch, from 1; None where a batch never uses it."""

    code: str
    ranks: tuple[int | None, int | None]
    shares: tuple[float, float]
    """The share of each batch's recipes that use it."""


@dataclass(frozen=True)
class Batches:
    names: tuple[str, str] | None
    """The two largest batches. None stands for the first and the second half of the table."""
    recipes: tuple[int, int]
    codes: tuple[BatchRank, ...]
    """Those among the `top` most used of either batch."""
    top: int
    shared: int
    """How many are among the `top` of both."""
    rank_correlation: float | None
    only_in: tuple[int, int]
    """How many codes each batch alone uses."""


@dataclass(frozen=True)
class Errors:
    """In the target's units, but for `rmse_log`."""

    rmse: float
    mae: float
    rmse_log: float | None


@dataclass(frozen=True)
class TopScore:
    """One model on the `count` most used codes."""

    model: str
    count: int
    train: Errors
    test: Errors
    histogram: tuple[int, ...]
    """Held-out errors, counted between `TopStudy.edges`."""
    settings: tuple[dict[str, Setting], ...]
    """What the search chose in each fold."""


@dataclass(frozen=True)
class TreeNode:
    """Recipes at or below the threshold go left. Children are positions in `TopStudy.tree`.

    A split on a date has no threshold, and one on a category has the `values` that go left.
    """

    recipes: int
    value: float
    column: str | None = None
    threshold: float | None = None
    values: tuple[str, ...] = ()
    left: int | None = None
    right: int | None = None


@dataclass(frozen=True)
class TopStudy:
    scores: tuple[TopScore, ...]
    default: Errors
    """The run's own procedure, on the same held-out rows."""
    folds: int
    all_folds: int
    """More than `folds` where the table is too long to use them all."""
    most_rows: int | None
    """The cap on each model's training rows, where it applied."""
    edges: tuple[float, ...]
    """Of actual minus prediction, or of their logs if `log`. The outer bins take what is beyond."""
    tree: tuple[TreeNode, ...]
    """The top levels of the best tree of the first fold, root first."""
    tree_count: int


@dataclass(frozen=True)
class Trace:
    """The prediction against one code's amount, in the target's units."""

    code: str
    how: How
    amounts: tuple[float, ...]
    values: tuple[float, ...]
    """The mean over the starting recipes; the geometric mean under a log."""
    low: tuple[float, ...]
    high: tuple[float, ...]
    """With `low`, the 10th and 90th percentile over the starting recipes."""
    support: tuple[int, ...]
    """How many known recipes have an amount nearest to each point."""
    recipes: int
    """How many known recipes use the code."""
    without: float
    """The value with none of it."""


@dataclass(frozen=True)
class RecipeSummary:
    log: bool
    totals: Totals
    codebook: tuple[CodeEntry, ...]
    """The most used first."""
    batches: Batches | None
    top: TopStudy | None
    traces: tuple[Trace, ...]
    """Each way of tracing, for the codes that matter most, in that order."""
