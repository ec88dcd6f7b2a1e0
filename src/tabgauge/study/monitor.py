"""How a model fares on new rows: its error where they have the target, and drift from training."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tabgauge.core.findings import listing
from tabgauge.core.inputs import Ints
from tabgauge.study.predictor import Predictor, Routed
from tabgauge.study.rows import Rows

FEWEST_ROWS_FOR_DRIFT = 30
# The customary mark of a major shift in the population stability index.
DRIFT = 0.25
MORE = " There are more further down."
MOST_NAMED = 5


@dataclass
class ReadingNotes:
    """What there is to say of how a file's chunks were read, each thing once."""

    findings: dict[tuple[str, tuple[str, ...]], str] = field(default_factory=dict)
    skipped: list[int] = field(default_factory=list)
    """The first few rows without data that lie between rows with data."""
    last_line: int | None = None

    def add(self, rows: Rows) -> None:
        for finding in rows.table.findings:
            key = finding.code, finding.columns
            first = self.findings.setdefault(key, finding.message)
            if first != finding.message:
                self.findings[key] = first.removesuffix(MORE) + MORE
        if rows.recipe_id is None:
            lines = rows.table.lines
            span = np.arange((self.last_line or lines[0]) + 1, lines[-1])
            self.skipped += np.setdiff1d(span, lines)[: MOST_NAMED + 1 - len(self.skipped)].tolist()
            self.last_line = int(lines[-1])

    def summary(self) -> list[str]:
        lines = list(self.findings.values())
        if self.skipped:
            named = ", ".join(map(str, self.skipped[:MOST_NAMED]))
            lines.append(
                f"Rows without data have no line in the output (row {named}"
                f"{', ...' * (len(self.skipped) > MOST_NAMED)}), so the rows below them move up. "
                "Do not paste the output beside the input."
            )
        return lines


@dataclass
class Monitor:
    """Keeps sums only, so it takes any number of rows."""

    predictor: Predictor
    coverage: float
    sums: Counter[str] = field(default_factory=Counter)
    histograms: dict[str, Ints] = field(default_factory=dict)
    notes: ReadingNotes = field(default_factory=ReadingNotes)
    grades: Counter[tuple[int, int]] = field(default_factory=Counter)
    """Rows by their actual and their predicted grade."""

    def add(self, rows: Rows, routes: list[Routed], predicted: pd.DataFrame) -> None:
        self.sums.update(rows=len(predicted), warned=int((predicted["warnings"] != "").sum()))
        self.notes.add(rows)
        for route in routes:
            self.sums[f"rows of {route.name}"] += len(route.at)
            counts = route.part.familiar.histogram(route.inputs)
            self.histograms[route.name] = self.histograms.get(route.name, 0) + counts
        if self.predictor.target in rows.frame:
            actual = rows.frame[self.predictor.target].to_numpy()
            known = predicted[~np.isnan(actual)]
            actual = actual[~np.isnan(actual)]
            misses = np.abs(actual - known["prediction"].to_numpy())
            covered = ((known["lower"] <= actual) & (actual <= known["upper"])).sum()
            self.sums.update(
                known=len(actual), squares=misses @ misses, misses=misses.sum(), covered=covered
            )
            if grading := routes[0].part.model.grading:
                self.grades.update(zip(grading.true(actual).tolist(), known["grade"], strict=True))

    def summary(self) -> list[str]:
        sums = self.sums
        lines = [f"Predicted {sums['rows']:,} rows, {sums['warned']:,} with warnings."]
        if known := sums["known"]:
            lines.append(
                f"Against '{self.predictor.target}' in {known:,} rows: RMSE "
                f"{(sums['squares'] / known) ** 0.5:.4g}, MAE {sums['misses'] / known:.4g}; the "
                f"{100 * self.coverage:g}% intervals cover {sums['covered'] / known:.1%}. "
                "Rows that were trained on flatter these figures."
            )
        if self.grades:
            lines.append(self._grade_scores())
        return [*lines, *map(self._drift, self.histograms), *self.notes.summary()]

    def _grade_scores(self) -> str:
        from sklearn.metrics import accuracy_score, f1_score

        (actual, given), rows = zip(*self.grades, strict=True), list(self.grades.values())
        return (
            f"Grades: Macro-F1 {f1_score(actual, given, average='macro', sample_weight=rows):.3f}, "
            f"accuracy {accuracy_score(actual, given, sample_weight=rows):.3f}."
        )

    def _drift(self, name: str) -> str:
        where = f" in {name}" if self.predictor.by else ""
        if self.sums[f"rows of {name}"] < FEWEST_ROWS_FOR_DRIFT:
            return f"Too few rows{where} to check for drift."
        part = self.predictor.parts[name]
        if not part.familiar.names:
            return "Ingredients that are new or out of range are named in the warnings."
        drift = part.familiar.drift(self.histograms[name])
        worst = sorted(drift, key=drift.__getitem__, reverse=True)
        shifted = [f"{column} ({drift[column]:.2f})" for column in worst if drift[column] > DRIFT]
        if not shifted:
            return f"No column{where} has drifted from the training rows."
        return f"Drift from the training rows{where} (stability index): {listing(shifted)}."
