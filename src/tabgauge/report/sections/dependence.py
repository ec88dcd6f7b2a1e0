"""How the prediction follows one column, two columns, or a small move in one row."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from tabgauge.analysis.explain.results import Dependence, Label, Sensitivity, Surface
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Chart, Figure, Subject, Table, View
from tabgauge.report.wording import clip, number, percent, rough, signed, spread_of

LINES, SLOPES, TICKS = 80, 12, 4


def curve(subject: Subject, found: Dependence) -> Figure:
    say, labels = subject.say, _labels(subject, found.values)
    means, shares = [*map(subject.amount, found.mean)], [percent(s, 1) for s in found.shares]
    head = [clip(found.column), *say.each("Mean prediction|Share of rows", "평균 예측값|행 비율")]
    rows = [list(row) for row in zip(labels, means, shares, strict=True)]
    if found.gap_share and None not in found.values:
        rows.append([say.value(None), "", percent(found.gap_share, 1)])
    if found.kind == "category":
        chart = _category_chart(subject, found, labels, means)
        reading = say(
            "Each bar ends at the mean prediction with every row set to that value, and starts at "
            "the average of those shown; brackets give its share of the rows.",
            "막대는 모든 행을 그 값으로 바꿨을 때의 평균 예측값을 표시된 값들의 평균과 비교한 것이며, "
            "괄호는 행 비율입니다.",
        )
    else:
        chart = _number_chart(subject, found, labels, means)
        reading = say(
            "The bold line is the mean prediction, thin lines are single rows moved to its level, "
            "and the grey bars show where the data lies.",
            "굵은 선은 평균 예측값, 가는 선은 높이를 평균에 맞춘 개별 행이고, 회색 막대는 데이터가 "
            "있는 곳입니다.",
        )
    low, high = subject.amount(min(found.mean)), subject.amount(max(found.mean))
    column = clip(found.column)
    title = say(
        f"{column}: predictions from {low} to {high}", f"{column}: 평균 예측값 {low} ~ {high}"
    )
    return Figure(title, reading, [View(chart, Table(head, rows))])


def _labels(subject: Subject, values: Sequence[Label]) -> list[str]:
    step = spread_of(values) / len(values)
    return [subject.say.value(value, step) for value in values]


def _number_chart(
    subject: Subject, found: Dependence, labels: list[str], means: list[str]
) -> Chart:
    values: Sequence[Any] = found.values
    x = list(values) if found.kind == "date" else draw.compact(values)
    lines = _levelled(found, subject.most(LINES, 5), subject.part.log)
    # One trace with breaks draws much faster than a trace for each line.
    rows = draw.line(
        [*x, None] * len(lines),
        [value for own in lines for value in (*own, None)],
        "rgba(102,114,127,0.2)",
        width=0.8,
        hoverinfo="skip",
    )
    mode = "lines+markers" if len(x) <= 10 else "lines"
    mean = draw.line(x, found.mean, width=3, mode=mode, **draw.hover(labels, means))
    up = draw.scaled(subject.target, subject.part.log, (v for own in lines for v in own))
    across = draw.column_axis(found.column, type="date" if found.kind == "date" else "linear")
    chart = draw.chart([rows, mean], across, up, 290)
    hover = draw.hover(labels, map(percent, found.shares))
    return draw.over_support(chart, x, found.shares, hover)


def _levelled(found: Dependence, count: int, log: bool) -> list[list[float]]:
    """ICE lines at the level of their mean. At their own levels, every effect would look flat."""
    lines, level = found.lines[:count], fmean(found.mean)
    pairs = zip(lines, map(fmean, lines), strict=True)
    if log and min(map(min, lines), default=0) > 0:
        return [[value * level / own for value in line] for line, own in pairs]
    return [[value + level - own for value in line] for line, own in pairs]


def _category_chart(
    subject: Subject, found: Dependence, labels: list[str], means: list[str]
) -> Chart:
    centre = sum(m * s for m, s in zip(found.mean, found.shares, strict=True)) / sum(found.shares)
    order = sorted(range(len(labels)), key=lambda at: -found.mean[at])
    changes = [found.mean[at] - centre for at in order]
    hover = draw.hover((labels[at] for at in order), (means[at] for at in order))
    colours = draw.by_sign(changes)
    ticks = [f"{clip(labels[at], 19)} ({percent(found.shares[at])})" for at in order]
    return draw.ranked(
        [draw.bars(changes, colours, base=centre, **hover)],
        ticks,
        draw.axis(subject.target, nticks=5),
        pitch=min(max(220 // len(ticks), 17), 44),
        most=28,
        shapes=[draw.rule("x", centre)],
    )


def surface(subject: Subject, found: Surface) -> Figure:
    say, (first, second) = subject.say, found.columns
    down, across = _labels(subject, found.first_values), _labels(subject, found.second_values)
    means = [[subject.amount(value) for value in row] for row in found.mean]
    texts = [
        [f"{clip(a, 24)} × {clip(b, 24)} → {mean}" for b, mean in zip(across, row, strict=True)]
        for a, row in zip(down, means, strict=True)
    ]
    x, across_at = _surface_axis(second, found.kinds[1], found.second_values, across)
    y, down_at = _surface_axis(first, found.kinds[0], found.first_values, down)
    empty = [(i, j) for i, row in enumerate(found.shares) for j, s in enumerate(row) if not s]
    middle = (max(map(max, found.mean)) + min(map(min, found.mean))) / 2
    colours = ["white" if found.mean[i][j] > middle else draw.GREY for i, j in empty]
    cross = {"symbol": "x-thin", "size": 5, "line": {"color": colours or draw.GREY, "width": 1}}
    places = (across_at[j] for _, j in empty), (down_at[i] for i, _ in empty)
    traces = [
        draw.heatmap(found.mean, texts, x=across_at, y=down_at),
        draw.dots(*places, cross, hoverinfo="skip"),
    ]
    head = [f"{clip(first, 24)} ↓  {clip(second, 24)} →", *(clip(text, 24) for text in across)]
    rows = [[label, *row] for label, row in zip(down, means, strict=True)]
    pair, strength = f"{clip(first)} × {clip(second)}", rough(found.strength)
    return Figure(
        say(f"{pair}: an interaction of {strength}", f"{pair}: 상호작용 크기 {strength}"),
        say(
            "Darker cells have a higher mean prediction; a cross marks a combination with no data, "
            "where the model guesses.",
            "색이 진할수록 평균 예측값이 높으며, ×는 데이터가 없어 모델이 추측한 조합입니다.",
        ),
        [View(draw.chart(traces, x, y, 320), Table(head, rows))],
    )


def _surface_axis(
    title: str, kind: str, values: Sequence[Any], labels: Sequence[str]
) -> tuple[dict, list[Any]]:
    """The axis, and each value's place on it."""
    is_number = kind in ("number", "amount")
    places: list[Any] = draw.compact(values) if is_number else list(range(len(values)))
    ends = [1.5 * places[0] - places[1] / 2, 1.5 * places[-1] - places[-2] / 2]
    if is_number:
        return draw.column_axis(title, range=ends, showgrid=False, showline=False), places
    whole = draw.labelled(labels, title, 14, range=ends, showline=False)
    every = 1 if kind == "category" else -(-len(labels) // TICKS)
    return whole | {key: whole[key][::every] for key in ("tickvals", "ticktext")}, places


def sensitivity(subject: Subject, found: Sensitivity, most: int = SLOPES) -> Figure:
    say, slopes = subject.say, found.slopes[:most]
    changes, columns = [slope.change for slope in slopes], [slope.column for slope in slopes]
    texts = [signed(change, max(map(abs, changes))) for change in changes]
    moves = [
        " → ".join(say.value(end, spread_of((s.low, s.high))) for end in (s.low, s.high))
        for s in slopes
    ]
    colours = draw.by_sign(changes)
    title = say(f"Change in {subject.target}", f"{subject.target} 변화량")
    trace = draw.bars(changes, colours, **draw.hover(columns, moves, texts))
    rows = [
        [clip(s.column), move, text, number(s.slope)]
        for s, move, text in zip(slopes, moves, texts, strict=True)
    ]
    head = say.each("Column|Move|Change|Per unit", "열|바꾼 값|예측 변화|단위당 변화")
    labels = [
        f"{clip(s.column, 18)} → {clip(say.value(s.high), 12)}"
        if s.kind == "category"
        else s.column
        for s in slopes
    ]
    chart = draw.ranked([trace], labels, draw.axis(title, zeroline=True), pitch=28, most=33)
    row = "" if found.row is None else f": {subject.row(found.row)}"
    return Figure(
        say("Sensitivity", "민감도") + row,
        say(
            "A bar is how this one row's prediction changes when that column rises a little, "
            "or a category is switched; the table gives each move.",
            "막대는 이 행에서 그 열의 값을 조금 올리거나 범주를 바꿨을 때의 예측 변화이며, 바꾼 폭은 "
            "표에 있습니다.",
        ),
        [View(chart, Table(head, rows, (0, 1)))],
    )
