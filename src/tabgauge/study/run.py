"""A whole run: assess each part, explain it, and gather what was found."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import TypeVar

import numpy as np
import pandas as pd

from tabgauge.analysis.explain import choose_background, explain_run
from tabgauge.analysis.gaps import gap_findings
from tabgauge.analysis.grading import describe_grades
from tabgauge.analysis.networks import describe_networks
from tabgauge.analysis.recipes import RecipeBook, describe_recipes
from tabgauge.analysis.residuals import coverage_of, describe_residuals, name_rows
from tabgauge.analysis.scores import blend_of, compare_candidates, failures_of
from tabgauge.analysis.selection import describe_selection
from tabgauge.core.context import Context
from tabgauge.core.findings import Finding
from tabgauge.core.learner import Model, Wrapper
from tabgauge.core.schema import Schema
from tabgauge.evaluation.metrics import Error
from tabgauge.steps.blend import Blend
from tabgauge.study.assess import Assessment, assess
from tabgauge.study.checkpoints import Checkpoints
from tabgauge.study.defaults import EFFORTS
from tabgauge.study.executor import Progress, open_context
from tabgauge.study.familiar import Familiar
from tabgauge.study.folder import Outcome
from tabgauge.study.options import Study
from tabgauge.study.outputs import beside
from tabgauge.study.predictor import PartModel, Predictor
from tabgauge.study.prepare import Prepared, prepare
from tabgauge.study.result import Column, Part, Result, Split, Without
from tabgauge.study.roles import Role
from tabgauge.study.verdicts import bound_findings, dependence_finding, part_findings

M = TypeVar("M", bound=Model)

SAMPLE_ROWS = 300
MOST_SENSORS_CHECKED = 20
SHOWN_LEVELS = 4


@dataclass(frozen=True, eq=False)
class PartOutcome:
    part: Part
    model: PartModel
    findings: list[Finding]
    predictions: pd.DataFrame


def run_study(
    study: Study, checkpoints: Checkpoints | None = None, progress: Progress | None = None
) -> Outcome:
    prepared = prepare(study)
    with open_context(study, prepared.inputs, checkpoints, progress) as context:
        plans = [partial(_run_part, study, prepared, name) for name in prepared.shares]
        outcomes = dict(zip(prepared.shares, context.together(plans), strict=True))

    findings = list(prepared.findings)
    for name, outcome in outcomes.items():
        findings += [replace(f, part=name if prepared.named.by else None) for f in outcome.findings]
    result = Result(
        version=version("tabgauge"),
        table=prepared.table_name,
        reading=prepared.reading,
        target=prepared.named.target,
        by=prepared.named.by,
        weight=prepared.named.weight,
        coverage=study.coverage,
        lang=study.lang,
        study=study.to_toml(),
        columns=columns_of(prepared),
        findings=tuple(sorted(findings, key=lambda finding: finding.level != "warning")),
        parts={name: outcome.part for name, outcome in outcomes.items()},
    )
    predictor = _predictor(study, prepared, {name: o.model for name, o in outcomes.items()})
    predictions = pd.concat([outcome.predictions for outcome in outcomes.values()]).sort_index()
    predictions = beside(prepared.labels.iloc[predictions.index], predictions)
    return Outcome(result, predictor, predictions.reset_index(drop=True))


def columns_of(prepared: Prepared) -> tuple[Column, ...]:
    def column(name: str, role: Role) -> Column:
        levels = prepared.schema.levels.get(name, ())
        values = () if role == "dropped" else prepared.spans.get(name, levels[:SHOWN_LEVELS])
        return Column(name, role, prepared.kinds[name], prepared.gaps[name], values, len(levels))

    return tuple(column(name, role) for name, role in prepared.roles.items())


def _predictor(study: Study, prepared: Prepared, parts: dict[str, PartModel]) -> Predictor:
    needed = {name for part in parts.values() for name in part.model.features}
    known = prepared.schema
    kinds = {n: kind for n, kind in known.kinds.items() if n in needed or kind == "amount"}
    return Predictor(
        prepared.named.target,
        Schema(kinds, {name: own for name, own in known.levels.items() if name in kinds}),
        asdict(prepared.reading),
        {name: prepared.kinds[name] for name in prepared.labels},
        prepared.named.by,
        prepared.routes,
        parts,
        study.coverage,
        study.recipe_columns,
        study.seed,
        prepared.recipe_total,
        study.lang,
    )


def _run_part(study: Study, prepared: Prepared, name: str, context: Context) -> PartOutcome:
    share = prepared.shares[name]
    assessment = assess(study, share, prepared.ingredients, context.portion(0.8))
    train = share.train.select(assessment.model.features)
    sample = train.sample(SAMPLE_ROWS, study.seed)
    model = PartModel(
        _without_learners(assessment.model),
        len(train),
        Familiar.of(train.inputs),
        choose_background(train, study.seed),
        sample.inputs,
        sample.target,
        tuple(prepared.row_names(sample.rows)),
        RecipeBook.of(share.train, prepared.row_names(share.train.rows))
        if study.has_recipes
        else None,
    )
    part = _describe(prepared, name, assessment, model, context)

    findings = list(part_findings(part, study.coverage, len(model.model.scores)))
    findings += bound_findings(model.model)
    if assessment.dependence is not None:
        findings.append(dependence_finding(assessment.dependence, part))
    chosen = part.selection.columns if study.select and part.selection else tuple(part.importance)
    sensors = [c for c in chosen[:MOST_SENSORS_CHECKED] if prepared.schema.kinds[c] == "number"]
    findings += gap_findings(share.train, sensors, prepared.categories.iloc[share.train.rows])
    return PartOutcome(part, model, findings, _held_out_predictions(prepared, assessment))


def _without_learners(model: M) -> M:
    """Their settings go into the result. Saved with the model, they could never be renamed."""
    if isinstance(model, Wrapper):
        return replace(model, inner=_without_learners(model.inner))
    return replace(model, settings={}) if isinstance(model, Blend) else model


def _describe(
    prepared: Prepared, name: str, assessment: Assessment, model: PartModel, context: Context
) -> Part:
    study, share, named = assessment.plan.study, prepared.shares[name], prepared.named
    evaluation, outlooks, judge = assessment.evaluation, assessment.outlooks, assessment.judge
    shipped, predicted = assessment.model, evaluation.forecast.value
    error: Error = "rmse_log" if judge.log else "rmse"
    metric = study.metric or ("macro_f1" if study.grades else error)
    error = error if metric == "macro_f1" else metric

    thrift = EFFORTS[study.effort].thrift
    explanations = explain_run(
        evaluation, shipped, prepared.schema, model.background, error, context.portion(0.2), thrift
    )
    importance = explanations.importance.by_name()
    grades = recipes = None
    if shipped.grading:
        grades = describe_grades(outlooks, shipped.grading, context.extra(0.03))
    if model.book:
        batches = prepared.labels[named.batch].to_numpy()[share.train.rows] if named.batch else None
        recipes = describe_recipes(
            evaluation,
            shipped,
            model.book,
            prepared.schema,
            context.extra(0.3),
            effort=study.effort,
            batches=batches,
            important=list(importance),
        )
    beats_baseline = assessment.beats_baseline(error)

    score = judge.score(predicted)
    intervals = coverage_of(
        study.coverage, outlooks.interval(study.coverage), evaluation.scored.target
    )
    metrics = {key: getattr(score, key) for key in score.ranges}
    metrics |= {"coverage": intervals.covered, "width": intervals.width}
    ranges = dict(score.ranges)
    if grades:
        metrics |= {"macro_f1": grades.shipped.macro_f1, "accuracy": grades.shipped.accuracy}
        ranges["macro_f1"] = grades.shipped.macro_f1_range
    shuffled = assessment.shuffled
    rule = "test" if share.own_test else evaluation.data.rule
    return Part(
        rows=model.rows,
        scored_rows=len(predicted),
        split=Split(rule, len(evaluation.folds), named.time, named.group),
        metric=metric,
        log=judge.log,
        metrics=metrics,
        ranges=ranges,
        baseline=assessment.baseline,
        beats_baseline=beats_baseline,
        shuffled=assessment.judge_of(shuffled).score(shuffled.forecast.value) if shuffled else None,
        without=_without(
            assessment, share.stand_ins, importance if beats_baseline else {}, context
        ),
        winner=blend_of(shipped).winner,
        candidates=compare_candidates(evaluation, shipped, judge, metric),
        failures=failures_of(evaluation, shipped),
        features=tuple(name for name in prepared.schema.kinds if name in model.sample.positions),
        importance=importance,
        residuals=describe_residuals(
            outlooks, study.coverage, judge.log, prepared.lines, prepared.labels
        ),
        explanations=explanations,
        row_names=name_rows(
            np.array([row.row for row in explanations.shap.rows]), prepared.lines, prepared.labels
        ),
        selection=describe_selection(evaluation.models, shipped),
        grades=grades,
        recipes=recipes,
        networks=describe_networks(evaluation, shipped),
    )


def _without(
    assessment: Assessment,
    stand_ins: dict[str, float],
    importance: dict[str, float],
    context: Context,
) -> tuple[Without, ...]:
    """The scores without the columns that stand in for the target, and without a dominant one."""
    inputs, total = assessment.evaluation.data.inputs, sum(max(v, 0) for v in importance.values())
    # An ingredient cannot be left out: the others' shares give it away.
    others = inputs.of_kind("number", "category", "date") if len(inputs.names) > 2 else []
    dominant = tuple(c for c, rise in importance.items() if rise > total / 2 > 0 and c in others)
    asked = {"possible-leak": tuple(stand_ins), "dominant-column": dominant}
    scores = {
        columns: assessment.score_without(columns, context.extra(0.55))
        for columns in dict.fromkeys(asked.values())
        if columns
    }
    return tuple(Without(c, reason, scores[c]) for reason, c in asked.items() if c)  # type: ignore[arg-type]


def _held_out_predictions(prepared: Prepared, assessment: Assessment) -> pd.DataFrame:
    evaluation, outlooks = assessment.evaluation, assessment.outlooks
    scored, interval = evaluation.scored, outlooks.interval(assessment.plan.study.coverage)
    columns: dict[str, np.ndarray] = {
        "row": prepared.lines[scored.rows],
        "fold": evaluation.fold_numbers + 1,
        "actual": scored.target,
        "prediction": evaluation.forecast.value,
        "lower": interval[:, 0],
        "upper": interval[:, 1],
    }
    if grading := assessment.model.grading:
        columns |= {"actual_grade": grading.true(scored.target), "grade": outlooks.grades()}
    return pd.DataFrame(columns, index=scored.rows)
