"""The findings that come from a part's scores."""

import math
from collections.abc import Iterator

from tabgauge.analysis.scores import Score
from tabgauge.core.findings import Finding, listing
from tabgauge.core.learner import Model
from tabgauge.core.stored import find_all
from tabgauge.steps.bounds import Limited
from tabgauge.steps.intervals import rows_needed
from tabgauge.study.result import Part, Without

STRONG_DEPENDENCE, WEAK_DEPENDENCE = 0.5, 0.15
UNSTABLE = 0.5


def part_findings(part: Part, coverage: float, calibration_rows: int) -> Iterator[Finding]:
    if not part.beats_baseline:
        yield Finding(
            code="no-signal",
            level="warning",
            message="Nothing beats predicting the mean by more than chance would. Do not rely on "
            "the predictions or on the ranking of the columns.",
            korean="평균으로 예측하는 것보다 뚜렷하게 나은 모델이 없습니다. 예측값과 열의 순위를 "
            "신뢰하지 마세요.",
        )
    for without in part.without:
        yield _reliance(part, without)
    if part.split.rule == "time" and part.shuffled is not None:
        yield _forward(part, part.shuffled)
    for name, why in part.failures.items():
        yield Finding(
            code="candidate-failed",
            message=f"{name} failed and is not ranked. {why}",
            korean=f"{name} 모델은 학습에 실패하여 순위에서 제외했습니다. {why}",
        )
    yield from _intervals(part, coverage, calibration_rows)
    yield from _wild_rows(part)
    yield from _weak_grades(part)
    yield from _unstable(part)


def _unstable(part: Part) -> Iterator[Finding]:
    selection = part.selection
    if not selection or (stability := selection.stability) is None or stability >= UNSTABLE:
        return
    shaky = [c for c in selection.columns if selection.frequency[c] < 0.8]
    # Where nearly every column is chosen, the index is low although the folds agree.
    if shaky or 2 * len(selection.columns) <= selection.funnel[0]:
        yield Finding(
            code="unstable-selection",
            columns=tuple(shaky),
            level="warning",
            message=f"The folds chose different columns (stability {stability:.2f}, where 1 is full "
            "agreement). Other columns would do as well, so trust only those that most folds chose.",
            korean=f"폴드마다 선택된 열이 다릅니다(안정성 {stability:.2f}, 완전히 같으면 1). 다른 열로도 "
            "비슷한 성능이 나오므로, 대부분의 폴드에서 선택된 열만 신뢰하세요.",
        )


def dependence_finding(correlation: float, part: Part) -> Finding:
    if part.split.rule == "blocks" and part.shuffled is not None:
        shuffled = part.shuffled.rmse
        return Finding(
            code="ordered-rows",
            level="warning",
            message=f"Neighbouring rows err alike (correlation {correlation:.2f}), so shuffled folds "
            f"flatter the model (RMSE {shuffled:.4g}). The headline score holds out whole blocks of "
            "rows. If the rows are in time order, --split time is stricter still.",
            korean=f"이웃한 행의 오차가 서로 닮아 있어(상관 {correlation:.2f}) 행을 섞어 평가하면 점수가 "
            f"실제보다 좋게 나옵니다(RMSE {shuffled:.4g}). 대표 점수는 연속된 구간을 통째로 떼어 "
            "평가했습니다. 시간 순서의 데이터라면 --split time이 더 엄격합니다.",
        )
    return Finding(
        code="neighbouring-errors",
        message=f"The errors of neighbouring rows are somewhat alike (correlation {correlation:.2f}). "
        "If the rows come in batches or in time order, check the score with --group or --split time.",
        korean=f"이웃한 행의 오차가 다소 닮아 있습니다(상관 {correlation:.2f}). 행이 배치 단위이거나 시간 "
        "순서라면 --group이나 --split time으로 점수를 확인하세요.",
    )


def bound_findings(model: Model) -> Iterator[Finding]:
    for limited in find_all(model, Limited):
        ends = listing([f"{end:g}" for end in (limited.least, limited.most) if math.isfinite(end)])
        yield Finding(
            code="bounded-target",
            message=f"The target piles up at {ends} and never goes beyond, so predictions and "
            "intervals stop there. If it can go beyond, use --transform none.",
            korean=f"목표값이 {ends}에 몰려 있고 이를 넘지 않으므로 예측값과 구간도 이를 넘지 않습니다. "
            "넘을 수 있는 값이라면 --transform none을 사용하세요.",
        )


def _both(part: Part, other: Score) -> tuple[str, str]:
    key, name = ("rmse_log", "log RMSE") if part.log else ("rmse", "RMSE")
    return (
        f"{name} {part.metrics[key]:.4g}, R² {part.metrics['r2']:.2f}",
        f"{name} {getattr(other, key):.4g}, R² {other.r2:.2f}",
    )


