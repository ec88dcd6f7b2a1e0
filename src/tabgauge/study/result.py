"""Every number and finding of a run. The report, the command and the server only present it."""

from dataclasses import dataclass
from typing import Literal

from pydantic import with_config

from tabgauge.analysis.explain.results import Explanations
from tabgauge.analysis.grading import GradeSummary
from tabgauge.analysis.networks import NetworkSummary
from tabgauge.analysis.recipes.summary import RecipeSummary
from tabgauge.analysis.residuals import Residuals, RowName
from tabgauge.analysis.scores import CandidateScore, Score
from tabgauge.analysis.selection import SelectionSummary
from tabgauge.core.findings import Finding
from tabgauge.core.text import Language
from tabgauge.study.roles import Role
from tabgauge.tables import Reading

FORMAT = 1


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    kind: str
    gaps: int
    values: tuple[float | str, ...]
    """The lowest and the highest, or some of a category's. None of a dropped column's."""
    categories: int


@dataclass(frozen=True)
class Split:
    rule: Literal["shuffle", "blocks", "time", "test"]
    folds: int
    """1 is a single holdout."""
    time: str | None
    group: str | None


@dataclass(frozen=True)
class Without:
    """The whole procedure again on the same folds, without some columns."""

    columns: tuple[str, ...]
    reason: Literal["possible-leak", "dominant-column"]
    score: Score


@dataclass(frozen=True, kw_only=True)
class Part:
    """One product family, or the whole table."""

    rows: int
    scored_rows: int
    split: Split
    metric: Literal["rmse", "mae", "rmse_log", "macro_f1"]
    """What picked the winner."""
    log: bool
    metrics: dict[str, float | None]
    """Of the whole procedure, on held-out rows. Coverage and width are None if not finite."""
    ranges: dict[str, tuple[float, float]]
    baseline: Score
    """Of predicting the training rows' mean."""
    beats_baseline: bool
    shuffled: Score | None
    """With shuffled folds, where the headline score keeps the order of the rows."""
    without: tuple[Without, ...]
    winner: str
    candidates: dict[str, CandidateScore]
    failures: dict[str, str]
    features: tuple[str, ...]
    importance: dict[str, float]
    """The rise in held-out error when a column is shuffled, largest first."""
    residuals: Residuals
    explanations: Explanations
    row_names: dict[int, RowName]
    """Of the rows that `explanations` refers to."""
    selection: SelectionSummary | None
    grades: GradeSummary | None
    recipes: RecipeSummary | None
    networks: dict[str, NetworkSummary]


# JSON has no infinity, and the null that would stand for it could not be loaded as a number.
@with_config(ser_json_inf_nan="strings")
@dataclass(frozen=True, kw_only=True)
class Result:
    format: int = FORMAT
    version: str
    table: str
    reading: Reading
    target: str
    by: str | None
    weight: str | None
    coverage: float
    lang: Language
    study: str
    """The text of the study file that repeats the run."""
    columns: tuple[Column, ...]
    findings: tuple[Finding, ...]
    """Warnings first."""
    parts: dict[str, Part]
