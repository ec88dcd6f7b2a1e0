"""The recipes as data, and what each ingredient does."""

from collections.abc import Sequence

from tabgauge.analysis.recipes.summary import Batches, RecipeSummary, Trace
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import (
    Block,
    Caution,
    Facts,
    Figure,
    Heading,
    Listing,
    Section,
    Subject,
    Table,
    View,
)
from tabgauge.report.sections.top_codes import top_blocks
from tabgauge.report.wording import NOTHING, clip, number, percent

MOST_CODES, BARS, TRACES, COMPARED = 2_000, 15, 6, 40
WAYS = {
    "keep-total": ("Total kept", "총량 유지"),
    "zero-fill": ("Zero-fill", "나머지 0"),
    "rest-fill": ("Rest-fill", "주원료로 채움"),
    "dependence": ("Dependence", "부분 의존도"),
}


def recipes_section(subject: Subject, found: RecipeSummary) -> Section:
    say = subject.say
    blocks: list[Block] = [_totals(subject, found), _usage(subject, found)]
    if found.batches:
        blocks.append(_batches(subject, found.batches))
    blocks.append(_codebook(subject, found))
    if found.traces:
        blocks += _trace_blocks(subject, found)
    if found.top:
        blocks += top_blocks(subject, found.top, found.log)
    lead = say(
        "Which ingredients are used, in what amounts, and what each does. Amounts are shares of 100.",
        "어떤 원료가 얼마나 쓰이고 어떤 영향을 주는지 보여 줍니다. 함량은 합계 100 기준입니다.",
    )
    return Section("recipes", say("Recipes", "처방"), lead, blocks)


def _totals(subject: Subject, found: RecipeSummary) -> Facts:
    say, totals = subject.say, found.totals
    fewest, median, most = totals.sizes
    labels = say.each(
        "Recipes|Distinct ones|Ingredients|Used only once|Ingredients in a recipe|Filler",
        "처방|서로 다른 처방|원료|한 번만 쓰인 원료|처방당 원료 수|잔량 원료",
    )
    counts = totals.recipes, totals.compositions, totals.codes, totals.codes_used_once
    values = [
        *(f"{count:,}" for count in counts),
        say(f"{fewest} to {most}, usually {median}", f"{fewest} ~ {most}개, 보통 {median}개")
        if fewest < most
        else str(most),
        clip(totals.filler or say("none", "없음")),
    ]
    return Facts(list(zip(labels, values, strict=True)))


def _usage(subject: Subject, found: RecipeSummary) -> Figure:
    say, entries = subject.say, found.codebook[:BARS]
    codes, shares = [e.code for e in entries], [e.recipes / found.totals.recipes for e in entries]
    head = say.each("Ingredient|Recipes|Share of recipes", "원료|처방 수|사용 비율")
    rows = [
        [clip(e.code), f"{e.recipes:,}", percent(s)] for e, s in zip(entries, shares, strict=True)
    ]
    trace = draw.bars(shares, **draw.hover(codes, map(percent, shares)))
    return Figure(
        say("The most used ingredients", "가장 많이 쓰인 원료"),
        say(
            "A bar is the share of recipes that hold the ingredient; effects are surest for these.",
            "막대는 그 원료가 들어간 처방의 비율이며, 많이 쓰인 원료일수록 영향을 정확히 알 수 있습니다.",
        ),
        [
            View(
                draw.ranked([trace], codes, draw.axis(head[2], tickformat=".0%")), Table(head, rows)
            )
        ],
    )


def _batches(subject: Subject, found: Batches) -> Figure:
    say, entries = subject.say, found.codes[:BARS]
    batches = [
        clip(n, 24) for n in found.names or say.each("First half|Second half", "앞 절반|뒤 절반")
    ]
    codes = [entry.code for entry in entries]
    traces = [
        draw.dots(
            draw.compact(entry.shares[side] for entry in entries),
            range(len(entries)),
            {"color": draw.SERIES[side], "size": 9, "symbol": ("circle", "diamond-open")[side]},
            cliponaxis=False,
            name=draw.plain(f"{batch} ({found.recipes[side]:,})"),
            **draw.hover(codes, (percent(entry.shares[side]) for entry in entries)),
        )
        for side, batch in enumerate(batches)
    ]
    head = [say("Ingredient", "원료")]
    head += [f"{b}: {what}" for what in say.each("rank|share", "순위|비율") for b in batches]
    rows = [
        [clip(e.code), *(str(rank or NOTHING) for rank in e.ranks), *map(percent, e.shares)]
        for e in found.codes[: subject.most(len(found.codes), BARS)]
    ]
    x = draw.axis(say("Share of recipes", "사용 비율"), tickformat=".0%", rangemode="tozero")
    alone = f"{found.only_in[0]:,}", f"{found.only_in[1]:,}"
    return Figure(
        say("Two batches compared", "두 배치의 원료 사용 비교"),
        say(
            f"Marks far apart show a change in use: the batches share {found.shared} of their top "
            f"{found.top} ingredients; {alone[0]} occur only in the first and {alone[1]} only in the second.",
            f"두 표시가 멀수록 사용이 달라진 것으로, 상위 {found.top}개 원료 중 {found.shared}개가 "
            f"겹치고 한쪽에만 쓰인 원료는 각각 {alone[0]}개와 {alone[1]}개입니다.",
        ),
        [View(draw.ranked(traces, codes, x, showlegend=True), Table(head, rows))],
    )


def _codebook(subject: Subject, found: RecipeSummary) -> Listing:
    say, entries = subject.say, found.codebook[: subject.most(MOST_CODES)]

    def span(*ends: float) -> str:
        return say.span(*map(say.value, ends))

    rows = [
        [
            clip(e.code),
            f"{e.recipes:,}",
            say.value(e.median),
            span(e.usual_low, e.usual_high),
            span(e.lowest, e.highest),
            number(e.slope),
            NOTHING if e.correlation is None else f"{e.correlation:z.2f}",
        ]
        for e in entries
    ]
    head = say.each(
        "Ingredient|Recipes|Median amount|Usual range|Full range|Slope|Correlation",
        "원료|처방 수|함량 중앙값|통상 범위|전체 범위|기울기|상관계수",
    )
    target = f"log({subject.target})" if found.log else subject.target
    count = f"{len(entries):,}" + f" / {found.totals.codes:,}" * (len(entries) < found.totals.codes)
    return Listing(
        say(f"The codebook ({count} ingredients)", f"원료 목록({count}개)"),
        say(
            f"The usual range holds 90% of its uses; the slope is the change in {target} per unit "
            "of amount on a straight line that ignores all else.",
            f"통상 범위는 사용 사례의 90%가 속하는 범위이고, 기울기는 다른 원료를 고려하지 않았을 때 함량 "
            f"1당 {target} 변화량입니다.",
        ),
        Table(head, rows),
        folded=len(rows) > 30,
    )


def _trace_blocks(subject: Subject, found: RecipeSummary) -> list[Block]:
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
