"""Proposals obey the rules, and are judged by the generator's formulas, not by the model."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from samples import EXAMPLES, fit, plant

import tabgauge
from tabgauge import InputError
from tabgauge.analysis.design import Goal, Rules
from tabgauge.tables import read_table

FOLDER = EXAMPLES / "recipes"


def wide(lines):
    return lines.pivot(index="recipe", columns="code", values="amount").fillna(0)


def truth(maker, proposals):
    """Each proposal's viscosity and turbidity."""
    amounts, table = wide(proposals.lines), proposals.table.set_index("recipe")
    rows = table[["temperature", "mixer"]].itertuples()
    return np.array([maker["properties"](amounts.loc[id_], *settings) for id_, *settings in rows]).T


@pytest.fixture(scope="module")
def free(viscosity):
    return tabgauge.design(viscosity, 9000)


def test_a_value_is_reached(maker, free):
    assert free.table.meets_goal.tolist() == [True] * 5
    assert free.table.prediction.to_numpy() == pytest.approx(9000, rel=0.02)
    assert np.median(np.abs(truth(maker, free)[0] / 9000 - 1)) < 0.2
    assert (free.table.lower < 9000).all() and (free.table.upper > 9000).all()


def test_proposals_total_exactly_100(free):
    totals = free.lines.groupby("recipe").amount.agg(lambda own: sum(map(Decimal, map(str, own))))
    assert totals.tolist() == [100] * 5


def test_proposals_are_new_and_distinct_but_near_the_data(free):
    known = wide(pd.read_csv(FOLDER / "lines.csv"))
    ours = wide(free.lines).reindex(columns=known.columns, fill_value=0).to_numpy()
    assert (
        (ours == 0) | (ours >= known[known > 0].min().values) & (ours <= known.max().values)
    ).all()
    assert np.abs(ours[:, None] - known.to_numpy()).sum(axis=2).min() > 1
    assert np.abs(ours[:, None] - ours).sum(axis=2)[np.triu_indices(5, 1)].min() > 2
    assert free.table.temperature.between(60, 80).all()
    assert free.table.warnings.tolist() == [""] * 5


def test_a_seed_repeats_the_search(viscosity, free):
    pd.testing.assert_frame_equal(tabgauge.design(viscosity, "9000").lines, free.lines)


def test_extremes_and_ranges(maker, viscosity):
    measured = pd.read_csv(FOLDER / "lotions.csv").viscosity
    low, high, ranged = (
        truth(maker, tabgauge.design(viscosity, goal, count=2))[0]
        for goal in ("min", "max", "2000..4000")
    )
    assert low.max() < measured.quantile(0.03) and high.min() > measured.quantile(0.97)
    assert ranged.min() > 2000 and ranged.max() < 4000


def test_a_goal_out_of_reach_is_said_to_be_missed(viscosity):
    proposals = tabgauge.design(viscosity, 1e8, count=2)
    assert not proposals.table.meets_goal.any()
    assert "2 of the 2 proposals miss the goal" in proposals.notes[0]
    assert "misses the goal" in repr(proposals)


def test_the_command_obeys_a_rules_file_and_predict_reads_it_back(cli, viscosity, tmp_path):
    out, beside = tmp_path / "새 처방.xlsx", tmp_path / "새 처방_predictions.xlsx"
    arguments = ("--goal", "6000", "--rules", FOLDER / "rules.toml", "--count", 3, "--out", out)
    status, shown, _ = cli("design", viscosity.folder, *arguments)
    assert status == 0 and "design-3: viscosity" in shown
    amounts, table = (read_table(file).frame for file in (out, beside))
    amounts = wide(amounts)
    assert "Carbomer" not in amounts and (amounts.Glycerin > 0).all()
    assert (amounts.Preservative == 0.7).all() and amounts["Shea butter"].between(2, 5).all()
    assert (amounts > 0).sum(axis=1).tolist() == table.ingredients.tolist()
    assert table.ingredients.max() <= 8 and table.meets_goal.all()
    assert table.temperature.between(65, 75).all() and set(table.mixer) == {"rotor"}
    prices = pd.read_csv(FOLDER / "prices.csv", index_col="code").price
    assert table.cost.to_numpy() == pytest.approx(amounts @ prices[amounts.columns] / 100)

    columns = ["prediction", "lower", "upper"]
    again = viscosity.predict(beside, recipes=out)
    np.testing.assert_allclose(again[columns], table[columns], rtol=1e-9)


