"""What users are told about their recipes: findings when fitting, warnings when predicting."""

from collections.abc import Sequence

import numpy as np

from tabgauge.core.findings import Finding, listing
from tabgauge.core.inputs import Bools, Floats

MOST_IDS = 50

# By cause: the finding's code, then why the recipes were left out, in English and Korean.
LEFT_OUT = {
    "total": (
        "recipe-total",
        "their amounts are more than 1% off the total of {total:g}",
        "함량의 합이 {total:g}에서 1% 넘게 벗어나",
    ),
    "negative": ("recipe-negative", "they have a negative amount", "음수 함량이 있어"),
    "balance": (
        "recipe-balance",
        "their balance is unclear (two balances, or an amount that is not a number)",
        "잔량을 계산할 수 없어(잔량이 둘이거나 숫자가 아닌 함량이 있음)",
    ),
    "nameless": (
        "recipe-without-code",
        "a line has an amount but no ingredient",
        "함량만 있고 원료가 비어 있는 행이 있어",
    ),
    "no-lines": ("recipe-without-lines", "they have no lines", "성분 행이 없어"),
}
WARNINGS = {
    "total": (
        "amounts total {sum:g}, not {total:g}, and were rescaled",
        "함량의 합이 {sum:g}이어서 {total:g}에 맞춰 환산함",
    ),
    "negative": ("a negative amount was read as 0", "음수 함량을 0으로 읽음"),
    "balance": (
        "the balance is unclear: two balances, or an amount that is not a number",
        "잔량을 계산할 수 없음: 잔량이 둘이거나 숫자가 아닌 함량이 있음",
    ),
    "no-lines": ("the recipe has no amounts", "처방에 함량이 없음"),
    "unreadable": ("an amount that is not a number was read as 0", "숫자가 아닌 함량을 0으로 읽음"),
    "nameless": (
        "a line with an amount but no ingredient was skipped",
        "함량만 있고 원료가 비어 있는 행을 건너뜀",
    ),
}


def left_out(
    faults: dict[str, Bools], ids: np.ndarray, sums: Floats, total: float
) -> list[Finding]:
    findings = []
    for cause, at in faults.items():
        if not at.any():
            continue
        labels = ids[at].tolist()
        if cause == "total":
            labels = [f"{id_} ({sum_:g})" for id_, sum_ in zip(labels, sums[at], strict=True)]
        code, english, korean = (text.format(total=total) for text in LEFT_OUT[cause])
        count, shown = int(at.sum()), listing(labels, MOST_IDS)
        findings.append(
            Finding(
                code=code,
                message=f"Recipes left out because {english} ({count:,}): {shown}.",
                korean=f"{korean} 제외한 처방 {count:,}개: {shown}.",
                level="warning" if at.mean() > 0.1 else "note",
            )
        )
    return findings


def without_row(ids: Sequence[str], rows: int) -> list[Finding]:
    count, shown = len(ids), listing(ids, MOST_IDS)
    finding = Finding(
        code="recipe-without-row",
        message=f"Recipes left out because they have lines but no row in the table ({count:,}): {shown}.",
        korean=f"표에 행이 없어 제외한 처방 {count:,}개: {shown}.",
        level="warning" if count > 0.1 * (count + rows) else "note",
    )
    return [finding] if count else []


def row_warnings(faults: dict[str, Bools], sums: Floats, total: float, lang: str) -> np.ndarray:
    warnings = np.full(len(sums), "", dtype=object)
    for cause, at in faults.items():
        for row in np.flatnonzero(at):
            text = WARNINGS[cause][lang == "ko"].format(sum=sums[row], total=total)
            warnings[row] += f"; {text}" if warnings[row] else text
    return warnings


def rescaled(count: int, total: float) -> Finding:
    return Finding(
        code="recipe-rescaled",
        message=f"Recipes within 1% of the total of {total:g}, rescaled to it: {count:,}.",
        korean=f"합이 {total:g}의 1% 이내여서 비율을 맞춘 처방: {count:,}개.",
    )


def fractions() -> Finding:
    return Finding(
        code="recipe-fractions",
        message="Amounts total 1. They are shown as shares of 100.",
        korean="함량의 합이 1입니다. 합이 100인 비율로 표시합니다.",
    )


def columns_chosen(id_: str, code: str, amount: str, rivals: Sequence[str]) -> Finding:
    return Finding(
        code="recipe-columns-chosen",
        message=f"The lines were read as recipe '{id_}', ingredient '{code}' and amount '{amount}', "
        f"without {listing(rivals)}. To choose others, give --recipe-columns ID,CODE,AMOUNT.",
        korean=f"처방은 '{id_}', 원료는 '{code}', 함량은 '{amount}' 열에서 읽었고 {listing(rivals)} 열은 "
        "쓰지 않았습니다. 바꾸려면 --recipe-columns ID,CODE,AMOUNT로 지정하세요.",
    )


def unreadable(ids: Sequence[str]) -> Finding:
    return Finding(
        code="recipe-unreadable-amount",
        message=f"Amounts that are not numbers were read as 0 in these recipes: {listing(ids)}.",
        korean=f"숫자가 아닌 함량을 0으로 읽은 처방: {listing(ids)}.",
    )


def per_line(columns: Sequence[str]) -> Finding:
    return Finding(
        code="recipe-line-columns",
        columns=tuple(columns),
        message=f"Columns that differ within a recipe are not inputs: {listing(columns)}.",
        korean=f"한 처방 안에서 값이 다른 열은 입력으로 쓰지 않습니다: {listing(columns)}.",
    )


def line_columns(findings: Sequence[Finding]) -> list[str]:
    """The columns that `per_line` reported."""
    return [name for own in findings if own.code == "recipe-line-columns" for name in own.columns]


def alike(codes: Sequence[str]) -> Finding:
    return Finding(
        code="recipe-similar-codes",
        message="Codes that differ only in case or spaces count as different ingredients: "
        f"{listing(codes, 10)}. If they are the same, write them alike.",
        korean="대소문자나 공백만 다른 코드를 서로 다른 성분으로 봅니다: "
        f"{listing(codes, 10)}. 같은 성분이면 표기를 통일하세요.",
    )
