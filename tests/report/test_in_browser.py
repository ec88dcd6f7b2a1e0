import re

import pytest
from browser import chromium, open_page

from tabgauge.report import render

DRAWN = "chart => chart.querySelector('.point, .js-line, .hm image') !== null"
UNDRAWN = f"""() => [...document.querySelectorAll('.chart')]
    .filter(chart => !({DRAWN})(chart)).map(chart => chart.ariaLabel)"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as own:
        yield own


@pytest.fixture(scope="module")
def opened(browser, everything, tmp_path_factory):
    """The Korean report with every section, on a narrow screen."""
    file = tmp_path_factory.mktemp("보고서") / "report.html"
    file.write_text(render(everything), "utf-8")
    with open_page(browser, file.as_uri(), width=380) as (page, log):
        yield page, log


@pytest.fixture(scope="module")
def printed(opened):
    """Printing is what draws every chart of every part."""
    page, _ = opened
    return page.pdf(format="A4")


@pytest.fixture(scope="module")
def plain(browser, simple, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    simple[1].save(folder)
    with open_page(browser, (folder / "report.html").as_uri(), height=800) as (page, log):
        yield page, log


def show(page, figure):
    """Scroll to a figure as a reader does, and wait for its chart."""
    chart = figure.locator(".chart")
    chart.scroll_into_view_if_needed()
    fitted = f"c => ({DRAWN})(c) && c.querySelector('svg').clientWidth === c.clientWidth"
    page.wait_for_function(fitted, arg=chart.element_handle())
    return chart


def test_every_chart_is_drawn_with_no_error_and_no_request(opened, printed):
    page, log = opened
    assert page.locator(".chart").count() > 35
    assert page.evaluate(UNDRAWN) == []
    assert log.errors == []
    assert [url for url in log.requests if not url.startswith(("data:", "blob:"))] == [page.url]
    assert len(re.findall(rb"/Type /Page\b", printed)) > 10


def test_markup_stays_text_and_korean_is_shown(opened, printed, marked):
    page, _ = opened
    assert page.title() == f"{marked.target} 예측 보고서"
    assert (
        page.locator("main :is(img, u, s, hr), h1 i, .chart a, .chart [style*=italic]").count() == 0
    )
    labels = page.locator(".chart text").all_text_contents()
    for name in (marked.heat, marked.speed, marked.line, marked.target, "<b>gum</b>", "소금"):
        assert name in labels
    assert any(label.startswith(marked.north) for label in labels)
    assert marked.speed in page.locator("td").all_text_contents()


def test_markup_stays_text_in_hover_labels(opened, marked):
    page, _ = opened
    chart = show(page, page.locator("#errors figure").first)
    chart.locator(".point").first.hover(force=True)
    assert marked.lot in chart.locator(".hovertext").text_content()

    chart = show(page, page.locator("#explanations figure").first)
    labels = chart.locator(".ytick").all_text_contents()
    chart.locator(".point").nth(labels.index(marked.speed)).hover(force=True)
    assert marked.speed in chart.locator(".hovertext").text_content()


def test_each_part_can_be_picked_and_fits_a_narrow_screen(opened):
    page, _ = opened
    for shown, other in (("part-2", "part-1"), ("part-1", "part-2")):
        page.select_option("#parts", shown)
        assert page.locator(f"#{shown}").is_visible()
        assert not page.locator(f"#{other}").is_visible()
        chart = show(page, page.locator(f"#{shown} figure").first)
        assert 300 < chart.bounding_box()["width"] < 380
        assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_a_narrow_waterfall_shows_its_amounts_whole(opened):
    page, _ = opened
    figure = page.locator("#part-1 figure", has_text="한 행의 예측값이 만들어지는 과정")
    chart = show(page, figure)
    amounts = chart.locator(".y2tick text")
    effects = figure.locator(".view:not([hidden]) td:last-child").all_text_contents()[1:-1]
    assert [text for text in amounts.all_text_contents() if text] == effects
    edge = max(amounts.evaluate_all("all => all.map(text => text.getBoundingClientRect().right)"))
    assert edge <= chart.evaluate("chart => chart.getBoundingClientRect().right")


def test_the_first_screen_holds_the_four_answers(plain):
    page, _ = plain
    assert page.locator(".answer h2").all_inner_texts() == [
        "How good is the model?",
        "Can I trust that figure?",
        "What drives y?",
        "What should I check?",
    ]
    box = page.locator(".verdict").bounding_box()
    assert box["height"] + page.evaluate("document.querySelector('.verdict').offsetTop") <= 800


def test_the_waterfall_follows_the_picked_row(plain, simple):
    (page, log), (frame, run) = plain, simple
    figure = page.locator("figure", has_text="How one prediction adds up")
    chart = show(page, figure)
    for row in (0, 57):
        # A frame has no row of names, so its first row is row 1.
        figure.locator("select").select_option(label=f"Row {row + 1}: actual {frame.y[row]:.2f}")
        expected = f"{run.predict(frame.iloc[[row]]).prediction.item():.2f}"
        assert chart.locator(".ytick").last.text_content() == f"Prediction {expected}"
        assert figure.locator(".view:not([hidden]) td").last.text_content() == expected
    assert log.errors == []


def test_the_policy_stops_a_script_that_is_not_ours(browser, simple, tmp_path):
    html = simple[1].report().replace("</h1>", "</h1><script>window.ran = true</script>", 1)
    (tmp_path / "report.html").write_text(html, "utf-8")
    with open_page(browser, (tmp_path / "report.html").as_uri()) as (page, log):
        assert page.evaluate("[typeof window.ran, typeof Plotly]") == ["undefined", "object"]
        assert "Content Security Policy" in log.errors[0]
