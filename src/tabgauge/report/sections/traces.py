"""What each ingredient does as its amount moves."""

from collections.abc import Sequence

from tabgauge.analysis.recipes.summary import RecipeSummary, Trace
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import (
    Block,
    Caution,
    Figure,
    Heading,
    Subject,
    Table,
    View,
)
from tabgauge.report.wording import clip

TRACES, COMPARED = 6, 40
WAYS = {
    "keep-total": ("Total kept", "총량 유지"),
    "zero-fill": ("Zero-fill", "나머지 0"),
    "rest-fill": ("Rest-fill", "주원료로 채움"),
    "dependence": ("Dependence", "부분 의존도"),
}


def trace_blocks(subject: Subject, found: RecipeSummary) -> list[Block]:
    say, filler = subject.say, clip(found.totals.filler or "")
    by_code: dict[str, list[Trace]] = {}
    for each in found.traces:
        by_code.setdefault(each.code, []).append(each)
    own = [each for each in found.traces if each.how == "keep-total"][: subject.most(TRACES, 2)]
    english = f"{filler} makes up the difference" if filler else "the others are rescaled"
    korean = f"그만큼 {filler} 함량을 조정해" if filler else "나머지 원료를 같은 비율로 조정해"
    method = say(
        f"Starting from real recipes, one ingredient moves through its observed range, and {english} "
        "so that the total stays 100.",
        f"실제 처방에서 원료 하나의 함량만 관측된 범위 안에서 바꾸고, {korean} 합계를 100으로 유지합니다.",
    )
    caution = say(
        "Zero-fill (the ingredient alone) and rest-fill (the most used ingredient makes up the rest) "
        "ask about recipes that nobody made, and mislead, with tree models above all. Ordinary "
        "dependence breaks the total. Decide by the trace that keeps it.",
        "‘나머지 0’(그 원료만 넣음)과 ‘주원료로 채움’(가장 많이 쓰인 원료로 나머지를 채움)은 실제로 없는 "
        "처방을 가정하므로, 특히 트리 모델에서 잘못된 결론을 낳기 쉽습니다. 부분 의존도는 합계 100을 지키지 "
        "않습니다. 판단은 ‘총량 유지’ 곡선으로 하세요.",
    )
    compared = Figure(
        say("Four ways to trace an ingredient", "원료 영향을 보는 네 가지 방법"),
        say(
            "The solid line keeps the total; the further another lies from it, the more that one misleads.",
            "실선이 총량을 유지한 결과이며, 실선에서 멀리 떨어진 방법일수록 믿기 어렵습니다.",
        ),
        [_ways(subject, ways) for ways in list(by_code.values())[: subject.most(COMPARED, 2)]],
        wide=True,
        picks=say("Pick an ingredient", "원료 선택"),
    )
    heading = Heading(say("What each ingredient does", "원료별 영향"), method)
    return [heading, *(trace(subject, each) for each in own), compared, Caution(caution)]


def trace(subject: Subject, found: Trace) -> Figure:
    say, x = subject.say, draw.compact(found.amounts)
    amounts, values = [*map(say.value, found.amounts)], [*map(subject.amount, found.values)]
    traces = [
        draw.band(x, found.low, found.high),
        draw.line(x, found.values, width=3, **draw.hover(amounts, values)),
        draw.guide([x[0], x[-1]], [found.without] * 2),
    ]
    support = [f"{count:,}" for count in found.support]
    chart = draw.chart(
        traces, *_axes(subject, found.code, [found.without, *found.low, *found.high]), 290
    )
    spans = map(say.span, map(subject.amount, found.low), map(subject.amount, found.high))
    head = say.each(
        "Amount|Prediction|80% of recipes|Known recipes", "함량|예측값|처방 80%의 범위|실제 처방 수"
    )
    table = Table(head, list(zip(amounts, values, spans, support, strict=True)))
    code, count = clip(found.code), f"{found.recipes:,}"
    return Figure(
        say(f"{code}, in {count} recipes", f"{code} (처방 {count}개)"),
        say(
            "The line is the mean prediction, the band holds 80% of recipes, the dashed line is "
            "with none of it, and the grey bars count known recipes.",
            "실선은 평균 예측값, 띠는 처방 80%의 범위, 점선은 넣지 않았을 때이고, 회색 막대는 실제 처방 "
            "수입니다.",
        ),
        [View(draw.over_support(chart, x, found.support, draw.hover(amounts, support)), table)],
    )


def _axes(subject: Subject, code: str, values: Sequence[float]) -> tuple[dict, dict]:
    x = draw.axis(subject.say(f"Amount of {code}", f"{code} 함량"))
    return x, draw.scaled(subject.target, subject.part.log, values)


def _ways(subject: Subject, ways: Sequence[Trace]) -> View:
    say, first = subject.say, ways[0]
    x, labels = draw.compact(first.amounts), [say(*WAYS[way.how]) for way in ways]
    styles = zip(ways, labels, draw.SERIES, ("solid", "dot", "dash", "dashdot"), strict=False)
    traces = [
        draw.line(x, way.values, colour, name=label, dash=dash, width=3 if dash == "solid" else 1.8)
        for way, label, colour, dash in styles
    ]
    axes = _axes(subject, first.code, [value for way in ways for value in way.values])
    rows = [
        [say.value(amount), *(subject.amount(way.values[at]) for way in ways)]
        for at, amount in enumerate(first.amounts)
    ]
    table = Table([say("Amount", "함량"), *labels], rows)
    return View(draw.chart(traces, *axes, showlegend=True), table, clip(first.code))
