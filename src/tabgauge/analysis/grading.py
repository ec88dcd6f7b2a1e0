"""How well the grades are predicted, beside two other ways to predict them."""

from dataclasses import dataclass

import numpy as np

from tabgauge.analysis.residuals import Outlooks
from tabgauge.core.context import Context, Task
from tabgauge.core.inputs import Ints
from tabgauge.evaluation.metrics import Scorer, bounds
from tabgauge.steps.classifier import GradeClassifier
from tabgauge.steps.grades import Grading, grade_of


@dataclass(frozen=True)
class GradeScore:
    rows: int
    share: float
    """Of the rows' weight, by which the scores count too."""
    precision: float | None
    recall: float | None
    f1: float | None
    """Each is None where the grade is never predicted, never occurs, or neither."""


@dataclass(frozen=True)
class GradingScore:
    """Over all held-out rows together, so that a grade absent from one fold does no harm."""

    macro_f1: float
    macro_f1_range: tuple[float, float]
    accuracy: float
    grades: tuple[GradeScore, ...]
    confusion: tuple[tuple[int, ...], ...]
    """Counts of rows: a row per true grade, a column per predicted grade."""


@dataclass(frozen=True)
class GradeSummary:
    thresholds: tuple[float, ...]
    cuts: tuple[float, ...]
    """What the shipped model applies to its predictions."""
    shipped: GradingScore
    fixed_cuts: GradingScore
    classifier: GradingScore


def describe_grades(outlooks: Outlooks, grading: Grading, context: Context) -> GradeSummary:
    evaluation, thresholds = outlooks.evaluation, grading.thresholds
    data, scorer = evaluation.data, Scorer(evaluation.scored)
    pairs = list(zip(evaluation.models, evaluation.folds, strict=True))
    fit = GradeClassifier(thresholds).fit
    classifiers = context.run([Task(fit, data.select(m.features).take(f.train)) for m, f in pairs])
    voted = [
        c.predict(data.inputs.take(f.test)) for c, (_, f) in zip(classifiers, pairs, strict=True)
    ]

    def score(predicted: Ints) -> GradingScore:
        return score_grades(
            scorer, grading.true(scorer.rows.target), predicted, len(thresholds) + 1
        )

    return GradeSummary(
        thresholds,
        grading.cuts,
        score(outlooks.grades()),
        score(grade_of(evaluation.forecast.value, thresholds)),
        score(np.concatenate(voted).astype(int)),
    )


def score_grades(scorer: Scorer, actual: Ints, predicted: Ints, count: int) -> GradingScore:
    confusion, weighed = (
        np.bincount(actual * count + predicted, weight, count**2).reshape(count, count)
        for weight in (None, scorer.rows.weight)
    )
    whole = float(weighed.sum())
    totals = (confusion.sum(axis=1), weighed.diagonal(), weighed.sum(axis=1), weighed.sum(axis=0))
    grades = tuple(
        GradeScore(
            int(rows),
            true / whole,
            _share(hits, given),
            _share(hits, true),
            _share(2 * hits, true + given),
        )
        for rows, hits, true, given in np.transpose(totals).tolist()
    )
    macro_f1 = scorer.macro_f1(actual, predicted)
    return GradingScore(
        float(macro_f1[0]),
        bounds(macro_f1),
        float(weighed.trace()) / whole,
        grades,
        tuple(map(tuple, confusion.tolist())),
    )


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
