"""The recipes as data: totals, usage, batches and the codebook."""

from tabgauge.analysis.recipes.summary import Batches, RecipeSummary
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import (
    Block,
    Facts,
    Figure,
    Listing,
    Section,
    Subject,
    Table,
    View,
)
from tabgauge.report.sections.top_codes import top_blocks
from tabgauge.report.sections.traces import trace_blocks
from tabgauge.report.wording import NOTHING, clip, number, percent

MOST_CODES, BARS = 2_000, 15


def recipes_section(subject: Subject, found: RecipeSummary) -> Section:
    say = subject.say
    blocks: list[Block] = [_totals(subject, found), _usage(subject, found)]
    if found.batches:
        blocks.append(_batches(subject, found.batches))
    blocks.append(_codebook(subject, found))
    if found.traces:
        blocks += trace_blocks(subject, found)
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
    first, second = (f"{count:,}" for count in found.only_in)
    reading = say(
        f"Marks far apart show a change in use: the batches share {found.shared} of their top "
        f"{found.top} ingredients",
        f"두 표시가 멀수록 사용이 달라진 것으로, 상위 {found.top}개 원료 중 {found.shared}개가 겹칩니다",
    )
    reading += say(
        f"; {first} occur only in the first and {second} only in the second",
        f"(한쪽에만 쓰인 원료는 각각 {first}개와 {second}개)",
    ) * any(found.only_in)
    return Figure(
        say("Two batches compared", "두 배치의 원료 사용 비교"),
        f"{reading}.",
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
