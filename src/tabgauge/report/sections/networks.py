"""How each neural network trained, and how far its own uncertainty holds."""

from collections.abc import Iterator

from tabgauge.analysis.networks import NetworkSummary
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Block, Figure, Listing, Section, Subject, Table, View, evenly
from tabgauge.report.wording import NOTHING, claimed, clip, number, percent

MOST_EPOCHS, TABLE_EPOCHS, MASKED_COLUMNS = 300, 20, 15
HEADS = {
    "point": ("one value", "단일 값"),
    "quantile": ("quantiles", "분위수"),
    "gaussian": ("mean and deviation", "평균과 표준편차"),
}


def networks_section(subject: Subject) -> Section:
    say, networks = subject.say, subject.part.networks
    blocks: list[Block] = [_scores(subject), *_bands(subject)]
    for name, network in networks.items():
        blocks += [*_learning(subject, name, network), *_seeds(subject, name, network)]
        blocks += _masks(subject, name, network)
    lead = say(
        "How the candidates that are neural networks were trained, and how well they did.",
        "후보 모델 중 신경망의 학습 과정과 결과입니다.",
    )
    return Section("networks", say("Networks", "신경망"), lead, blocks)


def _scores(subject: Subject) -> Listing:
    say = subject.say
    rows = [
        [
            clip(name),
            say(*HEADS[network.head]),
            number(network.rmse),
            str(len(network.seed_rmse)),
            number(network.seed_spread),
            number(network.nll),
            say.span(str(min(network.best_epochs)), str(max(network.best_epochs))),
        ]
        for name, network in subject.part.networks.items()
    ]
    head = say.each(
        "Network|Predicts|RMSE|Seeds|Spread over seeds|NLL|Epochs, by fold",
        "신경망|출력|RMSE|시드 수|시드 간 편차|NLL|폴드별 에포크",
    )
    return Listing(
        say("Held-out scores", "평가 행에서의 성능"),
        say(
            "Lower is better; only a network that predicts a mean and a deviation has an NLL, which "
            "judges both together.",
            "낮을수록 좋으며, NLL(음의 로그 우도)은 평균과 표준편차를 함께 예측하는 신경망에만 있습니다.",
        ),
        Table(head, rows, (0, 1)),
    )


def _bands(subject: Subject) -> Iterator[Listing]:
    say = subject.say
    rows = [
        [
            clip(name),
            claimed(network.level),
            *(
                text
                for reach in (network.raw, network.calibrated)
                for text in (
                    (percent(reach.coverage, 1), number(reach.width)) if reach else [NOTHING] * 2
                )
            ),
            percent(network.crossing_rate, 1),
        ]
        for name, network in subject.part.networks.items()
        if network.raw and network.level
    ]
    head = say.each(
        "Network|Claimed|Raw: covered|Raw: width|Calibrated: covered|Calibrated: width|Crossed quantiles",
        "신경망|목표 포함률|보정 전 포함률|보정 전 폭|보정 후 포함률|보정 후 폭|분위수 교차율",
    )
    if rows:
        yield Listing(
            say("Raw and calibrated intervals", "보정 전후의 예측 구간"),
            say(
                "A network's own intervals are often too wide or too narrow, so predictions get "
                "calibrated ones; those are shown where the network is the whole model.",
                "신경망이 직접 낸 구간은 너무 넓거나 좁기 쉬워 예측에는 보정한 구간을 씁니다. 보정 후 값은 "
                "그 신경망이 단독으로 최종 모델일 때만 표시합니다.",
            ),
            Table(head, rows),
        )


def _learning(subject: Subject, name: str, network: NetworkSummary) -> Iterator[Figure]:
    say, curve = subject.say, network.curve
    if not curve.epochs:
        return
    named = zip(
        say.each("Training|Validation", "학습|검증"),
        (curve.training, curve.validation),
        strict=True,
    )
    losses = {label: values for label, values in named if values}
    most = subject.most(MOST_EPOCHS, TABLE_EPOCHS)
    traces = [
        draw.line(evenly(curve.epochs, most), evenly(values, most), colour, name=label)
        for (label, values), colour in zip(losses.items(), draw.SERIES, strict=False)
    ]
    epoch = say("Epoch", "에포크")
    title = say(f"Loss ({network.loss})", f"손실({network.loss})")
    y = draw.scaled(title, network.loss != "nll", curve.training + curve.validation)
    shapes = [draw.rule("x", curve.best_epoch)]
    chart = draw.chart(traces, draw.axis(epoch), y, 290, showlegend=True, shapes=shapes)
    rows = [
        [str(curve.epochs[at]), *(number(values[at]) for values in losses.values())]
        for at in evenly(range(len(curve.epochs)), TABLE_EPOCHS)
    ]
    yield Figure(
        say(f"Learning curve of {clip(name)}", f"{clip(name)} 학습 곡선"),
        say(
            "The dotted line is the epoch that was kept; a validation loss that rises after it "
            "means memorising.",
            "점선은 채택한 에포크이며, 그 뒤로 검증 손실이 오르면 과적합이 시작된 것입니다.",
        ),
        [View(chart, Table([epoch, *losses], rows))],
    )


def _seeds(subject: Subject, name: str, network: NetworkSummary) -> Iterator[Figure]:
    say, errors = subject.say, network.seed_rmse
    if len(errors) < 2:
        return
    seeds, together = range(1, len(errors) + 1), say("All together", "전체 앙상블")
    trace = draw.dots(
        seeds, errors, {"color": draw.BLUE, "size": 9}, **draw.hover(map(number, errors))
    )
    head = [say("Seed", "시드"), "RMSE"]
    whole = draw.guide([0.5, len(errors) + 0.5], [network.rmse] * 2)
    x = draw.axis(head[0], showgrid=False, tickvals=list(seeds[:: 1 + len(seeds) // 12]))
    rows = [
        *zip(map(str, seeds), map(number, errors), strict=True),
        (together, number(network.rmse)),
    ]
    yield Figure(
        say(f"Seeds of {clip(name)}", f"{clip(name)} 시드별 오차"),
        say(
            "Each dot is the same network from another random start, and the dashed line is all "
            "of them together.",
            "점은 초기값만 다르게 학습한 같은 신경망이고, 점선은 이들을 합친 앙상블입니다.",
        ),
        [View(draw.chart([trace, whole], x, draw.axis("RMSE"), 290), Table(head, rows))],
    )


def _masks(subject: Subject, name: str, network: NetworkSummary) -> Iterator[Figure]:
    say = subject.say
    if not network.masks:
        return
    columns, masks = zip(*list(network.masks.items())[:MASKED_COLUMNS], strict=True)
    steps = [say(f"Step {at + 1}", f"{at + 1}단계") for at in range(len(masks[0]))]
    texts = [[percent(share) for share in row] for row in masks]
    trace = draw.heatmap(masks, texts, zmin=0, showscale=False, texttemplate="%{z:.0%}")
    rows = [[clip(column), *row] for column, row in zip(columns, texts, strict=True)]
    chart = draw.ranked([trace], columns, draw.labelled(steps, showline=False))
    yield Figure(
        say(f"Masks of {clip(name)}", f"{clip(name)} 마스크"),
        say(
            "The darker a cell, the more attention that column gets at that decision step.",
            "색이 진할수록 그 결정 단계에서 해당 열을 많이 참고합니다.",
        ),
        [View(chart, Table([say("Column", "열"), *steps], rows))],
    )
