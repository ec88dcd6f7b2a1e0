"""How good a draft is, and how different two are. Lower scores are better."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from tabgauge.analysis.design.drafts import Drafts
from tabgauge.analysis.design.space import EMPTY, Space
from tabgauge.core.inputs import Floats

# The weights of the score's parts. A typical error of the model counts 1.
WISH, DOUBT, LEVERAGE = 5.0, 1.0, 5.0
UNUSUAL_AMOUNT, UNTRIED_PAIR, TOO_FEW, SETTING_DRIFT = 3.0, 2.0, 1.0, 2.0
COST, CHANGE, ADDED_OR_REMOVED = 8.0, 3.0, 1.0
NEAR_COPY, TOO_FAR = 3.0, 6.0
IMPOSSIBLE = 1e6
SMALL_CHANGE = 0.5
"""In points of 100. Larger changes to a starting recipe count by their logarithm."""
LEAST_SPACING, LEAST_TURN = 0.04, 0.01
MOST_PAIRED, EXPECTED_TOGETHER = 500, 5


@dataclass(frozen=True, eq=False)
class Scoring:
    space: Space
    seeds: Drafts
    """Recipes that obey the rules, which show what a usual cost and difference are."""

    def __call__(self, drafts: Drafts) -> tuple[Floats, Floats]:
        """How far each misses the goals, and all else but `remoteness`, which takes longer."""
        space = self.space
        amounts, settings = drafts.amounts(space), space.settings.frame(drafts.settings)
        miss, wish, doubt = np.sum(
            [aim.judge(aim.outlook(settings, amounts)) for aim in space.aims], axis=0
        )
        rest = WISH * wish + self._unfamiliarity(drafts)
        rest += SETTING_DRIFT * np.abs(space.settings.moves(drafts.settings, drafts.home)).sum(
            axis=1
        )
        if space.start is None:
            rest += DOUBT * doubt
        else:
            moved, exchanged = drafts.change(space)
            rest += CHANGE * np.log1p(moved / SMALL_CHANGE) + ADDED_OR_REMOVED * exchanged
            rest += DOUBT / 4 * doubt
        if space.prices is not None:
            rest += COST * np.log(drafts.cost(space) / self._usual_cost + 0.05)
        off = np.abs(drafts.steps.sum(axis=1) / space.total - 1)
        return miss, rest + IMPOSSIBLE * (off + (off > 0))

    def remoteness(self, drafts: Drafts) -> Floats:
        """Never negative: for copying a known recipe, and for being far from them all."""
        amounts, scores = drafts.amounts(self.space), np.zeros(len(drafts))
        for aim, (near, far) in zip(self.space.aims, self._reaches, strict=True):
            distance = aim.book.nearest_rows(amounts, 1)[1][:, 0]
            if near > 0:
                weight = NEAR_COPY if self.space.rules.min_distance is None else IMPOSSIBLE
                scores += weight * (distance < near) * (2 - distance / near)
            excess = np.maximum(distance / far - 1, 0)
            scores += TOO_FAR * excess * (1 + excess)
        return scores

    def differences(self, drafts: Drafts, others: Drafts) -> Floats:
        """Shape (drafts, others). From 1 up, two are worth proposing both."""
        return _distances(self._marks(drafts), self._marks(others)) / self._apart

    def _unfamiliarity(self, drafts: Drafts) -> Floats:
        space, codes = self.space, drafts.codes
        judged = (codes != EMPTY) & (space.known[2, codes] > 0)
        if space.start is not None:
            judged &= drafts.steps != space.start[codes]
        low, usual, high = space.known[:, codes].clip(1)
        steps = drafts.steps.clip(1)
        # The doubt about an effect falls with the recipes that showed it, and grows with the dose.
        leverage = judged * (0.25 + (steps / usual) ** 2) / space.usage[codes].clip(1)
        beyond = np.abs(np.log(steps / steps.clip(low, high)))
        lacking = np.maximum(space.sizes[0] - (codes != EMPTY).sum(axis=1), 0)
        present = drafts.matrix(space, np.ones(codes.shape))
        return np.asarray(
            LEVERAGE * np.sqrt(leverage.sum(axis=1))
            + UNUSUAL_AMOUNT * (judged * beyond).sum(axis=1)
            + UNTRIED_PAIR * (present @ self._untried * present).sum(axis=1)
            + TOO_FEW * lacking
        )

    @cached_property
    def _untried(self) -> sparse.csr_array:
        """Pairs that no known recipe combines, though both are too common for that to be chance."""
        size = len(self.space.codes)
        untried = sparse.csr_array((size, size))
        for book in (aim.book for aim in self.space.aims):
            common = np.argsort(-book.usage, kind="stable")[:MOST_PAIRED]
            used = sparse.csr_array(book.amounts.values[:, common] != 0).astype(float)
            expected = np.outer(book.usage[common], book.usage[common]) / len(book.ids)
            pairs = np.triu(((used.T @ used).toarray() == 0) & (expected >= EXPECTED_TOGETHER))
            at = self.space.places(book.codes)[common][np.argwhere(pairs).T]
            untried += sparse.csr_array((np.ones(at.shape[1]), tuple(at)), (size, size))
        return untried.minimum(1)

    def _marks(self, drafts: Drafts) -> sparse.csr_array:
        """Points whose distance is that of `RecipeBook.nearest_rows`, with the settings added.

        Changes to a starting recipe are all small, so there it is their direction that counts.
        """
        space = self.space
        roots = drafts.matrix(space, np.sqrt(drafts.steps / space.total / 2))
        turns = space.settings.moves(drafts.settings, self.seeds.home[0]) * 4 * self._spacing
        if space.start is None:
            return sparse.hstack([roots, sparse.csr_array(turns)], format="csr")
        origin = sparse.csr_array(np.sqrt(space.start[None, :EMPTY] / space.total / 2))
        moves = roots - sparse.csr_array(np.ones((len(drafts), 1))) @ origin
        marks = sparse.hstack([moves, sparse.csr_array(turns)], format="csr")
        lengths = np.maximum(np.sqrt(marks.power(2).sum(axis=1)), LEAST_TURN)
        return sparse.csr_array(marks / lengths[:, None])

    @cached_property
    def _spacing(self) -> float:
        return max(float(np.median(self.space.aims[0].book.spacings)), LEAST_SPACING)

    @cached_property
    def _apart(self) -> float:
        """The usual distance between known neighbours, or less where the rules leave less room."""
        if self.space.start is not None:
            return 0.5
        marks = self._marks(self.seeds.take(np.arange(min(len(self.seeds), 200))))
        room = float(np.quantile(_distances(marks, marks), 0.9))
        return float(np.clip(room / 3, LEAST_TURN / 2, self._spacing))

    @cached_property
    def _reaches(self) -> list[tuple[float, float]]:
        """Per run, the distances from the known recipes between which a proposal should be."""
        space, reaches = self.space, []
        for book in (aim.book for aim in space.aims):
            spacing, far = np.maximum(np.quantile(book.spacings, [0.5, 0.9]), LEAST_SPACING)
            near = space.rules.min_distance
            if near is None:
                near = spacing / 2 if space.start is None else 0.0
            if space.start is not None:
                own = book.nearest_rows(self.seeds.take(np.arange(1)).amounts(space), 1)[1]
                far = max(far, 1.2 * own.item())
            reaches.append((near, max(far, 1.5 * near)))
        return reaches

    @cached_property
    def _usual_cost(self) -> float:
        return float(np.median(self.seeds.cost(self.space))) or 1.0


def _distances(one: sparse.csr_array, other: sparse.csr_array) -> Floats:
    squares = one.power(2).sum(axis=1)[:, None] + other.power(2).sum(axis=1)
    return np.sqrt(np.maximum(squares - 2 * (one @ other.T).toarray(), 0))
