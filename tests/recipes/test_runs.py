"""What a run says about recipes, checked against pandas and the generator's formulas."""

import numpy as np
import pandas as pd
import pytest
from samples import EXAMPLES, fit

from tabgauge import InputError
from tabgauge.analysis.recipes import RecipeBook
from tabgauge.analysis.recipes.codebook import compare_batches
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Inputs

FOLDER = EXAMPLES / "recipes"
TABLE, LINES = (pd.read_csv(FOLDER / name) for name in ("lotions.csv", "lines.csv"))
WIDE = LINES.pivot(index="recipe", columns="code", values="amount")
SETTINGS = {"temperature": 70, "mixer": "rotor"}
USUAL = {"Carbomer": 0.3, "Stearate": 2.5, "Sunflower oil": 7, "Glycerin": 4, "Water": "q.s."}


def predicted(run, **recipes):
    lines = [(id_, *line) for id_, own in recipes.items() for line in own.items()]
    table = pd.DataFrame({"recipe": list(recipes), **SETTINGS}, index=list(recipes))
    return run.predict(table, recipes=pd.DataFrame(lines, columns=["recipe", "code", "amount"]))


def book_of(rows):
    frame = pd.DataFrame(rows).fillna(0.0)
    inputs = Inputs(tuple(frame), ("amount",) * frame.shape[1], frame.to_numpy(float))
    return RecipeBook.of(Dataset.of(inputs, np.arange(len(frame))), frame.index)


def test_the_example_is_what_its_script_writes(maker):
    table, lines = maker["lotions"](240, seed=0)
    pd.testing.assert_frame_equal(table, TABLE)
    pd.testing.assert_frame_equal(lines, LINES)


def test_new_recipes_are_predicted_and_covered(maker, viscosity):
    table, lines = maker["lotions"](400, seed=5)
    result = viscosity.predict(table, recipes=lines)
    assert np.log(result.prediction / table.viscosity).std() < 0.2
    assert 0.85 < table.viscosity.between(result.lower, result.upper).mean() < 0.99
    assert (result.warnings == "").mean() > 0.85


def test_the_codebook_agrees_with_pandas(viscosity):
    book = viscosity.codebook()
    assert book.recipes.is_monotonic_decreasing and book.index[0] == "Water"
    own, logs = WIDE[book.index], np.log(TABLE.viscosity.to_numpy())
    expected = [own.count(), own.min(), own.quantile(0.05), own.median(), own.max()]
    np.testing.assert_allclose(
        book[["recipes", "lowest", "usual_low", "median", "highest"]].T, expected
    )
    slopes = [np.polyfit(column, logs, 1)[0] for _, column in own.fillna(0).items()]
    np.testing.assert_allclose(book.slope, slopes)
    np.testing.assert_allclose(book.correlation, np.corrcoef(own.fillna(0).T, logs)[-1, :-1])
    totals = viscosity.parts["all"].recipes.totals
    assert (totals.recipes, totals.codes, totals.lines, totals.filler) == (
        240,
        18,
        len(LINES),
        "Water",
    )


def test_two_batches_are_ranked():
    book = book_of(
        [{"w": 90, "a": 10}] * 2 + [{"w": 90, "b": 10}] + [{"w": 90, "b": 5, "c": 5}] * 2
    )
    batches = compare_batches(book, np.array(["old", "old", "old", "new", "new"]))
    assert (batches.names, batches.recipes, batches.only_in) == (("old", "new"), (3, 2), (1, 1))
    assert {c.code: c.ranks for c in batches.codes} == {
        "w": (1, 1),
        "a": (2, None),
        "b": (3, 1),
        "c": (None, 1),
    }


def test_the_top_study_is_scored_on_the_rows_of_the_run(viscosity):
    part = viscosity.parts["all"]
    top = part.recipes.top
    assert {(s.model, s.count) for s in top.scores} == {
        (m, n) for m in ("tree", "svr", "forest") for n in (10, 18)
    }
    assert top.default.rmse_log == pytest.approx(part.metrics["rmse_log"])
    for score in top.scores:
        assert top.default.rmse_log < score.test.rmse_log > score.train.rmse_log
        assert sum(score.histogram) == 240 and len(score.settings) == 2
    root = top.tree[0]
    assert root.recipes == 120 == top.tree[root.left].recipes + top.tree[root.right].recipes


def test_the_top_study_counts_actual_minus_predicted():
    table = WIDE.fillna(0).head(60).assign(y=np.arange(60) % 7 / 10)
    run = fit(table, mixture=list(WIDE), test=table.head(20).assign(y=50.0 + np.arange(20)))
    top = run.parts["all"].recipes.top
    for score in top.scores:
        assert sum(np.array(score.histogram)[np.array(top.edges[:-1]) > 0]) == 20


