"""A percentage is 0.05 in a workbook, and 5% in the CSV file that Excel saves from it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tabgauge.tables.notes import finding
from tabgauge.tables.table import Reading, Table


def rescaled(table: Table, trained: Reading, known: Callable[[str], np.ndarray]) -> Table:
    """New rows, with their percentages on the scale of `known`, a column's training values.

    Only one of the two tables shows a % sign, and the other may as well hold 5 for 5%, so the size
    of the values decides.
    """
    own = table.settled
    factors = {name: 0.01 for name in own.percents if name not in trained.percents}
    if own.is_of_workbook:
        factors |= {name: 100.0 for name in trained.percents if name not in own.percents}
    factors = {
        name: factor
        for name, factor in factors.items()
        if name in table.frame and table.frame[name].dtype.kind == "f"
        if _fits_better(table.frame[name].to_numpy(), factor, known(name))
    }
    if not factors:
        return table
    frame = table.frame.copy(deep=False)
    for name, factor in factors.items():
        # 0.07 * 100 is not quite 7, and a tree may cut between the two.
        frame[name] = (frame[name] * factor).round(12)
    findings = [
        note
        for note in table.findings
        if note.code != "units-in-numbers" or set(note.columns) - factors.keys()
    ]
    findings += [
        finding("percent-scale", [name for name in factors if factors[name] == by], factor=by)
        for by in sorted(set(factors.values()))
    ]
    return replace(table, frame=frame, findings=tuple(findings))


def _fits_better(values: np.ndarray, factor: float, known: np.ndarray) -> bool:
    new, old = (np.log(sizes[sizes > 0]) for sizes in (np.abs(values), np.abs(known)))
    if not len(new) or not len(old):
        return False

    def distance(size: float) -> tuple[float, float]:
        return max(old.min() - size, size - old.max(), 0), abs(size - float(np.median(old)))

    size = float(np.median(new))
    return distance(size + np.log(factor)) < distance(size)
