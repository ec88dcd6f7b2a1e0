"""Recipes as formulators keep them give the amounts of the clean files."""

import io

import numpy as np
import pandas as pd
import pytest
from samples import fit

from tabgauge import InputError
from tabgauge.study.options import Study
from tabgauge.study.prepare import prepare
from tabgauge.tables import Reading
from tabgauge.tables.recipes import read_ingredients, read_recipes

TABLE = "recipe,heat,y\nA,20,1\nB,30,2\nC,25,3\n"
LINES = "recipe,code,amount\nA,oil,10\nA,water,90\nB,oil,20\nB,salt,1\nB,water,79\nC,salt,2.5\nC,water,97.5\n"
CLEAN = [
    {"oil": 10, "water": 90},
    {"oil": 20, "salt": 1, "water": 79},
    {"salt": 2.5, "water": 97.5},
]


@pytest.fixture
def read(tmp_path):
    def run(table, lines, encoding="utf-8", **options):
        paths = []
        for name, text in (("table.csv", table), ("lines.csv", lines)):
            paths.append(text and tmp_path / name)
            if text:
                paths[-1].write_text(text, encoding)
        return read_recipes(*paths, reading=Reading(), **{"wanted": ["y"]} | options)

    return run


def amounts(recipes):
    names = recipes.amounts.names
    return [{n: v for n, v in zip(names, row, strict=True) if v} for row in recipes.amounts.dense()]


def findings(recipes):
    return {finding.code: finding.message for finding in recipes.table.findings}


def reordered(text, *order):
    return "".join(
        ",".join(line.split(",")[at] for at in order) + "\n" for line in text.splitlines()
    )


@pytest.mark.parametrize(
    "lines",
    [
        LINES,
        reordered(LINES, 2, 1, 0),
        reordered(LINES, 1, 0, 2),
        LINES.replace(",", ";").replace(".", ","),
        LINES.replace("B,oil,20", "B,oil,12\nB,oil,8"),
        LINES.replace("90", "q.s.").replace("79", "to 100").replace("97.5", "Q.S. to 100"),
        LINES.replace("90", "잔량").replace("79", "ad 100%"),
        LINES.replace("A,water", ",water").replace("B,salt", ",salt").replace("B,water", ",water"),
        LINES.replace("A,water,90", "A,water,90\nA,Total,100").replace("79", "79\nB,합계,100")
        + "C,Total,100\n",
        LINES.replace("90", "90\nA,합 계,100").replace("79", "79\nB,TOTAL (%),100"),
        LINES.replace("B,salt,1", "B,salt,1\nB,,21").replace("97.5", "q.s.\nC,,100"),
        LINES.replace(",10\n", ",10%\n").replace(",20\n", ",20 %\n"),
        LINES.replace("recipe,code,amount", "처방번호,원료코드,함량"),
        LINES.replace("A,oil,10", "A,oil,10\nA,salt,\nA,salt,0"),
        "recipe,code,amount\nA,oil,.1\nA,water,.9\nB,oil,.2\nB,salt,.01\nB,water,.79\nC,salt,.025\nC,water,q.s.\n",
        "recipe,code,amount\n" + "".join(reversed(LINES.splitlines(keepends=True)[1:])),
        "".join(
            f"{n or 'no'},{line},{'x' if n else 'phase'}\n"
            for n, line in enumerate(LINES.splitlines())
        ),
    ],
    ids=range(17),
)
def test_lines_as_they_are_typed(read, lines):
    recipes = read(TABLE, lines)
    assert amounts(recipes) == CLEAN
    assert recipes.table.frame.to_dict("list") == {
        "recipe": list("ABC"),
        "heat": [20, 30, 25],
        "y": [1, 2, 3],
    }


def test_roles_are_found_when_every_recipe_has_a_balance(maker, read):
    table, lines = maker["lotions"](6, seed=0)
    typed = lines.assign(amount=lines.amount.astype(str).mask(lines.code == "Water", "q.s."))
    clean, turned = (
        amounts(read(table.to_csv(index=False), own.to_csv(index=False), wanted=["viscosity"]))
        for own in (lines, typed.iloc[:, ::-1])
    )
    assert turned == clean


@pytest.mark.parametrize("slip", ["WATER", "Water.", "Ｗａｔｅｒ"])
def test_a_rare_spelling_is_the_usual_code(maker, read, slip):
    table, lines = (frame.to_csv(index=False) for frame in maker["lotions"](6, seed=0))
    clean, typed = (
        read(table, own, wanted=["viscosity"]) for own in (lines, lines.replace("Water", slip, 1))
    )
    assert amounts(typed) == amounts(clean)
    assert slip in findings(typed)["spellings-merged"]


