"""The models that were tried, and what was made of them."""

from collections.abc import Iterator

from tabgauge.analysis.scores import HIGHER_IS_BETTER, Score
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Block, Cell, Figure, Listing, Row, Section, Subject, Table, View
from tabgauge.report.sections.model_names import described
from tabgauge.report.wording import METRICS, NOTHING, clip, names, number, percent, score
from tabgauge.study.result import Part


def candidates_section(subject: Subject) -> Section:
    say, part = subject.say, subject.part
    blocks: list[Block] = [_scores(subject)]
    if len(part.candidates) > 1:
        blocks += [_ranking(subject), _lineup(subject)]
    blocks += [*_tuning(subject), *_failures(subject), *_settings(subject)]
    mix = names([f"{name} {percent(weight)}" for name, weight in members(part).items()], 8)
    winner = next(iter(members(part))) if len(members(part)) == 1 else part.winner
    if len(members(part)) > 1:
        lead = say(
            f"The final model is a weighted mean of {mix}.",
            f"최종 모델은 여러 모델의 가중 평균입니다({mix}).",
        )
    else:
        lead = say(f"The final model is {clip(winner)}.", f"최종 모델은 {clip(winner)}입니다.")
    lead += (
        say(" It learns the logarithm of the target.", " 목표값의 로그를 학습합니다.") * part.log
    )
    lead += say(
        " It was chosen within the training rows, so it need not come first in the ranking.",
        " 학습 행 안에서만 골랐기 때문에 아래 순위의 1위와 다를 수 있습니다.",
    ) * (next(iter(part.candidates), None) not in (part.winner, winner))
    lead += say(
        " Candidates are graded at your own cuts, so their Macro-F1 differs from the final model's.",
        " 후보의 Macro-F1은 고정 경계로 계산해, 경계를 학습하는 최종 모델의 값과 다릅니다.",
    ) * bool(part.grades and part.grades.shipped != part.grades.fixed_cuts)
    return Section("candidates", say("Candidates", "후보 모델"), lead, blocks)


def members(part: Part) -> dict[str, float]:
    """The models that make up the final one, heaviest first. Empty if one stands alone."""
    weights = {name: c.weight for name, c in part.candidates.items() if name != part.winner}
    return {name: w for name, w in sorted(weights.items(), key=lambda pair: -pair[1]) if w}


def _scores(subject: Subject) -> Listing:
    say, part = subject.say, subject.part
    metrics = list(part.ranges)
    others: dict[str, Score] = {say("Guessing the mean", "평균으로 예측"): part.baseline}
    if part.shuffled:
        others[say("Shuffled folds, on all rows", "전체 행을 섞어 평가")] = part.shuffled
    for without in part.without:
        columns = names(without.columns, 3)
        others[say(f"Without {columns}", f"{columns} 제외")] = without.score
    rows: list[Row] = [
        [
            Cell(say("This model", "이 모델"), strong=True),
            *(Cell(score(m, part.metrics[m]), strong=True) for m in metrics),
        ],
        [
            Cell(say("95% range", "95% 범위"), depth=1),
            *(say.span(*(score(m, end) for end in part.ranges[m])) for m in metrics),
        ],
    ]
    rows += [[name, *(score(m, getattr(s, m)) for m in metrics)] for name, s in others.items()]
    return Listing(
        say("The score to quote", "대표 성능"),
        say(
            "Every step, the choice of the model included, was repeated without the rows it is scored on.",
            "모델 선택을 포함한 모든 단계를 평가 행 없이 다시 수행해 얻은 점수입니다.",
        ),
        Table(["", *(METRICS[m] for m in metrics)], rows),
    )


