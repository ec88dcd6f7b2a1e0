import pytest

from tabgauge.core.errors import InputError


def ticks(figure):
    return list(figure.layout.yaxis.ticktext)


def test_importance_plots_show_the_frames(simple):
    run = simple[1]
    figure, frame = run.plot.importance(top=3), run.importance()[:3]
    assert ticks(figure) == list(frame.column)
    assert figure.data[0].x == pytest.approx(list(frame.rise), rel=1e-3)
    groups = run.plot.importance(groups=True)
    assert ticks(groups)[0] == "heat +1"
    assert groups.data[0].x[0] == pytest.approx(run.importance(groups=True).rise[0], rel=1e-3)
    assert ticks(run.plot.shap())[:3] == ticks(run.plot.beeswarm())[:3] == ["heat", "speed", "line"]


def test_curves_and_surfaces_show_the_frames(simple):
    run = simple[1]
    lines, mean, _ = run.plot.dependence("speed").data
    assert mean.y == pytest.approx(list(run.dependence("speed").prediction), rel=1e-4)
    assert lines.y.count(None) == 80
    assert ticks(run.plot.dependence("line"))[0].startswith("north")
    cells = [value for row in run.plot.dependence("heat", "line").data[0].z for value in row]
    assert cells == pytest.approx(list(run.dependence("heat", "line").prediction), rel=1e-4)


def test_a_new_row_adds_up_to_its_prediction(simple):
    frame, run = simple
    row = frame.iloc[[5]].assign(heat=215.0)
    figure, effects = run.plot.waterfall(row), run.explain(row).iloc[0]
    steps = figure.data[1]
    assert ticks(figure)[1] == "heat = 215"
    assert steps.x[0] == pytest.approx(effects["heat"], rel=1e-3)
    assert steps.base[0] + sum(steps.x) == pytest.approx(
        run.predict(row).prediction.item(), rel=1e-4
    )
    changes = list(run.sensitivity(row).change)
    assert run.plot.sensitivity(row).data[0].x == pytest.approx(changes, rel=1e-3)


def test_with_no_row_a_typical_one_is_named(simple):
    plot = simple[1].plot
    row = plot.waterfall().layout.title.text.partition(":")[0]
    assert plot.sensitivity().layout.title.text == f"Sensitivity: {row}"


def test_predicted_against_actual_shows_the_held_out_predictions(simple):
    run = simple[1]
    cloud = run.plot.predicted().data[0]
    assert cloud.x == pytest.approx(list(run.predictions.prediction), rel=1e-4)
    assert cloud.y == pytest.approx(list(run.predictions.actual), rel=1e-4)


def test_a_trace_shows_its_frame(recipes):
    figure = recipes.plot.trace("소금")
    assert figure.data[1].y == pytest.approx(list(recipes.trace("소금").prediction), rel=1e-3)
    assert figure.layout.yaxis.type == "log"


def test_a_row_finds_its_own_part_and_names_stay_text(families):
    frame, run = families
    figure = run.plot.waterfall(frame.iloc[[1]])
    assert figure.layout.xaxis.title.text == "품질&lt;i&gt;&#37;{x}&lt;/i&gt;"
    assert ticks(figure)[-1] == f"예측값 {run.predict(frame.iloc[[1]]).prediction.item():.2f}"


def test_what_cannot_be_plotted_says_why(simple, families):
    with pytest.raises(InputError, match="one row at a time; got 2"):
        simple[1].plot.waterfall(simple[0][:2])
    with pytest.raises(InputError, match="part="):
        families[1].plot.importance()
    with pytest.raises(InputError, match="correlated"):
        families[1].plot.importance("나", groups=True)