def test_common_spellings_stay_different_codes(read):
    recipes = read(TABLE, LINES.replace("oil", "Co").replace("salt", "CO"))
    assert amounts(recipes)[1] == {"Co": 20, "CO": 1, "water": 79}
    assert "CO, Co" in findings(recipes)["recipe-similar-codes"]


def test_the_codes_of_an_ingredients_table_may_be_in_any_column():
    codes = ["007", "7", "8", "9"]
    listed = pd.DataFrame({"family": ["oil", "oil", "salt", "salt"], "code": codes})
    traits = read_ingredients(listed, Reading(), codes, ())
    assert traits == (("007", (1, 0)), ("7", (1, 0)), ("8", (0, 1)), ("9", (0, 1)))


def test_korean_files_from_excel(read):
    lines = LINES.replace("water", "정제수").replace("oil", "올리브 오일").replace("recipe", "처방")
    assert amounts(read(TABLE, lines, "cp949"))[0] == {"올리브 오일": 10, "정제수": 90}


def test_codes_and_ids_that_look_like_numbers_stay_text(read):
    lines = "id,code,amount\n1,007,10\n1,7,90\n2,007,30\n2,7,70\n"
    assert amounts(read("no,y\n2,5\n1,6\n", lines)) == [{"007": 30, "7": 70}, {"007": 10, "7": 90}]


def test_roles_can_be_named(read):
    lines = "recipe,lot,code,amount\nA,x,oil,10\nA,z,water,90\n"
    named = read("recipe,y\nA,1\n", lines, roles=["recipe", "code", "amount"])
    assert amounts(named) == CLEAN[:1]
    with pytest.raises(InputError, match="three different columns"):
        read(TABLE, LINES, roles=["recipe", "code"])


@pytest.mark.parametrize("merged", [False, True])
def test_one_sheet_holds_lines_and_property(tmp_path, merged):
    frame = pd.DataFrame(
        [
            (id_, code, amount, y)
            for id_, y, own in zip("ABC", (1, 2, 3), CLEAN, strict=True)
            for code, amount in own.items()
        ],
        columns=["recipe", "code", "amount", "y"],
    ).assign(phase=list("pqpqrpq"))
    if merged:
        frame.loc[frame.recipe.duplicated(), ["recipe", "y"]] = None
    frame.to_excel(book := tmp_path / "book.xlsx", index=False)
    recipes = read_recipes(book, book, reading=Reading(), wanted=["y"])
    assert amounts(recipes) == CLEAN
    assert recipes.table.frame.to_dict("list") == {"recipe": list("ABC"), "y": [1, 2, 3]}
    assert "phase" in findings(recipes)["recipe-line-columns"]


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, text in sheets.items():
            pd.read_csv(io.StringIO(text)).to_excel(writer, sheet_name=name, index=False)
    return path


@pytest.mark.parametrize("roles", [(), ["recipe,code,amount"]])
def test_the_sheet_of_lines_is_found(tmp_path, roles):
    purities = "code,maker,purity\noil,a,99.5\nsalt,b,100\nwater,c,100\n"
    book = workbook(tmp_path / "book.xlsx", 결과=TABLE, 원료=purities, 배합=LINES, 메모="note\nx\n")
    for lines in (book, f"{book}#배합"):
        recipes = read_recipes(book, lines, roles=roles, reading=Reading(), wanted=["y"])
        assert amounts(recipes) == CLEAN
    new = read_recipes(None, book, mixture=["oil"], reading=Reading(), predicting=True)
    assert amounts(new) == CLEAN


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"배합": LINES, "신규": LINES}, "lines in 2 sheets: '배합', '신규'.*#배합"),
        ({"배합": LINES.replace("water,", "water,4")}, "no sheet whose lines total.*#배합"),
    ],
)
def test_a_likely_sheet_of_lines_is_named(tmp_path, sheets, message):
    book = workbook(tmp_path / "book.xlsx", 결과=TABLE, **sheets)
    with pytest.raises(InputError, match=message):
        read_recipes(book, book, reading=Reading(), wanted=["y"])


@pytest.mark.parametrize("heading", ["원료코드", "x"])
@pytest.mark.parametrize("other", ["순번", "투입량"])
def test_numeric_codes_beside_other_numbers(read, heading, other):
    lines = pd.read_csv(io.StringIO(LINES))
    beside = lines.groupby("recipe").cumcount() + 1 if other == "순번" else lines.amount * 3.33
    lines.insert(1, other, beside)
    lines = lines.replace({"oil": "501", "salt": "307", "water": "900"})
    recipes = read(TABLE, lines.rename(columns={"code": heading}).to_csv(index=False))
    assert amounts(recipes)[1] == {"501": 20, "307": 1, "900": 79}
    assert f"ingredient '{heading}'" in findings(recipes)["recipe-columns-chosen"]


