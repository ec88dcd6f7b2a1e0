"""A run as it would be, before any model is fitted."""

from dataclasses import dataclass

from tabgauge.core.findings import Finding, listing
from tabgauge.core.learner import inner_folds
from tabgauge.steps.transform import wants_log
from tabgauge.study.options import Study
from tabgauge.study.plan import Plan
from tabgauge.study.prepare import Prepared, prepare
from tabgauge.study.result import Column, Split
from tabgauge.study.run import columns_of
from tabgauge.study.shares import Share
from tabgauge.tables import Reading


@dataclass(frozen=True)
class Work:
    rows: int
    columns: int
    split: Split
    log: bool
    trials: dict[str, int]
    """For each candidate."""
    fits: int


@dataclass(frozen=True)
class Preview:
    table: str
    rows: int
    reading: Reading
    columns: tuple[Column, ...]
    ingredients: int
    findings: tuple[Finding, ...]
    parts: dict[str, Work]


def preview(study: Study) -> Preview:
    prepared = prepare(study)
    leaks = [
        _stand_in(share, name if prepared.named.by else None)
        for name, share in prepared.shares.items()
        if share.stand_ins
    ]
    return Preview(
        prepared.table_name,
        sum(len(share.train) for share in prepared.shares.values()),
        prepared.reading,
        columns_of(prepared),
        len(prepared.inputs.of_kind("amount")),
        tuple(sorted((*leaks, *prepared.findings), key=lambda finding: finding.level != "warning")),
        {name: _work(study, prepared, share) for name, share in prepared.shares.items()},
    )


def _work(study: Study, prepared: Prepared, share: Share) -> Work:
    train, folds, named = share.train, len(share.folds(study)), prepared.named
    plan = Plan(study, train, prepared.ingredients)
    trials = {name: plan.trials(candidate) for name, candidate in plan.candidates().items()}
    inner = len(inner_folds(train, study.seed, plan.inner_folds))
    per_procedure = sum((1 + count) * inner + 1 for count in trials.values())
    return Work(
        len(train),
        len(train.inputs.names),
        Split("test" if share.own_test else train.rule, folds, named.time, named.group),
        wants_log(train.target) if plan.scale == "auto" else plan.scale == "log",
        trials,
        per_procedure * (folds + (share.own_test is None)),
    )


def _stand_in(share: Share, part: str | None) -> Finding:
    names = listing(list(share.stand_ins))
    return Finding(
        code="possible-leak",
        columns=tuple(share.stand_ins),
        level="warning",
        part=part,
        message=f"{names} may give the target away: alone, with one other column, or as its grade. "
        "Leave out with --drop what is not known before the target is. Otherwise fit scores with "
        "and without it.",
        korean=f"{names} 열은 단독으로, 다른 한 열과 함께, 또는 등급의 형태로 목표값을 드러낼 수 있습니다. "
        "목표값보다 먼저 알 수 없는 값이라면 --drop으로 제외하세요. 그대로 두면 포함한 점수와 제외한 "
        "점수를 모두 계산합니다.",
    )
