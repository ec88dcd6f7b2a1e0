"""The recipes that the rules and the data allow.

Amounts are counted in whole steps of the last decimal, so that they total exactly 100.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabgauge.analysis.design.goals import Aim
from tabgauge.analysis.design.rules import MOST_DECIMALS, Rules
from tabgauge.analysis.design.settings import Settings
from tabgauge.analysis.design.wishes import Wishes, conflict
from tabgauge.core.errors import InputError
from tabgauge.core.findings import listing
from tabgauge.core.inputs import Bools, Floats, Ints
from tabgauge.tables.names import quoted

USUAL_DECIMALS = 3
ADDITIONS_TO_START = 3
EMPTY = -1
"""The code of an unused slot. Each array by code ends with an entry for it."""
BEYOND = "An ingredient stays within its known amounts unless [bounds] gives it others."


@dataclass(frozen=True, eq=False)
class Space:
    aims: Sequence[Aim]
    rules: Rules
    wishes: Wishes
    settings: Settings

    @classmethod
    def of(cls, aims: Sequence[Aim], rules: Rules) -> "Space":
        space = cls(aims, rules, Wishes.of(rules, aims), Settings.of(aims, rules.settings))
        space._check_ingredients()
        space._check_total()
        return space

    @cached_property
    def codes(self) -> tuple[str, ...]:
        known = (code for aim in self.aims for code in aim.book.codes)
        return tuple(dict.fromkeys([*known, *self.wishes.limits, *self.wishes.start]))

    def places(self, codes: Iterable[str]) -> Ints:
        return np.array([self._positions[code] for code in codes], dtype=np.int64)

    @cached_property
    def decimals(self) -> int:
        if self.rules.decimals is not None:
            return self.rules.decimals
        typed = self.rules.start.values() if isinstance(self.rules.start, dict) else ()
        given = np.append(list(self.wishes.limits.values()), list(typed))
        counts = range(USUAL_DECIMALS, MOST_DECIMALS)
        exact = (d for d in counts if np.allclose(given.round(d), given, rtol=0, atol=1e-9))
        return next(exact, MOST_DECIMALS)

    @property
    def total(self) -> float:
        return 100.0 * 10**self.decimals

    @cached_property
    def usage(self) -> Floats:
        """In how many recipes each code is, for the run that knows it least."""
        return np.min([self._by_code(aim.book.codes, aim.book.usage) for aim in self.aims], axis=0)

    @cached_property
    def known(self) -> Floats:
        """Shape (3, codes): the lowest, usual and highest amount that every run has seen."""
        lows, usuals, highs = (
            np.array([self._by_code(a.book.codes, a.book.quantiles[:, at]) for a in self.aims])
            for at in (0, 2, -1)
        )
        highs[highs == 0] = np.nan
        ends = np.sort([lows.max(axis=0), np.nan_to_num(np.fmin.reduce(highs))], axis=0)
        return np.array([ends[0], usuals.max(axis=0).clip(*ends), ends[1]]) * self.total / 100

    @cached_property
    def start(self) -> Floats | None:
        amounts = self._by_code(self.wishes.start, list(self.wishes.start.values()))
        return np.round(amounts * self.total / 100) if self.wishes.start else None

    @cached_property
    def limits(self) -> Floats:
        """Shape (2, codes): the least and the most of an ingredient that is present."""
        low, _, high = self.known.copy()
        if self.start is not None:
            at = self.start > 0
            low[at] = np.where(high > 0, np.minimum(low, self.start), self.start)[at]
            high[at] = np.maximum(high, self.start)[at]
        inward = np.array([np.ceil(low - 1e-6), np.floor(high + 1e-6)])
        limits = np.where(inward[0] > inward[1], high.round(), inward)
        for code, ends in self.wishes.limits.items():
            least, most = np.array(ends) * self.total / 100
            limits[:, self._positions[code]] = np.ceil(least - 1e-6), np.floor(most + 1e-6)
        limits[0, :EMPTY] = limits[0, :EMPTY].clip(1)
        return limits

    @cached_property
    def needed(self) -> dict[str, str]:
        """As in `Wishes`, and what no known recipe goes without, unless a rule speaks of it."""
        wishes, staples = self.wishes, {}
        for book in (aim.book for aim in self.aims):
            for code in (book.codes[at] for at in np.flatnonzero(book.usage == len(book.ids))):
                is_lacking = wishes.start and code not in wishes.start
                if not (code in wishes.limits or code in wishes.banned or is_lacking):
                    staples[code] = "in every known recipe"
        return staples | wishes.needed

    @cached_property
    def is_needed(self) -> Bools:
        return self._flags(self.needed)

    @cached_property
    def is_open(self) -> Bools:
        """Whether a proposal may have the ingredient."""
        wishes = self.wishes
        offered = self.usage > 0
        if wishes.allowed is not None:
            offered &= self._flags(wishes.allowed)
        if wishes.prices:
            offered &= self._flags(wishes.prices)
        offered |= self._flags([*self.needed, *wishes.start, *wishes.limits])
        return (
            offered
            & ~self._flags(wishes.banned)
            & (self.limits[0] <= self.limits[1])
            & (self.limits[1] > 0)
        )

    @cached_property
    def filler(self) -> int | None:
        fillers = self.places(aim.book.filler for aim in self.aims if aim.book.filler)
        return next((int(at) for at in fillers if self.is_open[at]), None)

    @cached_property
    def sizes(self) -> tuple[int, int]:
        """The fewest ingredients that is usual, and the most that is allowed."""
        known = np.concatenate([(a.book.amounts.values != 0).sum(axis=1) for a in self.aims])
        asked = len(self.needed.keys() | self.wishes.start.keys())
        room = ADDITIONS_TO_START if self.wishes.start else int(asked >= known.max())
        usual = max(
            int(known.max()) + int((self.is_needed & (self.usage == 0)).sum()), asked + room
        )
        most = min(self.rules.max_ingredients or usual, len(self.codes))
        return min(int(known.min()), most, len(self.wishes.start) or most), most

    @cached_property
    def prices(self) -> Floats | None:
        prices = {code: p for code, p in self.wishes.prices.items() if code in self._positions}
        return self._by_code(prices, list(prices.values())) if self.wishes.prices else None

    def notes(self, say: Callable[[str, str], str]) -> Iterator[str]:
        asked = self.needed.keys() | self.wishes.start.keys()
        if new := [c for c in self.codes if c in asked and not self.known[2, self._positions[c]]]:
            yield say(
                f"No known recipe has {quoted(new)}, so its effect is not known.",
                f"알려진 처방에 없어 효과를 알 수 없는 원료: {quoted(new)}.",
            )
        if self.wishes.prices:
            unpriced = (self.usage > 0) & ~self._flags([*self.wishes.prices, *self.wishes.banned])
            if codes := [self.codes[at] for at in np.flatnonzero(unpriced)]:
                yield say(
                    f"Not used, because it has no price: {listing(codes)}.",
                    f"가격이 없어 쓰지 않은 원료: {listing(codes)}.",
                )

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {code: at for at, code in enumerate(self.codes)}

    def _by_code(self, codes: Iterable[str], values: Sequence[float] | np.ndarray) -> Floats:
        spread = np.zeros(len(self.codes) + 1)
        spread[self.places(codes)] = values
        return spread

    def _flags(self, codes: Iterable[str]) -> Bools:
        return self._by_code((code for code in codes if code in self._positions), [1.0]) > 0

    def _check_ingredients(self) -> None:
        for code, why in self.needed.items():
            if not self.is_open[self._positions[code]]:
                cause = f"needs more than {self.decimals} decimals. Raise the rule decimals"
                if not (code in self.wishes.limits or self.known[2, self._positions[code]]):
                    cause = "is not known from any recipe. Give it under [fixed] or [bounds]"
                raise conflict(f"{code!r} is {why}, but its amount {cause}.")
        if self.wishes.prices:
            fillers = (aim.book.filler for aim in self.aims if aim.book.filler)
            used = {*fillers, *(self.codes[at] for at in np.flatnonzero(self.is_open))}
            if unpriced := sorted(used - self.wishes.prices.keys() - self.wishes.banned):
                raise InputError(f"The prices lack {quoted(unpriced)}, which the proposals need.")
        if len(self.needed) > self.sizes[1]:
            asked = [f"{code} ({why})" for code, why in self.needed.items()]
            raise conflict(
                f"max_ingredients is {self.sizes[1]}, but {len(asked)} are needed: "
                f"{listing(asked, 12)}."
            )

    def _check_total(self) -> None:
        low, high = self.limits * 100 / self.total
        needed = np.flatnonzero(self.is_needed)
        if low[needed].sum() > 100 + 1e-9:
            raise conflict(
                f"the smallest amounts total {self._sum(needed, low)}, over 100.{self._hint(needed)}"
            )
        optional = np.flatnonzero(self.is_open & ~self.is_needed)
        largest = optional[np.argsort(-high[optional], kind="stable")]
        fullest = np.append(needed, largest[: self.sizes[1] - len(needed)])
        if high[fullest].sum() < 100 - 1e-9:
            is_capped = len(fullest) < self.is_open.sum()
            left = f"with at most {self.sizes[1]} ingredients, " if is_capped else ""
            lost = [a.book.filler for a in self.aims if a.book.filler in self.wishes.banned]
            left += f"without the filler {lost[0]!r}, " if lost else ""
            raise conflict(
                f"{left}the largest amounts total {self._sum(fullest, high)}, under 100.{self._hint(fullest)}"
            )

    def _sum(self, places: Ints, amounts: Floats) -> str:
        largest = places[np.argsort(-amounts[places], kind="stable")]
        parts = listing([f"{self.codes[at]} {amounts[at]:g}" for at in largest], 8)
        return f"{amounts[places].sum():g} ({parts or 'no ingredient is allowed'})"

    def _hint(self, places: Ints) -> str:
        return f" {BEYOND}" * any(self.codes[at] not in self.wishes.limits for at in places)
