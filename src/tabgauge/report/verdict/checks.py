"""What should I check?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tabgauge.core.findings import Finding
from tabgauge.report.blocks import Remark, Subject, Tone
from tabgauge.report.verdict.drivers import DRIVERS
from tabgauge.report.wording import Voice, clip, names
from tabgauge.study.result import Result

FIRST_CHECKS = 3


@dataclass(frozen=True)
class Checks:
    headline: str
    tone: Tone
    first: list[Remark]
    more: int


def part_checks(subject: Subject) -> Checks:
    result = subject.result
    # With several parts, the overview holds the findings that they share.
    own = [f for f in result.findings if f.part == subject.name or not result.by]
    return _checks(own, subject.say, [*_hints(subject), *_general_hints(result, subject.say)])


def run_checks(result: Result, say: Voice) -> Checks:
    return _checks(result.findings, say, _general_hints(result, say))


def remark(finding: Finding, say: Voice) -> Remark:
    text = clip(say.finding(finding), 700)
    return Remark(text, finding.level == "warning", clip(finding.part or ""))


def _checks(findings: Sequence[Finding], say: Voice, hints: Iterable[str]) -> Checks:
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


def _general_hints(result: Result, say: Voice) -> Iterator[str]:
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
