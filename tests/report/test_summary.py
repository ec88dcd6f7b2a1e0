import re
from dataclasses import replace

from tabgauge.api.summary import summary_text


def test_the_summary_gives_the_scores_the_model_and_the_drivers(simple):
    run = simple[1]
    text, metrics = repr(run), run.parts["all"].metrics
    assert text.startswith("y: 120 rows, scored on ")
    assert f"Scores      RMSE {metrics['rmse']:.4f} (95% range " in text
    assert f"90% claimed, {metrics['coverage']:.1%} covered" in text
    assert "Depends on  heat, speed, line" in text
    lines = text.partition("\n\n")[0].splitlines()
    assert len(lines) == 7
    assert max(map(len, lines)) <= 80


def test_a_korean_run_is_summarised_in_korean(families, marked):
    text = repr(families[1])
    assert f"{marked.target} (kind: 나): 80행, 2개 폴드, 시간 순서 분할, day 기준" in text
    assert "  선택한 열   " in text
    assert re.findall(r"\b[A-Za-z][a-z]+ [a-z]{2,} [a-z]{2,}\b", text) == []


def test_names_cannot_drive_a_terminal_or_a_notebook(simple, families, marked):
    assert "\x1b" not in summary_text(replace(simple[1].result, target="\x1b[2Jy"))
    assert marked.family not in families[1]._repr_html_()
