"""Three small runs, each behind a real server on a free loopback port."""

import threading
from contextlib import contextmanager

import httpx
import numpy as np
import pandas as pd
import pytest
import uvicorn
from samples import fit, plant

from tabgauge.server import create_app
from tabgauge.server.listening import address_of, listen

MARKUP = "<img src=x onerror=alert(1)>"


@contextmanager
def serving(run, access=None):
    """A client of the run's server. The port queues requests until the server takes them."""
    with listen("127.0.0.1", 0) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(run, access), log_level="error"))
        thread = threading.Thread(target=server.run, args=([listener],))
        base_url = address_of(listener)
        thread.start()
        try:
            with httpx.Client(base_url=base_url, timeout=300, trust_env=False) as client:
                client.run = run
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture(scope="session")
def lots():
    """Every kind of column, under names that are awkward for pages and programs."""
    frame = plant().rename(columns={"heat": "온도[°C]", "speed": "base", "hum": "constructor"})
    frame = frame.rename(columns={"line": MARKUP}).replace({"east": "<b>east</b>"})
    days = np.random.default_rng(1).integers(60, size=len(frame))
    frame["made"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    frame.insert(0, "lot", [f"LOT-{number:03}" for number in range(len(frame))])
    return frame


@pytest.fixture(scope="session")
def graded(lots):
    with serving(fit(lots, grades=[21, 24], split="shuffle", keep=["made"], folds=2)) as client:
        yield client


@pytest.fixture(scope="session")
def families():
    """Two families, each with 20 sensors of its own. Its first sensor is its target."""
    random, frames = np.random.default_rng(0), []
    for family, level in (("가", 10), ("B", 50)):
        frame = pd.DataFrame(random.normal(size=(80, 20))).add_prefix(f"{family}_")
        noise = 0.4 * random.normal(size=80)
        frames.append(frame.assign(product=family, y=level + frame.iloc[:, :3].sum(axis=1) + noise))
    with serving(
        fit(pd.concat(frames, ignore_index=True), by="product", folds=2, lang="ko")
    ) as client:
        yield client


@pytest.fixture(scope="session")
def shampoos():
    """Water fills up. The gum thickens, the salt thins, and the scent is in every other recipe."""
    random, count = np.random.default_rng(0), 80
    amounts = pd.DataFrame(random.uniform(1, 6, (count, 3)), columns=["gum", "salt", "scent"])
    amounts.loc[::2, "scent"] = 0
    amounts["water"] = 100 - amounts.sum(axis=1)
    table = pd.DataFrame({"recipe": [f"R{n}" for n in range(count)]})
    table["heat"] = random.uniform(20, 40, count)
    table["y"] = (
        50 + 4 * amounts.gum - 2 * amounts.salt - 0.3 * table.heat + random.normal(size=count)
    )
    lines = amounts.assign(recipe=table.recipe).melt("recipe", var_name="code", value_name="amount")
    run = fit(table, recipes=lines[lines.amount > 0], folds=2)
    with serving(run) as client:
        yield client
