import re
import tomllib
from dataclasses import replace
from html import unescape
from typing import get_args

import numpy as np
import pytest
from samples import fit, noise_table, plant

from tabgauge.analysis.residuals import Point
from tabgauge.core.errors import InputError
from tabgauge.core.findings import Finding
from tabgauge.report import page, render
from tabgauge.report.blocks import Figure, Listing, Subject
from tabgauge.report.sections import part_sections, repeat_section
from tabgauge.report.sections.data import ROLES
from tabgauge.report.sections.model_names import described
from tabgauge.report.sections.top_codes import top_blocks
from tabgauge.report.verdict import verdict
from tabgauge.report.wording import Voice
from tabgauge.study.roles import Role

EN = Voice("en")


def subject(result, name="all", say=EN):
    return Subject(result, name, say)


def text_of(html):
    body = re.sub(r"<(script|style|pre)\b.*?</\1>", "", html, flags=re.S)
    return unescape(re.sub(r"<[^>]*>", "\n", body))


def blocks(result, say=EN):
    sections = [s for name in result.parts for s in part_sections(subject(result, name, say))]
    return [block for section in sections for block in section.blocks]


def test_the_verdict_states_the_scores_and_the_true_drivers(simple):
    result = simple[1].result
    answers, metrics = verdict(subject(result)), result.parts["all"].metrics
    assert answers.quality.headline == f"It explains {metrics['r2']:.0%} of the variation in y."
    assert f"missed by {metrics['mae']:.3g} on average" in answers.quality.lines[0]
    assert [(d.name, d.effect) for d in answers.drivers[:3]] == [
        ("heat", "↗ rises"),
        ("speed", "↗ rises"),
        ("line", "highest for north"),
    ]


def test_noise_gets_no_praise_and_no_drivers():
    run = fit(noise_table(60, 4))
    answers = verdict(subject(run.result))
    assert (answers.quality.tone, answers.trust.tone, answers.drivers) == ("poor", "poor", [])
    assert "what follows may be noise" in text_of(run.report())


def test_a_korean_report_names_a_frame_in_korean():
    result = fit(plant()).result
    assert "<p>the table · " in render(result, "en")
    korean = render(result, "ko")
    assert korean.count("메모리의 표") == 2
    assert not re.search(r">\s*the table", korean)


def test_a_possible_leak_is_named_with_the_score_without_it():
    frame = plant()
    # Seed 0 would draw the noise that made `heat`, and the two would give the target exactly.
    frame["echo"] = frame.y + np.random.default_rng(1).normal(0, 0.1, len(frame))
    run = fit(frame)
    answers, without = verdict(subject(run.result)), run.parts["all"].without[0].score
    assert answers.trust.headline == "Only if echo is known in advance."
    assert f"R² {without.r2:.3f}" in answers.quality.lines[-1]
    assert answers.checks.first[0].is_warning


@pytest.mark.parametrize(
    ("code", "tones"),
    [
        ("identifier", ("good", "good")),
        ("test-overlap", ("good", "fair")),
        ("split-by-target", ("good", "fair")),
        ("few-rows-dominate", ("good", "fair")),
        ("low-coverage", ("good", "fair")),
        ("weak-grades", ("fair", "good")),
    ],
)
def test_a_finding_against_the_score_takes_the_tick_away(simple, code, tones):
    result = replace(simple[1].result, findings=(Finding(code=code, message="", korean=""),))
    answers = verdict(subject(result))
    assert (answers.quality.tone, answers.trust.tone) == tones


def test_under_a_log_the_range_is_in_the_headlines_terms(recipes):
    answers, part = verdict(subject(recipes.result)), recipes.parts["all"]
    miss, low, high = np.expm1([part.metrics["rmse_log"], *part.ranges["rmse_log"]])
    assert answers.quality.headline == f"Predictions are typically off by {miss:.0%}."
    assert answers.trust.lines[1].endswith(f"between {low:.0%} and {high:.0%}.")


