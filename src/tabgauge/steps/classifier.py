"""A classifier that learns the grades directly, to compare with grading a regression."""

from dataclasses import dataclass, replace

import numpy as np

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Inputs, Ints
from tabgauge.core.learner import Learner, Model
from tabgauge.models.candidate import Arrays
from tabgauge.models.encoding import Encoder, learn_encoding
from tabgauge.models.lightgbm import LightGbm, read_trees
from tabgauge.models.trees import Trees
from tabgauge.steps.grades import grade_of, rare_grade_weights


@dataclass(frozen=True, eq=False)
class GradeVotes(Model):
    """Predicts the number of a grade."""

    encoder: Encoder
    grades: Ints
    scores: tuple[Trees, ...]

    @property
    def features(self) -> tuple[str, ...]:
        return self.encoder.features

    def predict(self, inputs: Inputs) -> Floats:
        if not self.scores:
            return np.full(len(inputs), float(self.grades[0]))
        votes = [
            np.argmax([f(x) for f in self.scores], axis=0) for x in self.encoder.chunks(inputs)
        ]
        return self.grades[np.concatenate(votes)].astype(np.float64)


@dataclass(frozen=True)
class GradeClassifier(Learner):
    """Multiclass LightGBM with balanced grades, stopped early on an inner holdout."""

    thresholds: tuple[float, ...]

    def fit(self, train: Dataset, context: Context) -> Model:
        booster = LightGbm(most_rounds=300)
        grades, labels = np.unique(grade_of(train.target, self.thresholds), return_inverse=True)
        weight = rare_grade_weights(train, self.thresholds, 1.0)
        weight /= weight.mean()
        encoder, x = learn_encoding(train, booster.takes, context.seed)
        if len(grades) == 1 or x.shape[1] == 0:
            return GradeVotes(encoder, grades[[np.bincount(labels).argmax()]], ())

        task = {"objective": "multiclass", "num_class": len(grades)}
        booster = booster.for_shape(*x.shape)
        fold = train.folds(1, context.seed)[0]
        seen, unseen = (
            Arrays(x[at], labels[at] * 1.0, weight[at]) for at in (fold.train, fold.test)
        )
        rounds = int(np.argmin(booster.watch(seen, unseen, context.seed, **task).errors)) + 1
        everything = Arrays(x, labels * 1.0, weight)
        trees = read_trees(replace(booster, rounds=rounds).train(everything, context.seed, **task))
        scores = tuple(Trees.of(trees[k :: len(grades)]) for k in range(len(grades)))
        return GradeVotes(encoder, grades, scores)
