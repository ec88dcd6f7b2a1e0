"""What was read, what looks wrong, and what `fit` would do, without fitting anything."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabgauge.api.summary import finding_lines
from tabgauge.core.findings import Finding, listing
from tabgauge.core.text import inert
from tabgauge.report.sections.data import KINDS, ROLES
from tabgauge.report.wording import Voice
from tabgauge.study.options import Study
from tabgauge.study.preview import Preview, preview
from tabgauge.study.result import Column
from tabgauge.tables import Source

MOST_LISTED = 40
SHOWN = ("encoding", "delimiter", "decimal", "dates", "header_row")


@dataclass(frozen=True, repr=False)
class Check:
    preview: Preview
    lang: str

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.preview.columns

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.preview.findings

    def __repr__(self) -> str:
        say = Voice(self.lang)
        blocks = (self._read(say), finding_lines(self.findings, self.lang), self._work(say))
        return inert("\n\n".join(filter(None, map("\n".join, blocks))))

    def _read(self, say: Voice) -> Iterator[str]:
        seen, count = self.preview, len(self.columns)
        settled = {key.replace("_", "-"): getattr(seen.reading, key) for key in SHOWN}
        how = " ".join(f"--{key} {value!r}" for key, value in settled.items() if value)
        size = say(f"{seen.rows:,} rows, {count:,} columns", f"{seen.rows:,}행, {count:,}열")
        yield f"{seen.table}: {size}" + f" ({how})" * bool(how)
        by_role: dict[str, list[str]] = {}
        for column in sorted(self.columns, key=lambda column: column.role != "target"):
            role = say(*ROLES[column.role])
            role += f", {say(*KINDS[column.kind])}" * (column.role == "input")
            gaps = say(f" ({column.gaps:,} empty)", f" (결측 {column.gaps:,}개)")
            by_role.setdefault(role, []).append(column.name + gaps * (0 < column.gaps < seen.rows))
        for role, names in by_role.items():
            yield f"  {role}: {listing(names, MOST_LISTED)}"
        if seen.ingredients:
            yield f"  {say('ingredients', '원료')}: {seen.ingredients:,}"

    def _work(self, say: Voice) -> Iterator[str]:
        for name, work in self.preview.parts.items():
            split = say.split(work.split) + say(", on a log scale", ", 로그 척도") * work.log
            yield say(
                f"fit would score {name}: {work.rows:,} rows by {work.columns:,} inputs, on {split}",
                f"fit이 평가할 대상({name}): {work.rows:,}행, 입력 {work.columns:,}개, {split}",
            )
            tuned = (
                model + say(f" ({n} trial{'s' * (n > 1)})", f" (탐색 {n}회)") * bool(n)
                for model, n in work.trials.items()
            )
            yield f"  {say('candidates', '후보 모델')}: {', '.join(tuned)}"
            yield say(f"  about {work.fits:,} model fits", f"  모델 학습 약 {work.fits:,}회")


def check(
    table: Source | None = None,
    target: str | None = None,
    *,
    study: str | Path | None = None,
    **options: Any,
) -> Check:
    """Takes the options of `fit`, and writes nothing."""
    settled = Study.of({"table": table, "target": target, **options}, study)
    return Check(preview(settled), settled.lang)