def test_prices_lower_the_cost(viscosity, free):
    prices = pd.read_csv(FOLDER / "prices.csv", index_col="code").price
    cheap = tabgauge.design(viscosity, 9000, rules={"prices": prices.drop("Squalane")})
    usual = wide(free.lines) @ prices[wide(free.lines).columns] / 100
    assert cheap.table.meets_goal.all() and cheap.table.cost.median() < 0.75 * usual.median()
    assert cheap.notes == ["Not used, because it has no price: Squalane."]


def test_a_start_is_changed_little(maker, viscosity):
    start = {
        "water": 84.3,
        "Xanthan gum": 0.4,
        "Stearate": 2.5,
        "Sunflower oil": 8,
        "Glycerin": 4.5,
        "Aloe": 0.1 + 0.2,
    }
    settings = {"temperature": 70, "mixer": "paddle"}
    goal = 1.5 * maker["properties"](start, **settings)[0]
    proposals = tabgauge.design(
        viscosity, goal, count=3, rules={"start": start, "settings": settings}
    )
    amounts = wide(proposals.lines)
    moved = amounts.sub(pd.Series(start).rename({"water": "Water"})).fillna(amounts)
    assert proposals.table.change.to_numpy() == pytest.approx(moved.clip(lower=0).sum(axis=1))
    assert proposals.table.meets_goal.all() and proposals.table.change[0] < 0.5
    assert truth(maker, proposals)[0][0] == pytest.approx(goal, rel=0.25)
    assert (amounts.round(3) == amounts).all(axis=None)
    assert amounts.Aloe.iloc[0] == 0.3 and "'Aloe'" in proposals.notes[0]


def test_a_known_start_that_meets_the_goal_stays_as_it_is(viscosity):
    lines, table = (pd.read_csv(FOLDER / name) for name in ("lines.csv", "lotions.csv"))
    value = viscosity.predict(table[6:7], recipes=lines).prediction.item()
    proposals = tabgauge.design(viscosity, (value / 3, value * 3), count=1, rules={"start": "L007"})
    best = proposals.table.iloc[0]
    assert (best.change, best.nearest, best.distance) == (0, "L007", 0)
    assert (best.temperature, best.mixer) == (table.temperature[6], table.mixer[6])


def test_only_the_process_may_be_free(viscosity):
    fixed = {"Water": 85.0005, "Carbomer": 0.3, "Stearate": 2.6995, "Shea butter": 7, "Glycerin": 5}
    proposals = tabgauge.design(
        viscosity, "max", count=5, rules={"fixed": fixed, "settings": {"temperature": [60, 61]}}
    )
    assert (wide(proposals.lines) == pd.Series(fixed).sort_index()).all(axis=None)
    assert proposals.table.mixer[0] == "rotor" and proposals.table.temperature[0] == 60
    assert not proposals.table.duplicated(["temperature", "mixer"]).any()
    assert "of the 5 proposals were found to differ" in proposals.notes[0]


def test_two_runs_each_reach_their_goal(maker, viscosity, turbidity):
    proposals = tabgauge.design([viscosity, turbidity], [12000, "..70"], count=3)
    assert proposals.table[["viscosity meets_goal", "turbidity meets_goal"]].all(axis=None)
    thick, turbid = truth(maker, proposals)
    assert np.median(thick) == pytest.approx(12000, rel=0.25) and turbid.max() < 70


def test_runs_that_share_columns_in_different_roles():
    shares = pd.DataFrame(100 * np.random.default_rng(0).dirichlet([3] * 3, 60), columns=[*"abc"])
    frame = shares.assign(plant=["east", "west"] * 30)
    frame = frame.assign(y=frame.a + 20, z=frame.b + 20 + 30 * (frame.plant == "west"))
    options = {"mixture": "a,b,c", "folds": 2, "settings": {"ridge": {"warp": False}}}
    by_plant = fit(frame, by="plant", drop="z", **options)
    pooled = fit(frame.drop(columns="y").rename(columns={"z": "y"}), **options)
    rules = {"settings": {"plant": "east"}}
    proposals = tabgauge.design([by_plant, pooled], [45, 70], count=1, rules=rules)
    assert wide(proposals.lines).iloc[0].tolist() == pytest.approx([25, 50, 25], abs=2)

    reading_y = tabgauge.fit(frame, "z", models="ridge", effort="quick", jobs=1, **options)
    with pytest.raises(InputError, match=r"takes 'y' as an input.*--drop y"):
        tabgauge.design([by_plant, reading_y], [45, 70], rules=rules)


def test_a_workbook_of_prices_is_not_overwritten(viscosity, tmp_path):
    pd.read_csv(FOLDER / "prices.csv").to_excel(book := tmp_path / "book.xlsx", sheet_name="단가")
    (rules := tmp_path / "rules.toml").write_text('prices = "book.xlsx#단가"', "utf-8")
    with pytest.raises(InputError, match="would overwrite"):
        tabgauge.design(viscosity, 9000, rules=rules, out=book)


