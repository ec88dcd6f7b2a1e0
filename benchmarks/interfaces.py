"""The time of each feature through the command, Python and HTTP, as one Markdown table.

    python benchmarks/interfaces.py SHARED [--work FOLDER] [--tables rolling_mill,diamonds,shampoo]

A command is timed from start to exit. Python and HTTP are timed with the run loaded, after one
call that is not timed. Each figure is the median of the calls that fit in half a second, or of one.
"Model" is the model alone, on numbers that are ready for it. Fits are skipped for a run that is
already in the work folder, but not the estimator's. No score is shown, as rolling_mill is kept
aside.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import pandas as pd
from kept_aside import rolling_mill
from server import ask, served

import tabgauge
from tabgauge.analysis.explain import shap_values

INTERFACES = ("Command", "Python", "HTTP", "Model")
MOST_PREDICTED, EXPLAINED, PROPOSALS = 50_000, 100, 3


def diamonds(shared):
    return pd.read_csv(shared / "data/tables/diamonds.csv"), "price"


def shampoo(shared):
    table = pd.read_csv(shared / "data/recipes/shampoo.csv", usecols=["recipe", "viscosity_mPas"])
    return table, "viscosity_mPas", pd.read_csv(shared / "data/recipes/shampoo_lines.csv")


TABLES = {
    "rolling_mill": (rolling_mill, "standard"),
    "diamonds": (diamonds, "quick"),
    "shampoo": (shampoo, "quick"),
}


def seconds(call, warm=True):
    if warm:
        call()
    times = []
    while sum(times) < 0.5:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return median(times)


def command(*arguments, **options):
    flags = [f"--{key}={value}" for key, value in options.items() if value is not None]
    line = [sys.executable, "-m", "tabgauge", *map(str, arguments), *flags]

    def call():
        if (done := subprocess.run(line, capture_output=True, text=True)).returncode:
            sys.exit(done.stderr)

    return seconds(call, warm=False)


def post(port, path, **body):
    """Writing the request and parsing the answer are timed too."""

    def call():
        status, answer = ask(connection, path, json.dumps(body).encode())
        if status != 200:
            sys.exit(f"{path}: {answer.decode()}")
        json.loads(answer)

    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        return seconds(call)


def saved(stem, table, lines):
    """The rows as files, under the keywords that take them."""
    table.to_csv(f"{stem}.csv", index=False)
    if lines is not None:
        lines[lines.recipe.isin(table.recipe)].to_csv(f"{stem}_lines.csv", index=False)
    return f"{stem}.csv", None if lines is None else f"{stem}_lines.csv"


def body_of(table, lines):
    body = {"rows": json.loads(table.to_json(orient="records"))}
    if lines is not None:
        amounts = lines.set_index("code").groupby("recipe").amount
        body["recipes"] = [amounts.get_group(id_).to_dict() for id_ in table.recipe]
    return body


def fitting(folder, table, lines, **options):
    file, options["recipes"] = saved(folder / "train", table, lines)
    python = seconds(lambda: tabgauge.check(file, **options))
    yield "check", command("check", file, **options), python
    if not (folder / "run/result.json").exists():
        python = seconds(lambda: tabgauge.fit(file, out=folder / "again", **options), warm=False)
        label = f"fit, `--effort {options['effort']}`"
        yield label, command("fit", file, out=folder / "run", **options), python


def estimator(effort, new, target):
    model = tabgauge.Regressor(effort)
    fit = seconds(lambda: model.fit(new, target), warm=False)
    yield f"`Regressor` fit, `{effort}`", None, fit
    for rows in (new[:1], new[:MOST_PREDICTED]):
        label = f"`Regressor` predict {len(rows):,} row{'s' * (len(rows) > 1)}"
        yield label, None, seconds(partial(model.predict, rows))


def new_rows(folder, run, port, feature, table, lines):
    """Python gets one row as a frame, and more as the command's file."""
    file, recipes = saved(folder / "new", table, lines)
    (route,) = run.predictor.route(run.predictor.read(file, recipes))
    part, is_one = route.part, len(table) == 1
    given, own = (table, recipes and pd.read_csv(recipes)) if is_one else (file, recipes)
    alone = {
        "predict": lambda: part.model.predict(route.inputs),
        "explain": lambda: shap_values(part.model, route.inputs, part.background, 0),
    }
    return (
        f"{feature} {len(table):,} row{'s' * (not is_one)}",
        command(feature, folder / "run", file, recipes=recipes, out=folder / "out.csv"),
        seconds(lambda: getattr(run, feature)(given, recipes=own)),
        post(port, f"/{feature}", **body_of(table, lines)),
        seconds(alone[feature]),
    )


