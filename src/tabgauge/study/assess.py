"""Score the procedure on one part of the table, and train the model that ships."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tabgauge.analysis.designs import is_sorted_grid
from tabgauge.analysis.residuals import Outlooks
from tabgauge.analysis.scores import Judge, Score
from tabgauge.analysis.suspects import is_sorted
from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.learner import Model
from tabgauge.evaluation.evaluate import Evaluation, evaluate
from tabgauge.evaluation.metrics import Error, Scorer, neighbour_correlation
from tabgauge.steps.intervals import Calibrated
from tabgauge.study.options import Study
from tabgauge.study.plan import Plan
from tabgauge.study.shares import Share
from tabgauge.study.verdicts import STRONG_DEPENDENCE, WEAK_DEPENDENCE


@dataclass(frozen=True, eq=False)
class Assessment:
    plan: Plan
    outlooks: Outlooks
    model: Calibrated
    shuffled: Evaluation | None = None
    dependence: float | None = None
    """How alike neighbouring rows erred under shuffled folds, if enough to matter."""

    @property
    def evaluation(self) -> Evaluation:
        return self.outlooks.evaluation

    @cached_property
    def judge(self) -> Judge:
        return self.judge_of(self.evaluation)

    def judge_of(self, evaluation: Evaluation) -> Judge:
        log = self.model.log and bool(evaluation.data.target.min() > 0)
        return Judge(Scorer(evaluation.scored), log, self.plan.study.grades)

    @cached_property
    def baseline(self) -> Score:
        """Of predicting the mean; for the error in logs, the mean of the logs."""
        score = self.judge.score(self.evaluation.constant("rmse"))
        if not self.judge.log:
            return score
        in_logs = self.judge.score(self.evaluation.constant("rmse_log"))
        ranges = score.ranges | {"rmse_log": in_logs.ranges["rmse_log"]}
        return replace(score, rmse_log=in_logs.rmse_log, ranges=ranges)

    def beats_baseline(self, error: Error) -> bool:
        """On a skewed target, any constant near the median beats the mean by MAE or in logs."""
        predicted, constant = self.evaluation.forecast.value, self.evaluation.constant
        errors: set[Error] = {error, "rmse"}
        return any(self.judge.beats(each, predicted, constant(each)) for each in errors)

    def score_without(self, columns: Sequence[str], context: Context) -> Score:
        data, folds = self.evaluation.data, self.evaluation.folds
        rest = data.select([name for name in data.inputs.names if name not in columns])
        if not rest.inputs.names:
            return self.baseline
        again = evaluate(self.plan.learner(), rest, folds, context, compare=False)
        return self.judge.score(again.forecast.value)


def assess(study: Study, share: Share, ingredients: Any, context: Context) -> Assessment:
    data, is_free = share.data, share.own_test is None
    is_ordered = is_free and data.rule != "shuffle"
    beside = context.extra(0.7) if is_ordered else context
    assessment = _score_and_train(study, share, ingredients, context)
    if is_ordered:
        mixed = replace(share, data=replace(data, rule="shuffle"))
        learner = assessment.plan.learner()
        shuffled = evaluate(learner, mixed.data, mixed.folds(study), beside, compare=False)
        return replace(assessment, shuffled=shuffled)
    if not is_free or study.split != "auto" or is_sorted(data.target):
        return assessment

    dependence = _dependence(assessment)
    if dependence is None or dependence <= STRONG_DEPENDENCE or is_sorted_grid(data.inputs):
        return replace(assessment, dependence=dependence)
    in_blocks = replace(share, data=replace(data, rule="blocks"))
    stricter = _score_and_train(study, in_blocks, ingredients, context.extra(1.0))
    return replace(stricter, shuffled=assessment.evaluation, dependence=dependence)


def _score_and_train(study: Study, share: Share, ingredients: Any, context: Context) -> Assessment:
    plan, folds = Plan(study, share.train, ingredients), share.folds(study)
    learner = plan.learner()
    if share.own_test is not None:
        # The user's test rows neither train nor calibrate the model.
        evaluation = evaluate(learner, share.data, folds, context)
        return Assessment(plan, Outlooks(evaluation), _calibrated(evaluation.models[0]))

    def score(_: Context) -> Any:
        return evaluate(learner, share.data, folds, context.portion(len(folds) / (len(folds) + 1)))

    def train(_: Context) -> Any:
        return learner.fit(share.data, context.portion(1 / (len(folds) + 1)))

    model, evaluation = context.together([train, score])
    outlooks, shipped = Outlooks(evaluation), _calibrated(model)
    return Assessment(plan, outlooks, shipped.with_scores(outlooks.scores(shipped)))


def _calibrated(model: Model) -> Calibrated:
    assert isinstance(model, Calibrated)
    return model


def _dependence(assessment: Assessment) -> float | None:
    evaluation, scale = assessment.evaluation, assessment.model.scale
    scored: Dataset = evaluation.scored
    errors = scale(scored.target) - scale(evaluation.forecast.value)
    correlation, pairs = neighbour_correlation(errors, scored)
    return correlation if correlation > max(WEAK_DEPENDENCE, 2 / max(pairs, 1) ** 0.5) else None
