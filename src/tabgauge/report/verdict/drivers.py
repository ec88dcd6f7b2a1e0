"""What drives the target?"""

from collections.abc import Sequence
from dataclasses import dataclass

from tabgauge.analysis.explain.results import Dependence
from tabgauge.report.blocks import Subject
from tabgauge.report.wording import Voice, clip, percent

DRIVERS = 5


@dataclass(frozen=True)
class Driver:
    name: str
    bar: float
    share: str
    effect: str


def leading_drivers(subject: Subject) -> list[Driver]:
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


def driven_by(subject: Subject, drivers: Sequence[Driver]) -> str:
    say = subject.say
    leaders = [driver.name for driver in drivers[:3] if driver.bar >= 1 / 3]
    if not leaders:
        return say("No column was shown to matter.", "영향이 확인된 열이 없습니다.")
    listed = " and ".join(filter(None, [", ".join(leaders[:-1]), leaders[-1]]))
    return say(
        f"The model relies most on {listed}.",
        f"모델은 {', '.join(leaders)}에 가장 크게 의존합니다.",
    )