def test_ingredients_are_described_by_their_traces(recipes):
    effects = {driver.name: driver.effect for driver in verdict(subject(recipes.result)).drivers}
    assert (effects["<b>gum</b>"], effects["소금"]) == ("↗ rises", "↘ falls")


def test_sections_appear_only_where_they_apply(simple, everything, marked):
    def keys(result, name):
        return [section.key for section in part_sections(subject(result, name))]

    always = ["candidates", "errors", "intervals", "explanations"]
    assert keys(simple[1].result, "all") == always
    assert keys(everything, marked.family) == [*always, "selection", "grades", "networks"]
    assert keys(everything, "나") == [*always, "recipes"]


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_every_chart_has_one_sentence_and_a_whole_table(everything, simple, lang):
    every = blocks(everything, Voice(lang)) + blocks(simple[1].result, Voice(lang))
    figures = [block for block in every if isinstance(block, Figure)]
    for figure in figures:
        assert re.findall(r"\.(?: |$)", figure.reading) == ["."], figure.reading
    tables = [view.table for figure in figures for view in figure.views]
    for table in tables + [block.table for block in every if isinstance(block, Listing)]:
        assert {len(row) for row in table.rows} == {len(table.head)}, table.head


def test_models_are_named_in_plain_words(simple):
    assert "linear model" in text_of(simple[1].report())
    assert described("gp (log)", EN) == "Gaussian process, on a log scale"
    assert described("HuberRegressor", EN) == ""


def test_networks_show_raw_beside_calibrated_intervals(everything):
    text = re.sub(r"\n+", "|", text_of(render(everything, "en")))
    assert "|tabnet|80%|96.6%|8.910|81.2%|5.500|" in text
    assert "|tabnet|quantiles|0.5000|2|0.03500|1.250|2 to 3|" in text


def test_top_n_errors_have_the_sign_of_all_other_errors(recipes):
    part = recipes.parts["all"]
    top = part.recipes.top
    too_high = (7,) + (0,) * (len(top.edges) - 2)
    top = replace(top, scores=tuple(replace(score, histogram=too_high) for score in top.scores))
    view = top_blocks(subject(recipes.result), top, log=True)[2].views[0]
    line = view.chart["data"][0]
    assert view.table.head[0] == "Actual − predicted, in logs"
    assert line["x"][line["y"].index(7)] < 0
    assert view.table.rows[0][1] == "7"


def test_weighted_grades_are_set_against_the_weighted_most_common_grade():
    frame = plant()
    is_high = frame.y >= 25
    run = fit(frame.assign(w=1 + 19.0 * is_high), weight="w", grades=[25], folds=2)
    held, weight = run.predictions, 1 + 19 * is_high
    right = np.average(held.grade == held.actual_grade, weights=weight)
    assert run.parts["all"].metrics["accuracy"] == pytest.approx(right)
    assert (
        run.parts["all"].metrics["coverage"] == held.actual.between(held.lower, held.upper).mean()
    )
    said = " ".join(verdict(subject(run.result)).quality.lines)
    assert f"most common one gets {np.average(is_high, weights=weight):.0%}" in said
    assert "weigh each row by w." in said


def test_the_study_that_is_shown_is_the_one_that_ran(families):
    result = families[1].result
    shown = repeat_section(result, EN).blocks[1].text
    assert "grades = [21.0, 24.0]" in shown
    assert tomllib.loads(shown) == tomllib.loads(result.study)


def test_the_cautions_are_there(everything):
    text = text_of(render(everything, "en"))
    assert "Importance is dependence, not cause" in text
    assert "and mislead, with tree models above all" in text
    assert "shifted along the order of the rows" in text
    assert "nothing guarantees that" in text


def test_a_korean_report_has_no_english_phrase(everything, simple):
    for result in (everything, simple[1].result):
        text = text_of(render(result, "ko"))
        assert re.findall(r"\b[A-Za-z][a-z]+ [a-z]{2,} [a-z]{2,}\b", text) == []