def test_codes_stay_text(tmp_path):
    codes = ["=cmd()", "<script>", "\x1b[31m점도"]
    shares = pd.DataFrame(100 * np.random.default_rng(0).dirichlet([3] * 3, 40), columns=codes)
    run = fit(shares.assign(y=shares @ [1.0, 0.5, 0] + 20), mixture=codes, folds=2)
    proposals = tabgauge.design(run, 70, count=1, out=tmp_path / "new.csv")
    assert set(proposals.lines.code) == set(codes)
    assert "\x1b" not in repr(proposals)
    assert ",=cmd()" not in (tmp_path / "new.csv").read_text("utf-8")
    again = run.predict(recipes=tmp_path / "new.csv")
    assert again.prediction.item() == pytest.approx(proposals.table.prediction.item())


def test_a_blend_without_filler_in_families():
    random = np.random.default_rng(0)
    shares = pd.DataFrame(100 * random.dirichlet([3] * 4, 80), columns=list("abcd"))
    frame = shares.assign(plant=["east", "west"] * 40, cost=random.uniform(1, 2, 80))
    frame["y"] = shares @ [1.0, 0.5, 0.2, 0] + 20 * (frame.plant == "west") + 10 * frame.cost
    run = fit(frame, mixture="a,b,c,d", by="plant", folds=2, settings={"ridge": {"warp": False}})
    with pytest.raises(InputError, match="must choose one of east, west"):
        tabgauge.design(run, 80)
    rules = {"settings": {"plant": "west"}, "decimals": 1, "prices": dict.fromkeys("abcd", 2)}
    proposals = tabgauge.design(run, 80, count=3, rules=rules)
    amounts, table = wide(proposals.lines), proposals.table
    assert (amounts.round(1) == amounts).all(axis=None) and table["cost (design)"].tolist() == [
        2
    ] * 3
    true = amounts.to_numpy() @ [1.0, 0.5, 0.2, 0] + 20 + 10 * table.cost
    assert true.to_numpy() == pytest.approx(80, abs=1)
    again = run.predict(table, recipes=proposals.lines)
    assert again.prediction.to_numpy() == pytest.approx(table.prediction)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"required": "carbomer", "banned": ["Carb*"]}, "'Carbomer' is required, and also banned"),
        (
            {"fixed": {"Glycerin": 9}, "bounds": {"Glycerin": [1, 5]}},
            "fixed at 9, outside its bounds",
        ),
        (
            {"required": ["Glycerin", "Lecithin"], "max_ingredients": 2},
            "is 2, but 3 are needed: Water",
        ),
        (
            {"fixed": {"Glycerin": 50}},
            r"total 1\d\d.* \(Water .*Glycerin 50\), over 100.*\[bounds\]",
        ),
        ({"banned": ["Water"]}, "without the filler 'Water', the largest amounts total"),
        ({"allowed": ["Carbomer"]}, r"\(Water .*, Carbomer .*\), under 100"),
        ({"fixed": {"Glycerin": 0.25}, "decimals": 1}, "needs more than 1 decimals"),
        ({"min_distance": 0.9}, "no recipe was found at min_distance 0.9"),
        ({"banned": ["Carbomere"]}, "names 'Carbomere'.* closest are 'Carbomer'"),
        ({"baned": []}, "Did you mean 'banned'"),
        (
            {"bounds": {"Glycerin": [5, 1]}},
            "bounds for 'Glycerin': the lower bound must come first",
        ),
        ({"bounds": {"Glycerin": 5}}, r"takes \[lowest, highest\]"),
        ({"start": {"Water": 80}}, "must total 100, but total 80"),
        ({"start": "L999"}, "no known recipe has that id"),
        ({"settings": {"speed": 1}}, "no process setting 'speed'. It reads 'mixer', 'temperature'"),
        ({"settings": {"mixer": "whisk"}}, "'mixer' takes one or more of"),
        ({"settings": {"temperature": "hot"}}, "'temperature' takes a number"),
        ({"prices": {"Glycerin": 1}}, "The prices lack 'Water'"),
        ({"prices": str(FOLDER / "prices.csv")}, "The rule prices: Input should be a valid dict"),
    ],
)
def test_rules_that_cannot_be_met_name_the_conflict(viscosity, rules, message):
    with pytest.raises(InputError, match=message):
        tabgauge.design(viscosity, 9000, rules=rules)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[fixed]\nShea butter = 2", "Put double quotes"),
        ('[fixed]\nGlycerin = 2\nbanned = ["Carbomer"]', "Move it above the first heading"),
        ("[fixed]\nPEG1.5 = 2", 'needs quotes: "PEG1.5"'),
        ('prices = "absent.csv"', "There is no file"),
    ],
)
def test_slips_in_a_rules_file(cli, viscosity, tmp_path, text, message):
    (tmp_path / "rules.toml").write_text(text)
    arguments = ("--goal", 9000, "--rules", tmp_path / "rules.toml", "--out", tmp_path / "new.csv")
    status, _, error = cli("design", viscosity.folder, *arguments)
    assert status == 2 and message in error and not (tmp_path / "new.csv").exists()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("price,code\n2.5,oil\n3,salt\n", {"oil": 2.5, "salt": 3}),
        ("code;name;price\n1;oil;2,5\n2;salt;3\n", {"1": 2.5, "2": 3}),
        ("code,price\n,2.5\n,3\n", None),
    ],
)
def test_price_lists(tmp_path, text, expected):
    (tmp_path / "prices.csv").write_text(text)
    (rules := tmp_path / "rules.toml").write_text('prices = "prices.csv"')
    if expected:
        assert Rules.of(rules).prices == expected
    else:
        with pytest.raises(InputError, match="values only in 'price'"):
            Rules.of(rules)


