import numpy as np
import pandas as pd
import pytest
from samples import fit, plant
from threadpoolctl import threadpool_limits

from tabgauge import InputError
from tabgauge.analysis.explain.shapley import ROWS_PER_POOL, shap_values
from tabgauge.core.schema import Schema

NEW = (
    plant(20, seed=1)
    .drop(columns="y")
    .fillna(0.0)
    .assign(heat=lambda f: f.heat.clip(190, 210).round())
)


@pytest.fixture(scope="module")
def run():
    return fit(plant(), models=["ridge", "lightgbm"])


def test_the_columns_and_the_index(run):
    predicted = run.predict(NEW.set_axis(NEW.index + 50))
    assert list(predicted) == ["prediction", "lower", "upper", "warnings"]
    assert predicted.index.tolist() == list(range(50, 70))
    assert (predicted.warnings == "").all()


@pytest.mark.parametrize(
    "change",
    [
        lambda f: f[f.columns[::-1]],
        lambda f: f.assign(comment="n/a", y="unknown"),
        lambda f: f.astype({"heat": int, "line": "category"}),
        lambda f: f.iloc[[7]],
        lambda f: f.iloc[::-1],
    ],
    ids=["column order", "extra columns", "other types", "one row", "row order"],
)
def test_the_form_of_the_rows_changes_nothing(run, change):
    changed = change(NEW)
    pd.testing.assert_frame_equal(run.predict(changed), run.predict(NEW).loc[changed.index])


def test_an_absent_column_is_named(run):
    with pytest.raises(InputError, match="lacks speed, which the model needs"):
        run.predict(NEW.drop(columns="speed"))


@pytest.mark.parametrize(
    ("cell", "warning"),
    [
        ({"line": "west"}, "line 'west' was not in training"),
        ({"heat": 900}, "far outside the training range: heat"),
        ({"speed": np.nan}, "empty, but never in training: speed"),
    ],
)
def test_unfamiliar_rows_get_a_prediction_and_the_cause(run, cell, warning):
    predicted = run.predict(pd.concat([NEW.head(1), NEW.head(1).assign(**cell)]))
    assert predicted.warnings.tolist() == ["", warning]
    assert np.isfinite(predicted.prediction).all()


def test_codes_stay_distinct_text_from_training_to_prediction(tmp_path):
    frame = plant().replace({"line": {"north": "00123", "south": "123", "east": "NA"}})
    frame.to_csv(tmp_path / "train.csv", index=False)
    run, predicted = fit(tmp_path / "train.csv"), []
    for code in ("00123", "123"):
        NEW.head(1).assign(line=code).to_csv(tmp_path / "new.csv", index=False)
        predicted.append(run.predict(tmp_path / "new.csv").iloc[0])
    assert predicted[0].prediction - predicted[1].prediction == pytest.approx(1.5, abs=0.2)
    assert predicted[0].warnings == predicted[1].warnings == ""


def test_explanations_come_as_frames(run):
    assert run.importance().column.tolist()[:3] == ["heat", "speed", "line"]
    curve = run.dependence("speed")
    assert np.polyfit(curve.value, curve.prediction, 1)[0] == pytest.approx(1, abs=0.1)
    assert set(run.dependence("heat", "line").second) == {"north", "south", "east"}
    slopes = run.sensitivity(NEW.head(1)).set_index("column").slope
    assert slopes["heat"] == pytest.approx(0.2, abs=0.05)


def test_a_family_is_found_under_another_spelling():
    new = plant(30, seed=1)
    shouted = new.assign(line=new.line.str.upper())
    run = fit(plant(150), by="line", test=shouted)
    pd.testing.assert_frame_equal(run.predict(shouted), run.predict(new))


def test_a_part_is_named_as_its_column_holds_it():
    run = fit(plant(150), by="night", folds=2)
    assert run.inquiries.part(True) is run.inquiries.part(1) is run.parts["True"]


@pytest.mark.parametrize("level", [{"coverage": [0.5, 0.9]}, {"quantiles": "0.1,0.9"}])
def test_a_level_that_is_no_number_is_refused(run, level):
    with pytest.raises(InputError, match="is a number between 0 and 1"):
        run.predict(NEW, **level)


def test_close_quantiles_each_get_a_column(run):
    predicted = run.predict(NEW, quantiles=[0.1234567, 0.1234568, 0.1 + 0.2])
    assert list(predicted.filter(regex="^q")) == ["q0.1234567", "q0.1234568", "q0.3"]


def test_one_quantile_needs_no_list(run):
    assert run.predict(NEW, quantiles=0.5).equals(run.predict(NEW, quantiles=[0.5]))


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("predict", {"encodng": "x"}, "no option 'encodng'. Did you mean 'encoding'"),
        ("predict", {"quantile": 0.5}, "Did you mean 'quantiles'"),
        ("predict", {"effort": "quick"}, "no option 'effort'"),
        ("explain", {"header": 2}, "Did you mean 'header_row'"),
        ("explain", {"header_row": "top"}, "--header-row: "),
        ("nearest", {"cuont": 2}, "Did you mean 'count'"),
    ],
)
def test_a_wrong_option_is_named(run, method, options, message):
    with pytest.raises(InputError, match=message):
        getattr(run, method)(NEW, **options)


def test_gap_values_are_listed_as_for_fit(run):
    coded = run.predict(NEW[:2].assign(speed=[77, 88]), missing="77,88")
    pd.testing.assert_frame_equal(coded, run.predict(NEW[:2].assign(speed=np.nan)))


def test_a_row_is_encoded_alone_as_among_others():
    known = pd.DataFrame({"x": [1.0, 2.0], "line": ["b", "a"], "day": pd.Timestamp("2024-01-01")})
    days = pd.to_datetime(["1970-01-03", None, "1970-01-01"])
    new = pd.DataFrame({"day": days, "line": ["b", None, "c"], "x": [0.5, np.nan, 3]})
    schema, expected = Schema.of(known), [[0.5, 1, 2], [np.nan] * 3, [3, -1, 0]]
    np.testing.assert_array_equal(schema.encode(new, list(known)).values, expected)
    for at, row in enumerate(expected):
        np.testing.assert_array_equal(schema.encode(new[at : at + 1], list(known)).values, [row])


def test_threads_change_no_contribution(run, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    rows = plant(2 * ROWS_PER_POOL + 10, seed=2)
    (route,) = run.predictor.route(run.predictor.read(rows))
    with threadpool_limits(1):
        base, values = shap_values(route.part.model, route.inputs, route.part.background, 0)
    explained = run.explain(rows)
    assert (explained["base"] == base).all()
    np.testing.assert_array_equal(explained[list(route.inputs.names)], values)


def test_the_nearest_recipes_are_of_the_rows_family():
    rng = np.random.default_rng(0)
    known = pd.DataFrame(100 * rng.dirichlet([2, 2, 2], 80), columns=["oil", "wax", "water"])
    known = known.assign(kind=["cream", "gel"] * 40, y=known.oil + rng.normal(size=80) + 9)
    run = fit(known, mixture="oil,wax,water", by="kind")
    new = known[:3].assign(kind=["gel", "cream", "foam"])
    found = run.nearest(new, count=1)
    assert found.nearest.tolist() == run.predict(new).nearest.tolist()
    assert known.set_index("y").kind[found.measured].tolist() == ["gel", "cream", "cream"]
    assert run.nearest(new.drop(columns="kind"), count=1).measured.tolist() == known.y[:3].tolist()
