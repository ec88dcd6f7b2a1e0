"""Climb from many known recipes at once, and keep the best results that differ.

Trees have no gradient and the choice of ingredients is discrete, so the climb tries random moves.
Its length is a count, never the clock, so that a seed repeats it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tabgauge.analysis.design.drafts import Drafts
from tabgauge.analysis.design.moves import varied
from tabgauge.analysis.design.scoring import IMPOSSIBLE, Scoring
from tabgauge.analysis.design.space import BEYOND, Space
from tabgauge.analysis.design.wishes import conflict
from tabgauge.core.inputs import Floats, Ints

MOST_SEEDS = 1_500
# Per stage: climbers per proposal, moves that each tries per round, and rounds.
STAGES = ((16, 5, 25), (6, 14, 35), (2, 40, 40))
FEWEST_PROPOSALS = 5
# A miss counts for little at first, which lets a climber cross to a better kind of recipe.
FIRST_MISS_WEIGHT, LAST_MISS_WEIGHT = 5.0, 500.0
CROWDING = 20.0


@dataclass(frozen=True, eq=False)
class _Climbers:
    drafts: Drafts
    miss: Floats
    rest: Floats

    def take(self, at: Ints) -> "_Climbers":
        return _Climbers(self.drafts.take(at), self.miss[at], self.rest[at])


def search(space: Space, count: int, seed: int) -> Drafts:
    """Up to `count` distinct recipes that obey the rules, the best first."""
    random = np.random.default_rng(seed)
    wanted = max(count, FEWEST_PROPOSALS)
    seeds = _seeds(space, STAGES[0][0] * wanted, random)
    scoring = Scoring(space, seeds)
    miss, rest = scoring(seeds)
    climbers = _Climbers(seeds, miss, rest + scoring.remoteness(seeds))

    rounds = sum(stage[2] for stage in STAGES)
    weights = np.geomspace(FIRST_MISS_WEIGHT, LAST_MISS_WEIGHT, rounds).tolist()
    for stage, (each, tries, length) in enumerate(STAGES):
        distinct, alike = _ranked(climbers, scoring, weights[0], each * wanted)
        climbers = climbers.take(np.array([*distinct, *alike][: each * wanted]))
        for _ in range(length):
            climbers = _climbed(climbers, scoring, tries, weights.pop(0), stage > 0, random)

    possible = climbers.take(np.flatnonzero(climbers.rest < IMPOSSIBLE / 2))
    if not len(possible.drafts):
        raise conflict(_obstacle(climbers.drafts, space))
    return possible.drafts.take(np.array(_ranked(possible, scoring, LAST_MISS_WEIGHT, count)[0]))


def _seeds(space: Space, fewest: int, random: np.random.Generator) -> Drafts:
    """Known recipes, or the starting one first, and variations where those are too few."""
    if space.start is not None:
        amounts = sparse.csr_array(space.start[None, :-1])
        draft = Drafts.of(space, amounts, np.zeros((1, len(space.settings.each))))
        # A new recipe takes the settings of the known one that is most like it.
        aim, row = space.wishes.start_row or (space.aims[0], None)
        rows = aim.book.nearest_rows(draft.amounts(space), 1)[0][0] if row is None else [row]
        parts = [Drafts.of(space, amounts, space.settings.known(aim, np.array(rows)))]
    else:
        parts = []
        for aim in space.aims:
            rows = random.permutation(len(aim.book.ids))[: MOST_SEEDS // len(space.aims)]
            known = sparse.csr_array(aim.book.amounts.values[rows] * (space.total / 100))
            placed = (known.data, space.places(aim.book.codes)[known.indices], known.indptr)
            amounts = sparse.csr_array(placed, (len(rows), len(space.codes)))
            parts.append(Drafts.of(space, amounts, space.settings.known(aim, rows)))
    seeds = Drafts.join(parts)
    copies = seeds.take(np.arange(max(4 * fewest - len(seeds), 0)) % len(seeds))
    return Drafts.join([seeds, varied(copies, space, random)])


def _climbed(
    climbers: _Climbers,
    scoring: Scoring,
    tries: int,
    weight: float,
    keep_apart: bool,
    random: np.random.Generator,
) -> _Climbers:
    """Each climber's best among itself and its tries."""
    count = len(climbers.drafts)
    parent = np.tile(np.arange(count), 1 + tries)
    children = varied(climbers.drafts.take(parent[count:]), scoring.space, random)
    miss, rest = scoring(children)
    everyone = _Climbers(
        Drafts.join([climbers.drafts, children]),
        np.append(climbers.miss, miss),
        np.append(climbers.rest, rest),
    )
    scores = weight * everyone.miss + everyone.rest
    if keep_apart:
        # Each gives way to those ranked before it, or all would end on the one best recipe.
        closeness = np.maximum(1 - scoring.differences(everyone.drafts, climbers.drafts), 0)
        closeness = (closeness * (np.arange(count) < parent[:, None])).max(axis=1)
        scores += CROWDING * (closeness + 0.25 * (closeness > 0))
    hopeful = np.flatnonzero(scores < scores[parent])
    remoteness = scoring.remoteness(everyone.drafts.take(hopeful))
    everyone.rest[hopeful] += remoteness
    scores[hopeful] += remoteness
    return everyone.take(scores.reshape(-1, count).argmin(axis=0) * count + np.arange(count))


def _ranked(
    climbers: _Climbers, scoring: Scoring, weight: float, most: int
) -> tuple[list[int], list[int]]:
    """The best that differ from all better ones, and those that were passed over for not doing so."""
    order = np.argsort(weight * climbers.miss + climbers.rest, kind="stable")[: 5 * most + 50]
    best = climbers.drafts.take(order)
    differences = scoring.differences(best, best)
    distinct: list[int] = []
    for at in range(len(order)):
        if len(distinct) < most and (differences[at, distinct] >= 1).all():
            distinct.append(at)
    return order[distinct].tolist(), np.delete(order, distinct).tolist()


def _obstacle(drafts: Drafts, space: Space) -> str:
    if (drafts.steps.sum(axis=1) == space.total).any():
        return (
            f"no recipe was found at min_distance {space.rules.min_distance:g} from the known ones."
        )
    return f"no choice of at most {space.sizes[1]} of the allowed ingredients totals 100. {BEYOND}"
