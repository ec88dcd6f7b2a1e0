"""What a property should come to, and the model that predicts it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tabgauge.analysis.recipes import RecipeBook
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Bools, Floats, Inputs
from tabgauge.core.schema import Schema
from tabgauge.steps.intervals import Calibrated, Outlook

TOLERANCE = 0.02
"""A prediction within this many of the target's standard deviations meets a value."""
DIRECTIONS = {"min": -1, "max": 1}
SAMPLE_ROWS = 300


@dataclass(frozen=True)
class Goal:
    """A range, whose ends are equal for a value; or a direction."""

    low: float = -math.inf
    high: float = math.inf
    direction: int = 0

    @classmethod
    def of(cls, given: Any) -> "Goal":
        ends = given if isinstance(given, tuple | list) else [given]
        if isinstance(given, str):
            if direction := DIRECTIONS.get(given.strip().lower()):
                return cls(direction=direction)
            ends = given.replace("~", "..").split("..")
        try:
            numbers = [None if str(end).strip() in ("", "None") else float(end) for end in ends]
        except (TypeError, ValueError):
            numbers = []
        named = [number for number in numbers if number is not None]
        if not named or len(numbers) > 2 or not np.isfinite(named).all():
            raise InputError(
                "A goal is a value (9000), a range (8000..10000, ..500 or 3000..), min or max, "
                f"written with a decimal point and no thousands separator; got {given!r}."
            )
        low, high = numbers[0], numbers[-1]
        goal = cls(-math.inf if low is None else low, math.inf if high is None else high)
        if goal.low > goal.high:
            raise InputError(f"A range runs from low to high, so write {high:g}..{low:g}.")
        return goal

    @property
    def is_value(self) -> bool:
        return self.low == self.high

    def __str__(self) -> str:
        if self.direction:
            return "max" if self.direction > 0 else "min"
        ends = [self.low] if self.is_value else [self.low, self.high]
        return "..".join(f"{end:g}" if math.isfinite(end) else "" for end in ends)


@dataclass(frozen=True, eq=False)
class Aim:
    """One run's model with its goal. Sizes are on the scale that the model learned."""

    target: str
    goal: Goal
    model: Calibrated
    schema: Schema
    book: RecipeBook

    def __post_init__(self) -> None:
        if self.model.log and self.goal.high <= 0:
            raise InputError(
                f"'{self.target}' is always above 0, so it cannot reach the goal {self.goal}."
            )

    @property
    def settings(self) -> list[str]:
        """The process columns that the model reads."""
        return [name for name in self.model.features if self.schema.kinds[name] != "amount"]

    def outlook(self, settings: pd.DataFrame, amounts: Inputs) -> Outlook:
        return self.model.outlook(self.schema.encode(settings, self.model.features, amounts))

    def judge(self, outlook: Outlook) -> tuple[Floats, Floats, Floats]:
        """Per row: how far it misses the goal, what else the goal asks, and the model's doubt."""
        value, goal = self.model.scale(outlook.value), self.goal
        error = self._error(outlook)
        doubt = error / self._usual_error
        if goal.direction:
            # A large gain that the model is unsure of is worth less than it looks.
            return np.zeros(len(value)), (error - goal.direction * value) / self._deviation, doubt
        wish = np.zeros(len(value))
        if not goal.is_value:
            # The chance that the measured value falls outside, with logistic errors.
            for inside in (value - self._ends[0], self._ends[1] - value):
                wish += 0.5 - 0.5 * np.tanh(0.75 * inside / error)
        # Aiming at the inner part of what counts as met leaves room for the search's last steps.
        slack = TOLERANCE / 4 if goal.is_value else 0.0
        return np.maximum(self._miss(value) - slack, 0), wish, doubt

    def is_met(self, predicted: Floats) -> Bools:
        return self._miss(self.model.scale(predicted)) <= TOLERANCE * self.goal.is_value

    def _miss(self, value: Floats) -> Floats:
        return np.abs(value - value.clip(*self._ends)) / self._deviation

    @cached_property
    def _ends(self) -> Floats:
        return self.model.scale(np.array([self.goal.low, self.goal.high]))

    @cached_property
    def _deviation(self) -> float:
        return float(self.model.scale(self.book.target).std()) or 1.0

    def _error(self, outlook: Outlook) -> Floats:
        """The size of each row's typical miss."""
        reach = (outlook.below + outlook.above) / 2
        return reach * float(self.model.sizes.mean()) + 1e-9 * self._deviation

    @cached_property
    def _usual_error(self) -> float:
        known = self.book.inputs.take(slice(None, None, -(-len(self.book.ids) // SAMPLE_ROWS)))
        return float(np.median(self._error(self.model.outlook(known))))
