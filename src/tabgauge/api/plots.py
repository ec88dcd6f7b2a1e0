"""The report's charts as Plotly figures, for notebooks."""

from dataclasses import dataclass

import plotly.graph_objects as go

from tabgauge.api.inquiries import Inquiries
from tabgauge.core.errors import InputError
from tabgauge.core.findings import listing
from tabgauge.report.blocks import Figure, Subject
from tabgauge.report.drawing import THEME, plain
from tabgauge.report.sections import dependence, errors, importance, recipes, shap
from tabgauge.report.wording import Voice
from tabgauge.tables import Source


@dataclass(frozen=True, eq=False)
class Plots:
    """In the run's language. `part` is needed only after a run with `by`."""

    inquiries: Inquiries

    def predicted(self, part: str | None = None) -> go.Figure:
        """Held-out predictions against the actual values."""
        return _drawn(errors.predicted_against_actual(self._subject(part)))

    def importance(
        self, part: str | None = None, *, groups: bool = False, top: int = importance.BARS
    ) -> go.Figure:
        """The rise in held-out error when a column, or a group of correlated ones, is shuffled."""
        subject = self._subject(part)
        if groups and not subject.part.explanations.importance.groups:
            raise InputError("No columns are correlated closely enough to form a group.")
        return _drawn((importance.of_groups if groups else importance.of_columns)(subject, top))

    def shap(self, part: str | None = None, *, top: int = importance.BARS) -> go.Figure:
        """Each column's mean absolute SHAP value."""
        return _drawn(shap.bar(self._subject(part), top))

    def beeswarm(self, part: str | None = None) -> go.Figure:
        """The SHAP values of a sample of the rows, coloured by the columns' values."""
        return _drawn(shap.beeswarm(self._subject(part)))

    def dependence(
        self, column: str, second: str | None = None, *, part: str | None = None
    ) -> go.Figure:
        """The mean prediction against one column, with ICE lines; or a surface over two."""
        subject = self._subject(part)
        if second is not None:
            return _drawn(dependence.surface(subject, self.inquiries.surface(column, second, part)))
        return _drawn(dependence.curve(subject, self.inquiries.dependence(column, part)))

    def trace(self, code: str, how: str = "keep-total", *, part: str | None = None) -> go.Figure:
        """The prediction as one ingredient's amount moves through its observed range."""
        return _drawn(recipes.trace(self._subject(part), self.inquiries.trace(code, how, part)))

    def _subject(self, part: str | None) -> Subject:
        result = self.inquiries.result
        return Subject(result, self.inquiries.part_name(part), Voice(result.lang))


def _drawn(figure: Figure) -> go.Figure:
    chart = figure.views[figure.first].chart
    title = {"text": plain(figure.title), "x": 0, "xref": "paper"}
    layout = {"template": THEME, "title": title, "margin": {"t": 50}}
    layout["height"] = chart["layout"]["height"] + 90
    return go.Figure(chart["data"], chart["layout"] | layout)
