"""One row's SHAP values, as steps from the base to its prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from tabgauge.analysis.explain.results import Label, ShapRow
from tabgauge.report import drawing as draw
from tabgauge.report.blocks import Cell, Chart, Figure, Heading, Row, Subject, Table, View, evenly
from tabgauge.report.wording import clip, signed, spread_of

MOST_ROWS, STEPS = 200, 9


@dataclass(frozen=True)
class Step:
    column: str
    value: Label
    effect: float


@dataclass(frozen=True)
class Sum:
    label: str
    base: float
    prediction: float
    steps: Sequence[Step]
    """At least the largest ones."""
    column_count: int


def heading(subject: Subject) -> Heading:
    say, shap = subject.say, subject.part.explanations.shap
    base, count = subject.amount(shap.base), shap.background_rows
    text = say(
        f"SHAP values split a prediction among the columns, starting from {base}, the mean "
        f"prediction for {count} reference rows. Here they are "
        f"{'exact' if shap.exact else 'estimated by sampling'}. They explain the final model, which "
        "has seen these rows.",
        f"SHAP 값은 기준 행 {count}개의 평균 예측값({base})에서 출발해 예측값을 열별 기여로 나눈 것입니다. "
        f"{'정확히 계산한' if shap.exact else '표본 추출로 추정한'} 값이며, 이 행들을 학습한 최종 모델을 "
        "설명합니다.",
    )
    return Heading(say("Single rows", "개별 행 설명"), text)


def of_sample(subject: Subject) -> Figure:
    """For the explained rows, opening on the one with the middle prediction."""
    say, shap = subject.say, subject.part.explanations.shap
    by_size = sorted(shap.rows, key=lambda row: row.prediction)
    middle = by_size[len(by_size) // 2]
    offered = {row.row: row for row in [*evenly(by_size, subject.most(MOST_ROWS, 4)), middle]}
    positions = sorted(offered)

    def sum_of(row: ShapRow) -> Sum:
        actual = subject.amount(row.actual)
        label = subject.row(row.row) + say(f": actual {actual}", f": 실제값 {actual}")
        steps = map(Step, (shap.columns[at] for at in row.columns), row.inputs, row.effects)
        return Sum(label, shap.base, row.prediction, list(steps), shap.column_count)

    return of_sums(subject, [sum_of(offered[at]) for at in positions], positions.index(middle.row))


def of_sums(subject: Subject, sums: Sequence[Sum], first: int = 0) -> Figure:
    say, shap = subject.say, subject.part.explanations.shap
    spreads = {
        name: spread_of(row.inputs[at] for row in shap.rows)
        for at, name in enumerate(shap.columns[: shap.leading])
    }
    return Figure(
        say("How one prediction adds up", "한 행의 예측값이 만들어지는 과정"),
        say(
            "From the base at the top, each of the row's values raises (orange) or lowers (blue) "
            "the prediction.",
            "맨 위의 기준값에서 시작해, 이 행의 각 값이 예측을 올리거나(주황) 내립니다(파랑).",
        ),
        [_view(subject, each, spreads) for each in sums],
        picks=say("Pick a row", "행 선택"),
        first=first,
    )


def _view(subject: Subject, row: Sum, spreads: dict[str, float]) -> View:
    say, steps = subject.say, sorted(row.steps, key=lambda step: -abs(step.effect))
    steps = steps if row.column_count == STEPS + 1 else steps[:STEPS]
    named = [(s.column, say.value(s.value, spreads.get(s.column, 0))) for s in steps]
    labels = [f"{clip(column, 18)} = {clip(value, 14)}" for column, value in named]
    effects = [step.effect for step in steps]
    if others := row.column_count - len(steps):
        labels.append(say(f"{others:,} other columns", f"그 외 {others:,}개 열"))
        named.append((labels[-1], ""))
        effects.append(row.prediction - row.base - sum(effects))
    largest = max(map(abs, effects), default=0.0)
    texts = [signed(effect, largest) for effect in effects]

    start, end = say.each("Base|Prediction", "기준값|예측값")
    base, prediction = subject.amount(row.base), subject.amount(row.prediction)
    labels = [f"{start} {base}", *labels, f"{end} {prediction}"]
    rows: list[Row] = [
        [start, "", base],
        *([clip(column), value, text] for (column, value), text in zip(named, texts, strict=True)),
        [Cell(end, strong=True), "", Cell(prediction, strong=True)],
    ]
    table = Table(say.each("Column|Value|Effect", "열|값|기여"), rows)
    return View(_chart(subject, row.base, effects, labels, texts), table, row.label)


def _chart(
    subject: Subject, base: float, effects: list[float], labels: list[str], texts: list[str]
) -> Chart:
    totals = list(accumulate(effects, initial=base))
    places, reach = draw.compact(totals), spread_of(totals) or 1.0
    rows = list(range(1, len(totals)))
    steps = draw.bars(effects, draw.by_sign(effects), y=rows, base=places[:-1])
    marker = {"color": draw.INK, "size": 9, "symbol": "diamond"}
    ends = draw.dots([places[0], places[-1]], [0, len(totals)], marker, yaxis="y2")
    corners = [(place, at + side) for at, place in enumerate(places) for side in (0, 1)]
    path = draw.line(
        [x for x, _ in corners], [y for _, y in corners], draw.FAINT, width=1, zorder=-1
    )
    x = draw.axis(subject.target, range=[min(totals) - reach / 15, max(totals) + reach / 15])
    chart = draw.ranked([path, steps, ends], labels, x | {"nticks": 4}, most=35, hovermode=False)
    # As an axis, the amounts get the room they need. Text beside the bars would be cut off.
    amounts = {"ticktext": ["", *texts, ""], "overlaying": "y", "side": "right"}
    chart["layout"]["yaxis2"] = chart["layout"]["yaxis"] | amounts
    return chart
