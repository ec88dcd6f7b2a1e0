"""Awkward tables, from the file to the prediction."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, fit, plant
from sklearn.metrics import f1_score

import tabgauge

FRAME = plant()


def families():
    """Two families with sensors of their own, a tiny one like B and a constant one like A."""
    own = {"heat": "heat B", "speed": "speed B"}
    return pd.concat(
        [
            plant(60).assign(family="A"),
            plant(60, seed=1).rename(columns=own).assign(family="B", y=lambda f: f.y + 10),
            plant(6, seed=2).rename(columns=own).assign(family="tiny"),
            plant(30, seed=3).assign(family="flat", y=31.0),
        ],
        ignore_index=True,
    )


@pytest.fixture(scope="module")
def by_family():
    return fit(families(), by="family")


def test_a_tiny_or_constant_family_joins_the_one_whose_columns_match(by_family):
    assert {name: part.rows for name, part in by_family.parts.items()} == {"A": 90, "B": 66}
    joined = {f.part: f.message for f in by_family.findings if f.code == "family-joined"}
    assert "flat has a constant target" in joined["A"]
    assert "tiny has only 6 rows" in joined["B"]


def test_an_unseen_family_gets_a_pooled_prediction_and_the_cause(by_family):
    rows = families().query("family == 'B'").head(3)
    pooled = by_family.predict(rows.assign(family="new"))
    assert pooled.warnings.str.contains("family 'new' has no model; pooled").all()
    assert pooled.prediction.between(20, 40).all()
    assert pooled.prediction.between(pooled.lower, pooled.upper).all()


def test_rows_need_only_the_columns_of_their_own_family(by_family):
    rows = families().head(3)
    narrow = by_family.predict(rows.drop(columns=["heat B", "speed B"]))
    assert narrow.equals(by_family.predict(rows))


def test_a_grade_absent_from_a_fold_is_scored_over_all_rows():
    run = fit(FRAME, grades=[22, FRAME.y.nlargest(2).min()])
    held = run.predictions
    assert held.groupby("fold").actual_grade.nunique().min() == 2 < held.actual_grade.nunique()
    expected = f1_score(held.actual_grade, held.grade, average="macro")
    assert run.parts["all"].metrics["macro_f1"] == pytest.approx(expected)


def test_a_file_as_a_european_plant_saves_it_scores_like_the_clean_one(tmp_path):
    stamps = pd.date_range("2024-03-10", periods=120, freq="5h")
    clean = FRAME.assign(when=stamps, speed=FRAME.speed.mask(FRAME.index % 17 == 0))
    saved = clean.fillna(-200).assign(
        when=stamps.strftime("%d/%m/%Y"), time=stamps.strftime("%H.%M.%S")
    )
    lines = saved.to_csv(sep=";", decimal=",", index=False).splitlines()
    text = "".join(f"{line};;\r\n" for line in ["Line 3 export", "", *lines, ";" * 7])
    (tmp_path / "saved.csv").write_bytes(text.encode("utf-16"))
    assert fit(tmp_path / "saved.csv").parts["all"].metrics == fit(clean).parts["all"].metrics


def test_rare_spellings_of_a_category_are_the_usual_one():
    slips = FRAME.copy()
    slips.loc[slips.index[slips.line == "north"][:3], "line"] = ["NORTH", "north.", "ｎｏｒｔｈ"]
    run, clean = fit(slips), fit(FRAME)
    assert run.parts["all"].metrics == clean.parts["all"].metrics
    assert codes(run)["spellings-merged"].columns == ("line",)
    assert clean.predict(slips).equals(clean.predict(FRAME))


def test_categories_whose_case_means_something_stay_apart():
    genes = FRAME.replace({"line": {"north": "Aa", "south": "AA", "east": "aa"}})
    rings = np.where(FRAME.index < 3, "c1ccccc1", "C1CCCCC1")
    run = fit(genes.assign(ring=rings))
    assert run.predictor.schema.levels["line"] == ("AA", "Aa", "aa")
    assert len(run.predictor.schema.levels["ring"]) == 2
    assert codes(run)["similar-categories"].columns == ("line",)
    assert (
        "'aA' was not in training" in run.predict(genes.assign(line="aA", ring=rings)).warnings[0]
    )


def test_rising_numbers_that_could_be_dates_are_named():
    frame = FRAME.assign(made=45_296 + FRAME.index // 2)
    assert codes(tabgauge.check(frame, "y"))["possible-dates"].columns == ("made",)
    assert "possible-dates" not in codes(tabgauge.check(frame, "y", time="made"))
    assert "possible-dates" not in codes(tabgauge.check(frame.sample(frac=1, random_state=0), "y"))


def test_markup_and_formulas_stay_text_in_the_run_folder(tmp_path):
    name, ids = "<script>alert(1)</script>", [f'=cmd({row}),"a"\nb' for row in range(120)]
    run = fit(FRAME.rename(columns={"heat": name}).assign(id=ids), out=tmp_path)
    assert name not in (tmp_path / "report.html").read_text("utf-8") + run._repr_html_()
    assert pd.read_csv(tmp_path / "predictions.csv").id.str.startswith("'=cmd").all()
    assert tabgauge.load(tmp_path).predictions.id.tolist() == ids


def test_a_whole_number_target_comes_back_from_the_run_folder_as_it_was(tmp_path):
    run = fit(FRAME.assign(y=FRAME.y.round(), row=range(1, 121)), out=tmp_path)
    loaded = tabgauge.load(tmp_path).predictions
    pd.testing.assert_frame_equal(loaded, run.predictions, check_exact=True)


def test_a_network_trains_with_an_ingredient_that_a_fold_lacks():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(99 * rng.dirichlet([8, 2, 2], 200), columns=["water", "A", "B"])
    frame["rare"] = 1.0 * (frame.index == 7)
    frame["water"] += 1 - frame.rare
    frame["y"] = frame.A - frame.B + 0.1 * rng.normal(size=200)
    small = {"mlp": {"layers": [16], "members": 1}}
    run = fit(frame, mixture="water,A,B,rare", models="mlp", settings=small, folds=2)
    assert run.parts["all"].metrics["r2"] > 0.95
    assert run.predictions.prediction[7] == pytest.approx(frame.y[7], abs=frame.y.std() / 3)
