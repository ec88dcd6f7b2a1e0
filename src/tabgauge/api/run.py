"""What `fit` and `load` return."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tabgauge.api.inquiries import Inquiries
from tabgauge.api.reading import reading_from
from tabgauge.api.summary import summary_text
from tabgauge.core.findings import Finding
from tabgauge.report import render
from tabgauge.study.folder import Outcome, load_run, save_run
from tabgauge.study.predictions import Request, explain_rows, nearest_rows, predict_rows
from tabgauge.study.result import Part
from tabgauge.study.rows import Rows
from tabgauge.tables import Source

if TYPE_CHECKING:
    from tabgauge.api.plots import Plots


class Run:
    """A result with its model. Methods that take `part` need it only after a run with `by`."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self.result = outcome.result
        """Every number and finding, as in result.json."""
        self.predictor = outcome.predictor
        self.predictions = outcome.predictions
        """Each scored row's held-out prediction and interval."""
        self.inquiries = Inquiries(outcome.result, outcome.predictor)

    @property
    def parts(self) -> dict[str, Part]:
        return self.result.parts

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.result.findings

    @property
    def plot(self) -> "Plots":
        """The report's charts as Plotly figures: `run.plot.importance()` and so on."""
        from tabgauge.api.plots import Plots

        return Plots(self.inquiries)

    def predict(
        self,
        table: Source | None = None,
        coverage: float | None = None,
        *,
        quantiles: Sequence[float] | float = (),
        recipes: Source | None = None,
        raw: bool = False,
        **reading: Any,
    ) -> pd.DataFrame:
        """Per row: prediction, lower, upper, the grade if there are grades, and warnings."""
        how = reading_from(reading, "table", "coverage", "quantiles", "recipes", "raw")
        rows = self.predictor.read(table, recipes, how)
        coverage = self.predictor.coverage if coverage is None else coverage
        levels = tuple(np.atleast_1d(quantiles).tolist())
        predicted = predict_rows(self.predictor, rows, Request(coverage, levels, raw))
        return _indexed(predicted, table, rows)

    def explain(
        self, table: Source | None = None, *, recipes: Source | None = None, **reading: Any
    ) -> pd.DataFrame:
        """Per row: `base`, then each input's SHAP value. They sum to the prediction."""
        rows = self.predictor.read(table, recipes, reading_from(reading, "table", "recipes"))
        return _indexed(explain_rows(self.predictor, rows), table, rows)

    def importance(self, part: str | None = None, *, groups: bool = False) -> pd.DataFrame:
        """The rise in held-out error when a column, or a group of correlated ones, is shuffled."""
        importance = self.inquiries.part(part).explanations.importance
        return importance.group_frame() if groups else importance.frame()

    def dependence(
        self,
        column: str,
        second: str | None = None,
        *,
        part: str | None = None,
        lines: bool = False,
    ) -> pd.DataFrame:
        """The mean prediction as one column, or two, is set to each value; or each ICE line."""
        if second is not None:
            return self.inquiries.surface(column, second, part).frame()
        return self.inquiries.dependence(column, part).frame(lines)

    def sensitivity(
        self, row: Source | None = None, *, recipes: Source | None = None
    ) -> pd.DataFrame:
        """How one row's prediction answers a small move in each column."""
        return self.inquiries.sensitivity(row, recipes).frame()

    def trace(self, code: str, how: str = "keep-total", *, part: str | None = None) -> pd.DataFrame:
        """The prediction as one ingredient's amount moves through its observed range."""
        trace = self.inquiries.trace(code, how, part)
        columns = (trace.amounts, trace.values, trace.low, trace.high, trace.support)
        names = ("amount", "prediction", "low", "high", "recipes")
        return pd.DataFrame(dict(zip(names, columns, strict=True)))

    def codebook(self, part: str | None = None) -> pd.DataFrame:
        """Each ingredient's usage, range of amounts and linear relation with the target."""
        return pd.DataFrame(self.inquiries.recipes(part).codebook).set_index("code")

    def nearest(
        self,
        table: Source | None = None,
        *,
        recipes: Source | None = None,
        count: int = 3,
        **reading: Any,
    ) -> pd.DataFrame:
        """Per row, `count` known recipes of its family, with their distances and measured values."""
        rows = self.predictor.read(
            table, recipes, reading_from(reading, "table", "recipes", "count")
        )
        found = nearest_rows(self.predictor, rows, count)
        return found.set_axis(_indexed(rows.frame[[]], table, rows).index[found.index])

    def report(self, lang: str | None = None) -> str:
        """The text of report.html."""
        return render(self.result, lang)

    def save(self, folder: str | Path) -> None:
        """Write the run folder. An earlier run there stays whole until this one is complete."""
        save_run(self._outcome, self.report(), Path(folder))

    def __repr__(self) -> str:
        return summary_text(self.result)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'


def load(folder: str | Path) -> Run:
    """Open a run folder. No code from it is run."""
    return Run(load_run(Path(folder)))


def _indexed(frame: pd.DataFrame, table: Source | None, rows: Rows) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame) and len(table) == len(frame):
        frame.index = table.index
    elif rows.recipe_id is not None:
        frame.index = pd.Index(rows.frame[rows.recipe_id])
    return frame
