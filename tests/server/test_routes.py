import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from samples import fit, plant

from tabgauge.server.bodies import MOST_BYTES, MOST_EXPLAINED_ROWS


def records(frame):
    return json.loads(frame.to_json(orient="records", date_format="iso", double_precision=15))


def answer(client, path, **body):
    response = client.post(path, json=body)
    assert response.status_code == 200, response.text
    return response.json()["rows"]


def refusal(client, path="predict", **body):
    response = client.post(path, json=body)
    assert response.status_code == 422
    return response.json()["detail"]


def start(client, part="all"):
    return client.get("page/start", params={"part": part, "number": 1}).json()


def test_predictions_are_those_of_python(graded, lots):
    served = answer(graded, "predict", rows=records(lots), coverage=0.8, quantiles=[0.25])
    expected = graded.run.predict(lots, 0.8, quantiles=[0.25])
    assert {"grade", "p_grade_2", "q0.25"} < set(expected)
    pd.testing.assert_frame_equal(pd.DataFrame(served), expected, check_dtype=False, rtol=1e-10)


def test_contributions_keep_the_users_names_and_sum_to_the_prediction(graded, lots):
    (row,) = answer(graded, "explain", rows=records(lots[:1]))
    expected = graded.run.explain(lots[:1]).iloc[0]
    assert row["base"] == pytest.approx(expected.pop("base"))
    assert row["contributions"] == pytest.approx(dict(expected.rename({"base (input)": "base"})))
    assert row["prediction"] == pytest.approx(graded.run.predict(lots[:1]).prediction[0])


def test_a_sliders_curve_reads_a_category_as_a_prediction_does(graded, lots):
    row, line = start(graded)["row"], lots.columns[3]
    bodies = [{"row": row | {line: text}, "names": ["base"]} for text in ("north", "NORTH", "new")]
    known, shouted, new = (graded.post("page/curves?part=all", json=b).json() for b in bodies)
    assert shouted == known != new


@pytest.mark.parametrize("level", [{"quantiles": [1e-20]}, {"coverage": 1e-20}])
def test_a_level_that_rounds_to_zero_is_refused(graded, level):
    assert "between 0 and 1" in refusal(graded, rows=[start(graded)["row"]], **level)


def test_the_schema_is_made_from_the_columns(graded, lots):
    schema = graded.get("openapi.json").json()
    row = schema["components"]["schemas"]["Row"]
    assert set(schema["paths"]) == {"/health", "/predict", "/explain"}
    assert row["required"] == list(lots.columns.drop(["lot", "y"]))
    assert {"type": "number"} in row["properties"]["온도[°C]"]["anyOf"]
    assert "north" in row["properties"][lots.columns[3]]["examples"]
    assert graded.get("health").json() == {"status": "ok"}


def test_what_is_unfamiliar_is_answered_with_a_warning(graded, lots):
    row = start(graded)["row"] | {lots.columns[3]: "west", "base": 1e6, "온도[°C]": None}
    (served,) = answer(graded, "predict", rows=[row], coverage=0.9999)
    assert served["lower"] is served["upper"] is None
    for cause in ("'west'", "training range: base", "온도[°C]", "calibration rows"):
        assert cause in served["warnings"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"base": "fast"}, "rows[0].base: Input should be a valid number"),
        ({"base": float("nan")}, "rows[0].base: Input should be a finite number"),
        ({"made": "06/03/2024"}, "rows[0].made: "),
        ({"night": ["yes"]}, "rows[0].night: "),
        ({"night": "\ud800"}, "rows[0].night: "),
    ],
)
def test_a_wrong_cell_is_named(graded, change, message):
    text = json.dumps({"rows": [start(graded)["row"] | change]})
    response = graded.post("predict", content=text, headers={"Content-Type": "application/json"})
    assert response.status_code == 422
    assert response.json()["detail"].startswith(message)


