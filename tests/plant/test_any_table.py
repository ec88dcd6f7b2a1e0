"""Seeded, generated tables through the whole job."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, Phase, event, given, settings
from hypothesis import strategies as st
from samples import fit

import tabgauge

EXAMPLES = 40
seeded = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)

NUMBERS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: np.exp(4 * rng.normal(size=n)),
    "huge": lambda rng, n: 1e30 * rng.normal(size=n),
    "tiny": lambda rng, n: 1e-30 * rng.normal(size=n),
    "offset": lambda rng, n: 1e9 + rng.normal(size=n),
    "levels": lambda rng, n: 1.0 * rng.integers(0, 3, n),
    "spike": lambda rng, n: 1.0 * (rng.permutation(n) == 0),
}
COLUMNS = NUMBERS | {
    "constant": lambda rng, n: np.ones(n),
    "empty": lambda rng, n: np.full(n, np.nan),
    "infinite": lambda rng, n: rng.choice([np.inf, 1.0, 2.0, -9999], n),
    "running": lambda rng, n: np.arange(n),
    "flag": lambda rng, n: rng.random(n) < 0.5,
    "words": lambda rng, n: rng.choice(["NA", "가", "=x", "007", "a,b"], n),
    "many words": lambda rng, n: [f"w{k}" for k in rng.integers(0, n // 2 + 1, n)],
    "dates": lambda rng, n: np.datetime64("2024-01-01") + rng.integers(0, 30, n),
}
MODELS = ["ridge", "pls", "gp", "svr", "tree", "lightgbm", "xgboost"]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    rows = draw(st.sampled_from([60, 30, 12, 10, 3]))
    kinds = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=2, max_size=4))
    frame = pd.DataFrame({n: COLUMNS[k](rng, rows) for n, k in zip("abcd", kinds, strict=False)})
    frame["y"] = NUMBERS[draw(st.sampled_from(list(NUMBERS)))](rng, rows)
    return frame.mask(rng.random(frame.shape) < draw(st.sampled_from([0, 0.1, 0.5])))


CHOICES = [
    *({role: "a"} for role in ("group", "time", "by", "weight", "keep")),
    *({"split": rule} for rule in ("shuffle", "blocks", "time")),
    *({"folds": count} for count in (1, 2, 11)),
    *({"metric": "mae"}, {"transform": "log"}, {"select": True}, {"grades": [0.5]}),
]
options = st.tuples(st.sampled_from(MODELS), st.lists(st.sampled_from(CHOICES), max_size=2)).map(
    lambda pair: {"models": pair[0]} | {key: own[key] for own in pair[1] for key in own}
)


@seeded
@given(tables(), options)
def test_any_table_gives_a_result_or_a_clear_refusal(frame, options):
    with tempfile.TemporaryDirectory() as folder:
        try:
            run = fit(frame, out=Path(folder, "run"), **options)
        except tabgauge.InputError as error:
            event(f"refused: {str(error)[:20]}")
            assert not list(Path(folder).iterdir())
            return
        loaded = tabgauge.load(Path(folder, "run"))
    assert repr(loaded) == repr(run)
    predicted = run.predict(frame)
    assert np.isfinite(predicted.prediction).all()
    assert predicted.prediction.between(predicted.lower, predicted.upper).all()
    turned = loaded.predict(frame.iloc[::-1, ::-1]).iloc[::-1]
    scale = 1e-9 * predicted.prediction.abs().max()
    np.testing.assert_allclose(turned.prediction, predicted.prediction, atol=scale)
    summed = run.explain(frame.head(2)).sum(axis=1)
    np.testing.assert_allclose(summed, predicted.prediction[:2], atol=1e3 * scale)


@settings(seeded, max_examples=EXAMPLES // 4)
@given(tables(), st.sampled_from(MODELS))
def test_the_order_of_training_columns_changes_no_prediction(frame, model):
    def predictions(table):
        try:
            return fit(table, models=model, folds=2).predict(frame).prediction.tolist()
        except tabgauge.InputError:
            return None

    assert predictions(frame) == predictions(frame.iloc[:, ::-1])
