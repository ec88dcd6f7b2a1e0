"""Options find their columns in an index, among recipes and across the user's split."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, fit, plant

import tabgauge
from tabgauge import InputError

FRAME = plant(60).assign(lot=np.arange(60) // 5, w=np.linspace(1, 2, 60))
MIXES = FRAME.assign(oil=FRAME.speed * 10, water=100 - FRAME.speed * 10).drop(columns="speed")


def roles(frame, **options):
    return {column.name: column.role for column in tabgauge.check(frame, "y", **options).columns}


@pytest.mark.parametrize(
    ("option", "role"), [("time", "time"), ("weight", "weight"), ("keep", "input")]
)
def test_an_index_is_a_column_if_an_option_names_it(option, role):
    assert "w" not in roles(FRAME.set_index("w"))
    assert roles(FRAME.set_index("w"), **{option: "w"})["w"] == role


def test_a_lot_written_on_its_first_row_keeps_its_rows_together():
    whole = FRAME.assign(y=FRAME.y.mask(FRAME.index == 5))
    run = fit(whole.assign(lot=whole.lot.mask(whole.lot.duplicated())), group="lot", folds=2)
    pd.testing.assert_frame_equal(run.predictions, fit(whole, group="lot", folds=2).predictions)
    assert codes(run)["group-filled"].columns == ("lot",)


def test_a_shared_lot_is_noticed_though_one_file_lost_its_zeros():
    train = FRAME[:42].assign(lot=FRAME.lot.map("{:03}".format))
    found = codes(tabgauge.check(train, "y", group="lot", test=FRAME[42:]))
    assert found["test-overlap"].message.startswith("3 of the test rows")


def test_features_may_name_ingredients_and_drop_may_not():
    for features, inputs in [("oil,water,heat", 3), ("oil,water", 2)]:
        seen = tabgauge.check(MIXES, "y", mixture="oil,water", features=features)
        assert seen.preview.parts["all"].columns == inputs
    with pytest.raises(InputError, match=r"cannot leave out an ingredient \(oil\)"):
        tabgauge.check(MIXES, "y", mixture="oil,water", drop="oil")


def test_a_column_that_describes_lines_can_be_dropped():
    rows = MIXES.assign(id=[f"R{row}" for row in range(60)])
    sheet = rows.melt(["id", "heat", "y"], ["oil", "water"], "code", "amount")
    sheet["supplier"] = sheet.code + " works"
    found = roles(sheet, recipes=sheet, drop="supplier")
    assert found == {"id": "identifier", "heat": "input", "y": "target"}
