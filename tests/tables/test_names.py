import unicodedata

import pytest

from tabgauge.core.errors import InputError
from tabgauge.tables import expand_columns, resolve_column

COLUMNS = ["quality", "점도[cP]", "a,b", "a", "b", "X_1", "X_2", "x*y", "Temp", "TEMP"]


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("Quality ", "quality"),
        ("TEMP", "TEMP"),
        (unicodedata.normalize("NFD", "점도 [cp]"), "점도[cP]"),
    ],
)
def test_the_one_match_is_used(name, column):
    assert resolve_column(name, COLUMNS, "--target") == column


def test_a_misspelt_name_gets_suggestions():
    with pytest.raises(InputError, match=r"--target names 'qualty'.*closest names are 'quality'"):
        resolve_column("qualty", COLUMNS, "--target")
    with pytest.raises(InputError, match="fits 'Temp', 'TEMP'"):
        resolve_column("temp", COLUMNS, "--target")


@pytest.mark.parametrize(
    ("patterns", "columns"),
    [
        (["a,b"], ["a,b"]),
        (["b, a"], ["b", "a"]),
        (["quality,a,b"], ["quality", "a,b"]),
        (["x*y", "점도[cP]"], ["x*y", "점도[cP]"]),
        (["X_*,quality", "X_1"], ["X_1", "X_2", "quality"]),
        (["*[cP]"], ["점도[cP]"]),
    ],
)
def test_lists_and_wildcards(patterns, columns):
    assert expand_columns(patterns, COLUMNS, "--drop") == columns


def test_a_wildcard_must_match():
    with pytest.raises(InputError, match=r"--drop 'Z_\*' matches no column"):
        expand_columns(["Z_*"], COLUMNS, "--drop")
