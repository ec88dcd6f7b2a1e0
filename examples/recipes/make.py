"""Write this folder's tables: made-up lotions whose properties follow known formulas.

The data is synthetic. No figure in it was measured, and the prices are invented.
"""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent

# By family: how many of its ingredients a recipe has, then each one's usual amount, its strength
# at that amount, and its price. Earlier ones are used more often.
FAMILIES = {
    "thickener": (
        (1, 2),
        {
            "Carbomer": (0.3, 1.4, 22),
            "Xanthan gum": (0.5, 0.9, 9),
            "Cellulose": (0.9, 0.8, 6),
            "Guar gum": (0.7, 0.6, 4),
        },
    ),
    "emulsifier": (
        (1, 2),
        {"Stearate": (2.5, 1.1, 3), "Polysorbate": (1.5, 0.7, 5), "Lecithin": (2.0, 0.9, 12)},
    ),
    "oil": (
        (1, 3),
        {
            "Sunflower oil": (7.0, 1.0, 2),
            "Shea butter": (4.0, 1.3, 8),
            "Dimethicone": (2.0, 0.4, 7),
            "Squalane": (3.0, 0.6, 30),
        },
    ),
    "salt": ((0, 1), {"Sodium chloride": (0.6, 1.0, 0.3), "Sodium citrate": (0.4, 0.7, 2)}),
    "other": (
        (1, 3),
        {
            "Glycerin": (4.0, 0.0, 1.5),
            "Preservative": (0.7, 0.0, 10),
            "Fragrance": (0.2, 0.0, 45),
            "Panthenol": (0.8, 0.0, 25),
        },
    ),
}


def properties(recipe, temperature, mixer):
    """The viscosity and the turbidity without noise, from amounts by ingredient."""
    thickener, emulsifier, oil, salt, _ = (
        sum(recipe.get(code, 0) / usual * strength for code, (usual, strength, _) in own.items())
        for _, own in FAMILIES.values()
    )
    body = (
        2.6 * np.log1p(thickener) / (1 + 0.3 * salt) + 0.5 * np.sqrt(emulsifier * oil) - 0.3 * salt
    )
    viscosity = np.exp(6.0 + body - 0.02 * (temperature - 70) + 0.3 * (mixer == "rotor"))
    return viscosity, 40 + 120 * oil / (1 + emulsifier) - 15 * (mixer == "rotor")


def lotions(count, seed, prefix="L"):
    """A table with a row per recipe, and the recipes' lines."""
    random = np.random.default_rng(seed)
    rows, lines = [], []
    for number in range(count):
        name, recipe = f"{prefix}{number + 1:03d}", {}
        for (fewest, most), own in FAMILIES.values():
            chances = 1 / np.arange(2, len(own) + 2)
            size = random.integers(fewest, most + 1)
            for code in random.choice(list(own), size, replace=False, p=chances / chances.sum()):
                recipe[str(code)] = round(own[code][0] * random.lognormal(0, 0.4), 2)
        recipe["Water"] = round(100 - sum(recipe.values()), 2)
        temperature, mixer = random.integers(60, 81), str(random.choice(["paddle", "rotor"]))
        measured = properties(recipe, temperature, mixer) * random.lognormal(0, [0.12, 0.05])
        rows.append((name, temperature, mixer, *measured.round().astype(int)))
        lines += [(name, code, amount) for code, amount in recipe.items()]
    return (
        pd.DataFrame(rows, columns=["recipe", "temperature", "mixer", "viscosity", "turbidity"]),
        pd.DataFrame(lines, columns=["recipe", "code", "amount"]),
    )


def main():
    table, lines = lotions(240, seed=0)
    new, new_lines = lotions(4, seed=1, prefix="N")
    listed = [(code, family, own[code][2]) for family, (_, own) in FAMILIES.items() for code in own]
    ingredients = pd.DataFrame(
        [*listed, ("Water", "other", 0.01)], columns=["code", "family", "price"]
    )
    files = {
        "lotions": table,
        "lines": lines,
        "new": new[["recipe", "temperature", "mixer"]],
        "new_lines": new_lines.assign(
            amount=new_lines.amount.astype(str).mask(new_lines.code == "Water", "q.s.")
        ),
        "families": ingredients[["code", "family"]],
        "prices": ingredients[["code", "price"]],
    }
    for name, frame in files.items():
        frame.to_csv(HERE / f"{name}.csv", index=False)


if __name__ == "__main__":
    main()
