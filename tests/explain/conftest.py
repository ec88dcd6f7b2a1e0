"""A small table with every kind of column, and one fitted model of each family."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from scipy import sparse

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Inputs
from tabgauge.core.learner import Model, Wrapper
from tabgauge.core.schema import Schema
from tabgauge.models import create
from tabgauge.models.foreign import Foreign
from tabgauge.steps.blend import Blend
from tabgauge.steps.bounds import Clipped
from tabgauge.steps.transform import LogTarget

KINDS = {
    "온도": "number",
    "a,b": "number",
    "gappy": "number",
    "line": "category",
    "day": "date",
    "noise": "number",
}
SETTINGS = {
    "ridge": {"penalty": 1.0},
    "pls": {},
    "forest": {"trees": 4},
    "gp": {"iterations": 5},
    "svr": {},
    "tree": {},
    "extra_trees": {"trees": 6},
    "lightgbm": {"rounds": 25},
    "xgboost": {"rounds": 15},
    "catboost": {"rounds": 15},
}
FAMILIES = [
    *SETTINGS,
    "ridge in pieces",
    "gp in pieces",
    "clipped",
    "foreign",
    "opaque",
    "log",
    "log of gp",
    "gp on axes",
    "clipped",
    "nest",
]


@dataclass(frozen=True, eq=False)
class Formula(Model):
    """A model that offers nothing but `predict`."""

    names: tuple[str, ...]
    of: object

    @property
    def features(self):
        return self.names

    def predict(self, inputs):
        return self.of(*np.nan_to_num(inputs.select(self.names).dense()).T)


def blend(*pairs):
    members = {str(number): model for number, (_, model) in enumerate(pairs)}
    weights = {str(number): weight for number, (weight, _) in enumerate(pairs)}
    return Blend(members, {"blend": weights}, "blend", {}, {})


@cache
def mixed():
    random, rows = np.random.default_rng(0), 150
    a, b, gappy, noise = random.normal(size=(4, rows))
    line, day = (
        random.integers(3, size=rows).astype(float),
        19_000.0 + random.integers(40, size=rows),
    )
    target = 20 + 2 * a + 2 * a * b + gappy + line + (day % 7 < 2) + 0.1 * random.normal(size=rows)
    gappy[random.random(rows) < 0.2], line[:4] = np.nan, np.nan
    values = np.column_stack([a, b, gappy, line, day, noise])
    return Dataset.of(
        Inputs(tuple(KINDS), tuple(KINDS.values()), values), target, random.uniform(0.5, 2, rows)
    )


@cache
def fitted(family):
    data, context = mixed(), Context()
    if family in SETTINGS:
        return create(family, SETTINGS[family]).fit(data, context)
    if family.endswith(" in pieces"):
        name = family.removesuffix(" in pieces")
        return create(name, SETTINGS[name] | {"pieces": 4}).fit(data, context)
    if family == "gp on axes":
        return create("gp", SETTINGS["gp"] | {"axes": 3}).fit(data, context)
    if family == "log of gp":
        return LogTarget(create("gp", SETTINGS["gp"] | {"pieces": 3}), 1.1).fit(data, context)
    if family == "clipped":
        return Clipped(fitted("lightgbm"), *np.quantile(data.target, [0.3, 0.8]))
    if family == "foreign":
        from sklearn.neighbors import KNeighborsRegressor

        return Foreign(KNeighborsRegressor()).fit(replace(data, weight=np.ones(len(data))), context)
    if family == "opaque":
        return Formula(
            ("line", "a,b", "온도", "gappy"), lambda c, b, a, g: 20 + np.sin(a * b * c) + g
        )
    if family == "log":
        return LogTarget(create("lightgbm", {"rounds": 25}), 1.1).fit(data, context)
    narrow = create("extra_trees", {"trees": 4}).fit(data.select(["gappy", "온도"]), context)
    inner = blend((0.5, fitted("gp")), (0.3, fitted("ridge in pieces")), (0.2, narrow))
    return Wrapper(blend((0.6, inner), (0.3, fitted("log")), (0.1, fitted("opaque"))))


@pytest.fixture(params=FAMILIES)
def model(request):
    return fitted(request.param)


@pytest.fixture
def nest():
    return fitted("nest")


@pytest.fixture
def data():
    return mixed()


@pytest.fixture
def schema():
    return Schema(KINDS, {"line": ("<b>A</b>", "B", "다")})


@pytest.fixture
def formula():
    return Formula


@pytest.fixture(scope="session")
def recipes():
    """Sparse rows of 150 ingredients, and a model of their logarithm with members of each form."""
    random = np.random.default_rng(1)
    amounts = random.uniform(1, 9, (120, 150)) * (
        random.random((120, 150)) < 0.9 / np.arange(1, 151) ** 0.6
    )
    names = tuple(f"code {number}" for number in range(150))
    target = np.exp(
        0.1 * amounts[:, 0] + 0.02 * amounts[:, 1] * amounts[:, 2] + 0.1 * amounts[:, 70]
    )
    data = Dataset.of(Inputs(names, ("amount",) * 150, sparse.csr_array(amounts)), target)
    members = [
        LogTarget(create(name, SETTINGS[name])).fit(data, Context())
        for name in ("ridge", "lightgbm", "svr")
    ]
    deep = create("extra_trees", {"trees": 3}).fit(data, Context())
    opaque = Formula(names, lambda *codes: np.sqrt(sum(codes[::2])))
    return data, blend(*((0.2, member) for member in [*members, deep, opaque]))
