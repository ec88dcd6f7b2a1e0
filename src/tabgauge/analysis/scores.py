"""The scores of the final procedure and of each candidate, with their uncertainty."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from tabgauge.core.inputs import Floats
from tabgauge.core.learner import Model
from tabgauge.core.stored import find_all
from tabgauge.evaluation.evaluate import Evaluation
from tabgauge.evaluation.metrics import Scorer, beats, bounds
from tabgauge.models.candidate import Candidate
from tabgauge.steps.blend import Blend
from tabgauge.steps.grades import grade_of
from tabgauge.steps.portfolio import UNTUNED

HIGHER_IS_BETTER = ("r2", "macro_f1")
STANDARD_ERRORS = 1.96


@dataclass(frozen=True, kw_only=True)
class Score:
    rmse: float
    mae: float
    r2: float
    rmse_log: float | None = None
    macro_f1: float | None = None
    """With the user's own cuts."""
    ranges: dict[str, tuple[float, float]]
    """Each metric's 95% range."""


@dataclass(frozen=True, kw_only=True)
class CandidateScore(Score):
    tie: bool
    """Whether the data cannot tell it from the best candidate; true for that one too."""
    weight: float
    """In the shipped model."""
    wins: int
    """In how many outer folds it was the winner."""
    settings: dict[str, Any]
    """What it settled on in the shipped model, if it is part of that."""
    untuned: Score | None
    """With default settings, on the same columns and folds, where a search was made."""


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores any predictions of one evaluation's held-out rows."""

    scorer: Scorer
    log: bool
    thresholds: tuple[float, ...]

    def resampled(self, predicted: Floats) -> dict[str, Floats]:
        scorer = self.scorer
        scores = {
            "rmse": scorer.error("rmse", predicted),
            "mae": scorer.error("mae", predicted),
            "r2": scorer.r2(predicted),
        }
        if self.log:
            scores["rmse_log"] = scorer.error("rmse_log", predicted)
        if self.thresholds:
            actual = grade_of(scorer.rows.target, self.thresholds)
            scores["macro_f1"] = scorer.macro_f1(actual, grade_of(predicted, self.thresholds))
        return scores

    def score(self, predicted: Floats) -> Score:
        scores = self.resampled(predicted)
        ranges = {metric: bounds(values) for metric, values in scores.items()}
        return Score(
            **{metric: float(values[0]) for metric, values in scores.items()}, ranges=ranges
        )

    def loss(self, metric: str, predicted: Floats) -> Floats:
        return self.resampled(predicted)[metric] * (-1 if metric in HIGHER_IS_BETTER else 1)

    def beats(self, metric: str, predicted: Floats, other: Floats) -> bool:
        return beats(self.loss(metric, predicted), self.loss(metric, other), STANDARD_ERRORS)


def blend_of(model: Model) -> Blend:
    return next(find_all(model, Blend))


def compare_candidates(
    evaluation: Evaluation, shipped: Model, judge: Judge, metric: str
) -> dict[str, CandidateScore]:
    """Best first. A candidate that failed in any fold is not among them."""
    rivals, blend = evaluation.rivals, blend_of(shipped)
    finite = {name: values for name, values in rivals.items() if np.isfinite(values).all()}
    losses = {n: judge.loss(metric, values) for n, values in finite.items() if UNTUNED not in n}
    ranked = sorted(losses, key=lambda name: losses[name][0])
    winners = [blend_of(model).winner for model in evaluation.models]
    return {
        name: CandidateScore(
            **vars(judge.score(finite[name])),
            tie=not beats(losses[ranked[0]], losses[name], STANDARD_ERRORS),
            weight=1.0 if name == blend.winner else blend.weights.get(name, 0.0),
            wins=winners.count(name),
            settings=_settings(blend.settings.get(name)),
            untuned=judge.score(finite[name + UNTUNED]) if name + UNTUNED in finite else None,
        )
        for name in ranked
    }


def failures_of(evaluation: Evaluation, shipped: Model) -> dict[str, str]:
    blends = [blend_of(model) for model in (*evaluation.models, shipped)]
    return {name: why for blend in blends for name, why in blend.failures.items()}


def _settings(learner: object) -> dict[str, Any]:
    candidates = list(find_all(learner, Candidate))
    if len(candidates) != 1:
        return {}
    values = {field.name: getattr(candidates[0], field.name) for field in fields(candidates[0])}
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in values.items()
        if isinstance(value, str | int | float | tuple)
    }
