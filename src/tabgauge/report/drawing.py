"""The look of the charts, and the shapes that several of them share. All are plain dicts."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from tabgauge.core.text import inert
from tabgauge.report.blocks import Chart
from tabgauge.report.wording import clip, rough

INK, GREY, FAINT, GRID = "#1c2733", "#66727f", "#b9c3cd", "#e9edf1"
BLUE, PALE_BLUE, ORANGE, GREEN, PURPLE = "#1f63b5", "#9dbfe6", "#d9661f", "#1b8565", "#8657b5"
WASH = "rgba(31,99,181,0.14)"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, GREY)
BLUES = [[0, "#f3f7fc"], [0.5, "#86b1e0"], [1, "#174f94"]]
LOW_TO_HIGH = [[0, BLUE], [0.5, "#c3bfc4"], [1, ORANGE]]
FONT = (
    '-apple-system, "Segoe UI", Roboto, "Apple SD Gothic Neo", "Malgun Gothic", '
    '"Noto Sans CJK KR", sans-serif'
)

_AXIS = {
    "automargin": True,
    "gridcolor": GRID,
    "linecolor": FAINT,
    "zeroline": False,
    "zerolinecolor": GREY,
    "exponentformat": "SI",
    "minexponent": 6,
    "separatethousands": True,
    "tickfont": {"size": 11.5},
    "ticks": "",
    "ticklabelstandoff": 4,
    "title": {"standoff": 8, "font": {"size": 12, "color": GREY}},
}
THEME = {
    "layout": {
        "font": {"family": FONT, "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": FAINT, "font": {"color": INK}},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "showlegend": False,
        "xaxis": _AXIS | {"showline": True},
        "yaxis": _AXIS,
    }
}

# Plotly reads tags in every label, %{...} in hover templates, and $...$ as a formula.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "%": "&#37;", "$": "&#36;"})


def plain(text: str, most: int = 90) -> str:
    """Text that Plotly shows as it is."""
    return inert(clip(text, most)).translate(_ENTITIES)


def compact(values: Iterable[float | None]) -> list[float | None]:
    """Without the digits that no screen could show, which would double the file."""
    known = [v if v is not None and math.isfinite(v) else None for v in values]
    numbers = [v for v in known if v is not None] or [0.0]
    spread = max(numbers) - min(numbers)
    digits = 5 + max(int(math.log10(max(map(abs, numbers)) / spread)), 0) if spread else 15
    return [None if v is None else float(f"{v:.{digits}g}") for v in known]


def chart(traces: Sequence[dict], x: dict, y: dict, height: int = 320, **layout: Any) -> Chart:
    return {"data": list(traces), "layout": {"xaxis": x, "yaxis": y, "height": height, **layout}}


def axis(title: str = "", **more: Any) -> dict:
    return {"title": {"text": plain(title, 40)}, **more}


def column_axis(title: str, **more: Any) -> dict:
    """For an input's values, which may be years."""
    return axis(title, separatethousands=False, **more)