def test_a_wrong_request_is_named(graded):
    row = start(graded)["row"]
    assert refusal(graded, rows=[row, {}]).startswith("rows[1].온도[°C]: Field required")
    assert refusal(graded, rows=[]).startswith("rows: List should have at least 1")
    assert refusal(graded, rows=[row], coverage=90).startswith("coverage: ")
    assert refusal(graded, rows=[row], coverge=0.5).startswith("coverge: ")
    assert "at most 500" in refusal(graded, "explain", rows=[row] * (MOST_EXPLAINED_ROWS + 1))
    for kind, text in (("application/json", "{"), ("text/plain", json.dumps({"rows": [row]}))):
        response = graded.post("predict", content=text, headers={"Content-Type": kind})
        assert "application/json" in response.json()["detail"]


@pytest.mark.parametrize("is_announced", [True, False])
def test_a_body_over_the_limit_is_refused(graded, is_announced):
    body = b" " * (MOST_BYTES + 1)
    response = graded.post("predict", content=body if is_announced else iter([body]))
    assert response.status_code == 413
    assert graded.get("health").is_success


def test_clients_at_once_get_their_own_answers(graded, lots):
    rows = records(lots[:32])
    with ThreadPoolExecutor(8) as threads:
        served = list(threads.map(lambda row: answer(graded, "predict", rows=[row])[0], rows))
    expected = graded.run.predict(lots[:32]).prediction
    np.testing.assert_allclose([row["prediction"] for row in served], expected)


def test_each_row_needs_only_the_columns_of_its_family(families):
    first, second = start(families, "가")["row"], start(families, "B")["row"]
    served = answer(families, "predict", rows=[first, second, second | {"product": "new"}])
    alone = [families.run.predict(pd.DataFrame([row])).prediction[0] for row in (first, second)]
    assert [row["prediction"] for row in served] == pytest.approx([*alone, alone[1]])
    assert "모델이 없어" in served[2]["warnings"]
    lacking = {name: value for name, value in second.items() if name != "B_3"}
    assert refusal(families, rows=[second, lacking]).startswith("rows[1] lacks B_3, ")
    assert refusal(families, rows=[lacking | {"product": "b"}]).endswith("the model of B needs.")


def test_recipes_are_read_as_a_files_are(shampoos):
    recipe = {"water": 92, "gum": 5, "salt": 3}
    lines = pd.DataFrame({"recipe": "A", "code": list(recipe), "amount": recipe.values()})
    table = pd.DataFrame({"recipe": ["A"], "heat": [30.0]})
    expected = shampoos.run.predict(table, recipes=lines).prediction.iloc[0]
    others = [{"Water": 46, "gum": 2.5, "salt": 1.5}, recipe | {"water": 91, "heat": 1}]
    same, halved, odd = answer(
        shampoos, "predict", rows=[{"heat": 30}] * 3, recipes=[recipe, *others]
    )
    assert same["prediction"] == pytest.approx(expected) == halved["prediction"]
    assert "total 50" in halved["warnings"]
    assert "unknown ingredient: heat" in odd["warnings"]
    assert odd["prediction"] == pytest.approx(expected, abs=1)
    (explained,) = answer(shampoos, "explain", rows=[{"heat": 30}], recipes=[recipe])
    assert explained["prediction"] == pytest.approx(expected)


def test_a_code_that_is_also_a_dropped_column_is_known(serve):
    gum = np.linspace(1, 6, 30)
    table = pd.DataFrame({"id": [f"R{n}" for n in range(30)], "gum": gum[::-1] % 2, "y": gum**2})
    wide = table[["id"]].assign(gum=gum, water=100 - gum)
    with serve(fit(table, recipes=wide.melt("id"), drop="gum", folds=2)) as client:
        (served,) = answer(client, "predict", recipes=[{"gum": 4, "water": 96}])
    assert served["warnings"] == "" and served["prediction"] == pytest.approx(16, abs=3)


def test_a_wrong_recipe_is_named(shampoos):
    rows = [{"heat": 30}]
    assert refusal(shampoos, rows=rows).startswith("recipes: Field required")
    assert refusal(shampoos, rows=rows, recipes=[{"gum": -1}]).startswith("recipes[0].gum: ")
    assert "no amount above 0" in refusal(shampoos, rows=rows, recipes=[{"gum": 0}])
    assert "got 1 and 2" in refusal(shampoos, rows=rows, recipes=[{"gum": 100}] * 2)


