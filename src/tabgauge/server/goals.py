"""Recipes for a goal that was entered on the page."""

from typing import Any

from tabgauge.api.design import design
from tabgauge.api.run import Run
from tabgauge.server.rows import Recipe, Row, RowReader
from tabgauge.tables.cells import cell_text

PROPOSALS = 3
SHOWN = ("prediction", "lower", "upper", "grade", "meets_goal", "warnings")


def propose(
    run: Run, read: RowReader, goal: Any, row: Row, start: Recipe | None, lang: str | None
) -> dict[str, Any]:
    """The process settings stay as in `row`. Those that it leaves empty are searched too."""
    held = {name: value for name, value in row.items() if value is not None}
    # Proposals get as many decimals as the start has, so its rounding noise must go.
    used = start and {code: round(amount, 9) for code, amount in start.items() if amount}
    found = design(run, goal, count=PROPOSALS, rules={"settings": held, "start": used}, lang=lang)
    recipes = [lines for _, lines in found.lines.groupby(found.lines.columns[0], sort=False)]
    proposals = []
    for lines, own in zip(recipes, found.table.to_dict("records"), strict=True):
        chosen = {name: _plain(own[name]) for name in row if name not in held}
        proposals.append(
            {key: own.get(f"{key} (design)" if key in row else key) for key in SHOWN}
            | {
                "row": chosen,
                "recipe": dict(zip(map(read.ingredient, lines.code), lines.amount, strict=True)),
            }
        )
    return {"proposals": proposals, "notes": found.notes}


def _plain(value: Any) -> float | str | None:
    return value if isinstance(value, float) else cell_text(value)