def test_an_unknown_language_is_refused(simple):
    with pytest.raises(InputError, match="en or ko"):
        simple[1].report("fr")


def test_every_role_has_a_name():
    assert ROLES.keys() == set(get_args(Role))


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e9), (0.001, 0.53), (1e9, 0)])
def test_rows_can_be_told_apart_at_any_scale(scale, shift):
    frame = plant(60)
    run = fit(frame.assign(y=frame.y * scale + shift, heat=frame.heat / 10 + 1e9), folds=2)
    titled = {block.title: block for block in blocks(run.result) if hasattr(block, "title")}
    worst = run.parts["all"].residuals.worst[0]
    shown = [
        float(text.replace(",", "")) for text in titled["The 10 worst rows"].table.rows[0][1:4]
    ]
    truth = [worst.actual, worst.prediction, worst.actual - worst.prediction]
    assert shown == pytest.approx(truth, rel=0, abs=0.02 * scale)
    curve = next(block for title, block in titled.items() if title.startswith("heat:")).views[0]
    assert len({row[0] for row in curve.table.rows}) == len(set(curve.chart["data"][1]["x"])) == 25


def test_too_few_rows_for_an_interval_still_make_a_report():
    run = fit(plant(14), coverage=0.99)
    assert "too few rows to test the 99% intervals" in text_of(run.report())


def swollen(result, parts):
    """As large as a result gets: full samples and lists, and very long names."""
    long = "가나다<&>" * 500
    first, second = result.parts.values()
    rng = np.random.default_rng(0)
    points = tuple(Point(n, long, *(1 + rng.random(4))) for n in range(2_000))
    shap, curve = first.explanations.shap, first.explanations.dependences[0]
    rows = tuple(replace(shap.rows[0], row=n, prediction=float(n)) for n in range(192))
    explanations = replace(
        first.explanations,
        shap=replace(shap, rows=rows, columns=(long,) * len(shap.columns)),
        dependences=(replace(curve, column=long, lines=(curve.lines * 80)[:80]),) * 10,
    )
    codebook = (replace(second.recipes.codebook[0], code=long),) * 5_000
    part = replace(
        first,
        residuals=replace(first.residuals, points=points),
        explanations=explanations,
        recipes=replace(second.recipes, codebook=codebook),
        row_names=dict(enumerate(points)),
    )
    return replace(
        result,
        study=long * 1_000,
        columns=(replace(result.columns[0], name=long),) * 50_000,
        findings=(Finding(code="long", message=long, korean=long),) * 2_000,
        parts={f"{n} {long}": part for n in range(parts)},
    )


@pytest.mark.parametrize("parts", [3, 50])
def test_the_largest_results_stay_under_15_mb(everything, parts):
    html = render(swollen(everything, parts))
    assert len(html.encode()) < 15e6
    assert html.count('class="part"') == parts


def test_parts_beyond_the_room_keep_their_verdict(everything, monkeypatch):
    monkeypatch.setattr(page, "BYTES_FOR_PARTS", 1_000)
    text = text_of(render(everything, "en"))
    assert text.count("would make the file too large") == 2
    assert text.count("It was measured on") == 2


def test_the_data_is_shown_as_it_was_read_but_for_dropped_values(tmp_path):
    frame = plant(40).assign(speed=np.linspace(0.5, 3.25, 40), operator=["Kim", "Lee"] * 20)
    file = tmp_path / "lots.csv"
    file.write_text("Lots of May\n" + frame.to_csv(sep=";", decimal=",", index=False))
    run = fit(file, drop=["operator"], folds=2)
    text = re.sub(r"\n+", "|", text_of(run.report()))
    assert "Separator|semicolon|Decimal mark|comma" in text
    assert "speed|input|number|0.5 to 3.25|0" in text
    assert "line|input|category|east, north, south|0" in text
    assert "operator|left out on request|category|0" in text
    # The title and the names come before the first row.
    assert f"|Row 3: actual {frame.y[0]:.2f}|" in text
