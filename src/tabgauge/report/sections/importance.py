"""Permutation importance, of single columns and of correlated groups."""

from collections.abc import Sequence

from tabgauge.analysis.explain.results import GroupImportance
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Chart, Figure, Subject, Table, View
from tabgauge.report.wording import METRICS, clip, names, number

BARS, TABLE_ROWS = 15, 100


def of_columns(subject: Subject, bars: int = BARS) -> Figure:
    say, found = subject.say, subject.part.explanations.importance
    entries = list(zip(found.columns, found.means, found.spreads, strict=True))
    listed = entries[: subject.most(TABLE_ROWS, BARS)]
    head = [say("Column", "열"), _rise(subject), say("Spread", "표준편차")]
    table = Table(head, [[clip(name), number(mean), number(sd)] for name, mean, sd in listed])
    english, korean = {
        "rows": ("shuffled", "무작위로 섞었을"),
        "groups": ("swapped between whole groups", "그룹 단위로 맞바꿨을"),
        "time": ("shifted along the order of the rows", "행 순서를 따라 밀었을"),
    }[found.shuffling]
    return Figure(
        say("Importance of each column", "열별 중요도") + leading(subject, bars, len(entries)),
        say(
            f"A bar is how much the held-out error rises when that column is {english}; "
            "the line is its spread over repeats.",
            f"막대는 그 열의 값을 {korean} 때 평가 오차가 늘어나는 양이고, 선은 반복 간 편차입니다.",
        ),
        [View(_chart(subject, entries[:bars]), table)],
    )


def of_groups(subject: Subject, bars: int = BARS) -> Figure:
    say, found = subject.say, subject.part.explanations.importance
    grouped = {name for group in found.groups for name in group.columns}
    singles = [
        GroupImportance((name,), 1, mean, spread)
        for name, mean, spread in zip(found.columns, found.means, found.spreads, strict=True)
        if name not in grouped
    ]
    groups = sorted([*found.groups[:bars], *singles[:bars]], key=lambda group: -group.mean)[:bars]
    entries = [
        (
            f"{clip(g.columns[0], 19)} +{g.size - 1:,}" if g.size > 1 else g.columns[0],
            g.mean,
            g.spread,
        )
        for g in groups
    ]
    head = [*say.each("Columns|Count", "열|개수"), _rise(subject), say("Spread", "표준편차")]
    rows = [[names(g.columns, 8), f"{g.size:,}", number(g.mean), number(g.spread)] for g in groups]
    chart = _chart(subject, entries, [names(group.columns) for group in groups])
    chart["data"][0]["marker"]["color"] = [draw.BLUE if g.size > 1 else draw.FAINT for g in groups]
    least = f"{found.least_correlation:g}"
    return Figure(
        say("Importance of correlated groups", "상관이 높은 열 묶음의 중요도"),
        say(
            f"Columns correlated at {least} or more cover for each other, so a blue bar shuffles "
            "a whole group, named after its leader; grey bars are single columns.",
            f"상관이 {least} 이상인 열은 서로를 대신할 수 있어 묶음째 섞었으며(파랑, 이름은 대표 열), "
            "회색은 단일 열입니다.",
        ),
        [View(chart, Table(head, rows))],
    )


def leading(subject: Subject, shown: int, count: int) -> str:
    """The end of a title, where a chart has no room for every column."""
    text = subject.say(f", top {shown} of {count:,}", f", {count:,}개 중 상위 {shown}개")
    return text * (shown < count)


def _rise(subject: Subject) -> str:
    metric = METRICS[subject.part.explanations.importance.metric]
    return subject.say(f"Rise in {metric}", f"{metric} 증가량")


def _chart(
    subject: Subject, entries: Sequence[tuple[str, float, float]], about: Sequence[str] = ()
) -> Chart:
    labels, means = [entry[0] for entry in entries], [entry[1] for entry in entries]
    whiskers = draw.whiskers(means, [(mean - sd, mean + sd) for _, mean, sd in entries], draw.INK)
    texts = (f"{number(mean)} ± {number(sd)}" for _, mean, sd in entries)
    trace = draw.bars(means, error_x=whiskers, **draw.hover(about or labels, texts))
    return draw.ranked([trace], labels, draw.axis(_rise(subject), zeroline=True))