@pytest.mark.parametrize(
    ("code", "sign"), [("Carbomer", 1), ("guar gum", 1), ("Sodium chloride", -1)]
)
def test_traces_follow_the_truth_within_the_observed_range(viscosity, code, sign):
    trace, known = viscosity.trace(code), WIDE[code.capitalize()]
    assert sign * np.log(trace.prediction.iloc[-1] / trace.prediction[0]) > 0.3
    assert (trace.amount[0], trace.amount.iloc[-1]) == pytest.approx((known.min(), known.max()))
    assert trace.recipes.sum() == known.count()


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("keep-total", [100, 5]),
        ("zero-fill", [0, 0]),
        ("rest-fill", [100, 0]),
        ("dependence", [None, 5]),
    ],
)
def test_each_way_of_tracing_builds_its_own_recipes(how, expected):
    class Reader:
        features = ("w", "a", "b")

        def __init__(self, weights):
            self.predict = lambda inputs: inputs.select(self.features).dense() @ weights

    book = book_of([{"w": 95 - a, "a": a, "b": 5} for a in (1, 2, 3)])
    total, other = (book.trace(Reader(w), "a", how) for w in ([1, 1, 1], [0, 0, 1]))
    grid = np.array(total.amounts)
    sums = {"zero-fill": grid, "dependence": 98 + grid}.get(how, expected[0])
    np.testing.assert_allclose(total.values, sums)
    np.testing.assert_allclose(other.values, expected[1])


def test_without_a_filler_the_others_are_rescaled():
    book = book_of(
        [{"a": 20, "b": 20, "c": 60}, {"a": 50, "b": 50}, {"b": 10, "c": 90}, {"a": 30, "c": 70}]
    )
    assert book.filler is None
    np.testing.assert_allclose(book.with_amount(book.inputs, "a", 60.0).dense()[0], [60, 10, 30])


def test_an_unknown_code_cannot_be_traced(viscosity):
    with pytest.raises(InputError, match="closest are Carbomer"):
        viscosity.trace("Carbomr")


def test_importance_and_shap_are_per_ingredient(viscosity):
    importance = viscosity.parts["all"].importance
    assert importance["Carbomer"] > 10 * abs(importance["Fragrance"])
    shap = viscosity.explain(TABLE[:3], recipes=LINES)
    assert set(shap) == {"base", *SETTINGS, *WIDE}
    np.testing.assert_allclose(
        shap.sum(axis=1), viscosity.predict(TABLE[:3], recipes=LINES).prediction
    )


def test_unfamiliar_recipes_are_predicted_with_the_cause(viscosity):
    result = predicted(
        viscosity,
        usual=USUAL,
        respelled={code.upper(): amount for code, amount in USUAL.items()},
        unknown=USUAL | {"Aloe": 1},
        beyond=USUAL | {"Carbomer": 5},
        short=USUAL | {"Water": 80},
        remote={
            "Water": "q.s.",
            "Panthenol": 1,
            "Squalane": 5,
            "Dimethicone": 4,
            "Lecithin": 3,
            "Polysorbate": 3,
            "Guar gum": 1,
            "Cellulose": 1,
            "Sodium citrate": 0.7,
            "Sodium chloride": 1,
            "Xanthan gum": 1,
            "Fragrance": 0.4,
            "Preservative": 1,
            "Stearate": 5,
            "Glycerin": 9,
            "Shea butter": 2,
        },
    )
    assert np.isfinite(result.prediction).all()
    assert result.prediction.respelled == result.prediction.usual
    assert result.warnings.tolist() == [
        "",
        "",
        "unknown ingredient: Aloe",
        f"amount out of range: Carbomer 5 (known {WIDE.Carbomer.min():g} to {WIDE.Carbomer.max():g})",
        "amounts total 93.8, not 100, and were rescaled",
        "unlike any known recipe",
    ]


def test_the_nearest_known_recipes(maker, viscosity):
    table, lines = maker["lotions"](3, seed=5, prefix="N")
    new = lines.pivot(index="recipe", columns="code", values="amount").reindex(columns=WIDE.columns)
    roots = [np.sqrt(frame.fillna(0).to_numpy() / 100) for frame in (new, WIDE)]
    distances = np.linalg.norm(roots[0][:, None] - roots[1], axis=2) / np.sqrt(2)
    order = distances.argsort(axis=1)[:, :2].ravel()
    found = viscosity.nearest(table.set_index(table.recipe.rename(None)), recipes=lines, count=2)
    assert found.index.tolist() == ["N001", "N001", "N002", "N002", "N003", "N003"]
    assert found.nearest.tolist() == WIDE.index[order].tolist()
    assert found.measured.tolist() == TABLE.viscosity[order].tolist()
    np.testing.assert_allclose(found.distance, np.sort(distances)[:, :2].ravel(), atol=1e-4)
    assert viscosity.predict(table, recipes=lines).nearest.tolist() == found.nearest[::2].tolist()