def test_a_heading_or_the_known_codes_choose_among_text_columns(read):
    lines = pd.read_csv(io.StringIO(LINES))
    lines.insert(1, "제조사", lines.code.map({"oil": "가", "salt": "나", "water": "다"}))
    assert amounts(read(TABLE, lines.to_csv(index=False))) == CLEAN
    lines = lines.rename(columns={"code": "x", "제조사": "code"}).to_csv(index=False)
    assert amounts(read(TABLE, lines, mixture=["oil", "salt", "water"], predicting=True)) == CLEAN


def test_a_date_that_two_recipes_share_is_not_their_id(read):
    lines = pd.read_csv(io.StringIO(LINES + "D,oil,5\nD,water,95\n"))
    lines.insert(0, "day", np.where(lines.recipe < "C", "2024-03-01", "2024-03-02"))
    sheet = lines.assign(y=lines.recipe.map(ord)).to_csv(index=False)
    assert amounts(read(sheet, sheet))[:3] == CLEAN


def test_a_running_number_is_not_taken_for_the_id(read):
    lines = LINES.replace("A,", "1,").replace("B,", "2,").replace("C,", "3,")
    with pytest.raises(InputError, match="each of 'No', 'trial' could hold"):
        read("No,trial,y\n1,3,7\n2,1,8\n3,2,9\n", lines)
    assert amounts(read("No,recipe,y\n1,3,7\n2,1,8\n3,2,9\n", lines))[0] == CLEAN[2]


def test_a_sheet_of_lines_is_not_joined_to_other_lines(read):
    with pytest.raises(InputError, match=r"lines of its own.*--test-recipes"):
        read("recipe,code,amount,y\nA,salt,1,5\nA,water,99,5\n", LINES)


def test_fractions_where_every_recipe_has_a_balance(read):
    lines = "recipe,code,amount\nA,oil,.1\nA,water,?\nB,oil,.2\nB,salt,.01\nB,water,?\n"
    lines += "C,salt,.025\nC,water,?\n"
    assert amounts(read(TABLE, lines.replace("?", "to 1"))) == CLEAN
    for balance in ("q.s.", "to 100", "to 100%"):
        with pytest.raises(InputError, match="out of 1 or of 100"):
            read(TABLE, lines.replace("?", balance))
    dilute = read(TABLE, lines.replace("?", "99.9", 1).replace("?", "to 100"))
    assert amounts(dilute)[2] == {"salt": 0.025, "water": 99.975}


def test_a_slip_among_fractions_costs_one_recipe(read):
    rows = "".join(f"{5 if y == 0 else y / 100},to 1,{y}\n" for y in range(20))
    recipes = read("oil,water,y\n" + rows, None, mixture=["oil", "water"])
    assert amounts(recipes) == [{"oil": y, "water": 100 - y} for y in range(1, 20)]


@pytest.mark.parametrize("trained", [1, 100])
def test_new_amounts_beside_a_balance_are_never_off_by_a_hundred(read, tmp_path, trained):
    new = {"mixture": ["oil", "water"], "predicting": True, "total": trained, "wanted": []}
    expected = [{"oil": 0.5, "water": 99.5}]
    assert amounts(read("oil,water\n0.5%,q.s.\n", None, **new)) == expected
    assert amounts(read(None, "id,code,amount\nA,oil,0.5%\nA,water,q.s.\n", **new)) == expected
    book = tmp_path / "new.xlsx"
    pd.DataFrame({"oil": [0.005], "water": "to 100"}).to_excel(book, index=False)
    with pytest.raises(InputError, match="out of 1 or of 100"):
        read_recipes(book, None, reading=Reading(), **new)
    pd.DataFrame({"oil": [0.005], "water": "to 1"}).to_excel(book, index=False)
    assert amounts(read_recipes(book, None, reading=Reading(), **new)) == expected


def test_a_balance_hides_no_lost_line(read):
    lines = LINES.replace("79", "q.s.").replace("B,salt", "B,")
    recipes = read(TABLE, lines)
    assert amounts(recipes) == [CLEAN[0], CLEAN[2]]
    assert findings(recipes)["recipe-without-code"].endswith(": B.")
    lines = lines.replace("A,oil,10", "A,oil,10\nA,salt,O.5")
    new = read(TABLE, lines, mixture=["oil", "salt", "water"], predicting=True)
    assert new.warnings.tolist() == [
        "an amount that is not a number was read as 0",
        "a line with an amount but no ingredient was skipped",
        "",
    ]


