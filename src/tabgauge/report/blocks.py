"""What a report is made of. Sections build these, and the template lays them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tabgauge.report import wording
from tabgauge.report.wording import Voice
from tabgauge.study.result import Part, Result

Chart = dict[str, Any]
"""A Plotly figure as plain data and layout."""

Tone = Literal["good", "fair", "poor"]

# Up to this many parts are shown in full. More of them share the same room.
PARTS_IN_FULL = 3


@dataclass(frozen=True)
class Cell:
    text: str
    tag: str = ""
    bar: float | None = None
    """From 0 to 1."""
    depth: int = 0
    strong: bool = False
    note: str = ""


Row = Sequence[str | Cell]


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Row]
    words: tuple[int, ...] = (0,)
    """The columns that hold words. The others hold numbers, and are set flush right."""


@dataclass(frozen=True)
class View:
    chart: Chart
    table: Table
    label: str = ""
    """Its name in the list, where the reader picks one of several."""


@dataclass(frozen=True)
class Figure:
    title: str
    reading: str
    """One sentence on how to read it."""
    views: Sequence[View]
    wide: bool = False
    picks: str = ""
    """What the views differ in, such as "Row"."""
    first: int = 0


@dataclass(frozen=True)
class Listing:
    """A table that stands by itself."""

    title: str
    reading: str
    table: Table
    wide: bool = True
    folded: bool = False


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Caution:
    text: str


@dataclass(frozen=True)
class Heading:
    title: str
    text: str


@dataclass(frozen=True)
class Code:
    title: str
    text: str
    wide: bool = False


@dataclass(frozen=True)
class Remark:
    text: str
    is_warning: bool
    part: str = ""


@dataclass(frozen=True)
class Remarks:
    title: str
    remarks: Sequence[Remark]


Block = Figure | Listing | Facts | Caution | Heading | Code | Remarks


@dataclass(frozen=True)
class Answer:
    headline: str
    tone: Tone
    lines: list[str]


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    lead: str
    blocks: Sequence[Block]


@dataclass(frozen=True, eq=False)
class Subject:
    """One part of a result, and the language in which to present it."""

    result: Result
    name: str
    say: Voice
    sharers: int = 1
    """How many parts share one file."""

    @property
    def part(self) -> Part:
        return self.result.parts[self.name]

    @property
    def target(self) -> str:
        return wording.clip(self.result.target)

    @property
    def error(self) -> str:
        """The metric that suits the scale on which the target was learned."""
        return "rmse_log" if self.part.log else "rmse"

    @property
    def finding_codes(self) -> set[str]:
        """Of the findings about this part or about the whole table."""
        return {each.code for each in self.result.findings if each.part in (None, self.name)}

    def amount(self, value: float | None) -> str:
        """A value of the target, with enough digits to show a typical error."""
        return wording.number(value, self.part.metrics["mae"] or 0.0)

    def row(self, position: int) -> str:
        """The name of an explained row."""
        return self.say.row(self.part.row_names[position])

    def most(self, in_full: int, least: int = 1) -> int:
        """How many items this part has room for."""
        return max(min(in_full, in_full * PARTS_IN_FULL // self.sharers), least)


def evenly(items: Sequence[Any], most: int) -> Sequence[Any]:
    """At most this many, from the first to the last."""
    if len(items) <= most:
        return items
    return [items[at * (len(items) - 1) // max(most - 1, 1)] for at in range(most)]
