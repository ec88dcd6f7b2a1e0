import runpy

import pytest
from samples import EXAMPLES

import tabgauge

FOLDER = EXAMPLES / "recipes"
SMALL = {"effort": "quick", "folds": 2, "jobs": 1}


@pytest.fixture(scope="session")
def maker():
    """The example's generator: `lotions` makes recipes, and `properties` is their truth."""
    return runpy.run_path(str(FOLDER / "make.py"))


@pytest.fixture(scope="session")
def viscosity(tmp_path_factory):
    """A saved run with the default candidates, and its folder."""
    folder = tmp_path_factory.mktemp("recipes") / "viscosity"
    lines = FOLDER / "lines.csv"
    tabgauge.fit(
        FOLDER / "lotions.csv",
        "viscosity",
        recipes=lines,
        drop="turbidity",
        out=folder,
        transform="log",
        **SMALL,
    )
    run = tabgauge.load(folder)
    run.folder = folder
    return run


@pytest.fixture(scope="session")
def turbidity():
    lines = FOLDER / "lines.csv"
    return tabgauge.fit(
        FOLDER / "lotions.csv",
        "turbidity",
        recipes=lines,
        drop="viscosity",
        models="mixture",
        settings={"mixture": {"members": 1, "steps": 300}},
        **SMALL,
    )