def test_a_blend_with_no_filler_needs_no_rows_and_keeps_its_ratios(serve):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(100 * random.dirichlet([2] * 4, 60), columns=list("abcd"))
    frame["y"] = frame.a - frame.b + random.normal(size=60)
    with serve(fit(frame, mixture=list("abcd"), folds=2)) as client:
        (served,) = answer(client, "predict", recipes=records(frame[list("abcd")][:1]))
        assert served["prediction"] == pytest.approx(client.run.predict(frame[:1]).prediction[0])
        move = {"recipe": {"a": 60, "b": 30, "c": 10}, "code": "a", "amount": 20}
        moved = client.post("page/amount?part=all", json=move).json()
        assert moved == pytest.approx({"a": 20, "b": 60, "c": 20})
        assert "only ingredient" in refusal(
            client, "page/amount?part=all", **move | {"recipe": {"a": 1}}
        )


def test_a_curve_ends_at_the_predictions_for_its_sliders_ends(shampoos):
    begun, part = start(shampoos), shampoos.get("page/part?part=all").json()
    row, recipe = begun["row"], begun["recipe"]
    body = {"row": row, "recipe": recipe, "names": ["gum", "heat"]}
    gum, heat = shampoos.post("page/curves?part=all", json=body).json()
    most = next(each["ends"][1] for each in part["ingredients"] if each["name"] == "gum")
    thick = recipe | {"gum": most, "water": recipe["water"] + recipe["gum"] - most}
    rows = [row, {"heat": part["controls"][0]["low"]}]
    served = answer(shampoos, "predict", rows=rows, recipes=[thick, recipe])
    assert [gum[-1], heat[0]] == pytest.approx([each["prediction"] for each in served])


def test_a_goal_also_chooses_a_setting_that_is_empty(shampoos):
    found = shampoos.post("page/design", json={"goal": 50, "row": {"heat": None}}).json()
    best = found["proposals"][0]
    (served,) = answer(shampoos, "predict", rows=[best["row"]], recipes=[best["recipe"]])
    assert served["prediction"] == pytest.approx(best["prediction"]) == pytest.approx(50, abs=1)
    assert 20 <= best["row"]["heat"] <= 40


def test_a_run_without_recipes_says_so(graded):
    row = start(graded)["row"]
    assert "no recipes" in refusal(graded, "page/design", goal="max", row=row)
    move = {"recipe": {"a": 1}, "code": "a", "amount": 1}
    assert "not trained on recipes" in refusal(graded, "page/amount?part=all", **move)


def test_a_flag_is_read_as_in_a_file(serve, tmp_path):
    frame = plant().assign(washed=np.arange(120) % 2)
    frame["y"] += 3 * frame.night + 5 * frame.washed
    row = {"heat": 200, "speed": 2, "line": "north", "hum": 0}
    rows = [row | {"night": flag, "washed": flag} for flag in (False, True, 0, 1, 0.0, 1.0)]
    pd.DataFrame(rows, dtype=object).to_csv(tmp_path / "new.csv", index=False)
    with serve(fit(frame, folds=2)) as client:
        served = pd.DataFrame(answer(client, "predict", rows=rows))
    assert served.prediction.tolist() == pytest.approx([23.5, 31.5] * 3, abs=0.5)
    assert served.warnings.tolist() == [""] * 6
    pd.testing.assert_frame_equal(served, client.run.predict(tmp_path / "new.csv"))


def test_warnings_are_in_the_language_of_the_run_or_of_the_request(families):
    rows = [start(families, "B")["row"] | {"B_0": 99}]
    assert answer(families, "predict", rows=rows)[0]["warnings"] == "학습 범위를 크게 벗어남: B_0"
    (english,) = answer(families, "predict", rows=rows, lang="en")
    assert english["warnings"] == "far outside the training range: B_0"
