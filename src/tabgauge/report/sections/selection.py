"""From all the columns to the few that are needed."""

from tabgauge.analysis.selection import SelectionSummary
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import (
    Block,
    Cell,
    Figure,
    Listing,
    Row,
    Section,
    Subject,
    Table,
    View,
    evenly,
)
from tabgauge.report.wording import NOTHING, clip, names, number, percent

MOST_CHOSEN, MOST_PASSED_OVER = 200, 8


def selection_section(subject: Subject, found: SelectionSummary) -> Section:
    say, count, start = subject.say, len(found.columns), found.funnel[0]
    lead = say(
        f"{count:,} of {start:,} columns were chosen.",
        f"{start:,}개 열 중 {count:,}개를 선택했습니다.",
    )
    if found.member is not None:
        member, needed = clip(found.member), len(subject.part.features)
        lead += say(
            f" That is the choice of {member}; the final model as a whole needs {needed:,}.",
            f" {member} 모델의 선택이며, 최종 모델 전체에는 {needed:,}개 열이 필요합니다.",
        )
    if found.stability is not None:
        lead += say(
            f" The stability is {found.stability:z.2f}, where 1 means that every fold chose alike "
            "and 0 that they agreed only by chance.",
            f" 선택의 안정성은 {found.stability:z.2f}입니다(모든 폴드의 선택이 같으면 1, 우연 수준이면 0).",
        )
    blocks: list[Block] = [_funnel(subject, found), _curve(subject, found), _chosen(subject, found)]
    if len(found.per_member) > 1:
        rows = [[clip(n), f"{len(own):,}", names(own, 20)] for n, own in found.per_member.items()]
        table = Table(say.each("Model|Count|Columns", "모델|개수|열"), rows, (0, 2))
        reading = say(
            "Each model ranked the columns for itself.", "모델마다 따로 열의 순위를 매겼습니다."
        )
        blocks.append(Listing(say("Each model's columns", "모델별 선택 열"), reading, table))
    return Section("selection", say("Selection", "열 선택"), lead, blocks)


def _funnel(subject: Subject, found: SelectionSummary) -> Figure:
    say, counts = subject.say, [f"{count:,}" for count in found.funnel]
    steps = say.each(
        "At the start|Not constant|Not redundant|Chosen", "처음|상수 열 제외|중복 열 제외|최종 선택"
    )
    colours = [draw.PALE_BLUE] * 3 + [draw.BLUE]
    trace = draw.bars(found.funnel, colours, text=counts, textposition="outside", hoverinfo="skip")
    head = say.each("Step|Columns left", "단계|남은 열")
    x = draw.axis(head[1], range=[0, 1.22 * found.funnel[0]])
    table = Table(head, list(zip(steps, counts, strict=True)))
    return Figure(
        say("Columns left after each step", "단계별로 남은 열"),
        say(
            "Nearly constant columns go first, then those that repeat another, then those that do "
            "not lower the error.",
            "값이 거의 일정한 열, 다른 열과 겹치는 열, 오차를 줄이지 못하는 열을 차례로 뺍니다.",
        ),
        [View(draw.ranked([trace], steps, x, pitch=55), table)],
    )


def _curve(subject: Subject, found: SelectionSummary) -> Figure:
    say, counts, errors = subject.say, found.counts, found.errors
    pairs = list(zip(errors, found.standard_errors, strict=True))
    metric = "log RMSE" if subject.part.log else "RMSE"
    head = say.each(
        f"Columns|Inner {metric}|Standard error", f"열 개수|내부 검증 {metric}|표준오차"
    )
    hover = draw.hover(f"{n:,} → {number(e)}" for n, e in zip(counts, errors, strict=True))
    chosen = counts.index(len(found.columns))
    ring = {"color": draw.ORANGE, "size": 14, "symbol": "circle-open", "line": {"width": 2.5}}
    traces = [
        draw.band(counts, [e - se for e, se in pairs], [e + se for e, se in pairs]),
        draw.line(counts, errors, mode="lines+markers", **hover),
        draw.dots([counts[chosen]], [errors[chosen]], ring, hoverinfo="skip"),
    ]
    x = draw.axis(head[0], type="log", tickvals=list(evenly(counts, 8)))
    chart = draw.chart(traces, x, draw.axis(head[1]), 290, shapes=[draw.rule("y", sum(min(pairs)))])
    rows: list[Row] = [
        [Cell(f"{count:,}", say("chosen", "선택") * (at == chosen)), *map(number, pairs[at])]
        for at, count in enumerate(counts)
    ]
    return Figure(
        say("Error against the number of columns", "열 개수에 따른 오차"),
        say(
            "The ring marks the chosen count, the band is one standard error, and below the dotted "
            "line a count is as good as the best.",
            "동그라미는 선택한 개수, 띠는 표준오차이며, 점선 아래는 최저 오차와 사실상 같은 수준입니다.",
        ),
        [View(chart, Table(head, rows))],
    )


def _chosen(subject: Subject, found: SelectionSummary) -> Listing:
    say, chosen = subject.say, found.columns[: subject.most(MOST_CHOSEN, 15)]
    others = [name for name in found.frequency if name not in found.columns][:MOST_PASSED_OVER]
    rows: list[Row] = [
        [
            Cell(clip(name), say("not chosen", "미선택") * (name in others), strong=name in chosen),
            names(found.stands_for.get(name, ()), 8) or NOTHING,
            Cell(percent(found.frequency[name]), bar=found.frequency[name]),
        ]
        for name in (*chosen, *others)
    ]
    head = say.each(
        "Column|Also stands for|Folds that chose it", "열|함께 대표하는 열|선택한 폴드 비율"
    )
    return Listing(
        say("The chosen columns", "선택된 열"),
        say(
            "Trust those that most folds chose. Each stands for others that move with it, and the "
            "real cause may be any of them.",
            "대부분의 폴드에서 선택된 열이 믿을 만합니다. 각 열은 함께 움직이는 열들을 대표하므로, 실제 "
            "원인은 그중 어느 것일 수도 있습니다.",
        ),
        Table(head, rows, (0, 1)),
    )
