"""The top-N study: simple models on the most used ingredients, beside the run's own."""

from collections.abc import Iterator
from itertools import pairwise

from tabgauge.analysis.recipes.summary import TopScore, TopStudy
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Block, Cell, Figure, Heading, Listing, Row, Subject, Table, View
from tabgauge.report.sections.candidates import settings_text
from tabgauge.report.wording import METRICS, clip, number, signed


def top_blocks(subject: Subject, study: TopStudy, log: bool) -> list[Block]:
    say, metric = subject.say, "rmse_log" if log else "rmse"
    by_model: dict[str, list[TopScore]] = {}
    for score in study.scores:
        by_model.setdefault(score.model, []).append(score)
    best = min(study.scores, key=lambda score: getattr(score.test, metric))
    theirs, ours = (number(getattr(errors, metric)) for errors in (best.test, study.default))
    text = say(
        f"Simple models, each tuned on only the N most used ingredients. The best, {best.model} on "
        f"{best.count}, has a {METRICS[metric]} of {theirs}; this run's model has {ours} on the same rows.",
        f"가장 많이 쓰인 원료 N개만으로 단순한 모델을 튜닝해 비교했습니다. 가장 나은 {best.model}(원료 "
        f"{best.count}개)의 {METRICS[metric]} 값은 {theirs}, 이 보고서의 모델은 같은 행에서 {ours}입니다.",
    )
    text += say(
        f" It uses {study.folds} of the {study.all_folds} folds.",
        f" 폴드 {study.all_folds}개 중 {study.folds}개만 썼습니다.",
    ) * (study.folds < study.all_folds)
    if study.most_rows:
        text += say(
            f" The simple models trained on {study.most_rows:,} recipes each.",
            f" 단순 모델은 각각 처방 {study.most_rows:,}개로 학습했습니다.",
        )
    rows = [[s.model, str(s.count), settings_text(s.settings[0])] for s in study.scores]
    settings = Listing(
        say("The settings that were chosen", "선택된 설정값"),
        say(
            "In the first fold; the others are in result.json.",
            "첫 폴드의 값이며, 나머지는 result.json에 있습니다.",
        ),
        Table(say.each("Model|N|Settings", "모델|N|설정"), rows, (0, 2)),
        folded=True,
    )
    return [
        Heading(say("Would the most used ingredients do?", "많이 쓰인 원료만으로 충분한가?"), text),
        _errors(subject, study, by_model, metric),
        Figure(
            say("Errors for each N", "N별 오차 분포"),
            say(
                "The taller and narrower a curve around zero, the smaller that model's held-out errors.",
                "곡선이 0 주위에서 높고 좁을수록 평가 오차가 작습니다.",
            ),
            [_histograms(subject, study, scores, log) for scores in by_model.values()],
            picks=say("Pick a model", "모델 선택"),
            first=list(by_model).index(best.model),
        ),
        _tree(subject, study),
        settings,
    ]


def _errors(
    subject: Subject, study: TopStudy, by_model: dict[str, list[TopScore]], metric: str
) -> Figure:
    say, traces = subject.say, []
    for (model, scores), colour in zip(by_model.items(), draw.SERIES[1:], strict=False):
        counts, shared = [score.count for score in scores], {"name": model, "legendgroup": model}
        test, train = (
            [getattr(getattr(s, on), metric) for s in scores] for on in ("test", "train")
        )
        traces += [
            draw.line(counts, test, colour, mode="lines+markers", **shared),
            draw.line(counts, train, colour, width=1.2, dash="dot", showlegend=False, **shared),
        ]
    own, ours = say("This model", "이 모델"), getattr(study.default, metric)
    traces.append(draw.line([0.9 * counts[0], 1.1 * counts[-1]], [ours] * 2, dash="dash", name=own))
    x = draw.axis(say("Ingredients used (N)", "사용한 원료 수(N)"), type="log", tickvals=counts)
    head = say.each("Model|N", "모델|N")
    head += [
        f"{on} {METRICS[m]}"
        for m in (metric, "mae")
        for on in say.each("Training|Held-out", "학습|평가")
    ]
    rows = [
        [
            s.model,
            str(s.count),
            *(number(getattr(e, m)) for m in (metric, "mae") for e in (s.train, s.test)),
        ]
        for s in study.scores
    ]
    rows.append([own, "", "", number(ours), "", number(study.default.mae)])
    chart = draw.chart(traces, x, draw.axis(METRICS[metric]), 350, showlegend=True)
    return Figure(
        say("Error against the number of ingredients", "원료 수에 따른 오차"),
        say(
            "Solid lines are held-out errors and dotted ones training errors; a wide gap means memorising.",
            "실선은 평가 오차, 가는 점선은 학습 오차이며, 둘의 차이가 크면 과적합입니다.",
        ),
        [View(chart, Table(head, rows))],
    )


def _histograms(subject: Subject, study: TopStudy, scores: list[TopScore], log: bool) -> View:
    say, edges = subject.say, study.edges
    x = draw.compact((low + high) / 2 for low, high in pairwise(edges))
    traces = [
        draw.line(x, s.histogram, f"hsl(213,70%,{80 - 60 * (at + 1) // len(scores)}%)", width=1.8)
        | {"name": f"N={s.count}"}
        for at, s in enumerate(scores)
    ]
    title = say("Actual − predicted", "실제값 − 예측값") + say(", in logs", " (로그)") * log
    axes = draw.axis(title, zeroline=True), draw.axis(say("Recipes", "처방 수"))
    rows = [
        [
            say.span(*(signed(end, edges[-1]) for end in ends)),
            *(f"{s.histogram[at]:,}" for s in scores),
        ]
        for at, ends in enumerate(pairwise(edges))
    ]
    table = Table([title, *(trace["name"] for trace in traces)], rows)
    return View(draw.chart(traces, *axes, 310, showlegend=True), table, scores[0].model)


def _tree(subject: Subject, study: TopStudy) -> Listing:
    say, nodes = subject.say, study.tree
    low, high = min(0, *(node.value for node in nodes)), max(node.value for node in nodes)

    def rows(at: int, rule: str, depth: int) -> Iterator[Row]:
        node = nodes[at]
        mean = Cell(subject.amount(node.value), bar=(node.value - low) / (high - low or 1))
        yield [Cell(rule, depth=depth, strong=depth < 2), f"{node.recipes:,}", mean]
        if node.left is not None and node.right is not None:
            tests = say.each("(some values)|(the other values)", "(일부 값)|(나머지 값)")
            if node.threshold is not None:
                tests = [f"{sign} {say.value(node.threshold)}" for sign in "≤>"]
            elif node.values:
                tests = [f"{sign} {clip(', '.join(node.values), 60)}" for sign in "=≠"]
            for child, test in zip((node.left, node.right), tests, strict=True):
                yield from rows(child, f"{clip(node.column or '', 40)} {test}", depth + 1)

    head = [*say.each("Rule|Recipes", "조건|처방 수"), subject.target]
    return Listing(
        say(
            f"The top of the best tree (N={study.tree_count})",
            f"가장 나은 결정 트리의 상단(N={study.tree_count})",
        ),
        say(
            "Each rule splits the recipes of the rule that it hangs from, and shows their typical value.",
            "각 조건은 바로 위 조건의 처방을 둘로 나누며, 오른쪽은 그 처방들의 대표값입니다.",
        ),
        Table(head, list(rows(0, say("All recipes", "전체 처방"), 0))),
    )
