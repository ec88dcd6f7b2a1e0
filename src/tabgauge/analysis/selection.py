"""What selection chose, and whether other rows would have led it to the same columns."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from tabgauge.analysis.scores import blend_of
from tabgauge.core.learner import Model
from tabgauge.core.stored import find_all
from tabgauge.steps.blend import Blend
from tabgauge.steps.select import Narrowed, Selection


@dataclass(frozen=True)
class SelectionSummary:
    member: str | None
    """The candidate whose selection this is, or None if all candidates share it."""
    columns: tuple[str, ...]
    """Most important first."""
    funnel: tuple[int, int, int, int]
    """Columns at the start, not nearly constant, not redundant, and chosen."""
    counts: tuple[int, ...]
    errors: tuple[float, ...]
    standard_errors: tuple[float, ...]
    stands_for: dict[str, tuple[str, ...]]
    frequency: dict[str, float]
    """The share of outer folds that chose each column, or one that it stands for."""
    stability: float | None
    """1 if every fold chose alike, near 0 if by chance. None with one fold."""
    per_member: dict[str, tuple[str, ...]]
    """Each member's own columns, where they select apart."""


def describe_selection(fold_models: Sequence[Model], shipped: Model) -> SelectionSummary | None:
    selections = _selections(shipped)
    if not selections:
        return None
    weights = blend_of(shipped).weights
    member = max(selections, key=lambda name: weights.get(name or "", 1.0))
    chosen = selections[member]
    same_as = {twin: column for column, twins in chosen.stands_for.items() for twin in twins}
    choices = [
        {same_as.get(column, column) for column in own[member].columns}
        for own in map(_selections, fold_models)
        if member in own
    ]
    tally = Counter(dict.fromkeys(chosen.columns, 0))
    tally.update(column for choice in choices for column in sorted(choice))
    return SelectionSummary(
        member,
        chosen.columns,
        (*chosen.funnel, len(chosen.columns)),
        chosen.counts,
        chosen.errors,
        chosen.standard_errors,
        chosen.stands_for,
        {column: count / max(len(choices), 1) for column, count in tally.most_common()},
        stability(choices, max(chosen.funnel[2], len(tally))),
        {name: selection.columns for name, selection in selections.items() if name},
    )


def stability(choices: Sequence[Collection[str]], columns: int) -> float | None:
    """The index of Nogueira, Sechidis and Brown (2018), for choices among this many columns."""
    folds = len(choices)
    if folds < 2:
        return None
    shares = [n / folds for n in Counter(c for choice in choices for c in choice).values()]
    variance = sum(share * (1 - share) for share in shares) * folds / (folds - 1)
    by_chance = sum(shares) * (1 - sum(shares) / columns)
    return 1 - variance / by_chance if by_chance > 1e-9 else 1.0


def _selections(model: Model) -> dict[str | None, Selection]:
    outermost = next(each for each in find_all(model, Model) if isinstance(each, Narrowed | Blend))
    if isinstance(outermost, Narrowed):
        return {None: outermost.selection}
    found = {name: next(find_all(m, Narrowed), None) for name, m in blend_of(model).members.items()}
    return {name: narrowed.selection for name, narrowed in found.items() if narrowed}
