"""The what-if page, used in real Chromium."""

import re
from contextlib import contextmanager

import pandas as pd
import pytest
from browser import chromium, open_page

from tabgauge.server import Access


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@contextmanager
def using(browser, client, width=1280, refusals=0):
    address = str(client.base_url)
    with open_page(browser, address, width) as (page, log):
        page.set_default_timeout(300_000)
        settle(page)
        yield page
        assert len(log.errors) == refusals, log.errors
        assert all(request.startswith(address) for request in log.requests)


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")


def number(page, selector):
    return float(page.inner_text(selector).replace("−", "-").replace(",", ""))


def box(page, name):
    return page.get_by_role("spinbutton", name=name, exact=True)


def enter(page, name, value):
    box(page, name).fill(str(value))
    box(page, name).press("Enter")
    settle(page)


def recipe(page):
    boxes = page.locator("#amounts input[type=number]").all()
    return {each.get_attribute("aria-label"): float(each.input_value()) for each in boxes}


def test_moving_inputs_moves_prediction_interval_grade_and_contributions(browser, graded, lots):
    with using(browser, graded) as page:
        page.fill("#find-start", "lot-007")
        settle(page)
        row = lots[7:8].copy()
        assert number(page, "#prediction") == pytest.approx(
            first := graded.run.predict(row).prediction.item(), abs=0.001
        )

        enter(page, "온도[°C]", 222)
        page.get_by_role("slider", name="base").press("End")
        page.get_by_label(lots.columns[3]).select_option("<b>east</b>")
        page.get_by_label("made").fill("2024-02-01")
        enter(page, "constructor", "")
        row[["온도[°C]", "base", "constructor"]] = [
            222.0,
            float(box(page, "base").input_value()),
            None,
        ]
        row[[lots.columns[3], "made"]] = ["<b>east</b>", pd.Timestamp("2024-02-01")]
        expected = graded.run.predict(row).iloc[0]
        shown = [
            number(page, "#prediction"),
            *map(float, page.inner_text("#interval").split(" to ")),
        ]
        assert shown == pytest.approx(
            expected[["prediction", "lower", "upper"]].tolist(), abs=0.001
        )
        assert number(page, "#grade") == expected.grade == 2
        assert number(page, "tr.effect:has-text('온도') .value") == pytest.approx(
            graded.run.explain(row)["온도[°C]"].item(), abs=0.001
        )
        assert page.locator("#controls polyline[points]").count() == 3
        assert lots.columns[3] in page.inner_text("#contributions")
        assert page.locator("img, select b").count() == 0

        page.click("#reset")
        settle(page)
        assert number(page, "#prediction") == pytest.approx(first, abs=0.001)
        assert page.locator(".changed").count() == 0


def test_warnings_and_words_in_both_languages_on_a_narrow_screen(browser, graded):
    with using(browser, graded, width=360) as page:
        enter(page, "base", 99)
        assert "far outside the training range: base" in page.inner_text("#warnings")
        page.click("#language")
        settle(page)
        assert "학습 범위를 크게 벗어남: base" in page.inner_text("#warnings")
        assert box(page, "base").input_value() == "99"
        words = page.locator("[data-word]").all_text_contents()
        assert len(words) > 15
        assert all(re.search("[가-힣]", word) for word in words)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_each_family_has_its_own_inputs(browser, families):
    with using(browser, families) as page:
        assert page.get_attribute("html", "lang") == "ko"
        for family, level in (("가", 10), ("B", 50)):
            page.select_option("#part", family)
            settle(page)
            assert number(page, "#prediction") == pytest.approx(level, abs=2)
            names = page.locator("#controls .name span").all_inner_texts()
            assert len(names) == 12
            assert set(names[:3]) == {f"{family}_{at}" for at in range(3)}
        page.click("#more")
        settle(page)
        assert page.locator("#controls .field").count() == 20
        page.fill("#find-input", "b_19")
        settle(page)
        assert page.locator("#controls .name span").all_inner_texts() == ["B_19"]


def test_a_recipes_total_holds(browser, shampoos):
    with using(browser, shampoos) as page:
        page.fill("#find-start", "R2")
        settle(page)
        before, predicted = recipe(page), number(page, "#prediction")
        enter(page, "gum", 100)
        assert recipe(page) == {"water": 0, "gum": 100, "salt": 0}
        assert "out of range" in page.inner_text("#warnings")
        enter(page, "gum", before["gum"] + 1)
        moved = before | {"gum": before["gum"] + 1, "water": before["water"] - 1}
        assert recipe(page) == pytest.approx(moved, abs=0.011)
        assert number(page, "#prediction") > predicted + 2

        page.fill("#code", "Scent")
        page.press("#code", "Enter")
        page.get_by_label("Remove salt").click()
        settle(page)
        assert set(recipe(page)) == {"water", "gum", "scent"}
        assert sum(recipe(page).values()) == pytest.approx(100, abs=0.02)
        assert number(page, "#total") == 100
        page.fill("#code", "gold")
        page.press("#code", "Enter")
        settle(page)
        assert "gold" in page.inner_text("#error")


def test_a_goal_gives_recipes_that_reach_it_at_the_settings_on_screen(browser, shampoos):
    with using(browser, shampoos) as page:
        enter(page, "heat", 33.3)
        page.select_option("#aim", "range")
        page.fill("#goal-low", "53")
        page.fill("#goal-high", "55")
        assert not 53 <= number(page, "#prediction") <= 55
        page.click("#search")
        settle(page)
        best = page.locator("#proposals article").first
        assert "meets the goal" in best.inner_text()
        before, changes = recipe(page), best.locator("li.changed").all_inner_texts()
        best.get_by_role("button").click()
        settle(page)
        after = recipe(page)
        amounts = {code: (before.get(code, 0), after.get(code, 0)) for code in before | after}
        assert set(changes) == {f"{c} {a:g} → {b:g}" for c, (a, b) in amounts.items() if a != b}
        assert best.locator("b").inner_text() == page.inner_text("#prediction")
        assert 53 <= number(page, "#prediction") <= 55
        assert (number(page, "#total"), box(page, "heat").input_value()) == (100, "33.3")


def test_a_value_outside_the_known_range_is_marked(browser, graded, lots):
    with using(browser, graded) as page:
        assert page.locator(".outside").count() == 0
        enter(page, "base", lots.base.max() + 0.01)
        assert page.inner_text(".outside .name").startswith("base\nknown ")


def test_the_page_asks_for_the_token(browser, graded, serve):
    token = "a-token-for-tests-only"
    with (
        serve(graded.run, Access(token=token)) as client,
        using(browser, client, refusals=2) as page,
    ):
        for given, opens in (("a-wrong-one", False), (token, True)):
            page.fill("#token", given)
            page.press("#token", "Enter")
            settle(page)
            assert page.is_visible("#prediction") == opens != page.is_visible("#error")
