"""The first screen: four questions, answered in plain words."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tabgauge.analysis.explain.results import Dependence
from tabgauge.analysis.scores import Score
from tabgauge.core.findings import Finding
from tabgauge.report.blocks import Remark, Subject
from tabgauge.report.wording import METRICS, Voice, claimed, clip, names, percent, rough, score
from tabgauge.study.result import Result

Tone = Literal["good", "fair", "poor"]

DRIVERS, FIRST_CHECKS = 5, 3
# Below this R², most of the variation is left unexplained.
WEAK = 0.5
# Under a log, a typical miss by this factor earns no tick, however wide the target ranges.
FAR = 2.0
# The score is called rough if the top of its error's range is this many times the bottom.
LOOSE = 1.6
# These findings say that the score, or the intervals, may not hold on new rows.
DOUBTS = ("ordered-rows", "neighbouring-errors", "low-coverage", "too-few-rows-for-interval")


@dataclass(frozen=True)
class Answer:
    headline: str
    tone: Tone
    lines: list[str]


@dataclass(frozen=True)
class Tile:
    value: str
    name: str
    detail: str


@dataclass(frozen=True)
class Driver:
    name: str
    bar: float
    share: str
    effect: str


@dataclass(frozen=True)
class Checks:
    headline: str
    tone: Tone
    first: list[Remark]
    more: int


@dataclass(frozen=True)
class Verdict:
    rows: int
    quality: Answer
    tiles: list[Tile]
    trust: Answer
    driven_by: str
    drivers: list[Driver]
    checks: Checks


def verdict(subject: Subject) -> Verdict:
    findings = [f for f in subject.result.findings if f.part in (None, subject.name)]
    # With several parts, the overview holds the findings that they share.
    own = [f for f in findings if f.part or not subject.result.by]
    drivers = _drivers(subject)
    return Verdict(
        subject.part.rows,
        _quality(subject),
        list(_tiles(subject)),
        Answer(*_trust(subject, findings), list(_grounds(subject))),
        _driven_by(subject, drivers),
        drivers,
        checks(own, subject.say, [*_hints(subject), *general_hints(subject.result, subject.say)]),
    )


def remark(finding: Finding, say: Voice) -> Remark:
    text = clip(say.finding(finding), 700)
    return Remark(text, finding.level == "warning", clip(finding.part or ""))


def checks(findings: Sequence[Finding], say: Voice, hints: Iterable[str]) -> Checks:
    """Findings come first, and hints take what room is left."""
    warnings = sum(finding.level == "warning" for finding in findings)
    first = [remark(finding, say) for finding in findings[:FIRST_CHECKS]]
    first += [Remark(hint, False) for hint in hints]
    if warnings:
        things = "One thing needs" if warnings == 1 else f"{warnings} things need"
        headline = say(f"{things} your attention.", f"확인이 필요한 사항이 {warnings}건 있습니다.")
    else:
        headline = say("No warnings.", "경고 사항은 없습니다.")
    more = len(findings[FIRST_CHECKS:])
    return Checks(headline, "fair" if warnings else "good", first[:FIRST_CHECKS], more)


def general_hints(result: Result, say: Voice) -> Iterator[str]:
    if any(column.role == "input" for column in result.columns):
        yield say(
            "Make sure that every input is known at the moment you need the prediction.",
            "예측이 필요한 시점에 모든 입력값을 알 수 있는지 확인하세요.",
        )


def _hints(subject: Subject) -> Iterator[str]:
    say, part = subject.say, subject.part
    worst = part.residuals.worst[0]
    row, actual, predicted = say.row(worst), *map(subject.amount, (worst.actual, worst.prediction))
    yield say(
        f"{row} was missed most: {actual} against a prediction of {predicted}. Is it recorded right?",
        f"오차가 가장 큰 행은 {row}입니다(실제 {actual}, 예측 {predicted}). 기록이 맞는지 확인하세요.",
    )
    leaders = list(part.importance)[:DRIVERS] if part.beats_baseline else []
    groups = [group.columns for group in part.explanations.importance.groups]
    if part.selection and part.selection.member is None:
        groups += [(name, *part.selection.stands_for.get(name, ())) for name in leaders]
    for group in [g for g in groups if len(g) > 1 and g[0] in leaders][:1]:
        together = names(group, 4)
        yield say(
            f"These move together, so the data cannot tell which of them matters: {together}.",
            f"다음 열은 함께 움직여서 어느 것이 실제로 중요한지 가려내기 어렵습니다: {together}.",
        )


def _quality(subject: Subject) -> Answer:
    say, part, target = subject.say, subject.part, subject.target
    r2, error = part.metrics["r2"] or 0.0, part.metrics[subject.error] or 0.0
    saved = 1 - error / (getattr(part.baseline, subject.error) or math.inf)
    is_good = 1 - (1 - saved) ** 2 >= WEAK and error < math.log(FAR) if part.log else r2 >= WEAK
    tone: Tone = "good" if is_good else "fair"
    if not part.beats_baseline:
        tone = "poor"
        headline = say(
            "Not clearly better than guessing the mean.",
            "평균으로 예측하는 것보다 뚜렷이 낫지 않습니다.",
        )
    elif part.log:
        off = percent(math.expm1(error)) if error < 0.3 else ""
        factor = rough(math.exp(min(error, 50)))
        headline = say(
            f"Predictions are typically off by {off or f'a factor of {factor}'}.",
            f"예측값은 실제값과 보통 {off or f'{factor}배'} 정도 차이 납니다.",
        )
    elif r2 >= 0.01:
        headline = say(
            f"It explains {'only ' * (r2 < WEAK)}{percent(r2)} of the variation in {target}.",
            f"{target} 변동의 {percent(r2)}{'만' if r2 < WEAK else '를'} 설명합니다.",
        )
    else:
        headline = say(
            f"It errs {percent(saved)} less than guessing the mean, but explains little.",
            f"평균으로 예측할 때보다 오차가 {percent(saved)} 작지만 설명력은 낮습니다.",
        )
    return Answer(headline, tone, list(_in_practice(subject)))


def _in_practice(subject: Subject) -> Iterator[str]:
    say, part = subject.say, subject.part
    own, mean = rough(part.metrics["mae"] or 0.0), rough(part.baseline.mae)
    yield say(
        f"On rows that it had not seen, it missed by {own} on average. "
        f"Always guessing the mean misses by {mean}.",
        f"학습에 쓰지 않은 행에서 평균 {own}만큼 빗나갔습니다. 항상 평균값으로 예측하면 {mean}만큼 "
        "빗나갑니다.",
    )
    if part.grades:
        graded = part.grades.shipped
        right, rows = percent(graded.accuracy), [grade.rows for grade in graded.grades]
        common = percent(max(rows) / sum(rows))
        yield say(
            f"It gave {right} of them the right grade; always naming the most common one gets {common}.",
            f"등급은 {right}를 맞혔습니다. 항상 가장 흔한 등급으로 답하면 {common}입니다.",
        )
    for without in part.without[:1]:
        columns, other = names(without.columns, 3), _scores(subject, without.score)
        yield say(f"Without {columns}: {other}.", f"{columns} 열을 빼면 {other}입니다.")


def _scores(subject: Subject, other: Score) -> str:
    return ", ".join(f"{METRICS[m]} {score(m, getattr(other, m))}" for m in (subject.error, "r2"))


def _tiles(subject: Subject) -> Iterator[Tile]:
    say, part = subject.say, subject.part
    meanings = {
        "r2": say("1 is perfect", "1이면 완벽"),
        "macro_f1": say("all grades alike", "등급별 평균"),
        "mae": say("average miss", "평균 오차"),
        subject.error: say("stresses big misses", "큰 오차에 민감"),
    }
    if part.log:
        meanings["rmse_log"] = say("relative miss", "상대 오차")
    for metric in ("r2", "macro_f1" if part.grades else "mae", subject.error):
        yield Tile(score(metric, part.metrics[metric]), METRICS[metric], meanings[metric])


def _trust(subject: Subject, findings: Sequence[Finding]) -> tuple[str, Tone]:
    say, part = subject.say, subject.part
    low, high = part.ranges[subject.error]
    codes = {finding.code for finding in findings}
    for without in part.without:
        if without.reason == "possible-leak":
            columns = names(without.columns, 2)
            return say(
                f"Only if {columns} is known in advance.",
                f"{columns} 값을 미리 알 수 있을 때만 믿을 수 있습니다.",
            ), "poor"
    if not part.beats_baseline:
        return say(
            "The test was fair, but do not rely on this model.",
            "평가는 공정했지만, 이 모델에 의존해서는 안 됩니다.",
        ), "poor"
    if high > LOOSE * low:
        return say(
            "Only roughly: other rows could score quite differently.",
            "대략적인 수치입니다. 행이 바뀌면 꽤 달라질 수 있습니다.",
        ), "fair"
    if codes.intersection(DOUBTS):
        return say(
            "With care: see what to check.", "주의가 필요합니다. 확인할 사항을 보세요."
        ), "fair"
    if part.split.rule == "time":
        return say(
            "Yes, as long as the process stays as it was.",
            "네, 공정이 지금과 같다면 믿을 수 있습니다.",
        ), "good"
    return say(
        "Yes, for new rows that resemble these.",
        "네, 이 데이터와 비슷한 행이라면 믿을 수 있습니다.",
    ), "good"


def _grounds(subject: Subject) -> Iterator[str]:
    say, part = subject.say, subject.part
    rows, split = f"{part.scored_rows:,}", say.split(part.split)
    yield say(
        f"It was measured on {rows} rows, each hidden from the model that predicted it ({split}).",
        f"모델이 학습 때 보지 못한 {rows}개 행으로 측정했습니다({split}).",
    )
    metric = "rmse_log" if part.log else "r2"
    low, high = (score(metric, end) for end in part.ranges[metric])
    yield say(
        f"With another sample of rows, {METRICS[metric]} would likely lie between {low} and {high}.",
        f"표본이 달라져도 {METRICS[metric]} 값은 대체로 {low} ~ {high} 사이일 것입니다.",
    )
    if part.shuffled:
        # Forward folds never score the first rows, so only R² compares.
        other = score("r2", part.shuffled.r2)
        yield say(
            f"Shuffled folds, which ignore the order of the rows, would claim an R² of {other}.",
            f"행의 순서를 무시하고 섞어서 평가했다면 R² 값은 {other}입니다.",
        )
    level, covered = claimed(subject.result.coverage), part.metrics["coverage"]
    if covered is None:
        yield say(
            f"There were too few rows to test the {level} intervals.",
            f"행이 부족해 {level} 예측 구간은 검증하지 못했습니다.",
        )
    else:
        width = rough(part.metrics["width"] or 0.0)
        yield say(
            f"Its {level} intervals held the actual value in {percent(covered)} of those rows, "
            f"and were {width} wide on average.",
            f"{level} 예측 구간은 실제값의 {percent(covered)}를 포함했고, 평균 폭은 {width}입니다.",
        )


def _drivers(subject: Subject) -> list[Driver]:
    part = subject.part
    rises = {name: rise for name, rise in part.importance.items() if rise > 0}
    if not part.beats_baseline or not rises:
        return []
    curves = {curve.column: curve for curve in part.explanations.dependences}
    traces = part.recipes.traces if part.recipes else ()
    traced = {trace.code: trace.values for trace in traces if trace.how == "keep-total"}
    total, largest = sum(rises.values()), max(rises.values())
    return [
        Driver(
            clip(name, 40),
            rise / largest,
            percent(rise / total),
            _trend(subject.say, traced[name])
            if name in traced
            else _effect(subject.say, curves.get(name)),
        )
        for name, rise in list(rises.items())[:DRIVERS]
        if rise >= 0.005 * total or rise == largest
    ]


def _effect(say: Voice, curve: Dependence | None) -> str:
    if curve is None:
        return ""
    if curve.kind != "category":
        return _trend(say, curve.mean)
    highest = clip(say.value(curve.values[curve.mean.index(max(curve.mean))]), 16)
    return say(f"highest for {highest}", f"{highest}일 때 최고")


def _trend(say: Voice, values: Sequence[float]) -> str:
    net, reach = values[-1] - values[0], max(values) - min(values)
    if not reach:
        return ""
    if abs(net) < 0.7 * reach:
        return say("↕ varies", "↕ 오르내림")
    if net > 0:
        return say("↗ rises", "↗ 증가")
    return say("↘ falls", "↘ 감소")


def _driven_by(subject: Subject, drivers: Sequence[Driver]) -> str:
    say = subject.say
    leaders = [driver.name for driver in drivers[:3] if driver.bar >= 1 / 3]
    if not leaders:
        return say("No column was shown to matter.", "영향이 확인된 열이 없습니다.")
    listed = " and ".join(filter(None, [", ".join(leaders[:-1]), leaders[-1]]))
    return say(
        f"The model relies most on {listed}.",
        f"모델은 {', '.join(leaders)}에 가장 크게 의존합니다.",
    )
