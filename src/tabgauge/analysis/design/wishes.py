"""The rules' ingredients, spelled as the runs spell them, and checked against each other."""

import difflib
import fnmatch
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from tabgauge.analysis.design.goals import Aim
from tabgauge.analysis.design.rules import Rules
from tabgauge.core.errors import InputError
from tabgauge.tables.names import folded, quoted
from tabgauge.tables.recipes import CLASH_SUFFIX
from tabgauge.tables.recipes.amounts import is_near

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Wishes:
    limits: dict[str, tuple[float, float]]
    """From `bounds` and `fixed`."""
    needed: dict[str, str]
    """The ingredients that every proposal has, each with the rule that asks for it."""
    banned: set[str]
    allowed: set[str] | None
    start: dict[str, float]
    start_row: tuple[Aim, int] | None
    prices: dict[str, float]

    @classmethod
    def of(cls, rules: Rules, aims: Sequence[Aim]) -> "Wishes":
        names = _Names(tuple(dict.fromkeys(code for aim in aims for code in aim.book.codes)))
        bounds = names.keyed(rules.bounds, "bounds")
        # The model knows nothing of a new ingredient, but its amount still counts in the total.
        fixed = names.keyed(rules.fixed, "fixed", may_be_new=True)
        limits = bounds | {code: (amount, amount) for code, amount in fixed.items()}
        needed = dict.fromkeys(names.each(rules.required, "required"), "required")
        needed |= {code: "bounded above 0" for code, (low, _) in bounds.items() if low > 0}
        needed |= {code: "fixed" for code, amount in fixed.items() if amount > 0}
        banned = dict.fromkeys(names.each(rules.banned, "banned"), "banned")
        banned |= {code: "held at 0" for code, (_, high) in limits.items() if high == 0}

        for code in sorted(needed.keys() & banned.keys()):
            raise conflict(f"{code!r} is {needed[code]}, and also {banned[code]}.")
        for code in sorted(fixed.keys() & bounds.keys()):
            if not bounds[code][0] <= fixed[code] <= bounds[code][1]:
                raise conflict(
                    f"{code!r} is fixed at {fixed[code]:g}, outside its bounds of "
                    f"{bounds[code][0]:g} to {bounds[code][1]:g}."
                )
        allowed = None if rules.allowed is None else set(names.each(rules.allowed, "allowed"))
        prices = names.keyed(rules.prices, "prices", may_be_new=True)
        return cls(limits, needed, set(banned), allowed, *_start(rules.start, aims, names), prices)


def conflict(cause: str) -> InputError:
    return InputError(f"The rules cannot be met: {cause}")


@dataclass(frozen=True, eq=False)
class _Names:
    codes: tuple[str, ...]

    @cached_property
    def _alike(self) -> dict[str, list[str]]:
        alike = defaultdict(list)
        for code in self.codes:
            alike[folded(code.removesuffix(CLASH_SUFFIX))].append(code)
        return dict(alike)

    def one(self, name: str, rule: str, may_be_new: bool = False) -> str:
        key = folded(name.removesuffix(CLASH_SUFFIX))
        alike = self._alike.get(key, [])
        if name in alike or (may_be_new and not alike):
            return name
        if len(alike) == 1:
            return alike[0]
        close = alike or [self._alike[k][0] for k in difflib.get_close_matches(key, self._alike)]
        hint = f"The closest are {quoted(close)}." if close else f"They have {quoted(self.codes)}."
        raise InputError(f"The rule {rule} names {name!r}, which no known recipe has. {hint}")

    def each(self, patterns: Iterable[str], rule: str) -> list[str]:
        """Names and wildcards."""
        chosen = []
        for pattern in patterns:
            keys = []
            if folded(pattern) not in self._alike:
                keys = fnmatch.filter(self._alike, folded(pattern).replace("[", "[[]"))
            chosen += [code for key in keys for code in self._alike[key]] or [
                self.one(pattern, rule)
            ]
        return chosen

    def keyed(self, given: Mapping[str, T], rule: str, may_be_new: bool = False) -> dict[str, T]:
        named: dict[str, T] = {}
        for name, value in given.items():
            if named.setdefault(self.one(name, rule, may_be_new), value) != value:
                raise InputError(f"The rule {rule} names {name!r} twice, in different spellings.")
        return named


def _start(
    start: dict[str, float] | str | None, aims: Sequence[Aim], names: _Names
) -> tuple[dict[str, float], tuple[Aim, int] | None]:
    if start is None:
        return {}, None
    if isinstance(start, str):
        for aim in aims:
            if start in aim.book.ids:
                row = aim.book.ids.index(start)
                amounts = aim.book.amounts.take(np.array([row])).dense()[0]
                return {aim.book.codes[at]: amounts[at] for at in amounts.nonzero()[0]}, (aim, row)
        raise InputError(
            f"The rule start names {start!r}, but no known recipe has that id. This model's are "
            f"like {quoted(aims[0].book.ids, 3)}. A new recipe, or one of another family or of "
            "the test rows, goes under [start], as amounts."
        )
    total = sum(start.values())
    if not is_near(np.array(total), 100.0):
        raise InputError(f"The starting recipe's amounts must total 100, but total {total:g}.")
    named = names.keyed(start, "start", may_be_new=True)
    return {code: 100 * amount / total for code, amount in named.items() if amount}, None