def questions(folder, run, port, table, lines, goal):
    body, part = body_of(table[:1], lines), run.predictor.parts["all"]
    row, recipe = body["rows"][0], body.get("recipes", [None])[0]
    own = None if lines is None else lines[lines.recipe == table.recipe.iloc[0]]
    sliders = list(recipe or part.sample.of_kind("number"))
    curves = post(port, "/page/curves?part=all", row=row, recipe=recipe, names=sliders)
    yield f"what-if: curves of {len(sliders)} sliders", None, None, curves
    calls = {
        "what-if: sensitivity": lambda: run.sensitivity(table[:1], recipes=own),
        "importance": run.importance,
        "dependence": lambda: run.dependence(sliders[0]),
        "plot": run.plot.beeswarm,
        "report": run.report,
        "save": lambda: run.save(folder / "again"),
    }
    if recipe:
        calls["trace"] = lambda: run.trace(sliders[0])
        calls["codebook"] = run.codebook
        calls["nearest"] = lambda: run.nearest(table[:1], recipes=own)
    yield from ((feature, None, seconds(call)) for feature, call in calls.items())
    if recipe:
        yield (
            f"design {PROPOSALS} recipes",
            command("design", folder / "run", goal=goal, count=PROPOSALS),
            seconds(lambda: tabgauge.design(run, goal, count=PROPOSALS)),
            post(port, "/page/design", goal=goal, row={}),
        )


def features(folder, effort, table, target, lines=None):
    """Each feature's name, then its seconds in the order of `INTERFACES`."""
    yield from fitting(folder, table, lines, target=target, effort=effort)
    run, new = tabgauge.load(folder / "run"), table.drop(columns=target)
    loading, start = seconds(lambda: tabgauge.load(folder / "run")), time.perf_counter()
    with served(folder / "run") as port:
        yield "load, or start the server", None, loading, time.perf_counter() - start
        for feature, most in (("predict", MOST_PREDICTED), ("explain", EXPLAINED)):
            for count in (1, most):
                yield new_rows(folder, run, port, feature, new[:count], lines)
        yield from questions(folder, run, port, new, lines, float(table[target].median()))
    if lines is None:
        yield from estimator(effort, new, table[target])


def show(table, feature, *times):
    cells = ["" if t is None else f"{t:.1f} s" if t >= 1 else f"{1e3 * t:.3g} ms" for t in times]
    cells += [""] * (len(INTERFACES) - len(cells))
    print(f"| {' | '.join([table, feature, *cells])} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--tables", default=",".join(TABLES))
    given = parser.parse_args()
    print(f"| Table | Feature | {' | '.join(INTERFACES)} |\n|---|---|{'--:|' * len(INTERFACES)}")
    show("", "`--help`", command("--help"))
    with tempfile.TemporaryDirectory() as temporary:
        for name in given.tables.split(","):
            (read, effort), folder = TABLES[name], (given.work or Path(temporary)) / name
            folder.mkdir(parents=True, exist_ok=True)
            table, *rest = read(given.shared)
            for row in features(folder, effort, table, *rest):
                show(f"{name}, {len(table):,} rows", *row)


if __name__ == "__main__":
    main()
