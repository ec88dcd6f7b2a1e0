"""What the reader tells the user, in both languages."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from tabgauge.core.findings import Finding, listing
from tabgauge.tables.names import quoted

_WORDING = {
    "sheet-chosen": (
        "Sheet {sheet} was read. Name another as {name}#sheet.",
        "{sheet} 시트를 읽었습니다. 다른 시트를 읽으려면 {name}#시트이름 형식으로 지정하세요.",
    ),
    "title-rows": (
        "The column names are in row {row}; the rows above were skipped. --header-row overrides.",
        "{row}행을 열 이름으로 읽고 그 위의 행은 건너뛰었습니다. --header-row로 바꿀 수 있습니다.",
    ),
    "header-rows": (
        "Rows {rows} were read as one header (names, units or groups), not as data.",
        "{rows}행은 데이터가 아니라 머리글(이름, 단위, 그룹)로 읽었습니다.",
    ),
    "summary-rows": (
        "Totals, notes or repeated headers were left out: row {rows} ({examples}).",
        "합계, 메모 또는 반복된 머리글이어서 제외한 행: {rows}행({examples}).",
    ),
    "short-rows": (
        "Row {rows}: fewer fields than the header has. The last columns were read as gaps; "
        "check that no field is missing from the middle.",
        "{rows}행은 머리글보다 필드가 적어 뒤쪽 열을 결측값으로 읽었습니다. "
        "중간에 빠진 필드가 없는지 확인하세요.",
    ),
    "text-in-numbers": (
        "Cells that hold no finite number were read as gaps. {details}.",
        "숫자 열에서 숫자가 아닌 셀을 결측값으로 읽었습니다. {details}.",
    ),
    "bounds-in-numbers": (
        "Cells that give a bound were read as the bound itself. {details}.",
        "부등호가 붙은 셀은 그 경계값으로 읽었습니다. {details}.",
    ),
    "units-in-numbers": (
        "Signs and units were dropped and the numbers kept as written, so 5% is 5. {details}.",
        "기호와 단위를 떼고 숫자만 그대로 읽었습니다(5%는 5). {details}.",
    ),
    "percent-scale": (
        "Excel keeps 5% as 0.05 in a workbook and writes 5% in a CSV file, so the values of {names} "
        "were multiplied by {factor:g} to match the training table.",
        "엑셀은 5%를 통합 문서에는 0.05로, CSV에는 5%로 저장합니다. 학습한 표와 맞추려고 {names} "
        "열의 값에 곱한 수: {factor:g}.",
    ),
    "durations": (
        "Durations were read as seconds. {details}.",
        "시:분:초 형식의 값을 초 단위로 읽었습니다. {details}.",
    ),
    "mixed-column": (
        "Columns that mix numbers or dates with much other text were read as categories. If they "
        "are measurements, correct the text or name it in --missing. {details}.",
        "숫자나 날짜에 문자가 많이 섞인 열은 범주형으로 읽었습니다. 측정값이라면 문자를 고치거나 "
        "--missing으로 지정하세요. {details}.",
    ),
    "thousands-assumed": (
        "A mark before three digits was read as a thousands separator. If it is a decimal mark, "
        "give --decimal. {details}.",
        "세 자리 숫자 앞의 기호를 천 단위 구분 기호로 읽었습니다. 소수점이라면 --decimal로 "
        "지정하세요. {details}.",
    ),
    "text-in-dates": (
        "Cells that hold no date were read as gaps. {details}.",
        "날짜 열에서 날짜가 아닌 셀을 결측값으로 읽었습니다. {details}.",
    ),
    "date-order-assumed": (
        "The dates in {names} fit more than one order, and sort alike in each. They were read as "
        "{order}; --dates overrides.",
        "{names} 열의 날짜는 여러 순서로 읽을 수 있지만 정렬 결과는 같습니다. {order} 순서로 "
        "읽었으며 --dates로 바꿀 수 있습니다.",
    ),
    "date-and-time-joined": (
        "The times in {time} were added to the dates in {names}.",
        "{time} 열의 시각을 {names} 열의 날짜에 합쳤습니다.",
    ),
    "time-column-absent": (
        "In training, the times in {time} were added to the dates in {names}. This table lacks "
        "that column, so its dates stand at midnight.",
        "학습 때는 {time} 열의 시각을 {names} 열의 날짜에 합쳤습니다. 이 표에는 그 열이 없어 "
        "자정으로 읽었습니다.",
    ),
    "spellings-merged": (
        "Rare spellings in {names} were read as the usual ones ({pairs}).",
        "{names} 열에서 드물게 쓰인 표기를 흔한 표기와 같은 값으로 읽었습니다({pairs}).",
    ),
    "similar-categories": (
        "Categories in {names} differ only in how they are typed, and were kept apart ({pairs}). "
        "If they mean the same, spell them alike.",
        "{names} 열에 표기만 다른 범주가 있으며 서로 다른 값으로 두었습니다({pairs}). 같은 뜻이라면 "
        "표기를 통일하세요.",
    ),
    "missing-code": (
        "{codes} was read as a gap in {count:,} cells of {names}. --missing overrides this, and "
        "--missing none switches it off.",
        "{names} 열의 셀 {count:,}개에 있는 {codes} 값을 결측값으로 읽었습니다. --missing으로 "
        "바꾸거나 --missing none으로 끌 수 있습니다.",
    ),
    "possible-missing-code": (
        "{codes} lies far outside the other values of {names}, and was kept. If it marks a gap, "
        "give --missing={codes}.",
        "{names} 열의 {codes} 값은 나머지 값과 크게 떨어져 있지만 그대로 두었습니다. 결측 표시라면 "
        "--missing={codes} 옵션을 지정하세요.",
    ),
}
_WARNINGS = {"mixed-column", "time-column-absent", "possible-missing-code"}
_COLUMNS_SHOWN = 5


def finding(code: str, columns: Sequence[str] = (), **facts: Any) -> Finding:
    english, korean = (text.format(names=quoted(columns), **facts) for text in _WORDING[code])
    return Finding(
        code=code, columns=tuple(columns), message=english, korean=korean, level=_level(code)
    )


def _level(code: str) -> Literal["note", "warning"]:
    return "warning" if code in _WARNINGS else "note"


class CellNotes:
    """Remarks on cells, gathered into one finding per code however many columns they concern."""

    def __init__(self, lines: np.ndarray, unquoted: Collection[str]) -> None:
        self.lines, self.unquoted = lines, unquoted
        self._details: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)

    def add(self, code: str, column: str, rows: np.ndarray, cells: pa.Array) -> None:
        if not (count := int(rows.sum())):
            return
        first = np.flatnonzero(rows)[:3]
        examples = quoted(dict.fromkeys(cells.take(first).to_pylist()))
        examples = "..." if column in self.unquoted else examples
        where = listing(self.lines[first].tolist()) + (", ..." if count > len(first) else "")
        plural = "s" if count > 1 else ""
        self._details[code][column] = (
            f"{quoted([column])}: {count:,} cell{plural} ({examples}) in row{plural} {where}",
            f"{quoted([column])}: {count:,}개({examples}), {where}행",
        )

    def forget(self, code: str, column: str) -> None:
        self._details[code].pop(column, None)

    def findings(self) -> list[Finding]:
        found = []
        for code, details in self._details.items():
            if not details:
                continue
            more = len(details) - _COLUMNS_SHOWN
            english, korean = (
                text.format(details="; ".join(said[:_COLUMNS_SHOWN]) + (rest if more > 0 else ""))
                for text, said, rest in zip(
                    _WORDING[code],
                    zip(*details.values(), strict=True),
                    (f"; and {more:,} more columns", f" 외 {more:,}개 열"),
                    strict=True,
                )
            )
            found.append(
                Finding(
                    code=code,
                    columns=tuple(details),
                    message=english,
                    korean=korean,
                    level=_level(code),
                )
            )
        return found
