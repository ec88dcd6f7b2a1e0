"""SHAP values: their mean size, and their spread over the rows."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from tabgauge.analysis.explain.results import Label
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Figure, Subject, Table, View, evenly
from tabgauge.report.sections.importance import BARS, leading
from tabgauge.report.wording import NOTHING, clip, number, signed, spread_of

SWARM_ROWS, SWARM_BINS = 200, 70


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
        known = [(level, e) for level, e in zip(levels, effects, strict=True) if level is not None]
        halves = [e for level, e in known if level <= 0.5], [e for level, e in known if level > 0.5]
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
        [View(draw.ranked(traces, shap.columns[:count], x, pitch=28), Table(head, listed))],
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
