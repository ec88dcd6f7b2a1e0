"""Three checks that no held-out row is learned from. Each is shown to catch a leak."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from samples import dataset, noise_table, plant

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.learner import Learner, Model, Wrapper
from tabgauge.evaluation.evaluate import evaluate
from tabgauge.evaluation.metrics import Scorer
from tabgauge.models import create
from tabgauge.models.ridge import Ridge
from tabgauge.study.checkpoints import fingerprint
from tabgauge.study.options import Study
from tabgauge.study.plan import Plan


def procedure(data, **options):
    return Plan(Study.of({"target": "y", "effort": "quick"} | options), data).learner()


@dataclass(frozen=True)
class SelectsOnEverything(Learner):
    """The classic mistake: choose the columns on the whole table, then cross-validate."""

    whole: Dataset

    def fit(self, train, context):
        centred = self.whole.inputs.values - self.whole.inputs.values.mean(axis=0)
        strength = np.nan_to_num(np.abs(self.whole.target @ centred))
        best = [train.inputs.names[j] for j in np.argsort(-strength)[: len(strength) // 100 + 2]]
        return Ridge().fit(train.select(best), context)


def model_survives_corruption(make):
    data = dataset(plant(150).assign(lot=[f"lot {row % 60}" for row in range(150)]))
    folds = data.folds(3, 0)[:1]
    values, target = data.inputs.values.copy(), data.target.copy()
    values[folds[0].test] = np.random.default_rng(0).integers(0, 900, values[folds[0].test].shape)
    target[folds[0].test] = 1e4 * (1 + values[folds[0].test, 2])
    corrupt = replace(data, inputs=replace(data.inputs, values=values), target=target)
    clean, after = (evaluate(make(d), d, folds, Context()).models[0] for d in (data, corrupt))
    return fingerprint(clean) == fingerprint(after)


@pytest.mark.parametrize(
    "options",
    [{"effort": "standard"}, {"select": True, "grades": [21, 24], "trials": 2}],
    ids=["default", "selected, tuned and graded"],
)
def test_corrupting_held_out_rows_does_not_change_the_folds_model(options):
    assert model_survives_corruption(lambda data: procedure(data, **options))


def test_corruption_exposes_a_leaky_learner():
    assert not model_survives_corruption(SelectsOnEverything)


@dataclass(frozen=True, eq=False)
class Witness(Wrapper):
    """Notes each row that it is asked about although it trained on its group or a later time."""

    seen: Dataset
    lookup: Dataset
    log: list

    @property
    def features(self):
        return self.seen.inputs.names

    def predict(self, inputs):
        asked = self.lookup.take(
            np.flatnonzero(np.isin(self.lookup.inputs.column("heat"), inputs.column("heat")))
        )
        shares_group = np.isin(asked.groups, self.seen.groups).any()
        from_future = self.seen.rule == "time" and asked.order.min() <= self.seen.order.max()
        self.log.append((len(self.seen), shares_group or from_future))
        return self.inner.predict(inputs)

    forecast = Model.forecast


@dataclass(frozen=True, eq=False)
class Recorder(Learner):
    whole: Dataset
    peeks: bool = False
    log: list = field(default_factory=list)

    def fit(self, train, context):
        seen = self.whole.select(train.inputs.names) if self.peeks else train
        return Witness(Ridge(1.0).fit(seen, context), seen, self.whole, self.log)


def recorded(rule, peeks=False, **options):
    rows = np.arange(200)
    data = dataset(plant(200), rule=rule, groups=rows // 4 if rule != "shuffle" else rows % 50)
    recorder = Recorder(data, peeks)
    learner = procedure(data, models=[recorder, "tree"], **options)
    assert len(evaluate(learner, data, data.folds(3, 0), Context()).rivals["Recorder"]) > 100
    return recorder.log


@pytest.mark.parametrize("rule", ["shuffle", "blocks", "time"])
@pytest.mark.parametrize("options", [{}, {"select": True, "grades": [22], "transform": "log"}])
def test_a_recording_learner_never_sees_a_held_out_row_or_group(rule, options):
    log = recorded(rule, **options)
    assert len(log) >= 3 * (3 + 1), "inner folds and outer folds are both recorded"
    assert not any(leaked for _, leaked in log)


def test_recording_exposes_a_leaky_learner():
    assert all(leaked for _, leaked in recorded("shuffle", peeks=True))


@pytest.mark.parametrize("rule", ["shuffle", "time"])
def test_early_stopping_splits_by_the_same_rule(rule, monkeypatch):
    groups = np.arange(200) // 4
    data, sides = dataset(plant(200), rule=rule, groups=groups), []
    original = Dataset.sides
    monkeypatch.setattr(
        Dataset, "sides", lambda *given: sides.append(original(*given)) or sides[-1]
    )
    create("lightgbm").fit(data, Context())
    assert sides
    for seen, unseen in sides:
        assert not set(seen.groups) & set(unseen.groups)
        assert rule != "time" or seen.order.max() < unseen.order.min()


def r2_on_noise(make):
    data = dataset(noise_table(100, 2000))
    evaluation = evaluate(make(data), data, data.folds(4, 0), Context(), compare=False)
    return Scorer(evaluation.scored).r2(evaluation.forecast.value)[0]


def test_wide_noise_scores_nothing():
    assert r2_on_noise(lambda data: procedure(data, select=True, models=["ridge"])) < 0.05


def test_wide_noise_exposes_a_leaky_learner():
    assert r2_on_noise(SelectsOnEverything) > 0.3
