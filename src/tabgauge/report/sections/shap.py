"""SHAP values: their mean size, their spread over rows, and one row's sum."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from tabgauge.analysis.explain.results import Label, Shap, ShapRow
from tabgauge.analysis.residuals import RowName
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Cell, Figure, Subject, Table, View, evenly
from tabgauge.report.sections.importance import BARS, leading
from tabgauge.report.wording import NOTHING, clip, number, signed, spread_of

SWARM_ROWS, WATERFALLS, STEPS, SWARM_BINS = 200, 120, 9, 70


def method(subject: Subject) -> str:
    say, shap = subject.say, subject.part.explanations.shap
    base, count = subject.amount(shap.base), shap.background_rows
    return say(
        f"SHAP values split a prediction among the columns, starting from {base}, the mean "
        f"prediction for {count} reference rows. Here they are "
        f"{'exact' if shap.exact else 'estimated by sampling'}, and explain the final model, which "
        "has seen these rows.",
        f"SHAP 값은 기준 행 {count}개의 평균 예측값({base})에서 출발해 예측값을 열별 기여로 나눈 것입니다. "
        f"{'정확히 계산한' if shap.exact else '표본 추출로 추정한'} 값이며, 이 행들을 학습한 최종 모델을 "
        "설명합니다.",
    )


def row_name(subject: Subject, position: int) -> str:
    names = getattr(subject.part, "row_names", {})
    return subject.say.row(names.get(position) or RowName(position + 2, ""))


def bar(subject: Subject, bars: int = BARS) -> Figure:
    say, shap = subject.say, subject.part.explanations.shap
    columns, sizes = shap.columns[:bars], shap.mean_absolute[:bars]
    title = say(f"Mean effect on {subject.target}", f"{subject.target} 평균 기여 크기")
    trace = draw.bars(sizes, **draw.hover(columns, map(number, sizes)))
    rows = [[clip(name), number(size)] for name, size in zip(columns, sizes, strict=True)]
    table = Table([say("Column", "열"), title], rows)
    return Figure(
        say("Average effect (SHAP)", "평균 기여도(SHAP)")
        + leading(subject, len(columns), shap.column_count),
        say(
            "A bar is how far that column moves a prediction, up or down, on average over "
            f"{len(shap.rows)} rows and in the target's units.",
            f"막대는 그 열이 예측값을 위나 아래로 움직이는 크기로, {len(shap.rows)}개 행의 평균이며 "
            "단위는 목표값과 같습니다.",
        ),
        [View(draw.ranked([trace], columns, draw.axis(title)), table)],
    )


def beeswarm(subject: Subject) -> Figure:
    say, shap = subject.say, subject.part.explanations.shap
    rows, count = evenly(shap.rows, subject.most(SWARM_ROWS, 20)), shap.leading
    reach = spread_of(effect for row in rows for effect in row.effects[:count]) or 1.0
    dots: list[tuple[float, float, float | None, str]] = []
    listed = []
    for at, name in enumerate(shap.columns[:count]):
        inputs, effects = [row.inputs[at] for row in rows], [row.effects[at] for row in rows]
        levels = [None] * len(rows) if shap.kinds[at] == "category" else _levels(inputs)
        places = [at + offset for offset in _swarm(effects, reach)]
        spread = spread_of(inputs)
        texts = (draw.plain(say.value(value, spread), 40) for value in inputs)
        dots += zip(effects, places, levels, texts, strict=True)
        known = [pair for pair in zip(levels, effects, strict=True) if pair[0] is not None]
        halves = [
            [e for level, e in known if (level > 0.5) == is_high] for is_high in (False, True)
        ]  # type: ignore[operator]
        means = (signed(fmean(half), reach) if half else NOTHING for half in halves)
        listed.append(
            [clip(name), signed(min(effects), reach), signed(max(effects), reach), *means]
        )

    def trace(own: Sequence[tuple], marker: dict) -> dict:
        x, y, _, texts = zip(*own, strict=True) if own else [()] * 4
        hover = {"text": list(texts), "hovertemplate": "%{text} → %{x:+,.4~r}<extra></extra>"}
        return draw.dots(draw.compact(x), y, {"size": 5, "opacity": 0.85} | marker, **hover)

    coloured = [dot for dot in dots if dot[2] is not None]
    legend = {"tickvals": [0, 1], "ticktext": say.each("low|high", "낮음|높음"), "len": 110}
    legend |= {"lenmode": "pixels", "thickness": 8, "outlinewidth": 0, "xpad": 2}
    scale = {"colorscale": draw.LOW_TO_HIGH, "cmin": 0, "cmax": 1, "colorbar": legend}
    traces = [
        trace([dot for dot in dots if dot[2] is None], {"color": draw.GREY}),
        trace(coloured, {"color": [dot[2] for dot in coloured]} | scale),
    ]
    x = draw.axis(say(f"Effect on {subject.target}", f"{subject.target} 기여도"), zeroline=True)
    head = say.each(
        "Column|Lowest effect|Highest effect|Mean at low values|Mean at high values",
        "열|최소 기여|최대 기여|값이 낮을 때 평균|값이 높을 때 평균",
    )
    return Figure(
        say("Effects row by row (SHAP)", "행별 기여도 분포(SHAP)"),
        say(
            "Each dot is a row, pushed up (right) or down (left) by a high (orange) or low (blue) "
            "value; categories and gaps are grey.",
            "점 하나가 한 행으로, 오른쪽일수록 예측값을 높이며 주황은 큰 값, 파랑은 작은 값, 회색은 "
            "범주나 결측입니다.",
        ),
        [View(draw.ranked(traces, shap.columns[:count], x, pitch=32), Table(head, listed))],
    )


def _levels(values: Sequence[Label]) -> list[float | None]:
    """Ranks from 0 to 1, so that one outlier does not take all the colour. Dates sort as text."""
    known: list = sorted(value for value in values if value is not None)
    ranks = {value: bisect_left(known, value) + bisect_right(known, value) for value in known}
    low, reach = min(ranks.values(), default=0), spread_of(ranks.values()) or 1
    return [None if value is None else round((ranks[value] - low) / reach, 2) for value in values]


def _swarm(effects: Sequence[float], reach: float) -> list[float]:
    """Offsets that pile dots of a like effect above and below their row's line."""
    piles: Counter[int] = Counter()
    heights = []
    for effect in effects:
        pile = round(SWARM_BINS * effect / reach)
        heights.append((piles[pile] + 1) // 2 * (-1) ** piles[pile])
        piles[pile] += 1
    step = min(0.1, 0.76 / max(piles.values()))
    return [round(height * step, 2) for height in heights]


def waterfalls(subject: Subject) -> Figure:
    say, shap = subject.say, subject.part.explanations.shap
    by_size = sorted(shap.rows, key=lambda row: row.prediction)
    middle = by_size[len(by_size) // 2]
    offered = {row.row: row for row in [*evenly(by_size, subject.most(WATERFALLS, 4)), middle]}
    rows, spreads = [offered[at] for at in sorted(offered)], input_spreads(shap)
    views = [waterfall(subject, row, spreads) for row in rows]
    return Figure(
        say("How one prediction adds up", "한 행의 예측값이 만들어지는 과정"),
        say(
            "From the base at the top, each of the row's values raises (orange) or lowers (blue) "
            "the prediction.",
            "맨 위의 기준값에서 시작해, 이 행의 각 값이 예측을 올리거나(주황) 내립니다(파랑).",
        ),
        views,
        picks=say("Pick a row", "행 선택"),
        first=rows.index(middle),
    )


def input_spreads(shap: Shap) -> list[float]:
    return [spread_of(row.inputs[at] for row in shap.rows) for at in range(shap.leading)]


def waterfall(subject: Subject, row: ShapRow, spreads: Sequence[float]) -> View:
    say, shap = subject.say, subject.part.explanations.shap
    order = sorted(range(len(row.effects)), key=lambda at: -abs(row.effects[at]))
    shown = order if shap.column_count <= STEPS + 1 else order[:STEPS]
    columns = [shap.columns[row.columns[at]] for at in shown]
    values = [say.value(row.inputs[at], spreads[at] if at < len(spreads) else 0) for at in shown]
    effects = [row.effects[at] for at in shown]
    if others := shap.column_count - len(shown):
        columns.append(say(f"{others:,} other columns", f"그 외 {others:,}개 열"))
        values.append("")
        effects.append(row.rest + sum(row.effects[at] for at in order[len(shown) :]))
    largest = max(map(abs, effects), default=0.0)
    texts = [signed(effect, largest) for effect in effects]
    return steps_view(subject, row, columns, values, effects, texts)


def steps_view(
    subject: Subject,
    row: ShapRow,
    columns: Sequence[str],
    values: Sequence[str],
    effects: Sequence[float],
    texts: Sequence[str],
) -> View:
    say, base = subject.say, subject.part.explanations.shap.base
    start, end = say.each("Base|Prediction", "기준값|예측값")
    ends = subject.amount(base), subject.amount(row.prediction)
    totals = [base]
    for effect in effects:
        totals.append(totals[-1] + effect)
    low, high = min(totals), max(totals)
    margin = 0.3 * (high - low) or 1.0
    labels = [
        f"{clip(c, 18)} = {clip(v, 13)}" if v else c for c, v in zip(columns, values, strict=True)
    ]
    steps = draw.bars(
        effects,
        [draw.ORANGE if effect > 0 else draw.BLUE for effect in effects],
        y=list(range(1, len(effects) + 1)),
        base=draw.compact(totals)[:-1],
        text=list(texts),
        textposition="outside",
        constraintext="none",
        cliponaxis=False,
        hoverinfo="skip",
    )
    marks = draw.dots(
        draw.compact([base, row.prediction]),
        [0, len(totals)],
        {"color": draw.INK, "size": 9, "symbol": "diamond"},
        hoverinfo="skip",
    )
    path = draw.line(
        draw.compact(total for total in totals for _ in range(2)),
        [at + side for at in range(len(totals)) for side in (0, 1)],
        draw.FAINT,
        width=1,
        hoverinfo="skip",
        zorder=-1,
    )
    x = draw.axis(subject.target, range=[low - margin, high + margin], nticks=5)
    labels = [f"{start} {ends[0]}", *labels, f"{end} {ends[1]}"]
    rows: list[list[str | Cell]] = [[start, "", ends[0]]]
    rows += [[clip(c), v, t] for c, v, t in zip(columns, values, texts, strict=True)]
    rows.append([Cell(end, strong=True), "", Cell(ends[1], strong=True)])
    actual = subject.amount(row.actual)
    return View(
        draw.ranked([path, steps, marks], labels, x, most=34),
        Table(say.each("Column|Value|Effect", "열|값|기여"), rows),
        row_name(subject, row.row) + say(f": actual {actual}", f": 실제값 {actual}"),
    )
