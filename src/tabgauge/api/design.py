"""New recipes that reach a goal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tabgauge.analysis.design import Aim, Goal, Rules, Space, search
from tabgauge.analysis.design.drafts import Drafts
from tabgauge.analysis.design.rules import files_of
from tabgauge.api.run import Run
from tabgauge.core.errors import InputError
from tabgauge.core.findings import listing
from tabgauge.core.paths import expanded, refuse_overwriting
from tabgauge.core.text import inert
from tabgauge.report.wording import Voice, number
from tabgauge.study.folder import FILES, load_predictor
from tabgauge.study.predictions import Request, predict_rows
from tabgauge.study.predictor import Predictor
from tabgauge.study.rows import Rows
from tabgauge.tables import Reading, Table, check_destination, level_of, match_columns, write_table
from tabgauge.tables.recipes import CLASH_SUFFIX

MOST_PROPOSALS = 100
# Columns of `predict` that a table for several runs has only once.
SHARED = ["nearest", "distance", "warnings"]
Runs = Run | str | Path | Sequence[Run | str | Path]


@dataclass(frozen=True, eq=False, repr=False)
class Proposals:
    """`run.predict(proposals.table, recipes=proposals.lines)` gives the same predictions."""

    lines: pd.DataFrame
    """Recipe, code and amount."""
    table: pd.DataFrame
    """A row per recipe, the best first: its process settings, prediction, interval and grade."""
    notes: list[str]
    _text: str

    def save(self, file: str | Path) -> Path:
        """Write the lines to this file and the table beside it, whose path is returned."""
        write_table(self.lines, Path(file))
        write_table(self.table, table_beside(Path(file)))
        return table_beside(Path(file))

    def __repr__(self) -> str:
        return inert(self._text)


def design(
    runs: Runs,
    goal: Any,
    *,
    count: int = 5,
    rules: Mapping[str, Any] | str | Path | None = None,
    coverage: float | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    lang: str | None = None,
) -> Proposals:
    """Distinct recipes that total 100, obey the rules, and are predicted to reach the goal.

    `goal` is a value, a range (`"8000..10000"` or a pair), `"min"` or `"max"`. Several runs take
    a list with one goal each. `rules` is a rules file, or a dictionary with the same keys.
    The text is in the first run's language, unless `lang` is given.
    """
    from threadpoolctl import threadpool_limits

    is_several = isinstance(runs, list | tuple)
    given: list[Any] = list(runs) if isinstance(runs, list | tuple) else [runs]
    goals = goal if is_several and isinstance(goal, list | tuple) else [goal]
    if len(goals) != len(given) or not given:
        raise InputError(
            f"Give one goal per run, in the same order; got {len(goals)} for {len(given)}."
        )
    if not 1 <= count <= MOST_PROPOSALS or seed < 0:
        raise InputError(f"--count runs from 1 to {MOST_PROPOSALS}, and --seed from 0.")
    if out is not None:
        _check_outputs(expanded(out), given, rules)
    goals, settled = [Goal.of(each) for each in goals], Rules.of(rules)
    predictors = [r.predictor if isinstance(r, Run) else load_predictor(Path(r)) for r in given]
    say = Voice(lang or predictors[0].lang)
    predictors = [replace(predictor, lang=say.lang) for predictor in predictors]
    requests = [Request(p.coverage if coverage is None else coverage) for p in predictors]
    families = _families(predictors, settled)
    aims = [_aim(*pair, families) for pair in zip(predictors, goals, strict=True)]
    space = Space.of(aims, _without_unread(settled, families, aims))
    with threadpool_limits(1):
        drafts = search(space, count, seed)

    settings = space.settings.frame(drafts.settings).assign(**families)
    rows = Rows(Table(settings, (), np.arange(len(drafts)), Reading(), ""), drafts.amounts(space))
    predicted = [predict_rows(p, rows, ask) for p, ask in zip(predictors, requests, strict=True)]
    proposals = _proposals(space, drafts, settings, predicted, count, say)
    if out is None:
        return proposals
    table = proposals.save(out)
    saved = say(
        f"Lines: {out}\nSettings and predictions: {table}",
        f"처방: {out}\n공정 조건과 예측값: {table}",
    )
    return replace(proposals, _text=f"{proposals._text}\n\n{saved}")


def table_beside(lines: Path) -> Path:
    return lines.with_stem(f"{lines.stem}_predictions")


def _check_outputs(out: Path, runs: Sequence[Any], rules: Any) -> None:
    read = [expanded(run) / name for run in runs if not isinstance(run, Run) for name in FILES]
    read += files_of(expanded(rules)) if isinstance(rules, str | Path) else []
    check_destination(out)
    for written in (out, table_beside(out)):
        refuse_overwriting(written, read)


def _families(predictors: Sequence[Predictor], rules: Rules) -> dict[str, str]:
    """The value of each `--by` column."""
    families = {}
    for predictor in predictors:
        if (by := predictor.by) is None:
            continue
        key = match_columns([by], list(rules.settings)).get(by, by)
        families[by] = level_of(rules.settings.get(key, ""), list(predictor.routes))
        if families[by] not in predictor.routes:
            raise InputError(
                f"This run has a model per '{by}', so the rules must choose one of "
                f"{listing(list(predictor.routes), 12)}: under [settings], "
                f'"{by}" = "{next(iter(predictor.routes))}".'
            )
    return families


def _without_unread(rules: Rules, families: dict[str, str], aims: Sequence[Aim]) -> Rules:
    """A family stays among the settings if any of the models takes it as an input."""
    unread = families.keys() - {name for aim in aims for name in aim.settings}
    keys = match_columns(unread, list(rules.settings)).values()
    settings = {key: value for key, value in rules.settings.items() if key not in keys}
    return rules.model_copy(update={"settings": settings})


def _aim(predictor: Predictor, goal: Goal, families: dict[str, str]) -> Aim:
    name = predictor.routes[families[predictor.by]] if predictor.by else next(iter(predictor.parts))
    part = predictor.parts[name]
    if part.book is None:
        raise InputError(
            f"The run for '{predictor.target}' has no recipes. Fit it with --recipes or --mixture."
        )
    return Aim(predictor.target, goal, part.model, predictor.schema, part.book)


def _proposals(
    space: Space,
    drafts: Drafts,
    settings: pd.DataFrame,
    predicted: list[pd.DataFrame],
    count: int,
    say: Voice,
) -> Proposals:
    ids = np.array([f"design-{rank + 1}" for rank in range(len(drafts))])
    amounts = drafts.amounts(space).values.tocoo()  # type: ignore[union-attr]
    codes = np.array([code.removesuffix(CLASH_SUFFIX) for code in space.codes])
    lines = pd.DataFrame(
        {"recipe": ids[amounts.row], "code": codes[amounts.col], "amount": amounts.data}
    )
    lines = lines.iloc[np.lexsort((-amounts.data, amounts.row))].reset_index(drop=True)

    targets = [aim.target for aim in space.aims]
    labels = [t if targets.count(t) == 1 else f"{t} {n}" for n, t in enumerate(targets, 1)]
    ours: dict[str, Any] = {}
    warnings = []
    for label, aim, own in zip(labels, space.aims, predicted, strict=True):
        own["meets_goal"] = aim.is_met(own["prediction"].to_numpy())
        prefix = f"{label} " * (len(labels) > 1)
        ours |= {prefix + key: own[key] for key in own.columns.drop(SHARED)}
        warnings.append(own["warnings"])
    ours["ingredients"] = (drafts.steps > 0).sum(axis=1)
    ours |= {} if space.prices is None else {"cost": drafts.cost(space)}
    ours |= {} if space.start is None else {"change": drafts.change(space)[0]}
    ours |= {key: predicted[0][key] for key in ("nearest", "distance")}
    ours["warnings"] = [
        "; ".join(filter(None, dict.fromkeys(t))) for t in zip(*warnings, strict=True)
    ]

    # Process settings keep their names, so that `predict` finds them.
    names = {name: f"{name} (design)" for name in settings}
    table = pd.DataFrame({"recipe": ids, **ours}).rename(columns=names)
    table = pd.concat([table.iloc[:, :1], settings, table.iloc[:, 1:]], axis=1)
    notes = [*space.notes(say), *_notes(space, predicted, count, say)]
    text = (
        line
        for rank, id_ in enumerate(ids)
        for line in _described(
            rank, lines[lines["recipe"] == id_], settings, ours, space, predicted, say
        )
    )
    noted = "".join(f"\n{say('Note', '참고')}: {note}" for note in notes)
    return Proposals(lines, table, notes, "\n".join(text).rstrip() + noted)


def _notes(space: Space, predicted: list[pd.DataFrame], count: int, say: Voice) -> Iterator[str]:
    found = len(predicted[0])
    if found < count:
        yield say(
            f"Only {found} of the {count} proposals were found to differ within these rules.",
            f"이 규칙 안에서는 서로 다른 처방을 {count}개 중 {found}개만 찾았습니다.",
        )
    for aim, own in zip(space.aims, predicted, strict=True):
        low, high = aim.book.target.min(), aim.book.target.max()
        known = say("known recipes run from ", "실측 범위 ") + say.span(number(low), number(high))
        if missed := found - int(own["meets_goal"].sum()):
            yield say(
                f"{missed} of the {found} proposals miss the goal {aim.goal} for '{aim.target}': "
                f"they are the closest found within the rules and near the data ({known}).",
                f"{found}개 중 {missed}개는 '{aim.target}' 목표({aim.goal})에 맞지 않습니다. 규칙과 "
                f"데이터 범위 안에서 찾은 가장 가까운 처방입니다({known}).",
            )
        if not own["prediction"].between(low, high).all():
            yield say(
                f"Some predictions of '{aim.target}' are beyond all measurements ({known}).",
                f"'{aim.target}' 예측값 일부는 측정된 적 없는 값입니다({known}).",
            )


def _described(
    rank: int,
    lines: pd.DataFrame,
    settings: pd.DataFrame,
    ours: dict[str, Any],
    space: Space,
    predicted: list[pd.DataFrame],
    say: Voice,
) -> Iterator[str]:
    outcomes = []
    for aim, own in zip(space.aims, predicted, strict=True):
        value, lower, upper = (number(own[key][rank]) for key in ("prediction", "lower", "upper"))
        facts = say.span(lower, upper)
        if "grade" in own:
            facts += say(", grade {}", ", {}등급").format(own["grade"][rank])
        facts += "" if own["meets_goal"][rank] else say(", misses the goal", ", 목표에 맞지 않음")
        outcomes.append(f"{aim.target} {value} ({facts})")
    labels = {"cost": say("cost", "원가"), "change": say("change", "변경량")}
    outcomes += [f"{labels[key]} {number(ours[key][rank])}" for key in labels if key in ours]
    yield f"{lines['recipe'].iloc[0]}: {', '.join(outcomes)}"
    for code, amount in zip(lines["code"], lines["amount"], strict=True):
        yield f"  {amount:{space.decimals + 4}.{space.decimals}f}  {code}"
    for name, column in settings.items():
        yield f"  {name}: {str(column[rank]).removesuffix('.0').removesuffix(' 00:00:00')}"
    nearest, distance = ours["nearest"][rank], ours["distance"][rank]
    yield say(
        f"  Nearest known recipe: {nearest}, at {distance:.2f}",
        f"  가장 가까운 기존 처방: {nearest}, 거리 {distance:.2f}",
    )
    if ours["warnings"][rank]:
        yield f"  {say('Check', '확인')}: {ours['warnings'][rank]}"
    yield ""
