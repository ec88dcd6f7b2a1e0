"""A run in a few lines of plain text, for terminals and notebooks."""

from collections.abc import Iterator, Sequence

from tabgauge.core.findings import Finding, listing
from tabgauge.core.text import inert
from tabgauge.study.result import Part, Result, Split

NAMES = {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "rmse_log": "log RMSE", "macro_f1": "Macro-F1"}


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e12 else f"{value:.4g}"


def split_text(split: Split) -> str:
    if split.rule == "test":
        return "your test rows"
    count = "one holdout" if split.folds == 1 else f"{split.folds} folds"
    how = {"shuffle": "shuffled", "blocks": "contiguous blocks", "time": "forward in time"}
    by_time = f" by {split.time}" if split.time else ""
    by_group = f", whole groups of {split.group}" if split.group else ""
    return f"{count}, {how[split.rule]}{by_time}{by_group}"


def finding_lines(findings: Sequence[Finding], lang: str) -> Iterator[str]:
    for finding in findings:
        mark = "Check" if finding.level == "warning" else "Note"
        where = f"[{finding.part}] " if finding.part else ""
        yield f"{mark}: {where}{finding.korean if lang == 'ko' else finding.message}"


def summary_text(result: Result) -> str:
    blocks = ["\n".join(_part_lines(result, name, part)) for name, part in result.parts.items()]
    blocks.append("\n".join(finding_lines(result.findings, result.lang)))
    return inert("\n\n".join(filter(None, blocks)))


def _part_lines(result: Result, name: str, part: Part) -> Iterator[str]:
    family = f" where {result.by} is {name}" if result.by else ""
    yield f"{result.target}{family}: {part.rows:,} rows, scored on {split_text(part.split)}"
    for key, (low, high) in part.ranges.items():
        digits = number if key not in ("r2", "macro_f1") else "{:.3f}".format
        scores = f"{digits(part.metrics[key] or 0.0)}  (95% range {digits(low)} to {digits(high)})"
        mean = "" if key == "r2" else f"; the mean gives {digits(getattr(part.baseline, key))}"
        yield f"  {NAMES[key]:<11}{scores}{mean}"
    if part.metrics["coverage"] is not None:
        yield (
            f"  {'Intervals':<11}{100 * result.coverage:g}% claimed, {part.metrics['coverage']:.1%} "
            f"covered, {number(part.metrics['width'])} wide on average"
        )
    members = sorted(
        (
            (score.weight, member)
            for member, score in part.candidates.items()
            if member != part.winner
        ),
        reverse=True,
    )
    mix = ", ".join(f"{member} {weight:.0%}" for weight, member in members if weight)
    yield f"  {'Model':<11}{part.winner}{f' of {mix}' if mix else ''}{', on a log scale' * part.log}"
    if len(tied := [member for member, score in part.candidates.items() if score.tie]) > 1:
        yield f"  {'Tied best':<11}{listing(tied, 6)}"
    if part.selection and part.selection.member is None:
        chosen = part.selection.columns
        yield f"  {'Selected':<11}{len(chosen)} of {part.selection.funnel[0]:,}: {listing(chosen, 14)}"
    elif part.beats_baseline:
        yield f"  {'Depends on':<11}{', '.join([c for c, v in part.importance.items() if v > 0][:5])}"