def scaled(title: str, log: bool, values: Iterable[float]) -> dict:
    """An axis for these values: logarithmic if that is asked for, and they span enough to need it."""
    finite = [value for value in values if math.isfinite(value)]
    low, high = min(finite, default=0.0), max(finite, default=0.0)
    if not log or low <= 0 or high < 4 * low:
        return axis(title)
    # Plotly's own ticks on such an axis crowd into each other.
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    steps = (1, 2, 5) if high < 300 * low else (1,)
    powers = range(first, last + 1, 1 + (last - first) // 8)
    ticks = [float(f"{step}e{power}") for power in powers for step in steps]
    return axis(title, type="log", tickvals=ticks, ticktext=[*map(rough, ticks)])


def labelled(labels: Sequence[str], title: str = "", most: int = 26, **more: Any) -> dict:
    """An axis with a label at 0, 1, 2 and so on. Plotly would merge or parse some categories."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [plain(t, most) for t in labels]}
    return axis(title, showgrid=False, **ticks, **more)


def ranked(traces: Sequence[dict], labels: Sequence[str], x: dict, **layout: Any) -> Chart:
    """A chart with a row for each label, from the top down."""
    most, pitch = layout.pop("most", 26), layout.pop("pitch", 25)
    y = labelled(labels, most=most, range=[len(labels) - 0.4, -0.6], fixedrange=True)
    return chart(traces, x, y, 70 + pitch * max(len(labels), 2), **layout)


def hover(*columns: Iterable[str]) -> dict:
    """A label for each point, with a line from each column."""
    lines = ["<br>".join(map(plain, own)) for own in zip(*columns, strict=True)]
    return {"hovertext": lines, "hoverinfo": "text"}


def bars(values: Sequence[float], colour: str | list[str] = BLUE, **more: Any) -> dict:
    """Horizontal, for `ranked`."""
    places = {"x": compact(values), "y": list(range(len(values)))}
    shape = {"type": "bar", "orientation": "h", "width": 0.66}
    return shape | places | {"marker": {"color": colour}} | more


def by_sign(values: Iterable[float]) -> list[str]:
    return [ORANGE if value > 0 else BLUE for value in values]


def line(x: Sequence[Any], y: Iterable[float | None], colour: str = BLUE, **more: Any) -> dict:
    style = {"color": colour, "width": more.pop("width", 2.2), "dash": more.pop("dash", "solid")}
    places = {"x": list(x), "y": compact(y)}
    return {"type": "scatter", "mode": "lines", "line": style} | places | more


def guide(x: Sequence[Any], y: Sequence[float], **more: Any) -> dict:
    """A dashed line to compare with."""
    return line(x, y, GREY, width=1.2, dash="dash", hoverinfo="skip", **more)


def dots(x: Iterable[Any], y: Iterable[float | None], marker: dict, **more: Any) -> dict:
    return {"type": "scatter", "mode": "markers", "x": list(x), "y": compact(y)} | {
        "marker": marker,
        **more,
    }


def band(x: Sequence[Any], low: Sequence[float], high: Sequence[float]) -> dict:
    outline = line([*x, *x[::-1]], [*low, *high[::-1]], width=0, fill="toself", fillcolor=WASH)
    return outline | {"hoverinfo": "skip", "showlegend": False}


def whiskers(values: Sequence[float], ranges: Sequence[Sequence[float]], colour: str) -> dict:
    pairs = list(zip(values, ranges, strict=True))
    return {
        "array": compact(max(high - value, 0) for value, (_, high) in pairs),
        "arrayminus": compact(max(value - low, 0) for value, (low, _) in pairs),
        "color": colour,
        "thickness": 1.4,
        "width": 0,
    }


def rule(along: str, at: float, colour: str = GREY) -> dict:
    """A dotted line across the whole chart, where the axis `along` reads `at`."""
    other = "y" if along == "x" else "x"
    ends = {f"{along}0": at, f"{along}1": at, f"{other}0": 0, f"{other}1": 1}
    style = {"color": colour, "width": 1.2, "dash": "dot"}
    return {"type": "line", f"{other}ref": "paper", "line": style} | ends


def over_support(figure: Chart, x: Sequence[Any], support: Sequence[float], hovers: dict) -> Chart:
    """Adds a strip of bars under the chart that shows where the data lies."""
    strip = {"type": "bar", "x": list(x), "y": compact(support), "yaxis": "y2", "showlegend": False}
    figure["data"].append(strip | {"marker": {"color": FAINT}} | hovers)
    figure["layout"]["yaxis"]["domain"] = [0.16, 1]
    figure["layout"]["xaxis"]["anchor"] = "y2"
    figure["layout"]["yaxis2"] = {"domain": [0, 0.12], "visible": False, "fixedrange": True}
    return figure


def heatmap(cells: Sequence[Sequence[float]], texts: Sequence[Sequence[str]], **more: Any) -> dict:
    """`texts` are the hover labels."""
    flat, width = compact(value for row in cells for value in row), len(cells[0])
    return {
        "type": "heatmap",
        "z": [flat[at : at + width] for at in range(0, len(flat), width)],
        "hovertext": [[plain(text) for text in row] for row in texts],
        "hoverinfo": "text",
        "colorscale": BLUES,
        "colorbar": {"thickness": 10, "outlinewidth": 0, "xpad": 2, "exponentformat": "none"},
        "xgap": 1,
        "ygap": 1,
    } | more
