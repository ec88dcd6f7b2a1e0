"""What one column leaves open and the table, the user or the training table decides."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding
from tabgauge.tables.cells import Cells, matching
from tabgauge.tables.columns import Column
from tabgauge.tables.dates import CLOCK, Dates
from tabgauge.tables.names import quoted
from tabgauge.tables.notes import CellNotes, finding
from tabgauge.tables.numbers import GAP_WORDS, Numbers, sole
from tabgauge.tables.table import Request

_TIME_NAME = re.compile(r"time|hour|zeit|heure|hora|시각|시간", re.IGNORECASE)
_DURATION_NAME = re.compile(
    r"cycle|duration|elapsed|lead|takt|run|down|hold|cur[ei]|mix|소요|경과|가동|작업|반응|사이클",
    re.IGNORECASE,
)


def column_decimal(
    column: Column, shown: str | None, cells: Cells, request: Request, notes: CellNotes
) -> str:
    """The mark for this column's cells like 1,234. `shown` is the one that the table proves."""
    numbers = column.content
    assert isinstance(numbers, Numbers)
    if proved := request.reading.decimal or sole(numbers.marks) or shown:
        return proved
    delimiter = cells.found.delimiter
    if not numbers.unsure or ("," not in numbers.unsure and delimiter == ","):
        return "."
    mark = request.trained.decimal if request.trained else None
    # Semicolons are the delimiter of places that write 1.234 for a thousand, too.
    if mark is None and (delimiter == "," or ("," not in numbers.unsure and delimiter != ";")):
        mark = "."
    if mark is None:
        row = int(np.argmax(next(iter(numbers.unsure.values()))))
        raise InputError(
            f"{_place(column, row, cells)} can be read with a decimal mark or with a thousands "
            "separator, and no other number in the table tells which. Give the decimal mark with "
            "--decimal . or --decimal ,"
        )
    for other, rows in numbers.unsure.items():
        if other != mark:
            notes.add("thousands-assumed", column.name, rows, column.cells)
    return mark


def date_orders(
    columns: Sequence[Column], cells: Cells, request: Request
) -> tuple[dict[str, str], str | None, list[Finding]]:
    """Each date column's order, and the table's where any column depends on it."""
    dates = {c.name: c.content for c in columns if isinstance(c.content, Dates)}
    fitting = {name: content.best_orders() for name, content in dates.items()}
    shown = sole({orders[0] for orders in fitting.values() if len(orders) == 1})
    given = request.reading.dates
    chosen, settled, findings = {}, given or shown, []
    for column in columns:
        if column.name not in dates:
            continue
        content, orders = dates[column.name], fitting[column.name]
        if given is not None and given not in orders:
            lost = np.isnat(content.readings[given]) & ~np.isnat(content.readings[orders[0]])
            if lost.mean() > 0.05:
                raise InputError(
                    f"{_place(column, int(lost.argmax()), cells)} is not a date in the order of "
                    f"--dates {given}. It fits --dates {orders[0]}."
                )
        hints = (settled, request.trained and request.trained.dates)
        order = given or next((hint for hint in hints if hint in orders), None)
        if order is None and content.agree(orders):
            order = orders[0]
        # A trained model reads the dates themselves, so for it the same sorting is not enough.
        elif order is None and request.trained is None and content.sort_alike(orders):
            # Days in a row are likelier than the same day of successive months.
            filled = ~np.isnat(content.readings[orders[0]])
            order = min(orders, key=lambda o: np.ptp(content.readings[o][filled].view("i8")))
            findings.append(finding("date-order-assumed", [column.name], order=order))
        elif order is None:
            first, last = (content.readings[o].view("i8") for o in (orders[0], orders[-1]))
            doubt = (
                "the training table does not tell which"
                if request.trained
                else "the rows sort differently in each"
            )
            raise InputError(
                f"{_place(column, int((first != last).argmax()), cells)} fits more than one order "
                f"of day, month and year, and {doubt}. Give "
                + " or ".join(f"--dates {order}" for order in orders)
                + "."
            )
        if not content.agree(list(content.readings)):
            settled = settled or order
        chosen[column.name] = order
    return chosen, settled, findings


def time_partners(
    days: Sequence[str], texts: dict[str, pa.Array], names: Sequence[str]
) -> dict[str, str]:
    """For each column of bare dates, the column that holds their times of day, if there is one."""
    clocks = [name for name, text in texts.items() if _holds_times(name, text)]
    partners = {}
    for day in days:
        position = names.index(day)
        near = [*names[position + 1 : position + 2], *names[max(position - 1, 0) : position]]
        found = [name for name in near if name in clocks]
        if not found and len(days) == len(clocks) == 1 and _TIME_NAME.search(clocks[0]):
            found = clocks
        if found:
            partners[day] = found[0]
            clocks.remove(found[0])
    return partners


def _holds_times(name: str, text: pa.Array) -> bool:
    sample = text.drop_null()[:500]
    sample = sample.filter(~matching(sample, GAP_WORDS))
    if not len(sample) or _DURATION_NAME.search(name) or matching(sample, CLOCK).mean() < 0.9:
        return False
    # 1:10 and 1:20 alone are as likely dilutions.
    return bool(_TIME_NAME.search(name)) or not matching(sample, "[0-9]:[0-9]{2}").all()


def _place(column: Column, row: int, cells: Cells) -> str:
    return (
        f"{quoted([column.cells[row].as_py()])} in column {quoted([column.name])}, "
        f"row {cells.lines[row]} of {cells.name},"
    )
