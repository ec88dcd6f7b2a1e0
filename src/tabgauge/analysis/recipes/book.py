"""The recipes that a model was fitted on, and what follows from them for a new one."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from tabgauge.analysis.recipes.summary import How, Trace
from tabgauge.core.dataset import Dataset
from tabgauge.core.errors import InputError
from tabgauge.core.findings import listing
from tabgauge.core.inputs import Floats, Inputs, Ints
from tabgauge.core.learner import Model
from tabgauge.core.stored import Stored

# A filler is in nearly every recipe, and makes up much of it.
FILLER_USAGE, FILLER_AMOUNT = 0.9, 40.0
RANGE_SLACK = 0.01
CELLS_PER_CHUNK = 2**18
SPACED_ROWS = 300
REMOTE = 1.25
LEVELS = (0.0, 0.05, 0.5, 0.95, 1.0)


@dataclass(frozen=True, eq=False)
class RecipeBook(Stored):
    inputs: Inputs
    """The known recipes, process columns included."""
    ids: tuple[str, ...]
    target: Floats
    filler: str | None
    quantiles: Floats
    """Shape (codes, 5): each code's amount at `LEVELS`, over the recipes that use it."""

    @classmethod
    def of(cls, data: Dataset, ids: Sequence[str]) -> "RecipeBook":
        inputs = Inputs(data.inputs.names, data.inputs.kinds, sparse.csr_array(data.inputs.values))
        amounts = inputs.select(inputs.of_kind("amount"))
        columns = sparse.csc_array(amounts.values)
        columns.eliminate_zeros()
        used = np.split(columns.data, columns.indptr[1:-1])
        quantiles = np.array([np.quantile(own if len(own) else [0.0], LEVELS) for own in used])
        bulk = quantiles[:, 2] * (amounts.usage() >= FILLER_USAGE * len(data))
        filler = amounts.names[np.argmax(bulk)] if bulk.max() >= FILLER_AMOUNT else None
        return cls(inputs, tuple(map(str, ids)), data.target, filler, quantiles)

    @cached_property
    def amounts(self) -> Inputs:
        return self.inputs.select(self.inputs.of_kind("amount"))

    @property
    def codes(self) -> tuple[str, ...]:
        return self.amounts.names

    @cached_property
    def usage(self) -> Ints:
        return self.amounts.usage()

    def position(self, code: str) -> int:
        if code not in self.amounts.positions or not self.usage[self.amounts.positions[code]]:
            used = [name for name, count in zip(self.codes, self.usage, strict=True) if count]
            close = difflib.get_close_matches(code, used)
            hint = f" The closest are {listing(close)}." if close else ""
            raise InputError(f"No known recipe has the ingredient {code!r}.{hint}")
        return self.amounts.positions[code]

    def observed(self, code: str) -> tuple[float, float]:
        """The lowest and the highest amount in the recipes that use the code."""
        low, *_, high = self.quantiles[self.position(code)].tolist()
        return low, high

    def warnings(
        self, amounts: Inputs, distances: Floats, say: Callable[[str, str], str]
    ) -> np.ndarray:
        """Per row, what is unfamiliar about it, or an empty string.

        `distances` are those to the nearest known recipes.
        """
        codes, lines, place = self._lines(amounts)
        # The added range is that of every unknown code.
        low, high = np.vstack([self.quantiles[:, [0, -1]], [0.0, 0.0]]).T
        # Less than the least is still between known amounts if some recipes go without.
        floor = low * np.append(self.usage == len(self.ids), False)
        beyond = (lines.data > (1 + RANGE_SLACK) * high[place]) | (
            lines.data < (1 - RANGE_SLACK) * floor[place]
        )
        found: dict[int, dict[str, list[str]]] = {}
        for row, column, value, at in zip(
            lines.row[beyond], lines.col[beyond], lines.data[beyond], place[beyond], strict=True
        ):
            kind, text = say("unknown ingredient", "모르는 원료"), codes[column]
            if high[at] > 0:
                kind = say("amount out of range", "학습 범위를 벗어난 함량")
                known = say("known {:.4g} to {:.4g}", "학습 범위 {:.4g} ~ {:.4g}")
                text += f" {value:.4g} ({known.format(low[at], high[at])})"
            found.setdefault(row, {}).setdefault(kind, []).append(text)
        lacks = say("lacks what every recipe has", "모든 처방에 들어 있는 원료가 빠짐")
        for at in np.flatnonzero(floor):
            for row in np.setdiff1d(np.flatnonzero(np.bincount(lines.row)), lines.row[place == at]):
                found.setdefault(row, {}).setdefault(lacks, []).append(self.codes[at])
        warnings = np.full(len(amounts), "", dtype=object)
        # Familiar ingredients in familiar amounts may still make a new kind of recipe.
        unlike = say("unlike any known recipe", "알려진 어떤 처방과도 다름")
        warnings[distances > REMOTE * np.quantile(self.spacings, 0.99)] = unlike
        for row, kinds in found.items():
            warnings[row] = "; ".join(f"{kind}: {listing(texts)}" for kind, texts in kinds.items())
        return warnings

    def nearest(self, amounts: Inputs, count: int) -> tuple[np.ndarray, Floats]:
        """The ids of the nearest known recipes and their distances, each (rows, count)."""
        rows, distances = self.nearest_rows(amounts, count)
        return np.array(self.ids, dtype=object)[rows], distances

    def nearest_rows(self, amounts: Inputs, count: int) -> tuple[Ints, Floats]:
        """Distances run from 0, the same composition, to 1, no ingredient in common.

        It is the Hellinger distance, under which a trace ingredient counts beside a bulk one.
        """
        count = min(count, len(self.ids))
        rows, distances = np.empty((len(amounts), count), int), np.empty((len(amounts), count))
        for at, squares in self._squares(amounts):
            own = np.arange(len(squares))
            for rank in range(count):
                rows[at, rank] = best = squares.argmin(axis=1)
                distances[at, rank] = np.sqrt(squares[own, best])
                squares[own, best] = np.inf
        return rows, distances

    @cached_property
    def spacings(self) -> Floats:
        """For a sample of the known recipes, the distance to the nearest different one."""
        sample = self.amounts.take(slice(None, None, -(-len(self.ids) // SPACED_ROWS)))
        least = [np.where(s > 0, s, 1.0).min(axis=1) for _, s in self._squares(sample)]
        return np.sqrt(np.concatenate(least))

    def with_amount(self, inputs: Inputs, code: str, amount: Floats | float) -> Inputs:
        """These rows with one ingredient set, still totalling 100.

        The filler absorbs the change. Where there is none, or too little, the rest is rescaled.
        """
        values = sparse.csr_array(inputs.values)
        amount = np.broadcast_to(np.clip(amount, 0, 100), len(inputs))
        is_amount = np.array(inputs.kinds) == "amount"
        own = np.arange(len(is_amount)) == inputs.positions[code]
        fills = (np.array(inputs.names, dtype=object) == self.filler) & ~own
        others = is_amount & ~own & ~fills
        rest, has_filler = values @ (others * 1.0), values @ (fills * 1.0) > 0
        can_fill = (has_filler | (rest == 0)) & fills.any()
        filled = np.maximum(100 - amount - rest, 0.0) * can_fill
        factor = (100 - amount - filled) / np.where(rest > 0, rest, 1.0)
        changed = (
            values * ~is_amount
            + values * others * factor[:, None]
            + sparse.csr_array(np.column_stack([amount, filled]))
            @ sparse.csr_array(np.array([own, fills], dtype=float))
        )
        changed = sparse.csr_array(changed)
        changed.eliminate_zeros()
        return Inputs(inputs.names, inputs.kinds, changed)

    def trace(self, model: Model, code: str, how: How = "keep-total") -> Trace:
        from tabgauge.analysis.recipes.traces import trace

        return trace(self, model, code, how)

    @cached_property
    def _roots(self) -> sparse.csr_array:
        return sparse.csr_array(self.amounts.values / 100).sqrt()

    def _squares(self, amounts: Inputs) -> Iterator[tuple[slice, Floats]]:
        """A few rows at a time, and their squared distances to every known recipe."""
        _, lines, place = self._lines(amounts)
        shape = (len(amounts), len(self.codes) + 1)
        roots = sparse.csr_array((np.sqrt(lines.data / 100), (lines.row, place)), shape)[:, :-1]
        step = max(CELLS_PER_CHUNK // max(len(self.ids), len(self.codes)), 16)
        for start in range(0, len(amounts), step):
            at = slice(start, start + step)
            squares = np.subtract(1, (self._roots @ roots[at].T.toarray("C")).T, order="C")
            squares[squares < 1e-9] = 0.0
            yield at, squares

    def _lines(self, inputs: Inputs) -> tuple[list[str], sparse.coo_array, Ints]:
        """The rows' codes and amounts, and each amount's position in the book, or just past it."""
        codes = inputs.of_kind("amount")
        lines = sparse.coo_array(inputs.select(codes).values, copy=True)
        lines.eliminate_zeros()
        places = [self.amounts.positions.get(code, len(self.codes)) for code in codes]
        return codes, lines, np.array(places, dtype=np.int64)[lines.col]


def widened(inputs: Inputs, names: Sequence[str]) -> Inputs:
    """With a column of zeros for each of these ingredients that the inputs lack."""
    absent = tuple(name for name in names if name not in inputs.positions)
    if not absent:
        return inputs
    added = Inputs.of_amounts(absent, sparse.csr_array((len(inputs), len(absent))))
    values = sparse.hstack([sparse.csr_array(inputs.values), added.values], format="csr")
    return Inputs(inputs.names + added.names, inputs.kinds + added.kinds, values)
