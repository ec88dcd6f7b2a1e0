"""Random changes to drafts, of the kinds that a formulator would try."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tabgauge.analysis.design.drafts import Drafts
from tabgauge.analysis.design.space import EMPTY, Space
from tabgauge.core.inputs import Bools, Floats, Ints

SMALLEST_STRIDE, LARGEST_STRIDE = 0.005, 1.0
SECOND_MOVES = 0.5
"""The share of drafts that get a second move, which can make up for the first."""
BORROWED = 0.3
"""The share of new ingredients that come from other drafts, where they have proved themselves."""


def varied(drafts: Drafts, space: Space, random: np.random.Generator) -> Drafts:
    """A changed copy of each draft, balanced again."""
    everyone = np.arange(len(drafts))
    moves = _Moves(drafts.take(everyone), space, random)
    chances: dict[Callable[[Ints], None], float] = {
        moves.adjust_one: 4,
        moves.adjust_all: 1 if space.start is None else 0.2,
        moves.transfer: 2,
        moves.add: 1.5,
        moves.remove: 1,
        moves.swap: 2,
        moves.turn_setting: 2 * bool(len(space.settings.free)),
        moves.restore: 3 * (space.start is not None),
    }
    weights = np.array(list(chances.values()))
    for rows in (everyone, everyone[random.random(len(drafts)) < SECOND_MOVES]):
        drawn = random.choice(len(chances), len(rows), p=weights / weights.sum())
        for number, move in enumerate(chances):
            if len(own := rows[drawn == number]):
                move(own)
    return moves.drafts.balanced(space)


@dataclass(frozen=True, eq=False)
class _Moves:
    """Each move changes these rows of `drafts` in place."""

    drafts: Drafts
    space: Space
    random: np.random.Generator

    def adjust_one(self, rows: Ints) -> None:
        rows, slots = self._some(rows, self._adjustable(rows))
        self.drafts.steps[rows, slots] *= np.exp(self._strides(len(rows)))

    def adjust_all(self, rows: Ints) -> None:
        noise = self.random.normal(0, 0.3, self.drafts.steps[rows].shape)
        self.drafts.steps[rows] *= np.exp(noise * self._strides(len(rows))[:, None])

    def transfer(self, rows: Ints) -> None:
        steps = self.drafts.steps
        _, givers = self._some(rows, self._adjustable(rows))
        rows, takers = self._some(rows, self._adjustable(rows))
        moved = np.minimum(steps[rows, givers], steps[rows, takers]) * self._strides(len(rows))
        steps[rows, givers] -= moved
        steps[rows, takers] += moved

    def add(self, rows: Ints) -> None:
        self._bring_in(*self._some(rows, self.drafts.codes[rows] == EMPTY))

    def remove(self, rows: Ints) -> None:
        at = self._some(rows, self._optional(rows))
        self.drafts.codes[at], self.drafts.steps[at] = EMPTY, 0.0

    def swap(self, rows: Ints) -> None:
        self._bring_in(*self._some(rows, self._optional(rows)))

    def turn_setting(self, rows: Ints) -> None:
        settings = self.space.settings
        drawn = self.random.choice(settings.free, len(rows))
        for at in settings.free:
            own, setting = rows[drawn == at], settings.each[at]
            turned = (
                self.drafts.settings[own, at] + self._strides(len(own)) * settings.spans[at] / 2
            )
            if setting.choices:
                turned = self.random.integers(len(setting.choices), size=len(own)).astype(float)
            goes_home = self.random.random(len(own)) < 0.1
            turned[goes_home] = self.drafts.home[own[goes_home], at]
            self.drafts.settings[own, at] = setting.allowed(turned)

    def restore(self, rows: Ints) -> None:
        """Give one of the starting recipe's ingredients its first amount again."""
        start = self.space.start
        assert start is not None
        if not len(originals := np.flatnonzero((start > 0) & self.space.is_open)):
            return
        codes, held = self.random.choice(originals, len(rows)), self.drafts.codes[rows]
        holds = held == codes[:, None]
        places = np.where(holds.any(axis=1, keepdims=True), holds, held == EMPTY)
        at, codes = self._some(rows, places), codes[places.any(axis=1)]
        self.drafts.codes[at], self.drafts.steps[at] = codes, start[codes]

    def _bring_in(self, rows: Ints, slots: Ints) -> None:
        drafts, space, count = self.drafts, self.space, len(rows)
        if not count:
            return
        chances = space.is_open * np.sqrt(space.usage + 1)
        codes = self.random.choice(len(chances), count, p=chances / chances.sum())
        borrowed = self.random.choice(drafts.codes.ravel(), count)
        codes = np.where((self.random.random(count) < BORROWED) & (borrowed >= 0), borrowed, codes)
        low, high = space.limits[:, codes]
        usual = np.where(space.known[1, codes] > 0, space.known[1, codes], (low + high) / 2)
        # Its usual dose, the least that it can have, or the amount of the one that it replaces.
        options = [usual * self.random.lognormal(0, 0.4, count), space.known[0, codes]]
        options.append(np.where(drafts.steps[rows, slots] > 0, drafts.steps[rows, slots], usual))
        steps = np.choose(self.random.choice(3, count, p=[0.5, 0.15, 0.35]), options)
        is_new = ~(drafts.codes[rows] == codes[:, None]).any(axis=1)
        at = rows[is_new], slots[is_new]
        drafts.codes[at], drafts.steps[at] = codes[is_new], steps[is_new]

    def _adjustable(self, rows: Ints) -> Bools:
        codes = self.drafts.codes[rows]
        low, high = self.space.limits[:, codes]
        return np.asarray((low < high) & (codes != self.space.filler))

    def _optional(self, rows: Ints) -> Bools:
        codes = self.drafts.codes[rows]
        return (codes != EMPTY) & ~self.space.is_needed[codes]

    def _some(self, rows: Ints, eligible: Bools) -> tuple[Ints, Ints]:
        """The rows that have an eligible slot, and one such slot of each."""
        slots = (eligible * (1 + self.random.random(eligible.shape))).argmax(axis=1)
        has_one = eligible.any(axis=1)
        return rows[has_one], slots[has_one]

    def _strides(self, count: int) -> Floats:
        """Of every size and either sign, so that one kind of move both explores and polishes."""
        logs = self.random.uniform(np.log(SMALLEST_STRIDE), np.log(LARGEST_STRIDE), count)
        return np.exp(logs) * self.random.choice([-1.0, 1.0], count)
