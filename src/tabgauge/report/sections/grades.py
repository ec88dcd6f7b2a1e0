"""How well the grades are told apart."""

from tabgauge.analysis.grading import GradeSummary
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Block, Cell, Figure, Listing, Row, Section, Subject, Table, View
from tabgauge.report.wording import percent, score


def grades_section(subject: Subject, found: GradeSummary) -> Section:
    say = subject.say
    thresholds = ", ".join(f"{cut:.12g}" for cut in found.thresholds)
    lead = say(
        f"Actual values are graded at {thresholds}; a value on a cut takes the upper grade.",
        f"실제값의 등급 경계는 {thresholds}이며, 경계에 걸친 값은 위 등급으로 봅니다.",
    )
    if found.cuts != found.thresholds:
        cuts = ", ".join(map(subject.amount, found.cuts))
        lead += say(
            f" Predictions lean toward the middle, so they are cut at {cuts}, as learned from the "
            "training rows.",
            f" 예측값은 가운데로 쏠리므로 학습 행에서 찾은 경계({cuts})로 나눕니다.",
        )
    if subject.result.weight:
        lead += say(
            " The scores are weighted, and the counts of rows are not.",
            " 점수에는 행 가중치를 반영했고, 행 수는 그대로 셌습니다.",
        )
    blocks: list[Block] = [
        _confusion(subject, found),
        _per_grade(subject, found),
        _ways(subject, found),
    ]
    return Section("grades", say("Grades", "등급"), lead, blocks)


def _confusion(subject: Subject, found: GradeSummary) -> Figure:
    say, counts = subject.say, found.shipped.confusion
    grades = [str(grade) for grade in range(len(counts))]
    shares = [[count / max(sum(row), 1) for count in row] for row in counts]
    texts = [[f"{count:,}" for count in row] for row in counts]
    trace = draw.heatmap(
        shares,
        [[percent(share) for share in row] for row in shares],
        text=texts,
        texttemplate="%{text}",
        textfont={"size": 15 if len(grades) < 7 else 10},
        showscale=False,
        zmin=0,
        zmax=1,
    )
    predicted, actual = say.each("Predicted grade|Actual grade", "예측 등급|실제 등급")
    x = draw.labelled(grades, predicted, showline=False)
    y = draw.labelled(grades, actual, autorange="reversed")
    head = [actual, *(say(f"Predicted {grade}", f"예측 {grade}") for grade in grades)]
    rows = [[grade, *row] for grade, row in zip(grades, texts, strict=True)]
    return Figure(
        say("Which grades are confused", "혼동 행렬"),
        say(
            "Each cell counts held-out rows; those on the diagonal were graded right.",
            "각 칸은 평가 행의 수이며, 대각선이 등급을 맞힌 경우입니다.",
        ),
        [View(draw.chart([trace], x, y, 270), Table(head, rows))],
    )


def _per_grade(subject: Subject, found: GradeSummary) -> Listing:
    say, cuts = subject.say, [f"{cut:.12g}" for cut in found.thresholds]
    spans = [f"< {cuts[0]}", *map(say.span, cuts, cuts[1:]), f"≥ {cuts[-1]}"]
    rows = [
        [
            f"{at} ({spans[at]})",
            f"{grade.rows:,}",
            percent(grade.precision),
            percent(grade.recall),
            score("macro_f1", grade.f1),
        ]
        for at, grade in enumerate(found.shipped.grades)
    ]
    return Listing(
        say("Each grade", "등급별 성능"),
        say(
            "Precision is how often a predicted grade is right, recall is how many rows of a grade "
            "are found, and F1 balances the two.",
            "정밀도는 그 등급이라는 예측이 맞은 비율, 재현율은 그 등급의 행을 찾아낸 비율이고, F1은 둘의 "
            "조화 평균입니다.",
        ),
        Table(say.each("Grade|Rows|Precision|Recall|F1", "등급|행|정밀도|재현율|F1"), rows),
        wide=False,
    )


def _ways(subject: Subject, found: GradeSummary) -> Listing:
    say = subject.say
    ways = {
        say("This model", "이 모델"): found.shipped,
        say("The same predictions, at your cuts", "같은 예측값에 고정 경계 적용"): found.fixed_cuts,
        say("A classifier of the grade itself", "등급을 직접 예측하는 분류기"): found.classifier,
    }
    rows: list[Row] = [
        [
            Cell(name, strong=at == 0),
            score("macro_f1", way.macro_f1),
            say.span(*(score("macro_f1", end) for end in way.macro_f1_range)),
            percent(way.accuracy, 1),
            *(score("macro_f1", grade.f1) for grade in way.grades),
        ]
        for at, (name, way) in enumerate(ways.items())
    ]
    head = say.each("Method|Macro-F1|95% range|Accuracy", "방법|Macro-F1|95% 범위|정확도")
    head += [say(f"F1 of {at}", f"등급 {at} F1") for at in range(len(found.shipped.grades))]
    return Listing(
        say("Three ways to grade", "등급 예측 방법 비교"),
        say(
            "Macro-F1 counts every grade alike, so a large grade cannot hide a weak one as it can "
            "in the accuracy.",
            "Macro-F1은 모든 등급을 같은 비중으로 보므로, 정확도와 달리 드문 등급의 낮은 성능이 가려지지 "
            "않습니다.",
        ),
        Table(head, rows),
    )
