"""The table as it was read."""

from collections import Counter

from tabgauge.report.blocks import (
    Block,
    Cell,
    Facts,
    Listing,
    Remark,
    Remarks,
    Section,
    Table,
)
from tabgauge.report.verdict.checks import FIRST_CHECKS, remark
from tabgauge.report.wording import Voice, clip, spread_of
from tabgauge.study.result import Column, Result

MOST_COLUMNS, MOST_FINDINGS, UNFOLDED_COLUMNS = 1_000, 150, 30
ROLES = {
    "target": ("target", "목표값"),
    "input": ("input", "입력"),
    "identifier": ("left out: an identifier", "제외: 식별자"),
    "group": ("keeps rows together", "그룹 구분"),
    "time": ("orders the rows", "시간 순서"),
    "by": ("picks the model", "모델 구분"),
    "weight": ("weighs the rows", "행 가중치"),
    "batch": ("names the batch", "배치 구분"),
    "dropped": ("left out on request", "제외: 사용자 지정"),
    "constant": ("left out: constant", "제외: 값이 일정함"),
    "from target": ("left out: computed from the target", "제외: 목표값에서 계산됨"),
}
LEFT_OUT = ("identifier", "dropped", "constant", "from target")
KINDS = {
    "number": ("number", "숫자"),
    "category": ("category", "범주"),
    "date": ("date", "날짜"),
    "amount": ("amount", "함량"),
}


def data_section(result: Result, say: Voice) -> Section:
    blocks: list[Block] = [_facts(result, say)]
    if len(result.findings) > FIRST_CHECKS:
        remarks = [remark(finding, say) for finding in result.findings[:MOST_FINDINGS]]
        if more := len(result.findings) - len(remarks):
            rest = say(
                f"{more:,} more are in result.json.", f"{more:,}건은 result.json에 있습니다."
            )
            remarks.append(Remark(rest, False))
        blocks.append(Remarks(say("All findings", "전체 점검 결과"), remarks))
    return Section(
        "data",
        say("Data", "데이터"),
        say(
            "The table as it was read. Check that each column has the use and kind that you meant.",
            "표를 읽어 들인 결과입니다. 열의 종류나 용도가 의도와 같은지 먼저 확인하세요.",
        ),
        [*blocks, _columns(result, say)],
    )


def _facts(result: Result, say: Voice) -> Facts:
    inputs = Counter(column.kind for column in result.columns if column.role == "input")
    kinds = ", ".join(f"{say(*KINDS[kind])}: {count:,}" for kind, count in inputs.most_common())
    left_out = sum(column.role in LEFT_OUT for column in result.columns)
    pairs = [
        (say("Table", "표"), clip(say.table(result.table))),
        (say("Rows used", "사용한 행"), f"{sum(part.rows for part in result.parts.values()):,}"),
        (
            say("Input columns", "입력 열"),
            f"{inputs.total():,}" + f" ({kinds})" * (len(inputs) > 1),
        ),
        (say("Columns left out", "제외한 열"), f"{left_out:,}"),
        (say("Empty cells", "결측 셀"), f"{sum(column.gaps for column in result.columns):,}"),
    ]
    if codes := [part.recipes.totals.codes for part in result.parts.values() if part.recipes]:
        at_least = say("at least ", "최소 ") * (len(codes) > 1)
        pairs.insert(2, (say("Ingredients", "원료"), f"{at_least}{max(codes):,}"))
    reading = result.reading
    marks = {
        "\t": say("tab", "탭"),
        ",": say("comma", "쉼표"),
        ";": say("semicolon", "세미콜론"),
        ".": say("point", "마침표"),
    }
    labels = say.each(
        "Encoding|Separator|Decimal mark|Date order|Header row",
        "인코딩|구분자|소수점|날짜 순서|머리글 행",
    )
    how = (
        (reading.encoding or "").replace("_", "-"),
        reading.delimiter,
        reading.decimal,
        reading.dates,
        reading.header_row,
    )
    pairs += [(label, marks.get(str(v), str(v))) for label, v in zip(labels, how, strict=True) if v]
    return Facts(pairs)


def _columns(result: Result, say: Voice) -> Listing:
    columns, count = list(result.columns), len(result.columns)
    needed = {name for part in result.parts.values() for name in part.features}
    reading = say(
        "In the order of the file, each with its range or its first few categories.",
        "파일에 있는 순서대로, 값의 범위나 범주의 일부를 함께 보여 줍니다.",
    )
    if count > MOST_COLUMNS:
        columns.sort(
            key=lambda c: (c.role in ("input", "constant", "dropped"), c.name not in needed)
        )
        reading = say(
            f"The first {MOST_COLUMNS:,}, starting with those in use. All are in result.json.",
            f"사용 중인 열부터 {MOST_COLUMNS:,}개만 표시합니다. 전체는 result.json에 있습니다.",
        )
    unneeded = say("input, not needed by the model", "입력(최종 모델에서는 쓰지 않음)")
    rows = [
        [
            Cell(clip(c.name), strong=True) if c.role == "target" else clip(c.name),
            unneeded if c.role == "input" and c.name not in needed else say(*ROLES[c.role]),
            say(*KINDS[c.kind]),
            _values(c, say),
            f"{c.gaps:,}",
        ]
        for c in columns[:MOST_COLUMNS]
    ]
    table = Table(
        say.each("Column|Use|Kind|Values|Gaps", "열|용도|종류|값|결측"), rows, (0, 1, 2, 3)
    )
    title = say(f"The {count:,} columns", f"열 {count:,}개")
    return Listing(title, reading, table, folded=count > UNFOLDED_COLUMNS)


def _values(column: Column, say: Voice) -> str:
    texts = [clip(say.value(value, spread_of(column.values)), 24) for value in column.values]
    if column.kind != "category" and texts:
        return say.span(*texts)
    more = column.categories - len(texts)
    return ", ".join(texts) + f" (+{more:,})" * (more > 0)
