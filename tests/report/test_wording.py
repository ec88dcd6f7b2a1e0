import pytest

from tabgauge.report.drawing import compact, scaled
from tabgauge.report.wording import Voice, clip, number, percent, signed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (number(2.55249), "2.552"),
        (number(22410.3), "22,410"),
        (number(0.00186612), "0.001866"),
        (number(1e9 + 0.37, spread=0.3), "1,000,000,000.37"),
        (number(0.99999), "1.000"),
        (number(3e-9), "3e-09"),
        (number(float("inf")), "–"),
        (signed(-0.0001, 5), "0.00"),
        (signed(1234.5, 9000), "+1,234"),
        (percent(0.99999), "99.9%"),
        (percent(0.004), "0.4%"),
        (percent(1.0), "100%"),
        (Voice("en").value(1987.0), "1987"),
        (Voice("ko").value(None), "(결측)"),
    ],
)
def test_numbers(text, expected):
    assert text == expected


def test_a_long_name_keeps_both_ends_and_hangul_counts_double():
    assert clip("Stage1_Output_Measurement_14", 18) == "Stage1_Outp…ent_14"
    assert clip("가나다라마바사아자차", 12) == "가나다…자차"
    assert clip("가나다라마바", 12) == "가나다라마바"


def test_chart_values_lose_only_digits_that_no_screen_shows():
    assert compact([1 / 3, 2 / 3, None, float("nan")]) == [0.33333, 0.66667, None, None]
    assert compact([1e9 + 0.25, 1e9 + 1.5]) == [1e9 + 0.25, 1e9 + 1.5]


def test_an_axis_is_logarithmic_only_where_it_can_be():
    assert scaled("y", True, [30, 900])["tickvals"][:5] == [10, 20, 50, 100, 200]
    assert "type" not in scaled("y", True, [0, 900]) | scaled("y", False, [30, 900])
