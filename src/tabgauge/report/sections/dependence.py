"""How the prediction follows one column, two columns, or a small move in one row."""

from collections.abc import Sequence
from typing import Any

from tabgauge.analysis.explain.results import Dependence, Label, Sensitivity, Surface
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Chart, Figure, Subject, Table, View, evenly
from tabgauge.report.sections.shap import row_name
from tabgauge.report.wording import clip, number, percent, signed, spread_of

LINES, SLOPES, TICKS = 80, 12, 6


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
            "Each bar runs from the overall mean to the mean prediction with every row set to that "
            "value; its share of the rows is in brackets.",
            "막대는 모든 행을 그 값으로 바꿨을 때의 평균 예측값을 전체 평균과 비교한 것이며, 괄호는 행 "
            "비율입니다.",
        )
    else:
        chart = _number_chart(subject, found, labels, means)
        reading = say(
            "The bold line is the mean prediction, each thin line one row, and the grey bars show "
            "where the data lies.",
            "굵은 선은 평균 예측값, 가는 선은 개별 행이고, 회색 막대는 데이터가 있는 곳입니다.",
        )
    return Figure(clip(found.column), reading, [View(chart, Table(head, rows))])


def _labels(subject: Subject, values: Sequence[Label]) -> list[str]:
    step = spread_of(values) / len(values)
    return [subject.say.value(value, step) for value in values]


def _number_chart(
    subject: Subject, found: Dependence, labels: list[str], means: list[str]
) -> Chart:
    values: Sequence[Any] = found.values
    x = list(values) if found.kind == "date" else draw.compact(values)
    lines = found.lines[: subject.most(LINES, 5)]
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
    log = subject.part.log and min(map(min, [found.mean, *lines])) > 0
    across = draw.axis(found.column, type="date" if found.kind == "date" else "linear")
    chart = draw.chart([rows, mean], across, draw.axis(subject.target, log), 290)
    hover = draw.hover(labels, map(percent, found.shares))
    return draw.over_support(chart, x, found.shares, hover)


def _category_chart(
    subject: Subject, found: Dependence, labels: list[str], means: list[str]
) -> Chart:
    centre = sum(m * s for m, s in zip(found.mean, found.shares, strict=True)) / sum(found.shares)
    order = sorted(range(len(labels)), key=lambda at: -found.mean[at])
    changes = [found.mean[at] - centre for at in order]
    hover = draw.hover((labels[at] for at in order), (means[at] for at in order))
    colours = [draw.ORANGE if change > 0 else draw.BLUE for change in changes]
    ticks = [f"{clip(labels[at], 19)} ({percent(found.shares[at])})" for at in order]
    return draw.ranked(
        [draw.bars(changes, colours, base=centre, **hover)],
        ticks,
        draw.axis(subject.target),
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
    empty = [(j, i) for i, row in enumerate(found.shares) for j, s in enumerate(row) if not s]
    cross = {"symbol": "x-thin", "size": 5, "line": {"color": "rgba(28,39,51,0.45)", "width": 1}}
    traces = [
        draw.heatmap(found.mean, texts),
        draw.dots((j for j, _ in empty), (i for _, i in empty), cross, hoverinfo="skip"),
    ]

    def axis(labels: list[str], title: str, kind: str) -> dict:
        whole = draw.labelled(labels, title, 14, range=[-0.5, len(labels) - 0.5], showline=False)
        every = 1 if kind == "category" else -(-len(labels) // TICKS)
        return whole | {key: whole[key][::every] for key in ("tickvals", "ticktext")}

    x, y = axis(across, second, found.kinds[1]), axis(down, first, found.kinds[0])
    head = [f"{clip(first, 24)} ↓  {clip(second, 24)} →", *(clip(text, 24) for text in across)]
    rows = [[label, *row] for label, row in zip(down, means, strict=True)]
    return Figure(
        f"{clip(first)} × {clip(second)}",
        say(
            "Darker cells have a higher mean prediction; a cross marks a combination with no data, "
            "where the model guesses.",
            "색이 진할수록 평균 예측값이 높으며, ×는 데이터가 없어 모델이 추측한 조합입니다.",
        ),
        [View(draw.chart(traces, x, y, 320), Table(head, rows))],
    )


def sensitivity(subject: Subject, found: Sensitivity, most: int = SLOPES) -> Figure:
    say, slopes = subject.say, found.slopes[:most]
    changes, columns = [slope.change for slope in slopes], [slope.column for slope in slopes]
    texts = [signed(change, max(map(abs, changes))) for change in changes]
    moves = [
        " → ".join(say.value(end, spread_of((s.low, s.high))) for end in (s.low, s.high))
        for s in slopes
    ]
    colours = [draw.ORANGE if change > 0 else draw.BLUE for change in changes]
    title = say(f"Change in {subject.target}", f"{subject.target} 변화량")
    trace = draw.bars(changes, colours, **draw.hover(columns, moves, texts))
    rows = [
        [clip(s.column), move, text, number(s.slope)]
        for s, move, text in zip(slopes, moves, texts, strict=True)
    ]
    head = say.each("Column|Move|Change|Per unit", "열|바꾼 값|예측 변화|단위당 변화")
    chart = draw.ranked([trace], columns, draw.axis(title, zeroline=True), pitch=30)
    row = "" if found.row is None else f": {row_name(subject, found.row)}"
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
