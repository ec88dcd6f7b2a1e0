"""Time and peak memory of the commands on a long table.

    python benchmarks/scale.py [--rows 1000000] [--predict-rows 1000000] [--folder DIR]

It fits ROWS by 50 columns with --effort quick, then predicts PREDICT_ROWS and ten times as many.
The folder needs about 400 bytes for each row that is predicted.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from command import measure

from tabgauge.tables import write_table

SENSORS, CHUNK, NOISE = 47, 100_000, 1.0


def chunk(rows, rng):
    """Friedman's first function of five sensors, a line's offset, and gaps in ten other sensors."""
    x = rng.random((rows, SENSORS)).round(4)
    line, shift = rng.integers(0, 6, rows), rng.integers(0, 3, rows)
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + x[:, 3:5] @ [10, 5]
    x[:, -10:][rng.random((rows, 10)) < 0.05] = np.nan
    return pd.DataFrame(x, columns=[f"sensor {j}" for j in range(SENSORS)]).assign(
        line=np.array(list("ABCDEF"))[line],
        shift=np.array(["day", "swing", "night"])[shift],
        y=(y + line / 2 + NOISE * rng.normal(size=rows)).round(3),
    )


def write(file, rows, seed):
    rng = np.random.default_rng(seed)
    write_table((chunk(min(CHUNK, rows - done), rng) for done in range(0, rows, CHUNK)), file)


def repeat(file, copy, times):
    with file.open("rb") as source, copy.open("wb") as out:
        out.write(source.readline())
        body = source.tell()
        for _ in range(times):
            source.seek(body)
            shutil.copyfileobj(source, out)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--predict-rows", type=int, help="default: as many as --rows")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--folder", help="where the tables are kept meanwhile")
    given = parser.parse_args()
    new_rows, jobs = given.predict_rows or given.rows, ["--jobs", given.jobs] * bool(given.jobs)
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        train, new, long, run = (Path(folder, n) for n in ("t.csv", "new.csv", "long.csv", "run"))
        write(train, given.rows, seed=0)
        if new_rows == given.rows:
            new = train
        else:
            write(new, new_rows, seed=1)
        repeat(new, long, 10)
        print("| Command | Seconds | Peak GB |\n|---|---|---|")
        options = [train, "--target", "y", "--effort", "quick", *jobs]
        measure(f"`check`, {given.rows:,} rows", "check", *options)
        measure(f"`fit`, {given.rows:,} rows", "fit", *options, "--out", run)
        for file, rows in ((new, new_rows), (long, 10 * new_rows)):
            measure(f"`predict`, {rows:,} rows", "predict", run, file, "--out", run / "out.csv")
        metrics = json.loads((run / "result.json").read_bytes())["parts"]["all"]["metrics"]
        print(f"\nHeld-out RMSE {metrics['rmse']:.3f}; the noise alone gives {NOISE:.3f}.")


if __name__ == "__main__":
    main()
