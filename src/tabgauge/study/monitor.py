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
MORE = " There are more further down.", " 아래쪽에 더 있습니다."
MOST_NAMED = 5


@dataclass
class ReadingNotes:
    """What there is to say of how a file's chunks were read, each thing once."""

    predictor: Predictor
    findings: dict[tuple[str, tuple[str, ...]], str] = field(default_factory=dict)
    skipped: list[int] = field(default_factory=list)
    """The first few rows without data that lie between rows with data."""
    last_line: int | None = None

    def add(self, rows: Rows) -> None:
        say = self.predictor.say
        for finding in rows.table.findings:
            key, text = (finding.code, finding.columns), say(finding.message, finding.korean)
            if (first := self.findings.setdefault(key, text)) != text:
                self.findings[key] = first.removesuffix(say(*MORE)) + say(*MORE)
        if rows.recipe_id is None:
            lines = rows.table.lines
            span = np.arange((self.last_line or lines[0]) + 1, lines[-1])
            self.skipped += np.setdiff1d(span, lines)[: MOST_NAMED + 1 - len(self.skipped)].tolist()
            self.last_line = int(lines[-1])

    def summary(self) -> list[str]:
        lines = list(self.findings.values())
        if self.skipped:
            named = ", ".join(map(str, self.skipped[:MOST_NAMED]))
            named += ", ..." * (len(self.skipped) > MOST_NAMED)
            text = self.predictor.say(
                f"Rows without data have no line in the output (row {named}), so the rows below "
                "them move up. Do not paste the output beside the input.",
                f"데이터가 없는 행(행 번호 {named})은 출력에서 빠져 그 아래 행이 위로 당겨집니다. "
                "출력을 입력 옆에 그대로 붙여 넣지 마세요.",
            )
            lines.append(text)
        return lines


@dataclass
class Monitor:
    """Keeps sums only, so it takes any number of rows."""

    predictor: Predictor
    coverage: float
    sums: Counter[str] = field(default_factory=Counter)
    histograms: dict[str, Ints] = field(default_factory=dict)
    grades: Counter[tuple[int, int]] = field(default_factory=Counter)
    """Rows by their actual and their predicted grade."""

    def add(self, rows: Rows, routes: list[Routed], predicted: pd.DataFrame) -> None:
        self.sums.update(rows=len(predicted), warned=int((predicted["warnings"] != "").sum()))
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
        rows, warned = self.sums["rows"], self.sums["warned"]
        count = self.predictor.say(
            f"Predicted {rows:,} rows, {warned:,} with warnings.",
            f"{rows:,}개 행을 예측했고, 그중 {warned:,}개에 경고가 있습니다.",
        )
        scores = [self._errors()] if self.sums["known"] else []
        scores += [self._grade_scores()] if self.grades else []
        return [count, *scores, *map(self._drift, self.histograms)]

    def _errors(self) -> str:
        sums, known, target = self.sums, self.sums["known"], self.predictor.target
        errors = f"RMSE {(sums['squares'] / known) ** 0.5:.4g}, MAE {sums['misses'] / known:.4g}"
        level, covered = f"{100 * self.coverage:g}%", f"{sums['covered'] / known:.1%}"
        return self.predictor.say(
            f"Against '{target}' in {known:,} rows: {errors}; the {level} intervals cover "
            f"{covered}. Rows that were trained on flatter these figures.",
            f"'{target}' 실측값이 있는 {known:,}개 행: {errors}, {level} 예측 구간의 실제 포함률 "
            f"{covered}. 학습에 쓴 행이 섞여 있으면 실제보다 좋게 나옵니다.",
        )

    def _grade_scores(self) -> str:
        # Importing scikit-learn for these would take longer than most predictions do.
        (actual, given), rows = np.transpose(list(self.grades)), np.array([*self.grades.values()])
        grades = np.union1d(actual, given)[:, None]
        hits = ((actual == grades) & (given == grades)) @ rows
        f1 = np.mean(2 * hits / ((actual == grades) @ rows + (given == grades) @ rows))
        accuracy = hits.sum() / rows.sum()
        return self.predictor.say(
            f"Grades: Macro-F1 {f1:.3f}, accuracy {accuracy:.3f}.",
            f"등급: Macro-F1 {f1:.3f}, 정확도 {accuracy:.3f}.",
        )

    def _drift(self, name: str) -> str:
        say, part = self.predictor.say, self.predictor.parts[name]
        where = say(f" in {name}", f"[{name}] ") if self.predictor.by else ""
        if self.sums[f"rows of {name}"] < FEWEST_ROWS_FOR_DRIFT:
            return say(
                f"Too few rows{where} to check for drift.",
                f"{where}행이 적어 분포 변화는 확인하지 않았습니다.",
            )
        if not part.familiar.names:
            return say(
                "Ingredients that are new or out of range are named in the warnings.",
                "처음 보거나 범위를 벗어난 원료는 warnings 열에 적었습니다.",
            )
        drift = part.familiar.drift(self.histograms[name])
        worst = sorted(drift, key=drift.__getitem__, reverse=True)
        shifted = [f"{column} ({drift[column]:.2f})" for column in worst if drift[column] > DRIFT]
        if not shifted:
            return say(
                f"No column{where} has drifted from the training rows.",
                f"{where}학습 때와 분포가 달라진 열은 없습니다.",
            )
        return say(
            f"Drift from the training rows{where} (stability index): {listing(shifted)}.",
            f"{where}학습 때와 분포가 달라진 열(안정성 지수): {listing(shifted)}.",
        )