def test_the_command_predicts_the_rows_of_the_table(cli, viscosity, tmp_path):
    TABLE[5:3:-1].to_csv(tmp_path / "two.csv", index=False)
    arguments = (
        tmp_path / "two.csv",
        "--recipes",
        FOLDER / "lines.csv",
        "--out",
        tmp_path / "out.csv",
    )
    status, _, told = cli("predict", viscosity.folder, *arguments)
    written = pd.read_csv(tmp_path / "out.csv")
    assert status == 0 and "no row in the table (238)" in told
    assert written.recipe.tolist() == written.nearest.tolist() == ["L006", "L005"]


def test_a_wide_table_predicts_like_lines(viscosity):
    wide = TABLE[:5].join(WIDE, on="recipe")
    expected = viscosity.predict(TABLE[:5], recipes=LINES).prediction
    np.testing.assert_allclose(viscosity.predict(wide).prediction, expected)


def test_new_lines_are_read_as_the_training_lines_were():
    """Their amounts are fractions, their columns need no names, and a code may be a column's name."""
    lines = LINES.set_axis(["id", "what", "share"], axis=1).replace("Squalane", "turbidity")
    table = TABLE[["recipe", "viscosity", "turbidity"]][:40]
    lines = lines.assign(share=lines.share / 100)
    run = fit(
        table, "viscosity", recipes=lines, recipe_columns="id,what,share", drop="turbidity", folds=2
    )
    own = LINES[LINES.recipe == "L001"].replace("Squalane", "turbidity")
    typed = own.assign(amount=(own.amount / 100).astype(str).mask(own.code == "Water", "q.s."))
    assert "turbidity" in own.code.tolist()
    assert run.predict(recipes=typed)[["nearest", "distance", "warnings"]].values.tolist() == [
        ["L001", 0, ""]
    ]


def test_noise_under_several_ids_cannot_be_learned(maker):
    table, lines = maker["lotions"](40, seed=0)
    table = table[["recipe"]].assign(y=np.random.default_rng(0).normal(size=40))
    table, lines = (
        pd.concat([frame.assign(recipe=frame.recipe + copy) for copy in "abc"])
        for frame in (table, lines)
    )
    table["year"] = np.repeat([2021, 2022, 2022], 40)
    part = fit(table, recipes=lines, batch="year", models="extra_trees", folds=3).parts["all"]
    assert part.metrics["r2"] < 0.1
    assert (part.recipes.batches.names, part.recipes.batches.recipes) == (
        ("2021", "2022"),
        (40, 80),
    )


def test_a_code_never_seen_is_placed_by_its_family(maker):
    families = pd.read_csv(FOLDER / "families.csv").assign(
        code=lambda frame: frame.code.str.upper()
    )
    new = pd.DataFrame({"code": ["Agar", "Potash"], "family": ["thickener", "salt"]})
    options = {"models": "mixture", "settings": {"mixture": {"members": 1}}, "transform": "log"}
    run = fit(
        TABLE.drop(columns="turbidity"),
        "viscosity",
        recipes=LINES,
        ingredients=pd.concat([families, new]),
        folds=1,
        **options,
    )
    result = predicted(run, usual=USUAL, thick=USUAL | {"Agar": 0.6}, thin=USUAL | {"Potash": 0.6})
    usual, thick, thin = result.prediction
    assert thin < 0.9 * usual and thick > 1.1 * usual
    assert result.warnings.thick == "unknown ingredient: Agar"
    with pytest.raises(InputError, match="lists none of the recipes' codes"):
        fit(TABLE, "viscosity", recipes=LINES, ingredients=new)


def test_test_lines_are_matched_to_the_training_spelling():
    table = TABLE[["recipe", "viscosity"]]
    train, test = table[:200], table[200:]
    new = LINES[LINES.recipe.isin(test.recipe)]
    plain, shouted = (
        fit(train, "viscosity", recipes=LINES, test=test, test_recipes=lines).parts["all"].metrics
        for lines in (new, new.assign(code=new.code.str.upper()))
    )
    assert shouted == plain


def test_the_tree_names_the_values_of_a_category():
    table = TABLE[["recipe", "mixer"]].assign(y=10.0 * (TABLE.mixer == "rotor") + TABLE.index % 2)
    run = fit(table, recipes=LINES, keep="mixer", folds=2)
    tree = run.parts["all"].recipes.top.tree
    is_rotor = tree[tree[0].left].value > 5
    assert set(tree[0].values) == ({"rotor"} if is_rotor else set(TABLE.mixer) - {"rotor"})
    assert "mixer ≠ " in run.report()
