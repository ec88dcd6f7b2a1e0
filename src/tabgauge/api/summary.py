"""A run in a few lines of plain text, for terminals and notebooks."""

from collections.abc import Iterator, Sequence

from rich.cells import set_cell_size

from tabgauge.core.findings import Finding
from tabgauge.core.text import inert
from tabgauge.report.blocks import Subject
from tabgauge.report.sections.candidates import members
from tabgauge.report.verdict import verdict
from tabgauge.report.wording import METRICS, Voice, claimed, names, number, percent, score
from tabgauge.study.result import Result

LABEL_WIDTH = 12


def finding_lines(findings: Sequence[Finding], lang: str) -> Iterator[str]:
    say = Voice(lang)
    for finding in findings:
        mark = say("Check", "확인") if finding.level == "warning" else say("Note", "참고")
        where = f"[{finding.part}] " if finding.part else ""
        yield f"{mark}: {where}{say.finding(finding)}"


def summary_text(result: Result) -> str:
    say = Voice(result.lang)
    blocks = [_part_lines(Subject(result, name, say)) for name in result.parts]
    blocks.append(finding_lines(result.findings, result.lang))
    return inert("\n\n".join(filter(None, map("\n".join, blocks))))


def _part_lines(subject: Subject) -> Iterator[str]:
    say, part, by = subject.say, subject.part, subject.result.by
    family = say(f" where {by} is {subject.name}", f" ({by}: {subject.name})") * bool(by)
    rows, split = f"{part.rows:,}", say.split(part.split)
    yield (
        subject.result.target
        + family
        + say(f": {rows} rows, scored on {split}", f": {rows}행, {split}")
    )
    answers = verdict(subject)
    for label, text in (
        (say("How good", "성능"), answers.quality.headline),
        (say("Trust it", "신뢰도"), answers.trust.headline),
        *_scores(subject),
        *_model(subject),
    ):
        yield f"  {set_cell_size(label, LABEL_WIDTH)}{text}"


def _scores(subject: Subject) -> Iterator[tuple[str, str]]:
    say, part = subject.say, subject.part

    def stated(metric: str) -> str:
        return f"{METRICS[metric]} {score(metric, part.metrics[metric])}"

    def with_range(metric: str) -> str:
        span = say.span(*(score(metric, end) for end in part.ranges[metric]))
        return stated(metric) + say(f" (95% range {span})", f" (95% 범위 {span})")

    yield say("Scores", "점수"), f"{with_range(subject.error)}, {stated('mae')}, {stated('r2')}"
    if part.grades:
        accuracy = f"{say('accuracy', '정확도')} {percent(part.grades.shipped.accuracy, 1)}"
        yield say("Grades", "등급"), f"{with_range('macro_f1')}, {accuracy}"
    if part.metrics["coverage"] is not None:
        level, covered = claimed(subject.result.coverage), percent(part.metrics["coverage"], 1)
        width = number(part.metrics["width"])
        text = say(
            f"{level} claimed, {covered} covered, {width} wide on average",
            f"목표 {level}, 실제 {covered} 포함, 평균 폭 {width}",
        )
        yield say("Intervals", "예측 구간"), text


def _model(subject: Subject) -> Iterator[tuple[str, str]]:
    say, part = subject.say, subject.part
    models = list(members(part)) or [part.winner]
    text = names(models, 3)
    if len(models) > 1:
        text = part.winner + say(f" of {text}", f" ({text})")
    yield say("Model", "모델"), text + say(", on a log scale", ", 로그 척도") * part.log
    if part.selection and part.selection.member is None:
        chosen, start = part.selection.columns, part.selection.funnel[0]
        count = say(f"{len(chosen)} of {start:,}", f"{start:,}개 중 {len(chosen)}개")
        yield say("Selected", "선택한 열"), f"{count}: {names(chosen, 14)}"
    elif part.beats_baseline:
        leaders = [name for name, rise in part.importance.items() if rise > 0][:5]
        if leaders:
            yield say("Depends on", "주요 열"), names(leaders)
