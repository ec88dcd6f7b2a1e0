"""`tabgauge fit` with default options on real tables: its score, time and peak memory.

python benchmarks/tables.py DATA_FOLDER OUT_FOLDER [CASE ...]
"""

import json
import sys
from pathlib import Path

from command import measure

MPG = "mpg.csv --target mpg --drop name"
CASES = {
    "mpg": MPG,
    "mpg-one-core": f"{MPG} --jobs 1",
    "mpg-quick": f"{MPG} --effort quick",
    "concrete": "concrete.csv --target compressive_strength",
    "chem_proc_yield": "chem_proc_yield.csv --target yield",
    "ames": "ames.csv --target Sale_Price",
    "ames-one-core": "ames.csv --target Sale_Price --jobs 1",
    "continuous_factory": "continuous_factory.csv --target Stage1_Output_Measurement0_U_Actual",
    "debutanizer": "debutanizer.csv --target y",
}

if __name__ == "__main__":
    tables, out = Path(sys.argv[1], "data/tables"), Path(sys.argv[2])
    for case in sys.argv[3:] or CASES:
        file, *options = CASES[case].split()
        measure(case, "fit", tables / file, *options, "--out", out / case)
        part = json.loads((out / case / "result.json").read_bytes())["parts"]["all"]
        scores = (f"{key} {value:.4g};" for key, value in part["metrics"].items())
        print(part["split"]["rule"], *scores, f"the mean's rmse {part['baseline']['rmse']:.4g}")