def _reliance(part: Part, without: Without) -> Finding:
    names, (own, other) = listing(without.columns), _both(part, without.score)
    if without.reason == "possible-leak":
        english = (
            f"{names} may give the target away: alone, with one other column, or as its grade. "
            "Only you can tell a good sensor or a law from a leak: leave out with --drop what is "
            "not known before the target is."
        )
        korean = (
            f"{names} 열은 단독으로, 다른 한 열과 함께, 또는 등급의 형태로 목표값을 드러낼 수 있습니다. "
            "좋은 센서나 물리 법칙인지 정보 누설인지는 직접 판단해야 합니다. 목표값보다 먼저 알 수 없는 "
            "값이라면 --drop으로 제외하세요."
        )
    else:
        english = f"{names} holds most of the importance, so check that it is known in time."
        korean = f"{names} 열이 중요도의 절반 이상을 차지합니다. 예측 시점에 알 수 있는 값인지 확인하세요."
    return Finding(
        code=without.reason,
        columns=without.columns,
        level="warning" if without.reason == "possible-leak" else "note",
        message=f"{english} With it: {own}. Without it: {other}.",
        korean=f"{korean} 포함하면 {own}, 제외하면 {other}입니다.",
    )


def _forward(part: Part, shuffled: Score) -> Finding:
    column, (own, other) = part.split.time, _both(part, shuffled)
    return Finding(
        code="time-order",
        columns=(column,) if column else (),
        message=f"Each score comes from rows later than the training rows ({own}). Shuffled folds, "
        f"which let the model see the future, give {other}.",
        korean=f"학습 행보다 나중의 행으로 평가했습니다({own}). 행을 섞어 미래의 행까지 학습하면 "
        f"{other}입니다.",
    )


def _intervals(part: Part, coverage: float, calibration_rows: int) -> Iterator[Finding]:
    covered, needed = part.metrics["coverage"], rows_needed(coverage)
    if calibration_rows < needed:
        yield Finding(
            code="too-few-rows-for-interval",
            level="warning",
            message=f"A {coverage:.4g} interval needs {needed} held-out rows, but there are "
            f"{calibration_rows}, so no finite bound is claimed. Add rows or lower --coverage.",
            korean=f"포함률 {coverage:.4g}의 구간에는 평가 행이 {needed}개 필요하지만 {calibration_rows}개"
            "뿐이어서 구간을 제시하지 않습니다. 행을 늘리거나 --coverage를 낮추세요.",
        )
    chance = 3 * (2 * coverage * (1 - coverage) / part.scored_rows) ** 0.5
    if covered is not None and covered < coverage - max(chance, 0.03):
        yield Finding(
            code="low-coverage",
            level="warning",
            message=f"The {coverage:.0%} intervals covered only {covered:.0%} of the held-out rows. "
            "New rows differ from the old ones, so treat the intervals with care.",
            korean=f"{coverage:.0%} 구간이 평가 행의 {covered:.0%}만 포함했습니다. 새 행이 기존 행과 "
            "다르다는 뜻이므로 구간을 주의해서 사용하세요.",
        )


def _wild_rows(part: Part) -> Iterator[Finding]:
    worst = zip(part.residuals.worst, part.residuals.worst_shares, strict=True)
    # A wild row misses by more than four times the RMSE.
    wild = {point: share for point, share in worst if share * part.scored_rows > 4**2}
    if (share := sum(wild.values())) > 0.5 and part.metrics["r2"] != 1:
        rows, rows_korean = (
            listing([f"{p.row} ({p.actual:.4g}, {word} {p.prediction:.4g})" for p in wild], 3)
            for word in ("predicted", "예측")
        )
        yield Finding(
            code="few-rows-dominate",
            level="warning",
            message=f"{share:.0%} of the squared error comes from {len(wild)} of the "
            f"{part.scored_rows:,} scored rows, which therefore set RMSE and R²; MAE depends less "
            f"on them. Check for a faulty target or input in row {rows}.",
            korean=f"평가한 {part.scored_rows:,}행 가운데 {len(wild)}행이 제곱 오차의 {share:.0%}를 "
            "차지하므로 RMSE와 R²는 주로 이 행들이 좌우합니다. MAE는 영향을 덜 받습니다. "
            f"목표값이나 입력값의 오류가 아닌지 확인할 행: {rows_korean}.",
        )


def _weak_grades(part: Part) -> Iterator[Finding]:
    if part.grades is None:
        return
    score = part.grades.shipped
    weak = [
        f"{number} (F1 {grade.f1:.2f})"
        for number, grade in enumerate(score.grades)
        if grade.rows and grade.f1 is not None and grade.f1 < min(score.accuracy - 0.2, 0.65)
    ]
    if weak:
        yield Finding(
            code="weak-grades",
            level="warning",
            message=f"The accuracy of {score.accuracy:.0%} hides weak results for grade "
            f"{listing(weak)}. Judge by the Macro-F1, {score.macro_f1:.2f}.",
            korean=f"정확도는 {score.accuracy:.0%}이지만 등급 {listing(weak)}의 성능이 낮습니다. "
            f"Macro-F1({score.macro_f1:.2f})로 판단하세요.",
        )