def test_requests_that_make_no_sense(cli, viscosity):
    kept = viscosity.folder / "predictions.csv"
    assert "overwrite" in cli("design", viscosity.folder, "--goal", 1, "--out", kept)[2]
    assert "one goal per run" in cli("design", viscosity.folder, "--goal", 1, "--goal", 2)[2]
    assert "always above 0" in cli("design", viscosity.folder, "--goal", -5)[2]
    with pytest.raises(InputError, match="has no recipes"):
        tabgauge.design(fit(plant(30), folds=2), 20)


def test_goals():
    assert Goal.of("-3..-1.5") == Goal.of((-3, -1.5)) == Goal.of("-3 ~ -1.5") == Goal(-3, -1.5)
    assert Goal.of("..5") == Goal.of((None, 5)) == Goal(high=5)
    assert Goal.of(" MAX") == Goal(direction=1)
    for wrong in ("9,000", "..", "1..2..3", "5..1", "nan", "thick", None, "1...5"):
        with pytest.raises(InputError):
            Goal.of(wrong)


@pytest.fixture(scope="module")
def korean():
    """With grades, a family and a True or False setting."""
    table = pd.read_csv(FOLDER / "lotions.csv").drop(columns="turbidity")
    table["cooled"] = np.arange(len(table)) % 2 == 0
    options = {"by": "mixer", "grades": [3000, 12000], "cuts": "fixed", "folds": 2, "lang": "ko"}
    return fit(table, "viscosity", recipes=FOLDER / "lines.csv", **options)


def test_proposals_have_grades_and_settings_are_spelled_as_in_a_file(korean):
    rules = {"settings": {"mixer": "ROTOR", "cooled": 1}}
    proposals = tabgauge.design(korean, 7000, count=1, rules=rules, lang="en")
    (row,) = proposals.table.itertuples()
    assert (row.mixer, row.cooled, row.grade) == ("rotor", "True", 1)
    again = korean.predict(proposals.table, recipes=proposals.lines).filter(like="grade")
    assert proposals.table[again.columns].to_numpy() == pytest.approx(again.to_numpy())
    assert ", grade 1)" in repr(proposals)


def test_a_korean_run_proposes_in_korean(korean, tmp_path):
    rules = {"settings": {"mixer": "rotor"}}
    proposals = tabgauge.design(korean, 1e8, count=1, rules=rules, out=tmp_path / "new.csv")
    text = repr(proposals)
    assert ", 2등급, 목표에 맞지 않음)" in text and "가장 가까운 기존 처방: L" in text
    assert "참고: 1개 중 1개는 'viscosity' 목표(1e+08)에 맞지 않습니다." in text
    assert text.endswith(f"공정 조건과 예측값: {tmp_path / 'new_predictions.csv'}")
    assert {"recipe", "prediction", "meets_goal", "warnings"} < set(proposals.table)


def test_a_korean_run_warns_of_recipes_in_korean(korean):
    table = pd.DataFrame({"recipe": ["a"], "mixer": "rotor", "temperature": 70, "cooled": True})
    lines = pd.DataFrame({"recipe": "a", "code": ["Carbomer", "Agar"], "amount": [20, 60]})
    told = korean.predict(table, recipes=lines).warnings[0].split("; ")
    assert {text.partition(":")[0] for text in told} == {
        "함량의 합이 80이어서 100에 맞춰 환산함",
        "학습 범위를 벗어난 함량",
        "모르는 원료",
        "모든 처방에 들어 있는 원료가 빠짐",
    }
