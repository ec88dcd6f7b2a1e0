"""Can I trust that figure?"""

from collections.abc import Iterator

from tabgauge.report.blocks import Answer, Subject, Tone
from tabgauge.report.wording import claimed, names, percent, relative_miss, rough, score

# The score is called rough if the top of its error's range is this many times the bottom.
LOOSE = 1.6
# These findings say that the score, or the intervals, may not hold on new rows.
DOUBTS = {
    "split-by-target": (
        "the rows were split by what looks like a grade of the target",
        "목표값의 등급으로 보이는 열로 행을 나눴습니다",
    ),
    "test-overlap": (
        "some test rows share inputs or a group with training rows",
        "테스트 행 일부의 입력이나 그룹이 학습 행과 겹칩니다",
    ),
    "few-rows-dominate": ("a few rows decide the score", "소수의 행이 점수를 좌우합니다"),
    "ordered-rows": ("the order of the rows matters", "행의 순서가 결과에 영향을 줍니다"),
    "neighbouring-errors": ("neighbouring rows err alike", "이웃한 행의 오차가 닮았습니다"),
    "low-coverage": ("the intervals are too narrow", "예측 구간이 너무 좁습니다"),
    "too-few-rows-for-interval": ("too few rows for intervals", "구간을 내기에는 행이 적습니다"),
}
# With these findings, or fewer scored rows than this, a test cannot be called fair.
UNFAIR = ("split-by-target", "test-overlap", "few-rows-dominate")
FEWEST_SCORED = 10


def can_trust(subject: Subject) -> Answer:
    return Answer(*_headline(subject), list(_grounds(subject)))


def _headline(subject: Subject) -> tuple[str, Tone]:
    say, part = subject.say, subject.part
    low, high = part.ranges[subject.error]
    for without in part.without:
        if without.reason == "possible-leak":
            columns, verb = names(without.columns, 2), "are" if without.columns[1:] else "is"
            return say(
                f"Only if {columns} {verb} known in advance.",
                f"{columns} 값을 미리 알 수 있을 때만 믿을 수 있습니다.",
            ), "poor"
    if not part.beats_baseline:
        if part.scored_rows < FEWEST_SCORED:
            return say(
                "No: too few rows were scored to tell.",
                "아니요, 평가한 행이 너무 적어 판단할 수 없습니다.",
            ), "poor"
        for code in UNFAIR:
            if code in subject.finding_codes:
                english, korean = DOUBTS[code]
                return say(
                    f"Do not rely on this model or its score: {english}.",
                    f"이 모델과 점수에 의존하지 마세요. {korean}.",
                ), "poor"
        return say(
            "The test was fair, but do not rely on this model.",
            "평가는 공정했지만, 이 모델에 의존해서는 안 됩니다.",
        ), "poor"
    if high > LOOSE * low:
        return say(
            "Only roughly: other rows could score quite differently.",
            "대략적인 수치입니다. 행이 바뀌면 꽤 달라질 수 있습니다.",
        ), "fair"
    for code, (english, korean) in DOUBTS.items():
        if code in subject.finding_codes:
            return say(f"With care: {english}.", f"주의하세요. {korean}."), "fair"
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
    if part.log:
        what = say("the typical miss", "통상 오차는")
        low, high = (relative_miss(end, say) for end in part.ranges["rmse_log"])
    else:
        what = say("R²", "R² 값은")
        low, high = (score("r2", end) for end in part.ranges["r2"])
    yield say(
        f"With another sample of rows, {what} would likely lie between {low} and {high}.",
        f"표본이 달라져도 {what} 대체로 {low} ~ {high} 사이일 것입니다.",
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
