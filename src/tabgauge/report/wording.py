"""Numbers, names and recurring phrases, as the report and the summary write them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from unicodedata import east_asian_width

from tabgauge.analysis.explain.results import Label
from tabgauge.analysis.residuals import RowName
from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding, listing
from tabgauge.study.result import Split
from tabgauge.tables.frames import NAME as FRAME_NAME

METRICS = {
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "rmse_log": "log RMSE",
    "macro_f1": "Macro-F1",
}
NOTHING = "–"


@dataclass(frozen=True)
class Voice:
    """Picks the reader's language: `say("Rows", "행")`.

    A Korean particle depends on the sound before it, so none directly follows a user's name.
    """

    lang: str

    def __post_init__(self) -> None:
        if self.lang not in ("en", "ko"):
            raise InputError(f"The language is en or ko, not {self.lang!r}.")

    def __call__(self, english: str, korean: str) -> str:
        return korean if self.lang == "ko" else english

    def table(self, name: str) -> str:
        """A file's name, or what stands in for it where the table came from memory."""
        return self(name, "메모리의 표") if name == FRAME_NAME else name

    def each(self, english: str, korean: str) -> list[str]:
        """Several short texts between bars, such as a table's headings."""
        return self(english, korean).split("|")

    def finding(self, finding: Finding) -> str:
        return self(finding.message, finding.korean)

    def span(self, low: str, high: str) -> str:
        return low if low == high else self(f"{low} to {high}", f"{low} ~ {high}")

    def value(self, value: Label, spread: float = 0.0) -> str:
        if value is None:
            return self("(gap)", "(결측)")
        if isinstance(value, str):
            return clip(value)
        text = number(value, spread, padded=False)
        # It may be a year.
        return text.replace(",", "") if abs(value) < 10_000 else text

    def row(self, name: RowName) -> str:
        label = f" ({clip(name.label, 40)})" if name.label.strip() else ""
        return self(f"Row {name.row}{label}", f"{name.row}행{label}")

    def split(self, split: Split) -> str:
        if split.rule == "test":
            return self("your test rows", "직접 지정한 테스트 행")
        count = self(f"{split.folds} folds", f"{split.folds}개 폴드")
        how = {
            "shuffle": self("shuffled", "무작위 분할"),
            "blocks": self("contiguous blocks", "연속 구간 분할"),
            "time": self("forward in time", "시간 순서 분할"),
        }[split.rule]
        time, group = clip(split.time or ""), clip(split.group or "")
        return (
            f"{self('one holdout', '홀드아웃 1회') if split.folds == 1 else count}, {how}"
            + self(f" by {time}", f", {time} 기준") * bool(time)
            + self(f", whole groups of {group}", f", {group} 그룹 단위") * bool(group)
        )


def number(value: float | None, spread: float = 0.0, padded: bool = True) -> str:
    """Four significant digits, or as many more as show a tenth of `spread`."""
    if value is None or not math.isfinite(value):
        return NOTHING
    if value == 0:
        return "0"
    # Taken after rounding, or 0.99999 would get a digit more than 1.
    order = int(f"{value:.3e}".partition("e")[2])
    digits = min(max(4, order - math.floor(math.log10(spread)) + 2), 15) if spread else 4
    if not -6 < order < 15:
        return f"{value:.{digits}g}"
    text = f"{value:,.{max(digits - 1 - order, 0)}f}"
    return text if padded or "." not in text else text.rstrip("0").rstrip(".")


def rough(value: float) -> str:
    """Three significant digits, for sentences."""
    return number(float(f"{value:.3g}"), padded=False)


def relative_miss(rmse_log: float, say: Voice) -> str:
    """An error in logs as a percentage or, once too high and too low differ much, as a factor."""
    if rmse_log < 0.3:
        return percent(math.expm1(rmse_log))
    factor = rough(math.exp(min(rmse_log, 50)))
    return say(f"a factor of {factor}", f"{factor}배")


def signed(value: float, scale: float) -> str:
    """With the decimals that suit `scale`, so that a list of effects lines up."""
    if not 1e-6 < scale < 1e15:
        return f"{value:+.3g}"
    text = f"{value:+,.{max(2 - math.floor(math.log10(scale)), 0)}f}"
    return text if text.strip("+-0.") else text[1:]


def score(metric: str, value: float | None) -> str:
    is_share = metric in ("r2", "macro_f1") and value is not None and abs(value) < 100
    return f"{value:z.3f}" if is_share else number(value)


def percent(share: float | None, decimals: int = 0) -> str:
    """With a decimal more where it would otherwise pass for all or none."""
    if share is None:
        return NOTHING
    text = f"{share:.{decimals}%}"
    is_misleading = float(text[:-1]) in (0, 100) and 0 < share < 1
    return f"{min(max(share, 0.001), 0.999):.1%}" if is_misleading else text


def claimed(coverage: float) -> str:
    return f"{100 * coverage:.6g}%"


def spread_of(values: Iterable[Label]) -> float:
    numbers = [v for v in values if isinstance(v, int | float) and math.isfinite(v)]
    return max(numbers) - min(numbers) if numbers else 0.0


def clip(text: str, most: int = 60) -> str:
    """At most this many Latin letters wide. Both ends stay, as sensors' names differ at the end."""
    if 2 * len(text) <= most or (len(text) <= most and text.isascii()):
        return text

    def fitting(letters: str, room: int) -> int:
        widths = accumulate(1 + (east_asian_width(letter) in "WF") for letter in letters[:room])
        return sum(width <= room for width in widths)

    if fitting(text, most) == len(text):
        return text
    tail = fitting(text[::-1], most // 3)
    return f"{text[: fitting(text, most - most // 3 - 1)]}…{text[-tail:]}"


def names(columns: Sequence[str], most: int = 5) -> str:
    return listing([*map(clip, columns[:most]), *columns[most:]], most)
