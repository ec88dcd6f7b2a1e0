"""Predict with columns swapped, doing again only the work that a swap touches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tabgauge.core.inputs import Floats, Inputs, Ints
from tabgauge.core.learner import Model, Wrapper
from tabgauge.core.stored import find_all
from tabgauge.models.candidate import Encoded, Linear
from tabgauge.models.foreign import ForeignFunction
from tabgauge.models.kernels import Bumps, Rotated
from tabgauge.models.trees import Trees
from tabgauge.steps.blend import Blend
from tabgauge.steps.bounds import Clipped
from tabgauge.steps.shortcuts import Changes, by_predicting, changes_of
from tabgauge.steps.swaps import Swaps
from tabgauge.steps.transform import Exponential, grow


class Probe(ABC):
    """A model, made ready for swaps among one pool of rows."""

    base: Floats
    """The predictions of the pool's rows as they are."""

    @abstractmethod
    def changes(self, swaps: Swaps) -> Floats:
        """How far each swap moves its row's prediction."""

    def predict(self, swaps: Swaps) -> Floats:
        return self.base[swaps.row] + self.changes(swaps)


def probe(model: Model, pool: Inputs) -> Probe:
    return _Sum([(weight, _probe(term, pool)) for weight, term in terms(model)])


def terms(model: Model) -> list[tuple[float, Model]]:
    """The weights and models whose sum this one predicts."""
    if isinstance(model, Wrapper) and type(model).predict is Wrapper.predict:
        return terms(model.inner)
    if type(model) is Blend:
        members = [(weight, model.members[name]) for name, weight in model.weights.items()]
        return [(weight * w, term) for weight, member in members for w, term in terms(member)]
    return [(1.0, model)]


def stripped(model: Model) -> Model:
    """The same predictions without the rivals and the calibration, to send to a worker."""
    members, weights = {}, {}
    for number, (weight, term) in enumerate(terms(model)):
        if isinstance(term, Exponential | Clipped):
            term = replace(term, inner=stripped(term.inner))
        members[str(number)], weights[str(number)] = term, weight
    return Blend(members, {"": weights}, "", {}, {})


def swap_seconds(model: Model, share: float, cells: float) -> float:
    """Rough time of a swap of this share of the columns, in rows that store this many cells."""
    seconds = 5e-8
    for _, term in terms(model):
        function = term.function if type(term) is Encoded else None
        felt = min(share * len(term.features), 1.0)
        if isinstance(term, Exponential | Clipped):
            seconds += swap_seconds(term.inner, share, cells)
        elif isinstance(function, Trees):
            depth = np.log2(len(function.value) / len(function.roots) + 1)
            seconds += 2e-9 * len(function.roots) * depth * min(share * depth, 1.0)
        elif isinstance(function, Bumps):
            seconds += felt * 1e-9 * len(function.centres)
        elif isinstance(function, Rotated):
            seconds += felt * (1e-8 * len(function.bumps.centres) + 1e-8 * cells)
        elif isinstance(function, ForeignFunction):
            seconds += felt * (2e-5 + 1e-8 * cells)
        elif not isinstance(function, Linear):
            arrays: Iterator[Any] = find_all(term, np.ndarray)
            weights = sum(array.size for array in arrays)
            seconds += felt * (3e-6 + 1e-8 * cells + 4e-11 * weights)
    return seconds


def _probe(term: Model, pool: Inputs) -> Probe:
    if type(term) is Exponential:
        return _Mapped(probe(term.inner, pool), lambda logs: term.factor * grow(logs))
    if isinstance(term, Clipped):
        return _Mapped(probe(term.inner, pool), lambda values: values.clip(term.least, term.most))
    source = np.array([pool.positions[name] for name in term.features], dtype=np.int64)
    if type(term) is Encoded:
        x = term.encoder.matrix(pool)
        plain = np.asarray(term.function(x), dtype=np.float64)
        changes = changes_of(term.function, x, plain)
        base: Floats = term.centre + term.spread * plain
        return _Leaf(base, source[term.encoder.source], changes, term.spread)

    own = pool.select(term.features)

    def predict(values: Any) -> Floats:
        return term.predict(Inputs(own.names, own.kinds, values))

    base = term.predict(own)
    return _Leaf(base, source, by_predicting(predict, own.values, base), 1.0)


class _Sum(Probe):
    def __init__(self, parts: list[tuple[float, Probe]]) -> None:
        self.parts = parts
        self.base = np.sum([weight * part.base for weight, part in parts], axis=0)

    def changes(self, swaps: Swaps) -> Floats:
        total = np.zeros(len(swaps))
        for weight, part in self.parts:
            total += weight * part.changes(swaps)
        return total


class _Mapped(Probe):
    def __init__(self, inner: Probe, function: Callable[[Floats], Floats]) -> None:
        self.inner, self.function = inner, function
        self.base = function(inner.base)

    def changes(self, swaps: Swaps) -> Floats:
        return self.function(self.inner.predict(swaps)) - self.base[swaps.row]


class _Leaf(Probe):
    """A function of a matrix whose column k derives from the pool's column `source[k]`."""

    def __init__(self, base: Floats, source: Ints, changes: Changes, scale: float) -> None:
        self.base, self.source, self.own_changes, self.scale = base, source, changes, scale

    def changes(self, swaps: Swaps) -> Floats:
        own = swaps.through(self.source)
        felt = np.flatnonzero(own.stop > own.start)
        changes = np.zeros(len(swaps))
        if len(felt):
            changes[felt] = self.scale * self.own_changes(own.take(felt))
        return changes
