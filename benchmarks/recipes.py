"""Recipes: accuracy against a known truth and on real sets, and the time and memory of a run.

python benchmarks/recipes.py truth DATA_FOLDER [--run FOLDER]
python benchmarks/recipes.py real DATA_FOLDER [--sets shampoo fuel_octane] [--keep FOLDER]
python benchmarks/recipes.py cost DATA_FOLDER [--scales 1 10] [--folds 1] [--jobs 2] [--run FOLDER]

The run that `cost` keeps at scale 1 is one that `truth` can use.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from command import measure
from suite_tables import generator

import tabgauge

RECIPES = 5_000
GOALS = (3_000, 9_000, 40_000)
REAL = {
    "shampoo": ("viscosity_mPas", "source_id,Turbidity_NTU,viscosity_grade,Rheology_Type"),
    "fuel_octane": ("MON", ()),
    "glass_viscosity": ("log10_viscosity_Pas_1200C", "source_id,year"),
    "melt_viscosity": ("log10_viscosity", "ref"),
}


def truth(options):
    """The generator's first 5,000 recipes train. The next 1,000 are withheld from `fit`."""
    synthetic = generator(options.shared)
    lines, table, facts = synthetic.recipes(0, 1.2)
    known, new = table[:RECIPES], table[RECIPES:]
    if options.run and options.run.exists():
        run = tabgauge.load(options.run)
    else:
        own = lines[lines.recipe.isin(known.recipe)]
        run = tabgauge.fit(known, "viscosity", recipes=own, jobs=options.jobs, out=options.run)
    part = run.parts["all"]
    print(f"held-out rmse_log {part.metrics['rmse_log']:.3f}; {against_top_codes(part)}")

    predicted = run.predict(new, recipes=lines)
    covered = new.viscosity.between(predicted.lower, predicted.upper).mean()
    error = np.sqrt(np.mean(np.log(predicted.prediction / new.viscosity) ** 2))
    print(f"withheld: rmse_log {error:.3f}, 90% intervals cover {covered:.1%}")

    codes = run.codebook().index
    thickeners, salts = (codes[codes.isin(facts[kind])] for kind in ("thickeners", "salts"))
    for kind, chosen, sign in (
        ("thickeners rise", thickeners[:10], 1),
        ("salts fall", salts[:5], -1),
    ):
        ends = np.array([run.trace(code).prediction.iloc[[0, -1]] for code in chosen])
        factors = ends[:, 1] / ends[:, 0]
        right = (sign * np.log(factors) > 0).sum()
        print(f"{right} of {len(chosen)} {kind}: times {factors.min():.2f} to {factors.max():.2f}")

    def true_values(proposals):
        recipes = (dict(zip(r.code, r.amount, strict=True)) for _, r in proposals.groupby("recipe"))
        return np.exp([synthetic.true_log_viscosity(recipe, facts) for recipe in recipes])

    wide = lines[lines.recipe.isin(known.recipe)].groupby(["recipe", "code"]).amount.sum()
    wide = wide.unstack(fill_value=0.0)
    rules, every = {"banned": list(thickeners[:3]), "max_ingredients": 15}, []
    for goal in GOALS:
        misses, seconds, apart = [], [], []
        for seed in range(options.seeds):
            start = time.perf_counter()
            proposals = tabgauge.design(run, goal, rules=rules, seed=seed)
            seconds.append(time.perf_counter() - start)
            misses += np.abs(true_values(proposals.lines) / goal - 1).tolist()
            for _, recipe in proposals.lines.groupby("recipe"):
                shared = np.minimum(wide[recipe.code], recipe.amount.to_numpy()).sum(axis=1)
                apart.append(100 - shared.max())
        every += misses
        print(
            f"goal {goal:,}: median miss {np.median(misses):.0%}, worst {max(misses):.0%} of "
            f"{len(misses)}; at least {min(apart):.1f} points from any known recipe; "
            f"{np.median(seconds):.1f} s"
        )
    print(f"median miss of all: {np.median(every):.0%}")


def against_top_codes(part):
    top, metric = part.recipes.top, "rmse_log" if part.log else "rmse"
    words = [
        f"on {top.folds} of {top.all_folds} folds, {metric} {getattr(top.default, metric):.4g}"
    ]
    for model in ("forest", "svr", "tree"):
        scores = [score for score in top.scores if score.model == model]
        best = min(scores, key=lambda score: getattr(score.test, metric))
        words.append(f"{model} {getattr(best.test, metric):.4g} (top {best.count})")
    return ", ".join(words)


def real(options):
    folder = options.shared / "data" / "recipes"
    for name in options.sets:
        target, dropped = REAL[name]
        start = time.process_time()
        run = tabgauge.fit(
            folder / f"{name}.csv",
            target,
            recipes=folder / f"{name}_lines.csv",
            drop=dropped,
            jobs=1,
            out=options.keep and options.keep / name,
        )
        print(f"\n{name}, {time.process_time() - start:.0f} CPU seconds\n{run}")
        print(against_top_codes(run.parts["all"]), flush=True)


def cost(options):
    for scale in options.scales:
        lines, table, _ = generator(options.shared).recipes(0, scale)
        with tempfile.TemporaryDirectory() as folder:
            lines.to_csv(lines_file := Path(folder, "lines.csv"), index=False)
            table.to_csv(table_file := Path(folder, "table.csv"), index=False)
            out = options.run if options.run and scale == 1 else Path(folder, "run")
            given = ["--target=viscosity", f"--recipes={lines_file}", f"--jobs={options.jobs}"]
            given += [f"--folds={options.folds}"] if options.folds else []
            measure(f"{len(lines):,} lines", "fit", table_file, *given, f"--out={out}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=["truth", "real", "cost"])
    parser.add_argument("shared", type=Path)
    parser.add_argument("--run", type=Path, help="where the run on 5,000 recipes is kept")
    parser.add_argument("--seeds", type=int, default=3, help="searches per goal")
    parser.add_argument("--sets", nargs="+", choices=list(REAL), default=list(REAL))
    parser.add_argument("--keep", type=Path, help="where real keeps its runs")
    parser.add_argument("--scales", nargs="+", type=float, default=[1.0])
    parser.add_argument("--folds", type=int)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    {"truth": truth, "real": real, "cost": cost}[arguments.job](arguments)
