"""How good is the model?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from tabgauge.analysis.scores import Score
from tabgauge.report.blocks import Answer, Subject, Tone
from tabgauge.report.wording import METRICS, clip, names, percent, relative_miss, rough, score

# Below this R², most of the variation is left unexplained.
WEAK = 0.5
# Under a log, a typical miss by this factor earns no tick, however wide the target ranges.
FAR = 2.0


@dataclass(frozen=True)
class Tile:
    value: str
    name: str
    detail: str


def how_good(subject: Subject) -> Answer:
    say, part, target = subject.say, subject.part, subject.target
    r2, error = part.metrics["r2"] or 0.0, part.metrics[subject.error] or 0.0
    saved = 1 - error / (getattr(part.baseline, subject.error) or math.inf)
    is_good = 1 - (1 - saved) ** 2 >= WEAK and error < math.log(FAR) if part.log else r2 >= WEAK
    tone: Tone = "good" if is_good and "weak-grades" not in subject.finding_codes else "fair"
    if not part.beats_baseline:
        tone = "poor"
        headline = say(
            "Not clearly better than guessing the mean.",
            "평균으로 예측하는 것보다 뚜렷이 낫지 않습니다.",
        )
    elif part.log:
        off = relative_miss(error, say)
        headline = say(
            f"Predictions are typically off by {off}.",
            f"예측값은 실제값과 보통 {off} 정도 차이 납니다.",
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
        right, common = percent(graded.accuracy), percent(max(g.share for g in graded.grades))
        yield say(
            f"It gave {right} of them the right grade; always naming the most common one gets {common}.",
            f"등급은 {right}를 맞혔습니다. 항상 가장 흔한 등급으로 답하면 {common}입니다.",
        )
    if weight := clip(subject.result.weight or "", 40):
        yield say(
            f"These scores weigh each row by {weight}. The intervals count all rows alike.",
            f"이 점수는 {weight} 열을 행 가중치로 반영했습니다. 예측 구간은 모든 행을 같은 비중으로 봅니다.",
        )
    for without in part.without[:1]:
        columns, other = names(without.columns, 3), _scores(subject, without.score)
        yield say(f"Without {columns}: {other}.", f"{columns} 열을 빼면 {other}입니다.")


def _scores(subject: Subject, other: Score) -> str:
    return ", ".join(f"{METRICS[m]} {score(m, getattr(other, m))}" for m in (subject.error, "r2"))


def tiles(subject: Subject) -> Iterator[Tile]:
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
