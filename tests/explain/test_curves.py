from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.inspection import partial_dependence

from tabgauge.analysis.explain import dependence, sensitivity, surface
from tabgauge.core.errors import InputError
from tabgauge.core.schema import Schema


def scikit_learn(model, rows, grids, kind):
    class Fitted(RegressorMixin, BaseEstimator):
        def fit(self):
            self.fitted_ = True
            return self

        def predict(self, x):
            return model.predict(replace(rows, values=x))

    return partial_dependence(
        Fitted().fit(), rows.values, list(grids), custom_values=grids, kind=kind
    )


def test_curves_agree_with_scikit_learn(model, data, schema):
    curve = dependence(model, data.inputs, schema, "gappy", points=6, lines=len(data))
    theirs = scikit_learn(model, data.inputs, {2: curve.values}, "both")
    np.testing.assert_allclose(curve.mean, theirs["average"][0], rtol=1e-10)
    lines = np.sort(curve.lines, axis=0), np.sort(theirs["individual"][0], axis=0)
    np.testing.assert_allclose(*lines, atol=1e-3)


def test_a_surface_agrees_with_scikit_learn(nest, data, schema):
    rows = data.inputs.take(slice(10, 70))
    found = surface(nest, rows, schema, "a,b", "온도", points=4)
    theirs = scikit_learn(nest, rows, {1: found.first_values, 0: found.second_values}, "average")
    np.testing.assert_allclose(found.mean, theirs["average"][0], rtol=1e-10)
    assert found.frame()["share"].sum() == pytest.approx(1, abs=1e-4)


def test_values_are_the_users_and_within_the_data(nest, data, schema):
    number, category, date = (
        dependence(nest, data.inputs, schema, name) for name in ("gappy", "line", "day")
    )
    seen = data.inputs.column("gappy")
    assert number.values == pytest.approx(np.linspace(*np.nanquantile(seen, [0.05, 0.95]), 25))
    assert number.gap_share == np.isnan(seen).mean() == pytest.approx(1 - sum(number.shares))
    assert number.frame(lines=True).shape == (80 * 25, 3)
    shares = dict(zip(category.values, category.shares, strict=True))
    codes = data.inputs.column("line")
    assert shares == {
        name: (codes == code).mean() for code, name in enumerate(schema.levels["line"])
    }
    assert all(len(day) == 10 and "2022-01-08" <= day <= "2022-02-16" for day in date.values)


def test_a_rare_ingredient_is_tried_over_the_amounts_that_it_is_used_in(recipes):
    data, model = recipes
    schema = Schema(dict.fromkeys(data.inputs.names, "amount"), {})
    curve = dependence(model, data.inputs, schema, "code 70", points=3)
    assert curve.values[0] == 0 < 5 < curve.values[-1] <= data.inputs.column("code 70").max()
    assert curve.shares[0] > 0.9
    assert curve.mean[-1] > curve.mean[0]


def test_slopes_of_a_known_function(formula, data, schema):
    model = formula(
        ("온도", "a,b", "line", "day", "gappy"), lambda a, b, c, d, g: 3 * a * b + c**2 - d / 2 + g
    )
    row = replace(data.inputs, values=np.array([[0.5, -1.0, np.nan, 0.0, 19_020.0, 0.0]]))
    found = sensitivity(model, row, data.inputs, schema)
    table = found.frame().set_index("column")
    assert found.prediction == model.predict(row)[0]
    assert table["slope"].dropna().to_dict() == pytest.approx({"온도": -3, "a,b": 1.5, "day": -0.5})
    assert table.loc["line", ["low", "high", "change"]].tolist() == ["<b>A</b>", "다", 4]
    assert "gappy" not in table.index


def test_a_move_stays_within_the_observed_range(formula, data, schema):
    seen = data.inputs.column("온도")
    row = data.inputs.take(np.array([seen.argmax()]))
    (slope,) = sensitivity(formula(("온도",), np.square), row, data.inputs, schema).slopes
    assert slope.low < slope.high == seen.max()


def test_mistakes_are_named(nest, data, schema):
    rows = data.inputs
    with pytest.raises(InputError, match=r"'gapy'.*gappy"):
        dependence(nest, rows, schema, "gapy")
    with pytest.raises(InputError, match=r"'gapy'.*gappy"):
        sensitivity(nest, rows.take(slice(1)), rows, schema, ["gapy"])
    with pytest.raises(InputError, match="at least 2 points; got 0"):
        dependence(nest, rows, schema, "gappy", points=0)
    with pytest.raises(InputError, match="'line' has 0 in the sample"):
        dependence(nest, rows.take(slice(4)), schema, "line")
    with pytest.raises(InputError, match="'day' twice"):
        surface(nest, rows, schema, "day", "day")
    with pytest.raises(InputError, match="got 150 rows"):
        sensitivity(nest, rows, rows, schema)