def test_new_rows_whose_columns_are_all_numeric_codes(read):
    options = {"mixture": ["00123", "456"], "predicting": True, "trained": Reading(), "wanted": []}
    assert amounts(read("00123,456\n10,90\n", None, **options)) == [{"00123": 10, "456": 90}]


def test_a_property_that_differs_within_a_recipe_is_refused(read):
    sheet = "recipe,code,amount,y\nA,oil,10,1\nA,water,90,2\nB,oil,20,3\nB,water,80,3\n"
    with pytest.raises(InputError, match=r"'y' must be the same on every line.*'A'"):
        read(sheet, sheet)


def test_faulty_recipes_are_left_out_and_listed(read):
    table = TABLE + "near,1,1\nfar,1,1\nminus,1,1\nbare,1,1\ntwice,1,1\n"
    lines = LINES + (
        "near,oil,49.6\nnear,water,49.6\nfar,oil,50\nfar,water,48\nminus,oil,-1\nminus,water,101\n"
        "stray,oil,100\ntwice,oil,q.s.\ntwice,water,q.s.\n"
    )
    recipes = read(table, lines)
    assert amounts(recipes) == [*CLEAN, {"oil": 50, "water": 50}]
    told = findings(recipes)
    assert told["recipe-total"].endswith(": far (98).")
    assert told["recipe-negative"].endswith(": minus.")
    assert told["recipe-without-lines"].endswith(": bare.")
    assert told["recipe-balance"].endswith(": twice.")
    assert told["recipe-rescaled"].endswith(": 1.")
    assert recipes.without_row == ("stray",)


@pytest.mark.parametrize(
    ("table", "lines", "message"),
    [
        (
            TABLE,
            "recipe,code,amount\nA,oil,10\nA,water,490\nB,oil,20\nB,water,480\n",
            "A totals 500",
        ),
        (TABLE, "recipe,code\nA,oil\nB,water\n", "needs columns for the recipe id"),
        ("recipe,y\nX,1\nY,2\n", LINES, "No column of table.csv holds the recipe ids"),
    ],
)
def test_unusable_files_name_the_cause(read, table, lines, message):
    with pytest.raises(InputError, match=message):
        read(table, lines)


def test_a_wide_table_gives_the_same_amounts(read):
    wide = "oil,salt,water,y\n10,,q.s.,1\n20,1,79,2\n-,2.5,to 100,3\n"
    recipes = read(wide, None, mixture=["oil,salt,water"])
    assert amounts(recipes) == CLEAN
    assert list(recipes.table.frame) == ["y"]


def test_an_ingredient_column_that_was_empty_in_training_is_still_read():
    oil = np.linspace(1, 30, 30)
    wide = pd.DataFrame({"oil": oil, "gum": np.nan, "water": "q.s.", "y": oil**2})
    run = fit(wide, mixture="oil,gum,water", folds=2)
    told = run.predict(wide[9:11].assign(gum=[0.5, np.nan])).warnings
    assert told.tolist() == ["unknown ingredient: gum", ""]


def test_a_code_may_have_the_name_of_a_column(read):
    assert amounts(read(TABLE, LINES.replace("oil", "heat")))[0] == {
        "heat (ingredient)": 10,
        "water": 90,
    }


def test_one_composition_stays_in_one_fold(maker):
    table, lines = maker["lotions"](30, seed=0)
    again = lines.assign(recipe="again " + lines.recipe, amount=lines.amount * 1.005)[::-1]
    hotter = table.assign(recipe="again " + table.recipe, temperature=table.temperature + 1)
    options = {"table": pd.concat([table, hotter]), "recipes": pd.concat([lines, again])}
    prepared = prepare(Study.of({"target": "viscosity", **options}))
    data = prepared.shares["all"].data
    assert np.array_equal(data.groups[:30], data.groups[30:])
    assert len(set(data.groups)) == 30
    assert data.inputs.values.nnz <= 2 * len(lines) + 3 * 60


def test_test_rows_may_share_the_lines(maker):
    table, lines = maker["lotions"](30, seed=0)
    options = {"table": table[:20], "test": table[20:29], "recipes": lines}
    told = [f.message for f in prepare(Study.of({"target": "viscosity", **options})).findings]
    assert told == ["Recipes left out because they have lines but no row in the table (1): L030."]
