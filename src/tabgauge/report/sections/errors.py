"""Where the held-out predictions missed, and by how much."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from tabgauge.analysis.residuals import Point
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Block, Figure, Listing, Section, Subject, Table, View, evenly
from tabgauge.report.wording import NOTHING, claimed, clip, number, percent, rough, signed

MOST_POINTS, MOST_IN_ORDER, SLICES = 2_000, 600, 10


def errors_section(subject: Subject) -> Section:
    say, part = subject.say, subject.part
    blocks: list[Block] = [predicted_against_actual(subject), _distribution(subject)]
    if part.split.rule in ("time", "blocks"):
        blocks.append(_in_order(subject))
    return Section(
        "errors",
        say("Errors", "오차"),
        say(
            "Each prediction here comes from a model that had not seen that row. "
            "All of them are in predictions.csv.",
            "여기 나오는 예측값은 모두 해당 행을 보지 못한 모델이 낸 것입니다. 전체 값은 "
            "predictions.csv에 있습니다.",
        ),
        [*blocks, _worst(subject)],
    )


def predicted_against_actual(subject: Subject) -> Figure:
    say, part = subject.say, subject.part
    points = evenly(part.residuals.points, subject.most(MOST_POINTS))
    # The worst rows are what a sample would most likely miss.
    points = list(dict.fromkeys([*points, *part.residuals.worst]))
    actual, predicted = [p.actual for p in points], [p.prediction for p in points]
    ends = [min(actual + predicted), max(actual + predicted)]

    words = say.each("Predicted|Actual", "예측값|실제값")
    cloud = draw.dots(
        draw.compact(predicted),
        actual,
        {"color": draw.BLUE, "size": 6 if len(points) < 600 else 4, "opacity": 0.5},
        text=[draw.plain(say.row(point)) for point in points],
        hovertemplate=f"%{{text}}<br>{words[0]} %{{x:,}}<br>{words[1]} %{{y:,}}<extra></extra>",
    )
    cuts = part.grades.thresholds if part.grades else ()
    chart = draw.chart(
        [cloud, draw.guide(ends, ends)],
        draw.scaled(say(f"Predicted {subject.target}", f"{subject.target} 예측값"), part.log, ends),
        draw.scaled(say(f"Actual {subject.target}", f"{subject.target} 실제값"), part.log, ends),
        360,
        shapes=[draw.rule("y", cut, draw.ORANGE) for cut in cuts],
    )
    head = say.each(
        "Predictions|Rows|Mean predicted|Mean actual|Mean miss",
        "예측값 범위|행|예측 평균|실제 평균|평균 오차",
    )
    by_size = sorted(part.residuals.points, key=lambda point: point.prediction)
    rows = [
        [say.span(*(subject.amount(own[end].prediction) for end in (0, -1))), *_means(subject, own)]
        for own in _slices(by_size)
    ]
    sampled = len(points) < part.scored_rows
    return Figure(
        say("Predicted against actual", "예측값과 실제값")
        + say(f" ({len(points):,} of the rows)", f" ({len(points):,}개 행 표본)") * sampled,
        say(
            "Each dot is a row, and the closer it lies to the dashed line, the better it was predicted"
            + "; the level lines are the grades' cuts" * bool(cuts)
            + ".",
            "점 하나가 한 행이며, 대각선에 가까울수록 잘 맞힌 것입니다"
            + "(가로 점선은 등급 경계)" * bool(cuts)
            + ".",
        ),
        [View(chart, Table(head, rows))],
    )


def _slices(points: Sequence[Point]) -> list[Sequence[Point]]:
    count = max(min(SLICES, len(points) // 5), 1)
    return [points[a:b] for a, b in pairwise(len(points) * n // count for n in range(count + 1))]


def _means(subject: Subject, points: Sequence[Point]) -> list[str]:
    return [
        f"{len(points):,}",
        subject.amount(fmean(point.prediction for point in points)),
        subject.amount(fmean(point.actual for point in points)),
        number(fmean(abs(point.actual - point.prediction) for point in points)),
    ]


def _distribution(subject: Subject) -> Figure:
    say, part = subject.say, subject.part
    edges, counts = part.residuals.bin_edges, part.residuals.bin_counts
    texts = [f"×{rough(math.exp(e))}" if part.log else signed(e, edges[-1]) for e in edges]
    spans = [say.span(*pair) for pair in pairwise(texts)]
    if len(spans) > 1:
        spans[0] = say(f"below {texts[1]}", f"{texts[1]} 미만")
        spans[-1] = say(f"{texts[-2]} or more", f"{texts[-2]} 이상")
    title = say("Actual − predicted", "실제값 − 예측값")
    x = draw.axis(title, showgrid=False)
    if part.log:
        title, marks = say("Actual ÷ predicted", "실제값 ÷ 예측값"), [n * 0.4 for n in range(-2, 3)]
        ratios = [float(f"{math.exp(mark * edges[-1]):.2g}") for mark in marks]
        if len(set(ratios)) < len(ratios):
            ratios = [math.exp(mark * edges[-1]) for mark in marks]
        ticks = {"tickvals": [*map(math.log, ratios)], "ticktext": [f"×{r:.4g}" for r in ratios]}
        x = draw.axis(title, showgrid=False, **ticks)
    columns = {
        "type": "bar",
        "x": draw.compact((low + high) / 2 for low, high in pairwise(edges)),
        "y": list(counts),
        "marker": {"color": draw.BLUE},
    } | draw.hover(spans, (say(f"{count:,} rows", f"{count:,}행") for count in counts))
    y = draw.axis(say("Rows", "행 수"))
    chart = draw.chart([columns], x, y, 360, bargap=0.08, shapes=[draw.rule("x", 0, draw.INK)])
    rows = [[s, f"{n:,}", percent(n / sum(counts), 1)] for s, n in zip(spans, counts, strict=True)]
    return Figure(
        say("How the errors are spread", "오차 분포"),
        say(
            "A narrow heap around the dotted line is good; rows to its right were predicted too low.",
            "점선 주위에 좁게 모일수록 좋으며, 오른쪽은 실제보다 낮게 예측한 행입니다.",
        ),
        [View(chart, Table([title, *say.each("Rows|Share", "행|비율")], rows))],
    )


def _in_order(subject: Subject) -> Figure:
    say, part = subject.say, subject.part
    points = evenly(part.residuals.points, subject.most(MOST_IN_ORDER))
    places = [round(100 * at / max(len(points) - 1, 1), 2) for at in range(len(points))]
    actual, predicted = say.each("Actual|Predicted", "실제값|예측값")
    marker = {"color": draw.GREY, "size": 4, "opacity": 0.6}
    hover = draw.hover(map(say.row, points), (subject.amount(p.actual) for p in points))
    traces = [
        draw.dots(places, [p.actual for p in points], marker, name=actual, **hover),
        draw.line(places, [p.prediction for p in points], width=1.5, name=predicted, hoverinfo="y"),
    ]
    x = draw.axis(
        say("Held-out rows, first to last", "평가 행(처음부터 끝까지)"),
        ticksuffix="%",
        range=[-1, 101],
    )
    y = draw.scaled(subject.target, part.log, (v for p in points for v in (p.actual, p.prediction)))
    chart = draw.chart(traces, x, y, showlegend=True)
    head = say.each(
        "From|Rows|Mean predicted|Mean actual|Mean miss", "시작|행|예측 평균|실제 평균|평균 오차"
    )
    rows = [[say.row(own[0]), *_means(subject, own)] for own in _slices(part.residuals.points)]
    return Figure(
        say("In the order of the rows", "행 순서에 따른 예측"),
        say(
            "Where the line leaves the dots for a long stretch, the process changed in a way "
            "that the model had not learned.",
            "선이 점들과 오래 떨어져 있는 구간은 모델이 배우지 못한 변화가 공정에 있었던 곳입니다.",
        ),
        [View(chart, Table(head, rows))],
        wide=True,
    )


def _worst(subject: Subject) -> Listing:
    say, part = subject.say, subject.part
    worst, level = part.residuals.worst, claimed(subject.result.coverage)
    largest = max(abs(point.actual - point.prediction) for point in worst)

    def miss(point: Point) -> str:
        if part.log and point.prediction > 0:
            return f"×{rough(point.actual / point.prediction)}"
        return signed(point.actual - point.prediction, largest)

    rows = [
        [
            say.row(point),
            subject.amount(point.actual),
            subject.amount(point.prediction),
            miss(point),
            NOTHING
            if point.lower is None or point.upper is None
            else say.span(subject.amount(point.lower), subject.amount(point.upper)),
        ]
        for point in worst
    ]
    head = say.each(
        f"Row|Actual|Predicted|Miss|{level} interval", f"행|실제값|예측값|오차|{level} 구간"
    )
    return Listing(
        say(f"The {len(worst)} worst rows", f"가장 크게 빗나간 {len(worst)}개 행"),
        say(
            f"Look these up in {clip(subject.result.table)}: a large miss can be a typing error, "
            "or a cause that no column records.",
            "원본에서 확인해 보세요. 큰 오차는 입력 실수이거나, 표에 없는 원인 때문일 수 있습니다.",
        ),
        Table(head, rows),
    )
