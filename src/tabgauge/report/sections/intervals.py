"""Whether the prediction intervals cover what they claim."""

from collections.abc import Iterator

from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Block, Figure, Listing, Section, Subject, Table, View, evenly
from tabgauge.report.wording import claimed, number, percent

SHOWN_ROWS = 50


def intervals_section(subject: Subject) -> Section:
    say, level = subject.say, claimed(subject.result.coverage)
    lead = say(
        f"Each prediction comes with a range that should hold the actual value {level} of the time. ",
        f"모든 예측에는 실제값을 {level}의 비율로 포함하도록 만든 구간이 함께 제공됩니다. ",
    )
    if subject.part.split.rule in ("time", "blocks"):
        lead += say(
            "These rows have an order, so nothing guarantees that: judge by the coverage of each fold.",
            "순서가 있는 데이터에서는 이 비율이 보장되지 않으므로 폴드별 포함률을 보고 판단하세요.",
        )
    else:
        lead += say(
            "That holds on average over rows like these, not for each row or after the process changes.",
            "비슷한 행 전체의 평균에 대한 것이며, 개별 행이나 공정이 바뀐 뒤에는 성립하지 않을 수 있습니다.",
        )
    blocks: list[Block] = [*_calibration(subject), *_examples(subject)]
    blocks += [*_by_width(subject), _by_fold(subject)]
    return Section("intervals", say("Intervals", "예측 구간"), lead, blocks)


def _calibration(subject: Subject) -> Iterator[Figure]:
    say, levels = subject.say, subject.part.residuals.coverage
    known = [level for level in levels if level.covered is not None]
    if not known:
        return
    head = say.each("Claimed|Covered|Mean width", "목표 포함률|실제 포함률|평균 폭")
    rows = [[claimed(c.claimed), percent(c.covered, 1), number(c.width)] for c in levels]
    hover = draw.hover(f"{claimed(c.claimed)} → {percent(c.covered, 1)}" for c in known)
    x, ends = [level.claimed for level in known], [levels[0].claimed - 0.05, 1]
    measured = draw.line(x, [c.covered for c in known], mode="lines+markers", **hover)
    across, up = (draw.axis(title, tickformat=".0%") for title in head[:2])
    yield Figure(
        say("Claimed against actual coverage", "목표 포함률과 실제 포함률"),
        say(
            "Dots on the dashed line keep their promise; below it, the intervals are too narrow.",
            "점이 대각선과 겹치면 목표대로이고, 그보다 아래면 구간이 너무 좁은 것입니다.",
        ),
        [View(draw.chart([draw.guide(ends, ends), measured], across, up), Table(head, rows))],
    )


def _examples(subject: Subject) -> Iterator[Figure]:
    say, part, level = subject.say, subject.part, claimed(subject.result.coverage)
    bounded = [p for p in part.residuals.points if p.lower is not None and p.upper is not None]
    points = evenly(sorted(bounded, key=lambda p: p.prediction), subject.most(SHOWN_ROWS, 15))
    if not points:
        return
    middles = [point.prediction for point in points]
    whiskers = draw.whiskers(middles, [(p.lower, p.upper) for p in points], draw.PALE_BLUE)
    tick = {"symbol": "line-ew", "size": 4, "line": {"color": "white", "width": 1}}
    style = {"error_y": whiskers | {"thickness": 4}, "hoverinfo": "skip"}
    is_inside = [point.lower <= point.actual <= point.upper for point in points]
    marker = {
        "color": [draw.INK if inside else draw.ORANGE for inside in is_inside],
        "symbol": ["circle" if inside else "x" for inside in is_inside],
        "size": [5 if inside else 8 for inside in is_inside],
        "opacity": 1,
        "line": {"width": 0},
    }
    spans = [say.span(subject.amount(p.lower), subject.amount(p.upper)) for p in points]
    hover = draw.hover(map(say.row, points), spans)
    traces = [
        draw.dots(range(len(points)), middles, tick, **style),
        draw.dots(range(len(points)), [point.actual for point in points], marker, **hover),
    ]
    title = say("Rows, by rising prediction", "예측값이 작은 행부터")
    x = draw.axis(title, showticklabels=False, showgrid=False)
    y = draw.scaled(subject.target, part.log, (end for p in points for end in (p.lower, p.upper)))
    head = say.each(f"Row|Actual|{level} interval", f"행|실제값|{level} 구간")
    rows = [[say.row(p), subject.amount(p.actual), s] for p, s in zip(points, spans, strict=True)]
    yield Figure(
        say(f"The {level} intervals of {len(points)} rows", f"{len(points)}개 행의 {level} 구간"),
        say(
            "Each bar is one row's interval and the dot its actual value; a cross fell outside.",
            "막대는 한 행의 예측 구간, 점은 실제값이며, ×는 구간을 벗어난 값입니다.",
        ),
        [View(draw.chart(traces, x, y), Table(head, rows))],
    )


def _by_width(subject: Subject) -> Iterator[Listing]:
    say, thirds = subject.say, subject.part.residuals.coverage_by_width
    labels = say.each("Narrowest third|Middle third|Widest third", "좁은 1/3|중간 1/3|넓은 1/3")
    rows = [
        [n, number(c.width), percent(c.covered, 1)] for n, c in zip(labels, thirds, strict=True)
    ]
    if any(third.covered is not None for third in thirds):
        yield Listing(
            say("Coverage by width", "구간 폭별 포함률"),
            say(
                "If narrow intervals cover as often as wide ones, the model knows when it is unsure.",
                "좁은 구간과 넓은 구간의 포함률이 비슷하면 모델이 불확실성을 잘 가늠하는 것입니다.",
            ),
            Table(say.each("Intervals|Mean width|Covered", "구간|평균 폭|포함률"), rows),
            wide=False,
        )


def _by_fold(subject: Subject) -> Listing:
    say = subject.say
    rows = [
        [str(at), f"{f.training_rows:,}", f"{f.rows:,}", number(f.rmse), percent(f.coverage, 1)]
        for at, f in enumerate(subject.part.residuals.folds, 1)
    ]
    head = say.each("Fold|Trained on|Scored on|RMSE|Covered", "폴드|학습 행|평가 행|RMSE|포함률")
    return Listing(
        say("Error and coverage by fold", "폴드별 오차와 포함률"),
        say(
            "A fold is one share of the rows, held out in turn; new rows may vary as much as these do.",
            "폴드는 번갈아 평가용으로 떼어 둔 행 묶음이며, 새 데이터에서도 이 정도 편차가 날 수 있습니다.",
        ),
        Table(head, rows),
        wide=False,
    )
