"""Which columns and rows are learned from."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import codes, fit, noise_table, plant

import tabgauge
from tabgauge import InputError

FRAME = plant()
RNG = np.random.default_rng(9)


def roles(frame, target="y", **options):
    return {column.name: column.role for column in tabgauge.check(frame, target, **options).columns}


@pytest.mark.parametrize(
    "column",
    [
        [f"LOT_{row}" for row in range(120)],
        np.arange(1001, 1121),
        RNG.permutation(120),
        np.r_[:50, 57:127],
        np.r_[:119, np.nan],
        np.r_[:119, 118],
    ],
    ids=["text", "running", "shuffled", "with a hole", "with a gap", "with a repeat"],
)
def test_identifiers_are_not_inputs(column):
    run = fit(FRAME.assign(id=column))
    assert "id" not in run.parts["all"].features
    assert codes(run)["identifier"].columns == ("id",)
    assert roles(FRAME.assign(id=column), keep="id")["id"] == "input"


def test_distinct_integers_that_measure_something_are_inputs():
    extra = {"grams": RNG.choice(5_000, 120, replace=False), "set": np.arange(120) * 10}
    assert [roles(FRAME.assign(**extra))[name] for name in extra] == ["input", "input"]


@pytest.mark.parametrize(
    "derived",
    [
        FRAME.y * 1.8 + 32,
        (1 / FRAME.y).round(4),
        np.log(FRAME.y).round(3).mask(FRAME.night),
        np.digitize(FRAME.y, [21, 24]),
        np.array(["low", "fine", "high"])[np.digitize(FRAME.y, [21, 24])],
        FRAME.y > 22,
        np.where(FRAME.y.between(20, 25), "합격", "불합격"),
        (FRAME.y - 22).abs(),
        pd.qcut(FRAME.y, 2, labels=False),
        pd.qcut(FRAME.y, 10, labels=False),
        FRAME.y.round(),
    ],
    ids=[
        "rescaled",
        "inverse",
        "log with gaps",
        "grade",
        "text grade",
        "pass",
        "within limits",
        "deviation",
        "half",
        "decile",
        "rounded",
    ],
)
def test_a_column_computed_from_the_target_is_left_out_unless_kept(derived):
    frame = FRAME.assign(derived=derived)
    assert codes(tabgauge.check(frame, "y"))["computed-from-target"].columns == ("derived",)
    assert roles(frame, keep=["derived"])["derived"] == "input"


def test_a_cause_with_a_large_effect_and_a_chance_spike_are_not_taken_for_grades():
    frame = FRAME.assign(y=FRAME.y + 100 * FRAME.night)
    found = roles(frame.assign(spike=1.0 * (frame.y == frame.y.max())))
    assert (found["night"], found["spike"]) == ("input", "input")


def test_a_grade_with_limits_of_its_own_in_each_family_is_left_out():
    frame = plant(300).assign(y=lambda f: f.y + 10 * (f.line == "north"))
    frame["grade"] = np.digitize(frame.y - frame.groupby("line").y.transform("mean"), [-1, 1])
    found = roles(frame, by="line")
    assert [name for name, role in found.items() if role == "from target"] == ["grade"]


def test_a_near_perfect_predictor_stays_and_is_scored_both_ways():
    frame = FRAME.assign(gauge=FRAME.y + 0.05 * RNG.normal(size=120))
    run = fit(frame)
    part, finding = run.parts["all"], codes(run)["possible-leak"]
    without = part.without[0].score.rmse
    assert "gauge" in part.features
    assert without == pytest.approx(fit(FRAME).parts["all"].metrics["rmse"])
    assert finding.columns == ("gauge",)
    assert f"{without:.4g}" in finding.message
    assert f"{part.metrics['rmse']:.4g}" in finding.message
    assert "possible-leak" in codes(tabgauge.check(frame, "y"))


def test_a_dominant_column_has_a_finding_of_its_own():
    found = codes(fit(FRAME.assign(y=FRAME.y + (FRAME.heat - 200) / 10)))
    assert found["dominant-column"].columns == ("heat",)
    assert "Without it" in found["dominant-column"].message
    assert "possible-leak" not in found


def test_drop_and_features_take_wildcards_and_commas():
    assert fit(FRAME, drop="h*,night").parts["all"].features == ("speed", "line")
    assert fit(FRAME, features=["h*"]).parts["all"].features == ("heat", "hum")


def test_awkward_names_appear_as_they_are_and_overwrite_nothing():
    names = ["점도[cP]", "a,b", "t:1", "a b", "a_b", "base"]
    frame = noise_table(60, 6).set_axis([*names, "y"], axis=1)
    frame = frame.assign(y=frame.y + frame.base, prediction=[f"id {row}" for row in range(60)])
    # The networks meet such names in the saved runs of tests/plant/formats.
    models = "ridge,pls,gp,svr,tree,forest,extra_trees,lightgbm,xgboost,catboost"
    run = fit(frame, models=models, folds=2)
    assert run.parts["all"].features == tuple(names)
    assert not run.parts["all"].failures
    explained = run.explain(frame.head(3))
    assert list(explained) == ["base", *names[:-1], "base (input)"]
    assert explained.sum(axis=1).tolist() == pytest.approx(
        run.predict(frame.head(3)).prediction.tolist()
    )
    assert run.predictions["prediction (input)"].tolist() == frame.prediction.tolist()


def test_rows_with_no_target_are_left_out_and_counted():
    run = fit(FRAME.assign(y=FRAME.y.mask(FRAME.index.isin([2, 7]))))
    assert run.parts["all"].rows == 118
    assert "Left out 2 of the rows" in codes(run)["missing-target"].message
    assert not {3, 8} & set(run.predictions.row)


def test_the_target_is_found_despite_case_and_spaces():
    assert fit(FRAME.rename(columns={"y": "quality "}), "Quality").result.target == "quality"


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (FRAME, {"target": "sped"}, "speed"),
        (FRAME, {"target": "line"}, "'line' must hold numbers, but row 1 holds"),
        (FRAME.assign(y=3), {}, "is 3 in every row"),
        (FRAME.assign(y=np.nan), {}, "'y'"),
        (FRAME.head(6), {}, "At least 10 rows"),
        (FRAME[["y"]], {}, "No column is left"),
        (FRAME, {"weight": "hum"}, "Weights must be 0 or more"),
        (FRAME, {"group": "y"}, "cannot also be --group"),
        (FRAME, {"group": "night"}, "at least 3 groups"),
        (FRAME, {"time": "line"}, "--time needs dates or numbers"),
        (FRAME.assign(y=FRAME.y - 20), {"transform": "log"}, "above 0"),
        (FRAME, {"metric": "rmse_log", "transform": "none"}, "cannot go with --transform none"),
        (FRAME, {"metric": "rmse_log", "test": FRAME.assign(y=FRAME.y - 20)}, "in --test 'y'"),
        (FRAME, {"grades": [100]}, "every row in one grade"),
        (FRAME, {"grades": [3, 2]}, "--grades: the cuts must rise"),
        (FRAME, {"efort": "quick"}, "Did you mean 'effort'"),
        (FRAME, {"coverage": 90}, "--coverage.*less than 1"),
        (FRAME, {"metric": "macro_f1"}, "needs --grades"),
        (FRAME, {"settings": {"gp": {"warp": False}}}, "name it in --models"),
    ],
)
def test_bad_input_gets_one_clear_message(frame, options, message):
    with pytest.raises(InputError, match=message):
        fit(frame, **options)


def test_an_integer_target_with_few_values_is_regression():
    run = fit(FRAME.assign(y=4000 + 1000 * np.digitize(FRAME.y, [21, 24])))
    assert run.predict(FRAME).prediction.nunique() > 100


def test_a_categorical_of_codes_is_no_quantity_unless_an_option_needs_one():
    frame = FRAME.assign(
        line=pd.factorize(FRAME.line)[0],
        y=FRAME.y.round(),
        w=1 + FRAME.night,
        year=FRAME.index // 10,
    )
    frame = frame.astype(dict.fromkeys(["line", "y", "w", "year"], "category"))
    run = fit(frame, weight="w", time="year")
    assert run.parts["all"].metrics["r2"] > 0.9
    new = FRAME.head(2).assign(line=[1, 9], year=12)
    assert ["line" in str(text) for text in run.predict(new).warnings] == [False, True]
    assert {c.name: c.kind for c in run.result.columns}["line"] == "category"


@pytest.mark.parametrize(("factor", "shift"), [(1e9, 0), (0.001, 0.53)])
def test_the_scale_of_target_and_sensors_does_not_matter(factor, shift):
    frame = FRAME.assign(y=FRAME.y * factor + shift, heat=1e9 + FRAME.heat / 10)
    run, plain = (fit(table, models=["ridge", "lightgbm", "gp"]) for table in (frame, FRAME))
    assert run.parts["all"].metrics["r2"] == pytest.approx(
        plain.parts["all"].metrics["r2"], abs=1e-3
    )
    summed = run.explain(frame.head(4)).sum(axis=1)
    assert summed.tolist() == pytest.approx(
        run.predict(frame.head(4)).prediction.tolist(), rel=1e-9
    )


def test_weights_count_in_the_model_and_the_score():
    spoiled = plant(40, seed=1).assign(y=lambda f: f.y + 30, w=1e-6)
    part = fit(pd.concat([FRAME.assign(w=1.0), spoiled]), weight="w").parts["all"]
    assert part.metrics["rmse"] < 0.45
    assert "w" not in part.features


def test_every_kind_of_source_gives_the_same_score(tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    FRAME.to_csv(tmp_path / "t.tsv", sep="\t", index=False)
    FRAME.to_excel(tmp_path / "t.xlsx", index=False)
    FRAME.to_parquet(tmp_path / "t.parquet")
    sources = [*tmp_path.iterdir(), pl.from_pandas(FRAME), FRAME[FRAME.columns[::-1]]]
    scores = [fit(source).parts["all"].metrics["rmse"] for source in sources]
    assert scores == pytest.approx([fit(FRAME).parts["all"].metrics["rmse"]] * 6)


@pytest.mark.parametrize("options", [{}, {"drop": "kind"}, {"features": "x"}])
def test_a_merged_family_uses_its_values_only_if_they_are_not_left_out(options):
    frame = pd.DataFrame({"kind": np.resize(["p", "q"], 60), "x": RNG.normal(size=60)})
    frame["y"] = frame.x + (frame.kind == "p") + RNG.normal(size=60)
    run = fit(frame, by="kind,both=p+q", **options)
    assert ("kind" in run.parts["both"].features) == (not options)
    assert run.predict(frame).prediction.notna().all()


@pytest.mark.parametrize(
    ("customers", "options"),
    [
        ([f"Hanbit {row}" for row in range(120)], {}),
        ([f"Hanbit {row % 20}" for row in range(120)], {"group": "customer"}),
        (["HANBIT", *["Hanbit", "Other"] * 59, "Other"], {}),
        (["Hanbit", *np.arange(119) % 7], {}),
    ],
    ids=["identifier", "group", "misspelt", "among numbers"],
)
def test_no_value_of_a_dropped_column_is_in_the_run_folder(tmp_path, customers, options):
    frame = FRAME.assign(customer=customers, lot=[f"LOT_{row}" for row in range(120)])

    def holding(word, **more):
        fit(frame, out=tmp_path, folds=2, **options | more)
        files = ("report.html", "result.json", "predictions.csv")
        return [name for name in files if word in (tmp_path / name).read_text("utf-8")]

    assert holding("Hanbit")
    assert holding("Hanbit", drop="cust*") == []
    assert "LOT_7" in (tmp_path / "report.html").read_text("utf-8")
