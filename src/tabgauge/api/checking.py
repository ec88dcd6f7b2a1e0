"""What was read, what looks wrong, and what `fit` would do, without fitting anything."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabgauge.api.summary import finding_lines, split_text
from tabgauge.core.findings import Finding, listing
from tabgauge.core.text import inert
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
        blocks = (self._read(), finding_lines(self.findings, self.lang), self._work())
        return inert("\n\n".join(filter(None, map("\n".join, blocks))))

    def _read(self) -> Iterator[str]:
        seen = self.preview
        settled = {key.replace("_", " "): getattr(seen.reading, key) for key in SHOWN}
        how = ", ".join(f"{key} {value!r}" for key, value in settled.items() if value)
        yield (
            f"{seen.table}: {seen.rows:,} rows, {len(self.columns):,} columns"
            + f" ({how})" * bool(how)
        )
        by_role: dict[str, list[str]] = {}
        for column in self.columns:
            role = f"input, {column.kind}" if column.role == "input" else column.role
            gaps = f" ({column.gaps:,} gaps)" if 0 < column.gaps < seen.rows else ""
            by_role.setdefault(role, []).append(column.name + gaps)
        for role, names in sorted(by_role.items(), key=lambda pair: pair[0] != "target"):
            yield f"  {role:<16}{listing(names, MOST_LISTED)}"
        if seen.ingredients:
            yield f"  {'ingredients':<16}{seen.ingredients:,}"

    def _work(self) -> Iterator[str]:
        for name, work in self.preview.parts.items():
            yield (
                f"fit would score {name}: {work.rows:,} rows by {work.columns:,} inputs, on "
                f"{split_text(work.split)}{', on a log scale' * work.log}"
            )
            tuned = (f"{c} ({n} trial{'s' * (n > 1)})" if n else c for c, n in work.trials.items())
            yield f"  candidates: {', '.join(tuned)}"
            yield f"  about {work.fits:,} model fits, {work.inner_folds} inner folds at a time"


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
