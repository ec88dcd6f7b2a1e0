"""The report's charts as Plotly figures, for notebooks."""

import textwrap
from dataclasses import dataclass, replace

import plotly.graph_objects as go

from tabgauge.api.inquiries import Inquiries
from tabgauge.core.errors import InputError
from tabgauge.report.blocks import Figure, Subject
from tabgauge.report.drawing import GREY, THEME, plain
from tabgauge.report.sections import dependence, errors, importance, shap, waterfall
from tabgauge.report.sections.importance import BARS
from tabgauge.report.sections.traces import trace
from tabgauge.report.wording import Voice
from tabgauge.study.predictions import explain_rows
from tabgauge.study.predictor import Routed
from tabgauge.study.rows import Rows
from tabgauge.tables import Source


@dataclass(frozen=True, eq=False)
class Plots:
    """In the run's language. `part` is needed only after a run with `by`."""

    inquiries: Inquiries

    def predicted(self, part: str | None = None) -> go.Figure:
        """Held-out predictions against the actual values."""
        return _drawn(errors.predicted_against_actual(self._subject(part)))

    def importance(
        self, part: str | None = None, *, groups: bool = False, top: int = BARS
    ) -> go.Figure:
        """The rise in held-out error when a column, or a group of correlated ones, is shuffled."""
        subject = self._subject(part)
        if groups and not subject.part.explanations.importance.groups:
            raise InputError("No columns are correlated closely enough to form a group.")
        return _drawn((importance.of_groups if groups else importance.of_columns)(subject, top))

    def shap(self, part: str | None = None, *, top: int = BARS) -> go.Figure:
        """Each column's mean absolute SHAP value."""
        return _drawn(shap.bar(self._subject(part), top))

    def beeswarm(self, part: str | None = None) -> go.Figure:
        """The SHAP values of a sample of the rows, coloured by the columns' values."""
        return _drawn(shap.beeswarm(self._subject(part)))

    def waterfall(
        self, row: Source | None = None, *, recipes: Source | None = None, part: str | None = None
    ) -> go.Figure:
        """One row's SHAP values. With no row, those of a typical training row."""
        if row is None and recipes is None:
            figure = waterfall.of_sample(self._subject(part))
            return _drawn(replace(figure, title=figure.views[figure.first].label))
        predictor, (rows, route) = self.inquiries.predictor, self._one(row, recipes)
        base, *effects = explain_rows(predictor, rows).iloc[0].tolist()
        needed = {name for own in predictor.parts.values() for name in own.model.features}
        columns = [name for name in predictor.schema.kinds if name in needed]
        steps = [
            waterfall.Step(
                name, predictor.schema.decode(name, route.inputs.column(name))[0], effect
            )
            for name, effect in zip(columns, effects, strict=True)
            if name in route.inputs.positions
        ]
        # A row of an unknown family also draws on the columns of other families.
        count = len(steps) if route.share[0] == 1 else len(columns)
        total = waterfall.Sum("", base, base + sum(effects), steps, count)
        return _drawn(waterfall.of_sums(self._subject(route.name), [total]))

    def sensitivity(
        self, row: Source | None = None, *, recipes: Source | None = None, part: str | None = None
    ) -> go.Figure:
        """How one row's prediction answers a small move in each column; by default a typical row."""
        if row is None and recipes is None:
            subject = self._subject(part)
            return _drawn(dependence.sensitivity(subject, subject.part.explanations.sensitivity))
        subject = self._subject(self._one(row, recipes)[1].name)
        return _drawn(dependence.sensitivity(subject, self.inquiries.sensitivity(row, recipes)))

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
        return _drawn(trace(self._subject(part), self.inquiries.trace(code, how, part)))

    def _one(self, row: Source | None, recipes: Source | None) -> tuple[Rows, Routed]:
        rows = self.inquiries.predictor.read(row, recipes)
        if len(rows.frame) != 1:
            raise InputError(f"This plot shows one row at a time; got {len(rows.frame)}.")
        return rows, max(self.inquiries.predictor.route(rows), key=lambda route: route.share[0])

    def _subject(self, part: str | None) -> Subject:
        result = self.inquiries.result
        return Subject(result, self.inquiries.part_name(part), Voice(result.lang))


def _drawn(figure: Figure) -> go.Figure:
    chart = figure.views[figure.first].chart
    lines = textwrap.wrap(figure.reading, 85 if figure.reading.isascii() else 50)
    reading = {
        "text": "<br>".join(plain(line, 200) for line in lines),
        "font": {"size": 12, "color": GREY},
    }
    place = {"x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 14}}
    top = 60 + 16 * len(lines)
    layout = {
        "template": THEME,
        "title": {"text": plain(figure.title), "subtitle": reading} | place,
        "margin": {"t": top},
        "height": chart["layout"]["height"] + top + 30,
    }
    return go.Figure(chart["data"], chart["layout"] | layout)
