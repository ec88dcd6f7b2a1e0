import io
import json
import pickle
from concurrent.futures import Future
from dataclasses import asdict, replace

import numpy as np
import pytest

from tabgauge.analysis.explain import choose_background, explain_run
from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Inputs
from tabgauge.core.schema import Schema
from tabgauge.core.stored import dump, restore
from tabgauge.evaluation.evaluate import Evaluation, evaluate
from tabgauge.models import create


class Elsewhere:
    """Does to a task and its result what a worker and a checkpoint do."""

    parallel = False

    def submit(self, task, seed, share):
        file, future = io.BytesIO(), Future()
        dump(pickle.loads(pickle.dumps(task)).attempt(seed), file)
        future.set_result(restore(io.BytesIO(file.getvalue())))
        return future


def explained(data, schema, learner, context=None, thrift=0.2):
    evaluation = evaluate(learner, data, data.folds(3, 0), Context())
    model, background = learner.fit(data, Context()), choose_background(data, 0)
    found = explain_run(evaluation, model, schema, background, "rmse", context or Context(), thrift)
    assert len(json.dumps(asdict(found), allow_nan=False)) < 700_000
    return found, model, evaluation


def numbers(x, target):
    names = tuple(f"sensor {number}" for number in range(x.shape[1]))
    kinds = ("number",) * len(names)
    return Dataset.of(Inputs(names, kinds, x), target), Schema(dict.fromkeys(names, "number"), {})


def test_a_run_finds_what_was_planted_wherever_its_tasks_run(data, schema):
    learner = create("lightgbm", {"rounds": 60, "learning_rate": 0.2})
    found, model, evaluation = explained(data, schema, learner)
    assert found == explained(data, schema, learner, Context(0, Elsewhere()))[0]
    assert found.importance.columns[:2] == ("온도", "a,b")
    assert abs(found.importance.by_name()["noise"]) < 0.1
    misses = evaluation.forecast.value - evaluation.scored.target
    assert found.importance.error**2 == pytest.approx(
        np.average(misses**2, weights=evaluation.scored.weight)
    )
    assert found.surfaces[0].columns == ("온도", "a,b")
    assert [curve.column for curve in found.dependences] == list(found.importance.columns)

    predicted, shap = model.predict(data.inputs), found.shap
    for row in shap.rows:
        assert shap.base + sum(row.effects) + row.rest == pytest.approx(predicted[row.row])
    table = shap.frame().query("column == '온도'")
    assert table["value"].tolist() == data.inputs.column("온도")[table["row"]].tolist()
    assert found.sensitivity.prediction == pytest.approx(predicted[found.sensitivity.row])


def test_importance_is_on_rows_that_the_model_never_saw():
    random = np.random.default_rng(0)
    data, schema = numbers(random.normal(size=(200, 3)), random.normal(size=200))
    found = explained(data, schema, create("extra_trees", {"trees": 10}))[0]
    assert max(found.importance.means) < 0.1


def test_twin_sensors_on_a_wide_table_are_shuffled_together():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 200))
    x[:, 7] = x[:, 3] + 0.05 * x[:, 7]
    data, schema = numbers(x, 3 * x[:, 3])
    found = explained(data, schema, create("ridge", {"penalty": 3.0}))[0]
    (group,) = found.importance.groups
    assert set(group.columns) == set(found.importance.columns[:2]) == {"sensor 3", "sensor 7"}
    assert group.mean > 1.5 * found.importance.means[0]
    assert found.surfaces == ()
    row = found.shap.rows[0]
    assert len(row.effects) < 25
    assert found.shap.base + sum(row.effects) + row.rest == pytest.approx(row.prediction)


def test_recipes_are_explained_by_ingredient(recipes):
    data, model = recipes
    folds = data.folds(2, 0)
    schema = Schema(dict.fromkeys(data.inputs.names, "amount"), {})
    evaluation, background = Evaluation(data, folds, [model] * 2), data.inputs.take(slice(8))
    found = explain_run(evaluation, model, schema, background, "rmse_log", Context(), 0.05)
    assert set(found.importance.columns[:4]) == {"code 0", "code 1", "code 2", "code 70"}
    assert not found.shap.exact
    assert found.shap.column_count == 150


@pytest.mark.parametrize("columns", [0, 1])
def test_a_model_with_hardly_any_columns(columns):
    x = np.column_stack([np.arange(12.0) * columns, np.full(12, np.nan)])
    data, schema = numbers(x, np.arange(12.0))
    found = explained(replace(data, rule="time"), schema, create("ridge", {"penalty": 1.0}))[0]
    assert (
        len(found.dependences) == len(found.shap.columns) == len(found.importance.means) == columns
    )
    assert found.importance.shuffling == "time"
