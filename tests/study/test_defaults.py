"""The default candidates follow a table's shape and statistics."""

import numpy as np
import pandas as pd
from samples import dataset, noise_table

from tabgauge.core.context import Context
from tabgauge.study.defaults import default_candidates


def spectra(rows):
    """A faint peak, whose height the target follows in a curve, under baseline and scatter."""
    rng, wave = np.random.default_rng(0), np.linspace(0, 1, 40)
    height = rng.uniform(-1, 1, (rows, 1))
    x = 0.05 * height * np.exp(-(((wave - 0.5) / 0.2) ** 2)) + rng.normal(0, 1e-4, (rows, 40))
    x += rng.normal(size=(rows, 3)) @ [np.ones(40), wave, np.sin(9 * wave)]
    return pd.DataFrame(x).add_prefix("nm").assign(y=np.sin(3 * height[:, 0]))


def test_a_faint_signal_among_columns_that_move_together_is_found_along_their_axes():
    data = dataset(spectra(300))
    train, new = data.take(np.arange(200)), data.take(np.arange(200, 300))
    offered = default_candidates(train, "standard", selected=False)
    misses = {
        name: np.std(offered[name].fit(train, Context()).predict(new.inputs) - new.target)
        for name in ("gp (axes)", "gp", "ridge", "lightgbm")
    }
    assert misses.pop("gp (axes)") < 0.3 * min(misses.values())


def test_independent_columns_are_not_rotated():
    assert "gp (axes)" not in default_candidates(dataset(noise_table(300, 20)), "standard", False)
