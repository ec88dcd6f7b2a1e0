"""The summary claims no more than the scores show."""

import numpy as np
import pandas as pd
from samples import codes, fit


def table(rows, noise=0.3):
    z, w, error = np.random.default_rng(0).normal(size=(3, rows))
    return pd.DataFrame({"z": z, "w": w, "y": z + w + noise * error})


def test_a_score_that_one_wild_input_ruined_is_not_called_fair():
    frame = table(200)
    frame.loc[199, "z"] = 98_765
    run = fit(frame, models=["ridge"])
    assert "Do not rely on this model or its score: a few rows decide" in str(run)
    message, worst = codes(run)["few-rows-dominate"].message, run.parts["all"].residuals.worst[0]
    assert (
        f"input in row {worst.row} ({worst.actual:.4g}, predicted {worst.prediction:.4g})"
        in message
    )


def test_three_test_rows_are_not_called_a_fair_test():
    test = pd.DataFrame({"z": [0.0, 1, -1], "w": 0.0, "y": [0.1, 0.0, 0.2]})
    assert "too few rows were scored" in str(fit(table(60), test=test, models=["ridge"]))


def test_a_selection_that_most_folds_share_is_not_called_unstable():
    unstable = 0
    for rows in range(12, 20):
        run = fit(table(rows, 0.8), select=True, models=["ridge"])
        selection = run.parts["all"].selection
        if len(selection.columns) == 2 and min(selection.frequency.values()) >= 0.8:
            unstable += selection.stability is not None and selection.stability < 0.5
            assert "unstable-selection" not in codes(run)
    assert unstable