def _ranking(subject: Subject) -> Figure:
    say, part, metric = subject.say, subject.part, subject.part.metric
    candidates, traces = list(part.candidates.values()), []
    labels = list(part.candidates)
    for is_tied, colour in ((True, draw.BLUE), (False, draw.GREY)):
        places = [at for at, candidate in enumerate(candidates) if candidate.tie == is_tied]
        values = [getattr(candidates[at], metric) for at in places]
        ranges = [candidates[at].ranges[metric] for at in places]
        texts = [f"{METRICS[metric]} {score(metric, value)}" for value in values]
        marker = {"color": colour, "size": 9, "symbol": "circle" if is_tied else "circle-open"}
        whiskers = draw.whiskers(values, ranges, draw.PALE_BLUE if is_tied else draw.FAINT)
        hover = draw.hover([labels[at] for at in places], texts)
        traces.append(draw.dots(draw.compact(values), places, marker, error_x=whiskers, **hover))
    better = say("lower is better", "낮을수록 좋음")
    if metric in HIGHER_IS_BETTER:
        better = say("higher is better", "높을수록 좋음")
    metrics = list(part.ranges)
    rows = [
        [
            clip(name),
            *(score(m, getattr(candidate, m)) for m in metrics),
            say.span(*(score(metric, end) for end in candidate.ranges[metric])),
        ]
        for name, candidate in part.candidates.items()
    ]
    head = [say("Model", "모델"), *(METRICS[m] for m in metrics)]
    head.append(say(f"95% range of {METRICS[metric]}", f"{METRICS[metric]} 95% 범위"))
    chart = draw.ranked(traces, labels, draw.axis(f"{METRICS[metric]} ({better})"), pitch=46)
    return Figure(
        say("Each candidate on the same held-out rows", "같은 평가 행에서의 후보별 성능"),
        say(
            "Lines are 95% ranges; filled dots tie with the best when compared row by row.",
            "선은 95% 범위이고, 채워진 점은 행별로 비교했을 때 1위와 차이가 없는 후보입니다.",
        ),
        [View(chart, Table(head, rows))],
    )


def _lineup(subject: Subject) -> Listing:
    say, part, metric = subject.say, subject.part, subject.part.metric
    has_ties = sum(candidate.tie for candidate in part.candidates.values()) > 1
    best = say("tie", "동률") if has_ties else say("best", "1위")
    weights = members(part)
    rows: list[Row] = [
        [
            Cell(
                clip(name),
                best * candidate.tie,
                strong=name == part.winner,
                note=described(name, say),
            ),
            score(metric, getattr(candidate, metric)),
            Cell(percent(weights[name]), bar=weights[name])
            if name in weights
            else say("final model", "최종 모델")
            if name == part.winner
            else Cell(NOTHING, bar=0),
        ]
        for name, candidate in part.candidates.items()
    ]
    rows += [[Cell(clip(name), say("failed", "실패")), NOTHING, NOTHING] for name in part.failures]
    return Listing(
        say("Ranking and weights", "순위와 가중치"),
        say(
            "A weaker model can still earn weight, because it errs on other rows than the rest.",
            "성능이 낮은 모델도 다른 모델과 틀리는 곳이 다르면 가중치를 받을 수 있습니다.",
        ),
        Table([say("Model", "모델"), METRICS[metric], say("Weight", "가중치")], rows),
        wide=False,
    )


def _tuning(subject: Subject) -> Iterator[Listing]:
    say, part = subject.say, subject.part
    metrics = list(dict.fromkeys([subject.error, part.metric]))
    rows = [
        [clip(name), *(score(m, getattr(own, m)) for m in metrics for own in (c.untuned, c))]
        for name, c in part.candidates.items()
        if c.untuned
    ]
    stages = say.each("default|tuned", "기본 설정|튜닝 후")
    head = [say("Model", "모델"), *(f"{METRICS[m]}, {stage}" for m in metrics for stage in stages)]
    if rows:
        yield Listing(
            say("Default against tuned", "기본 설정과 튜닝 결과 비교"),
            say(
                "On the same columns and folds; equal scores mean that no trial beat the defaults.",
                "같은 열과 폴드로 비교했으며, 점수가 같으면 기본 설정보다 나은 시도가 없었다는 뜻입니다.",
            ),
            Table(head, rows),
        )


def _failures(subject: Subject) -> Iterator[Listing]:
    say = subject.say
    if rows := [[clip(name), clip(why, 300)] for name, why in subject.part.failures.items()]:
        yield Listing(
            say("Candidates that failed", "학습에 실패한 후보"),
            say(
                "A model that fails in any fold is not ranked.",
                "한 폴드에서라도 실패하면 순위에서 뺍니다.",
            ),
            Table(say.each("Model|Cause", "모델|원인"), rows, (0, 1)),
        )


def settings_text(settings: dict) -> str:
    values = (number(v, padded=False) if isinstance(v, float) else v for v in settings.values())
    return clip(
        ", ".join(f"{key}={value}" for key, value in zip(settings, values, strict=True)), 600
    )


def _settings(subject: Subject) -> Iterator[Listing]:
    say, candidates = subject.say, subject.part.candidates
    if rows := [[clip(n), settings_text(c.settings)] for n, c in candidates.items() if c.settings]:
        yield Listing(
            say("Settings of the final model", "최종 모델의 설정값"),
            say("As settled on all the training rows.", "전체 학습 행에서 정해진 값입니다."),
            Table(say.each("Model|Settings", "모델|설정"), rows, (0, 1)),
            folded=True,
        )
